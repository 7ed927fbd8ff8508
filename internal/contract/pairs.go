package contract

import (
	"go/ast"
	"regexp"
	"strings"
)

// A Pair is two functions whose names say that one undoes the other.
type Pair struct{ Forth, Back *Function }

// Proposal returns the reversal check of a pair.
func (p Pair) Proposal() Proposal { return Proposal{p.Forth.Decl, Inverse, p.Back.Decl.Name.Name} }

// Pairs lists the pairs of a package, whether or not their types fit.
func (s *Set) Pairs() (pairs []Pair) {
	const verbs = "Encode/Decode Marshal/Unmarshal Format/Parse Serialize/Deserialize Compress/Decompress Encrypt/Decrypt Escape/Unescape Quote/Unquote Pack/Unpack To/From"
	byName := map[string]*Function{}
	for _, fn := range s.Functions {
		byName[fn.Name] = fn
	}
	for _, fn := range s.Functions {
		owner, name := "", fn.Decl.Name.Name
		var names []string
		if fn.Decl.Recv != nil {
			owner, _, _ = strings.Cut(fn.Name, ".")
		}
		for pair := range strings.FieldsSeq(verbs) {
			forth, back, _ := strings.Cut(pair, "/")
			if lower := strings.ToLower(forth); strings.HasPrefix(name, lower) {
				forth, back = lower, strings.ToLower(back)
			}
			if before, after, ok := strings.Cut(name, forth); ok && (after == "" || ast.IsExported(after)) {
				other := before + back + after
				names = append(names, owner+"."+other, other, other+owner)
			}
		}
		if name == "String" && owner != "" {
			names = append(names, "Parse"+owner, "Parse")
		}
		if units := regexp.MustCompile(`^(\w+)To([A-Z]\w*)$`).FindStringSubmatch(name); units != nil && units[1] < units[2] {
			names = append(names, units[2]+"To"+units[1])
		}
		if name == "EncodeToString" {
			names = append(names, owner+".DecodeString", "DecodeString")
		}
		for _, other := range names {
			if byName[other] != nil {
				pairs = append(pairs, Pair{fn, byName[other]})
				break
			}
		}
	}
	return pairs
}

// Separator returns what gofmt wants between a doc comment and a directive that is added to it.
func Separator(doc *ast.CommentGroup) string {
	if doc == nil || regexp.MustCompile(`^//([a-z0-9]+:[a-z0-9]|export |line )`).MatchString(doc.List[len(doc.List)-1].Text) || strings.HasPrefix(doc.List[0].Text, "/*") {
		return ""
	}
	return "//\n"
}
