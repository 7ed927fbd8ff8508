package suggest

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/lint"
)

// deepest is how many pointers or fields a claim may go through, on both its sides together.
const deepest = 2

// A term is something that a claim can be about.
type term struct {
	text string
	typ  types.Type
	// output says that the function has a say in its value.
	output bool
	depth  int
	was    string // for old(x), the text of x
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isBoolean(t types.Type) bool { return is(t, types.IsBoolean) }
func isString(t types.Type) bool  { return is(t, types.IsString) }
func isFloat(t types.Type) bool   { return is(t, types.IsFloat) }
func isError(t types.Type) bool   { return t.String() == "error" }

func isNilable(t types.Type) bool {
	_, generic := t.(*types.TypeParam)
	_, isMap := t.Underlying().(*types.Map)
	return !generic && (isMap || contract.IsPointer(t) || types.IsInterface(t))
}

// termsOf lists what a postcondition can be about. The results come first.
func termsOf(set *contract.Set, fn *contract.Function) (terms []term) {
	sig := fn.Object.Signature()
	var roots []term
	for i, result := range slices.Collect(sig.Results().Variables()) {
		name := result.Name()
		if name == "" || name == "_" {
			name = "result" + map[bool]string{true: strconv.Itoa(i)}[sig.Results().Len() > 1]
		}
		roots = append(roots, term{text: name, typ: result.Type(), output: true})
	}
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		params = append(params, sig.Recv())
	}
	for _, param := range params {
		if param.Name() != "" && param.Name() != "_" {
			roots = append(roots, term{text: param.Name(), typ: param.Type()})
		}
	}
	terms = slices.Clone(roots)
	_, locks := fn.Section()
	changes := lint.Changes(set, fn)
	for i, root := range roots {
		for _, t := range expand(set, root, locks && i == len(roots)-1)[1:] {
			// What a pointer leads to may have changed.
			if changes && !root.output && contract.IsPointer(root.typ) {
				terms, t.output = append(terms, term{text: "old(" + t.text + ")", typ: t.typ, depth: t.depth, was: t.text}), true
			}
			terms = append(terms, t)
		}
	}
	return terms
}

