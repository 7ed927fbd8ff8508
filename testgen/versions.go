package testgen

import (
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
)

//go:embed internal/referee/referee.go
var refereeSource string

// StepFunc is the function that a version which may never end has to call in each function and loop.
const StepFunc = "nprogStep"

// A Comparison holds a function against other versions of it.
type Comparison struct {
	Function string
	Versions []Version
	Inputs   [][]Value // the arguments of each row of its test
}

// A Version is a function with the signature of another, and what reports call it.
type Version struct{ Label, Function string }

// A Comparisons is a test file, inside a package, with a test and a fuzz target for each comparison.
type Comparisons struct {
	API    *API
	Header string // comments
	Advice string // ends the message of a failure
	List   []Comparison
	// Taken says which names the package's other test files declare, or the versions use.
	Taken func(name string) bool
	// Code returns the declarations of the versions, with the packages that they use named by qualify.
	Code func(qualify types.Qualifier) (string, error)
}

// CanCompare says why versions of a function cannot be compared, or returns nil. It also says whether they can be fuzzed.
func (a *API) CanCompare(function string) (fuzzed bool, _ error) {
	o := a.function(function)
	switch {
	case o == nil:
		if i := slices.IndexFunc(a.omitted, func(o Omission) bool { return o.Name == function }); i >= 0 {
			return false, errors.New(a.omitted[i].Reason)
		}
		return false, errors.New("it cannot be called")
	case o.Object.(*types.Func).Signature().TypeParams().Len() > 0:
		return false, errors.New("it is generic")
	case len(o.params) == 0 || len(o.after) == 0 && strings.Trim(o.views, string(search.NoView)) == "":
		return false, errors.New("it has no argument, or no result to compare")
	case slices.ContainsFunc(o.params, func(c column) bool { return !a.isComparable(c.typ) }):
		return false, errors.New("not all its arguments can be written as literals")
	}
	return !slices.ContainsFunc(o.params, func(c column) bool { return fuzzType(c.typ) == "" }), nil
}

func (a *API) function(name string) *op {
	for _, o := range a.ops {
		if fn, ok := o.Object.(*types.Func); ok && o.Own && o.Name == name && fn.Signature().Recv() == nil {
			return o
		}
	}
	return nil
}

// fuzzType names the type that a fuzz target takes in the place of t, or returns "".
func fuzzType(t types.Type) string {
	if types.Identical(t.Underlying(), byteSlice()) {
		return "[]byte"
	}
	if basic, ok := t.Underlying().(*types.Basic); ok && basic.Kind() != types.Uintptr && basic.Info()&types.IsComplex == 0 {
		return basic.Name()
	}
	return ""
}

// Source returns the file, and for each comparison the name of its test, whose subtests are the indexes of its inputs.
func (f Comparisons) Source() (_ []byte, tests []string, _ error) {
	a := f.API
	taken := func(name string) bool { return f.Taken(name) || a.pkg.Scope().Lookup(name) != nil }
	s := a.newScope(taken, func(string) bool { return false })
	s.imports.names[a.pkg.Path()] = ""
	p := s.printer()

	var body strings.Builder
	for _, c := range f.List {
		fuzzed, err := a.CanCompare(c.Function)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.Function, err)
		}
		name := title(c.Function) + "Variants"
		for n := 2; taken("Test"+name) || taken("Fuzz"+name) || slices.Contains(tests, "Test"+name); n++ {
			name = fmt.Sprint(title(c.Function), "Variants", n)
		}
		tests = append(tests, "Test"+name)
		body.WriteString(f.comparison(p, c, name, fuzzed))
	}
	code, err := f.Code(s.imports.qualify)
	if err != nil {
		return nil, nil, err
	}
	_, referee, _ := strings.Cut(refereeSource, "\n)\n")
	referee = regexp.MustCompile(`\b(fmt|reflect|metrics|strings|sync|time)\.[A-Z]`).ReplaceAllStringFunc(referee, func(use string) string {
		pkg, name, _ := strings.Cut(use, ".")
		return p.std(strings.Replace(pkg, "metrics", "runtime/metrics", 1), name)
	})
	text, err := format.Source(fmt.Appendf(nil, "%s\npackage %s\n\n%s\n%s%s\n%s", f.Header, a.pkg.Name(), s.imports.decl(a.pkg.Path()), &body, referee, code))
	return text, tests, err
}

