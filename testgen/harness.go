package testgen

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// HarnessTest is the name of the test that [API.Harness] declares.
const HarnessTest = "TestNprogSearch"

// Harness returns test files that hand the operations to the run-time support at the import
// path search. The second, if there is one, belongs to the package itself. Taken says which
// names the package's other tests declare.
func (a *API) Harness(search string, taken func(name string) bool) (files [][]byte, err error) {
	s := a.newScope(taken, func(string) bool { return false })
	p, hidden := s.printer(), map[string]bool{}
	if !a.Inside() {
		unexported := regexp.MustCompile(`(^|[^\pL\pN_.])` + s.imports.clone().qualify(a.pkg) + `\.([\pL_][\pL\pN_]*)`)
		p.rename = func(typ string) string {
			return unexported.ReplaceAllStringFunc(typ, func(match string) string {
				before, name, _ := strings.Cut(match, ".")
				if obj := a.pkg.Scope().Lookup(name); obj == nil || obj.Exported() {
					return match
				}
				hidden[name] = true
				return before + ".Nprog_" + name
			})
		}
	}
	support := types.NewPackage(search, "nprogsearch")

	var body strings.Builder
	fmt.Fprintf(&body, "var nprogSearch = %s(%s{\nOps: []%s{\n", p.member(support, "Prepare"), p.member(support, "API"), p.member(support, "Op"))
	for _, o := range a.ops {
		fmt.Fprintf(&body, "{Name: %q, Views: %q, After: %#v, Sizes: %#v, Chars: %#v, Traits: %d, Do: %s},\n", o.Name, o.views, o.after, o.sizes, o.chars, o.traits, o.closure(p))
	}
	body.WriteString("},\nObjects: []interface{}{\n")
	for _, t := range a.objects {
		fmt.Fprintf(&body, "(*%s)(nil),\n", p.typ(t))
	}
	body.WriteString("},\nConstants: []interface{}{\n")
	for _, c := range a.constants {
		fmt.Fprintf(&body, "%s,\n", p.member(c.Pkg(), c.Name()))
	}
	fmt.Fprintf(&body, "},\n})\n\nfunc %s(t *%s) {\nif err := nprogSearch(); err != nil {\nt.Fatal(err)\n}\n}\n", HarnessTest, p.std("testing", "T"))

	// The constraint lifts the language version of an old module, whose dependencies may have generic types.
	version := "go1.21"
	if a.atLeast("go1.23") {
		version = "go1.23"
	}
	harness, err := format.Source(fmt.Appendf(nil, "//go:build %s\n\npackage %s\n\n%s\n%s%s", version, a.testPackage(), s.imports.decl(a.pkg.Path()), &body, &s.helpers.added))
	if err != nil || len(hidden) == 0 {
		return [][]byte{harness}, err
	}
	aliases := fmt.Appendf(nil, "package %s\n", a.pkg.Name())
	for _, name := range slices.Sorted(maps.Keys(hidden)) {
		aliases = fmt.Appendf(aliases, "\ntype Nprog_%s = %[1]s\n", name)
	}
	return [][]byte{harness, aliases}, nil
}

func (a *API) testPackage() string {
	if a.Inside() {
		return a.pkg.Name()
	}
	return a.pkg.Name() + "_test"
}

// closure spells a function literal that takes the step. A result whose type cannot be spelled is dropped.
func (o *op) closure(p printer) string {
	var params, args, results, targets []string
	for i, c := range o.params {
		args = append(args, fmt.Sprint("a", i))
		params = append(params, args[i]+" "+p.typ(c.typ))
	}
	if o.variadic {
		args[len(args)-1] += "..."
	}
	for i, c := range o.results {
		if c.typ == nil {
			results, targets = append(results, "_ struct{}"), append(targets, "_")
		} else {
			results, targets = append(results, fmt.Sprint("r", i, " ", p.typ(c.typ))), append(targets, fmt.Sprint("r", i))
		}
	}
	if len(results) == 0 {
		return fmt.Sprintf("func(%s) { %s }", strings.Join(params, ", "), o.spell(p, args))
	}
	return fmt.Sprintf("func(%s) (%s) { %s = %s; return }", strings.Join(params, ", "), strings.Join(results, ", "), strings.Join(targets, ", "), o.spell(p, args))
}