// expand returns a term with its length, its fields and theirs. It leaves out what a lock may guard, unless that is held.
func expand(set *contract.Set, t term, locked bool) []term {
	list, under := []term{t}, t.typ.Underlying()
	if pointer, ok := under.(*types.Pointer); ok {
		under = pointer.Elem().Underlying()
	} else if _, isMap := under.(*types.Map); isMap || isSlice(t.typ) || isString(t.typ) {
		list = append(list, term{text: "len(" + t.text + ")", typ: types.Typ[types.Int], output: t.output, depth: t.depth})
	}
	fields, _ := under.(*types.Struct)
	isSync := func(v *types.Var) bool {
		owner := contract.Owner(v.Type())
		return owner != nil && owner.Pkg() != nil && strings.HasPrefix(owner.Pkg().Path(), "sync")
	}
	if fields == nil || t.depth == deepest || !locked && slices.ContainsFunc(slices.Collect(fields.Fields()), isSync) {
		return list
	}
	for field := range fields.Fields() {
		part := term{text: t.text + "." + field.Name(), typ: field.Type(), output: t.output, depth: t.depth + 1}
		if _, inline := field.Type().Underlying().(*types.Struct); inline {
			part.depth--
		}
		// Two steps away, only a link that leads back is worth reading about.
		if field.Name() != "_" && field.Pkg() == set.Types && !isSync(field) && (part.depth < deepest || contract.IsPointer(part.typ)) {
			list = append(list, expand(set, part, false)...)
		}
	}
	return list
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

// constants are the numbers and the short texts of a function, as Go source.
type constants struct{ numbers, texts []string }

func constantsIn(set *contract.Set, body ast.Node) *constants {
	const most = 4
	c := &constants{}
	add := func(list *[]string, text string) {
		if !slices.Contains(*list, text) && len(*list) < most {
			*list = append(*list, text)
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		e, _ := n.(ast.Expr)
		value := set.Info.Types[e].Value
		lit, _ := n.(*ast.BasicLit)
		id, _ := n.(*ast.Ident)
		switch {
		case value == nil || id != nil && set.Info.Uses[id] != nil && set.Info.Uses[id].Parent() != set.Types.Scope():
		case lit != nil && lit.Kind == token.CHAR:
			char, _ := constant.Int64Val(value)
			add(&c.texts, strconv.Quote(string(rune(char))))
		case value.Kind() == constant.String && len(constant.StringVal(value)) > 0 && len(constant.StringVal(value)) <= 8:
			add(&c.texts, value.ExactString())
		case (value.Kind() == constant.Int || value.Kind() == constant.Float) && value.String() != "0" && value.String() != "1":
			add(&c.numbers, types.ExprString(e))
		}
		return value == nil
	})
	return c
}

// A claim is a condition, with how deep it reaches into values.
type claim struct {
	text  string
	depth int
}

// claimsOf lists what might be true of some terms, the simplest first.
func claimsOf(terms []term, known *constants) (texts []string) {
	var list []claim
	for i, t := range terms {
		if !t.output {
			continue
		}
		for _, text := range aboutOne(t, cmp.Or(known, &constants{})) {
			if t.depth < deepest {
				list = append(list, claim{text, t.depth})
			}
		}
		for j, u := range terms {
			// An old value is worth comparing only with what it has become, or with a result.
			related := (u.was == "" || t.depth == 0 || contract.IsPointer(t.typ)) && t.depth+u.depth <= deepest || u.was == t.text && t.depth < deepest
			if j != i && (!u.output || j > i) && related {
				for _, text := range aboutTwo(t, u, terms, known) {
					list = append(list, claim{text, t.depth + map[bool]int{true: u.depth}[u.was != t.text]})
				}
			}
		}
	}
	slices.SortStableFunc(list, func(a, b claim) int { return a.depth - b.depth })
	for _, c := range list {
		texts = append(texts, c.text)
	}
	return texts
}

// fill puts texts into patterns, for $1, $2 and so on. Patterns are separated by semicolons.
func fill(patterns string, texts ...string) []string {
	var pairs []string
	for i, text := range texts {
		pairs = append(pairs, fmt.Sprint("$", i+1), text)
	}
	var list []string
	for pattern := range strings.SplitSeq(patterns, "; ") {
		list = append(list, strings.NewReplacer(pairs...).Replace(pattern))
	}
	return list
}

func aboutOne(t term, known *constants) (list []string) {
	switch {
	case isBoolean(t.typ):
		return fill("$1; !$1", t.text)
	case isNilable(t.typ):
		return fill("$1 != nil; $1 == nil", t.text)
	case isSlice(t.typ) && is(t.typ.Underlying().(*types.Slice).Elem(), types.IsOrdered):
		return fill("slices.IsSorted($1)", t.text)
	case isString(t.typ):
		list = fill(`$1 != ""; $1 == ""`, t.text)
		for _, text := range known.texts {
			list = append(list, fill(`$1 == $2; !strings.Contains($1, $2); $1 == $2 || !strings.Contains($1, $2); $1 == $2 || !strings.HasSuffix($1, $2)`, t.text, text)...)
			list = append(list, fill(`$1 == "" || strings.HasPrefix($1, $2); $1 == "" || strings.HasSuffix($1, $2)`, t.text, text)...)
			if doubled, err := strconv.Unquote(text); err == nil && len(doubled) == 1 {
				list = append(list, fill("!strings.Contains($1, $2)", t.text, strconv.Quote(doubled+doubled))...)
			}
		}
	case strings.HasPrefix(t.text, "len("):
		return fill("$1 > 0; $1 == 0", t.text)
	case is(t.typ, types.IsInteger|types.IsFloat):
		if list = fill("$1 >= 0; $1 > 0; $1 == 0", t.text); isFloat(t.typ) || slices.Contains(known.numbers, "-1") {
			list = append(list, t.text+" <= 1")
		}
		for _, number := range known.numbers {
			list = append(list, fill("$1 <= $2; $1 < $2; $1 >= $2", t.text, number)...)
		}
	}
	return list
}

func aboutTwo(t, u term, terms []term, known *constants) (list []string) {
	switch {
	case isBoolean(t.typ) && isString(u.typ) && t.depth+u.depth == 0 && known != nil:
		for _, text := range known.texts {
			list = append(list, fill("$1 == strings.HasPrefix($2, $3); $1 == strings.HasSuffix($2, $3); $1 == strings.Contains($2, $3)", t.text, u.text, text)...)
		}
	case !types.Identical(t.typ, u.typ):
	case is(t.typ, types.IsInteger):
		list = fill("$1 == $2; $1 <= $2; $1 < $2; $1 >= $2; $1 > $2; $1 == $2+1; $1 == $2-1", t.text, u.text)
	case isFloat(t.typ):
		list = fill("$1 <= $2; $1 >= $2", t.text, u.text)
	case isString(t.typ):
		list = fill("$1 == $2; strings.HasPrefix($2, $1); strings.HasSuffix($2, $1); strings.Contains($2, $1)", t.text, u.text)
	case contract.IsPointer(t.typ) || isBoolean(t.typ):
		list = fill("$1 == $2", t.text, u.text)
	}
	// Two results that make up an argument, and a count that grows by another.
	for _, v := range terms {
		switch {
		case !types.Identical(t.typ, u.typ) || !types.Identical(t.typ, v.typ) || !is(t.typ, types.IsInteger|types.IsString) || v.text == u.text || v.text == t.text:
		case u.output && !v.output && t.depth+u.depth+v.depth == 0:
			list = append(list, fill("$1+$2 == $3", t.text, u.text, v.text)...)
		case !v.output && v.depth < 2 && (u.was == t.text || t.depth+u.depth+v.depth == 0 && !u.output && u.text < v.text):
			list = append(list, fill("$1 == $2+$3", t.text, u.text, v.text)...)
		}
	}
	return list
}