// comparison spells the function that compares, the inputs, the test and the fuzz target. Arguments
// come from a function, so that each version gets a copy of its own.
func (f Comparisons) comparison(p printer, c Comparison, name string, fuzzed bool) string {
	o := f.API.function(c.Function)
	var args, typs, results, views []string
	for i, param := range o.params {
		args, typs = append(args, fmt.Sprint("a", i)), append(typs, p.typ(param.typ))
	}
	for i := range o.results {
		r := fmt.Sprint("r", i)
		view := map[search.View]string{
			search.ValueView: r, search.PrintView: r, search.ErrorView: "nprogError(" + r + ")", search.NilView: r + " != nil", search.LengthView: "len(" + r + ")",
		}[o.views[i]]
		if view == "" {
			r = "_"
		} else {
			views = append(views, view)
		}
		results = append(results, r)
	}
	assign := ""
	if len(views) > 0 {
		assign = strings.Join(results, ", ") + " := "
	}
	if len(o.after) > 0 {
		views = append(views, "nprogAfter")
	}
	for _, i := range o.after {
		views = append(views, args[i])
	}
	labels, functions := []string{strconv.Quote(c.Function)}, []string{c.Function}
	for _, v := range c.Versions {
		labels, functions = append(labels, strconv.Quote(v.Label)), append(functions, v.Function)
	}
	list, maker, testing := strings.Join(args, ", "), "func() ("+strings.Join(typs, ", ")+")", p.std("testing", "")

	var code strings.Builder
	fmt.Fprintf(&code, "// check%s fails the test if a variant of %s differs from it on some arguments.\n", name, c.Function)
	fmt.Fprintf(&code, "func check%s(t *%sT, nprogArgs %s) {\nt.Helper()\n", name, testing, maker)
	fmt.Fprintf(&code, "nprogVersions := []%s{\n%s,\n}\n", p.typ(o.Object.Type()), wrap(functions, 4))
	fmt.Fprintf(&code, "nprogLabels := []string{\n%s,\n}\n%s := nprogArgs()\n", wrap(labels, 13), list)
	fmt.Fprintf(&code, "if report := nprogCompare(%q, []interface{}{%s}, nprogLabels, func(i int) []interface{} {\n", c.Function, list)
	fmt.Fprintf(&code, "%s := nprogArgs()\n%snprogVersions[i](%[1]s%[3]s)\n", list, assign, map[bool]string{true: "..."}[o.variadic])
	fmt.Fprintf(&code, "return []interface{}{%s}\n}); report != \"\" {\nt.Error(report + %q)\n}\n}\n\n", strings.Join(views, ", "), "\n"+f.Advice)

	fmt.Fprintf(&code, "var inputsOf%s = []%s{\n", name, maker)
	for _, input := range c.Inputs {
		var literals []string
		for i, v := range input {
			literals = append(literals, p.argument(o.params[i], v))
		}
		fmt.Fprintf(&code, "%s { return %s },\n", maker, strings.Join(literals, ", "))
	}
	code.WriteString("}\n\n")
	if len(c.Inputs) > 0 {
		fmt.Fprintf(&code, "func Test%s(t *%sT) {\nfor i, args := range inputsOf%[1]s {\nargs := args\n", name, testing)
		fmt.Fprintf(&code, "t.Run(%s(i), func(t *%sT) { check%s(t, args) })\n}\n}\n\n", p.std("strconv", "Itoa"), testing, name)
	}
	if !fuzzed {
		return code.String()
	}
	var seeds, params, copies []string
	for i, param := range o.params {
		plain := fuzzType(param.typ)
		seed, fresh := args[i], args[i]
		if plain == "[]byte" {
			fresh = fmt.Sprintf("append(%s[:0:0], %[1]s...)", args[i])
		}
		if plain != typs[i] {
			seed, fresh = plain+"("+seed+")", typs[i]+"("+fresh+")"
		}
		seeds, params, copies = append(seeds, seed), append(params, args[i]+" "+plain), append(copies, fresh)
	}
	fmt.Fprintf(&code, "func Fuzz%s(f *%sF) {\nfor _, args := range inputsOf%[1]s {\n%[3]s := args()\nf.Add(%s)\n}\n", name, testing, list, strings.Join(seeds, ", "))
	fmt.Fprintf(&code, "f.Fuzz(func(t *%sT, %s) {\ncheck%s(t, %s { return %s })\n})\n}\n\n", testing, strings.Join(params, ", "), name, maker, strings.Join(copies, ", "))
	return code.String()
}

func wrap(items []string, perLine int) string {
	var lines []string
	for line := range slices.Chunk(items, perLine) {
		lines = append(lines, strings.Join(line, ", "))
	}
	return strings.Join(lines, ",\n")
}
