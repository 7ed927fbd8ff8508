package testgen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// A Case is a call with the outcome that a test is to expect.
type Case struct {
	Func *Func
	Args []Value
	Want Outcome
	// Not are outcomes that the test has to reject. They decide how closely it looks.
	Not []Outcome
}

// A table is a test function: the cases of one function that are checked in one way.
type table struct {
	*Func
	panics bool // the call must panic
	after  bool // check the arguments after the call
	byText bool // compare printed values, since NaN differs from itself
}

func (c Case) table() table {
	t := table{Func: c.Func, panics: c.Want.End == value.Panicked}
	if t.panics {
		return t
	}
	t.after = slices.ContainsFunc(c.Not, func(o Outcome) bool { return !t.differInResults(c.Want, o) })
	for i, v := range t.views {
		t.after = t.after || v.kind == afterView && value.Compare(c.Want.Values[i], c.Args[v.param]) != 0
	}
	t.after = t.after || t.views[0].kind == afterView
	for i, v := range t.checked() {
		t.byText = t.byText || hasNaN(v.typ, c.Want.Values[i])
	}
	return t
}

func (t table) checked() []view {
	return slices.DeleteFunc(slices.Clone(t.views), func(v view) bool { return t.panics || v.kind == afterView && !t.after })
}

func (t table) name() string {
	name := "Test" + t.Name() + "Recorded"
	switch {
	case t.panics:
		return name + "Panics"
	case t.byText:
		return name + "NaN"
	case t.after && t.views[0].kind != afterView:
		return name + "Arguments"
	}
	return name
}

// row spells a case: its arguments, and then what it expects.
func (t table) row(p printer, c Case) (args, want []string) {
	for i, param := range t.params {
		args = append(args, param.name+": "+p.literal(param.typ, c.Args[i]))
	}
	for i, v := range t.checked() {
		if obvious := v.kind == errorView || v.kind == nilView || v.guarded; !obvious || !isZero(v.typ, c.Want.Values[i]) {
			want = append(want, v.name+": "+p.literal(v.typ, c.Want.Values[i]))
		}
	}
	return args, want
}

// rowType spells the struct type of the rows.
func (t table) rowType(p printer) string {
	var fields strings.Builder
	for i, c := range t.params {
		if i+1 < len(t.params) && types.Identical(c.typ, t.params[i+1].typ) {
			fields.WriteString(c.name + ", ")
		} else {
			fields.WriteString(c.name + " " + p.typ(c.typ) + "\n")
		}
	}
	for _, v := range t.checked() {
		fields.WriteString(v.name + " " + p.typ(v.typ) + "\n")
	}
	return "[]struct {\n" + fields.String() + "}"
}

// loop spells the statement that runs the rows.
func (t table) loop(p printer) string {
	var args, verbs []string
	for _, c := range t.params {
		args, verbs = append(args, "tt."+c.name), append(verbs, verb(c.typ))
	}
	// errorf reports on the call, which the format starts with.
	errorf := func(format string, operands ...string) string {
		list := append([]string{fmt.Sprintf("%q", t.Name()+"("+strings.Join(verbs, ", ")+")"+format)}, args...)
		return "t.Errorf(" + strings.Join(append(list, operands...), ", ") + ")"
	}
	if t.panics {
		header := "for _, tt := range tests"
		if len(args) == 0 {
			header = "for range tests"
		}
		call := t.call(p, args)
		if len(t.results) > 0 {
			call = strings.Repeat("_, ", len(t.results)-1) + "_ = " + call
		}
		return fmt.Sprintf("%s {\nfunc() {\ndefer func() {\nif recover() == nil {\n%s\n}\n}()\n%s\n}()\n}", header, errorf(" did not panic"), call)
	}

	body := t.invoke(p, args) + "\n"
	for _, v := range t.checked() {
		got, want := v.expr(p, args), "tt."+v.name
		if v.kind == errorView {
			got = "gotErr" + strings.TrimPrefix(v.of, "err")
			body += fmt.Sprintf("%s := \"\"\nif %s != nil {\n%[1]s = %[3]s\n}\n", got, v.of, v.expr(p, args))
		}
		differs := t.differs(p, v.typ, got, want)
		if v.guarded {
			differs = v.of + " != nil && " + differs
		}
		if v.kind == nilView {
			got = v.of + " == nil"
		}
		body += fmt.Sprintf("if %s {\n%s\n}\n", differs, errorf(t.label(v)+verb(v.typ)+", want "+verb(v.typ), got, want))
	}
	return "for _, tt := range tests {\n" + body + "}"
}

func (t table) differs(p printer, typ types.Type, got, want string) string {
	switch {
	case t.byText && mayHoldFloat(typ, map[types.Type]bool{}):
		show := p.std("fmt", "Sprintf")
		return fmt.Sprintf(`%s("%%#v", %s) != %[1]s("%%#v", %[3]s)`, show, got, want)
	case refers(typ):
		return "!" + p.std("reflect", "DeepEqual("+got+", "+want+")")
	}
	return got + " != " + want
}

func mayHoldFloat(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return mayHoldFloat(f.Type(), seen) })
	case interface{ Elem() types.Type }:
		return mayHoldFloat(u.Elem(), seen)
	}
	return is(t, types.IsFloat|types.IsComplex)
}

// label is what stands in a message between the call and the value that it got.
func (t table) label(v view) string {
	switch {
	case v.kind == errorView:
		return ": error = "
	case v.kind == afterView:
		return " left " + v.of + " = "
	case v.kind == nilView:
		return ": nil is "
	case v.of == "got":
		return v.part + " = "
	case v.of[3] <= '9':
		return ": result " + v.of[3:] + v.part + " = "
	}
	return ": " + strings.ToLower(v.of[3:]) + v.part + " = "
}

func verb(t types.Type) string {
	if slice, ok := t.(*types.Slice); ok && is(slice.Elem(), types.IsString) || is(t, types.IsString) || isBytes(t) {
		return "%q"
	}
	if _, ok := t.Underlying().(*types.Basic); ok {
		return "%v"
	}
	return "%+v"
}
