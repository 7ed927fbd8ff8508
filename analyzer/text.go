package analyzer

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// The most characters of a set, and bytes of a regular expression, that are changed.
const maxSet, maxPattern = 12, 1000

// replaceText changes a string literal, or a named constant where it is used as a regular expression.
// That needs no build of its own, as a change of its declaration would.
func (s site) replaceText(e ast.Expr) {
	value := s.info.Types[e].Value
	if value == nil || value.Kind() != constant.String || s.inConstDecl() || !s.wants(String) && !s.wants(Regexp) {
		return
	}
	text, callee := constant.StringVal(value), s.receivingFunc()
	_, literal := e.(*ast.BasicLit)
	id, named := e.(*ast.Ident)
	if named = named && s.info.Uses[id].Pkg() == s.pass.Pkg && types.Identical(types.Default(s.info.Uses[id].Type()), types.Typ[types.String]); !literal && !named {
		return
	}
	compiled := strings.HasPrefix(callee, "regexp.") && callee != "regexp.QuoteMeta"
	switch {
	case compiled || s.importName("regexp") != "" && regexp.MustCompile(`\[\^?[^\]]*\w-\w|\\[dsw][*+?]`).MatchString(text):
		for _, pattern := range nearPatterns(text) {
			s.proposeInPlace(Regexp, s.spaced(quote(pattern)))
		}
	case !literal || callee == "errors.New" || callee == "fmt.Errorf" || callee == "panic":
	case text == "":
		s.propose(String, `" "`)
	case regexp.MustCompile(`^(strings|bytes)\.(\w+Any|Trim|TrimLeft|TrimRight)$`).MatchString(callee) && len(text) <= maxSet:
		for _, r := range text {
			s.proposeInPlace(String, strconv.Quote(strings.ReplaceAll(text, string(r), "")))
		}
	default:
		s.proposeInPlace(String, `""`)
	}
}

// receivingFunc names the function that a text is built for, through + and fmt.Sprintf; or returns "".
func (s site) receivingFunc() string {
	for ; ; s = s.parent() {
		switch kind, index := s.ParentEdge(); kind {
		case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.ParenExpr_X:
		case edge.CallExpr_Args:
			switch fn := typeutil.Callee(s.info, s.Parent().Node().(*ast.CallExpr)).(type) {
			case *types.Builtin:
				return fn.Name()
			case *types.Func:
				if name := fn.FullName(); strings.HasPrefix(name, "regexp.") && index > 0 {
					return ""
				} else if name != "fmt.Sprintf" {
					return name
				}
			default:
				return ""
			}
		default:
			return ""
		}
	}
}

func quote(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// nearPatterns returns regular expressions that accept a little more or a little less. The pattern may be just a piece of one.
func nearPatterns(pattern string) (near []string) {
	if len(pattern) > maxPattern {
		return nil
	}
	whole, err := syntax.Parse(pattern, syntax.Perl)
	pieces := regexp.MustCompile(`(?s)\\[pP]\{\w+\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?[^:)>]*[:)>]|[*+?]\??|.`)
	for _, at := range pieces.FindAllStringIndex(pattern, -1) {
		for _, piece := range nearPieces(pattern[at[0]:at[1]], pattern) {
			changed := pattern[:at[0]] + piece + pattern[at[1]:]
			if other, otherErr := syntax.Parse(changed, syntax.Perl); err != nil || otherErr == nil && !other.Equal(whole) {
				near = append(near, changed)
			}
		}
	}
	return near
}

func nearPieces(piece, pattern string) []string {
	switch piece {
	case "^", "$", `\b`, `\A`, `\z`, "(?i)":
		return []string{""}
	case "+":
		return []string{"*", "", "+?"}
	case "*":
		return []string{"+", "?", "*?"}
	case "?":
		return []string{"", "*"}
	case "+?", "*?", "??":
		return []string{piece[:1]}
	case `\d`, `\w`, `\s`:
		return widened("["+piece+"]", pattern)
	}
	if len(piece) < 3 || piece[0] != '[' {
		return nil
	}
	near := widened(piece, pattern)
	for _, at := range regexp.MustCompile(`\\[pPx]\{\w+\}|\[:\w+:\]|(\\.|[^\\])(-[^\\])?`).FindAllStringIndex(piece[1:len(piece)-1], maxSet) {
		if rest := piece[:1+at[0]] + piece[1+at[1]:]; rest != "[]" && rest != "[^]" && piece[1+at[0]:1+at[1]] != "^" {
			near = append(near, rest)
		}
	}
	return near
}

// widened gives a class each kind of character that it lacks. Punctuation is that which has no other use in the pattern.
func widened(class, pattern string) (wider []string) {
	matcher, err := regexp.Compile(class)
	if err != nil || strings.HasPrefix(class, "[^") || strings.HasPrefix(class, "[]") || strings.HasPrefix(class, "[-") {
		return nil
	}
	unused := slices.DeleteFunc([]byte("!#&',/:;<=>@_~"), func(c byte) bool { return strings.IndexByte(pattern, c) >= 0 })
	for _, kind := range [][2]string{{"0-9", "5"}, {"a-z", "m"}, {"A-Z", "M"}, {`\-`, "-"}, {`\s`, " "}, {string(unused), string(unused)}} {
		if strings.ContainsFunc(kind[1], func(r rune) bool { return !matcher.MatchString(string(r)) }) {
			wider = append(wider, "["+kind[0]+class[1:])
		}
	}
	return wider
}
