package testgen

import (
	"fmt"
	"go/format"
	"go/types"
	"strings"
)

// HarnessTest is the name of the test that [Harness] declares.
const HarnessTest = "TestNprogSearch"

// Harness returns an external test file that hands functions of one package to the run-time
// support at the import path search. Taken says which names the package's other tests declare.
func Harness(search string, funcs []*Func, taken func(name string) bool) ([]byte, error) {
	im, pkg := newImports(taken), funcs[0].fn.Pkg()
	p := funcs[0].printer(im.qualify)
	support := types.NewPackage(search, "nprogsearch")

	var body strings.Builder
	fmt.Fprintf(&body, "var nprogSearch = %s(\n", p.member(support, "Prepare"))
	for _, f := range funcs {
		fmt.Fprintf(&body, "%s{Name: %q, Observe: %s},\n", p.member(support, "Func"), f.Name(), f.observer(p))
	}
	fmt.Fprintf(&body, ")\n\nfunc %s(t *%s) {\nif err := nprogSearch(); err != nil {\nt.Fatal(err)\n}\n}\n", HarnessTest, p.std("testing", "T"))
	return format.Source(fmt.Appendf(nil, "package %s_test\n\n%s\n%s", pkg.Name(), im.decl(pkg.Path()), &body))
}

// observer spells a function literal that makes the call and returns its views.
func (f *Func) observer(p printer) string {
	var params, args, results []string
	for i, c := range f.params {
		args = append(args, fmt.Sprint("a", i))
		params = append(params, args[i]+" "+p.typ(c.typ))
	}
	body := f.invoke(p, args) + "\n"
	for i, v := range f.views {
		results = append(results, fmt.Sprint("v", i, " ", p.typ(v.typ)))
		assign := fmt.Sprint("v", i, " = ", v.expr(p, args))
		if v.guarded || v.kind == errorView {
			assign = "if " + v.of + " != nil {\n" + assign + "\n}"
		}
		body += assign + "\n"
	}
	return fmt.Sprintf("func(%s) (%s) {\n%sreturn\n}", strings.Join(params, ", "), strings.Join(results, ", "), body)
}

// call spells a call with the given expressions as arguments.
func (f *Func) call(p printer, args []string) string {
	list := strings.Join(args, ", ")
	if f.fn.Signature().Variadic() {
		list += "..."
	}
	return p.member(f.fn.Pkg(), f.Name()) + "(" + list + ")"
}

// invoke is call as a statement that declares the variables of the results.
func (f *Func) invoke(p printer, args []string) string {
	names := strings.Join(f.results, ", ")
	if strings.Trim(names, "_, ") == "" {
		return f.call(p, args)
	}
	return names + " := " + f.call(p, args)
}

func (v view) expr(p printer, args []string) string {
	switch v.kind {
	case errorView:
		return v.of + ".Error()"
	case nilView:
		return "(" + v.of + " == nil)"
	case printView:
		return p.std("fmt", `Sprintf("%#v", `+v.of+")")
	case afterView:
		return args[v.param]
	}
	return v.of + v.part
}
