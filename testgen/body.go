package testgen

import (
	"fmt"
	"go/types"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// A body writes the statements of a test.
type body struct {
	*table
	code, label *speller // for the compiler, and for messages
	reserved    func(string) bool
	hoisted     map[[2]int]string // the variables of the arguments that are compared after their step
	text        strings.Builder
}

// body spells what a test does: a loop over its rows, if it has any.
func (t *table) body(p printer, reserved func(string) bool) string {
	t.layOut(reserved)
	b := &body{table: t, reserved: reserved, hoisted: map[[2]int]string{}}
	b.code = t.speller(p, func(step, arg int) string {
		if name := b.hoisted[[2]int{step, arg}]; name != "" {
			return name
		}
		return columnAt(t.inputs, step, arg)
	})
	b.label = t.speller(t.forPeople(), func(step, arg int) string { return strings.TrimPrefix(b.code.replace(step, arg), "tt.") })
	defer func(taken map[string]bool) { t.taken = taken }(maps.Clone(t.taken))
	for i := range t.steps {
		switch {
		case t.inlined[i]:
		case i == len(t.want.Steps):
			b.mustPanic(i)
		default:
			b.step(i)
		}
	}
	switch {
	case !t.hasRows():
		return strings.TrimSpace(b.text.String())
	case len(t.inputs)+len(t.outputs) == 0:
		return "for range tests {\n" + b.text.String() + "}"
	}
	return "for _, tt := range tests {\n" + b.text.String() + "}"
}

func (b *body) line(format string, args ...any) { fmt.Fprintf(&b.text, format+"\n", args...) }

// report spells a call that fails the test. Its message names the step and the row, and goes on with format.
func (b *body) report(method string, step int, format string, operands ...string) string {
	const longest = 70
	var verbs, columns []string
	for _, h := range b.inputs {
		if columns = append(columns, "tt."+h.name); b.isLoneCall() {
			verbs = append(verbs, verb(h.typ))
		} else {
			verbs = append(verbs, h.name+" "+verb(h.typ))
		}
		if isFunc(h.typ) {
			columns[len(columns)-1] += " != nil"
		}
	}
	about := b.op(step).Name + "(" + strings.Join(verbs, ", ") + ")"
	if !b.isLoneCall() {
		if about = b.label.expr(step); len(about) > longest && b.op(step).Name != "" {
			about = b.op(step).Name
		}
		if about = strings.ReplaceAll(about, "%", "%%"); len(verbs) > 0 {
			about = strings.Join(verbs, ", ") + ": " + about
		}
	}
	operands = slices.Concat(columns, operands)
	if len(operands) == 0 && !strings.Contains(about, "%") {
		method = strings.TrimSuffix(method, "f")
	}
	return "t." + method + "(" + strings.Join(slices.Concat([]string{quote(about + format)}, operands), ", ") + ")"
}

func (b *body) mustPanic(i int) {
	o := b.op(i)
	call := b.code.statement(i, make([]string, len(o.results)))
	if b.isLoneCall() && len(o.results) > 0 {
		call = strings.Repeat("_, ", len(o.results)-1) + "_ = " + b.code.expr(i)
	}
	code := fmt.Sprintf("defer func() {\nif recover() == nil {\n%s\n}\n}()\n%s", b.report("Errorf", i, " did not panic"), call)
	if b.hasRows() {
		code = "func() {\n" + code + "\n}()"
	}
	b.line("%s", code)
}

func (b *body) step(i int) {
	o, views, names := b.op(i), b.checksOf(i), b.code.usedNames(i)
	for _, view := range views {
		if view < len(o.results) {
			continue
		}
		if j := o.after[view-len(o.results)]; b.steps[i].Args[j].Ref == 0 && columnAt(b.inputs, i, j) == "" {
			name := b.fresh(o.params[j].name, 0, b.reserved)
			b.line("%s := %s", name, b.code.p.typed(o.params[j].typ, b.code.argument(i, j)))
			b.hoisted[[2]int{i, j}] = name
		}
	}
	// One result that is only compared needs no statement of its own.
	if len(o.results) == 1 && slices.Equal(views, []int{0}) && names[0] == "" && !b.isLoneCall() && (o.views[0] != search.ErrorView || columnAt(b.outputs, i, 0) == "") {
		b.compare(value.Mark{Step: i}, "", b.code.expr(i))
		return
	}
	for _, view := range views {
		if view < len(o.results) && names[view] == "" {
			name := "got" + o.suffixes()[view]
			if o.views[view] == search.ErrorView {
				name = "err" + strings.TrimPrefix(name, "gotErr")
			}
			names[view] = b.fresh(name, 0, func(string) bool { return false })
		}
	}
	statement := b.code.statement(i, names)
	dropped := ""
	if strings.HasSuffix(o.views, string(search.ErrorView)) { // linters object to an error that is dropped in silence
		dropped = strings.Repeat("_, ", len(o.results)-1) + "_ = "
	}
	if b.steps[i].Times > 0 {
		statement = strings.Replace(strings.TrimSuffix(statement, " }"), " { ", " {\n"+dropped, 1) + "\n}"
	} else if statement == b.code.expr(i) {
		statement = dropped + statement
	}
	if len(views) == 0 && i == len(b.steps)-1 {
		statement += " // must come back, without a panic"
	}
	b.line("%s", statement)
	for _, view := range views {
		if view < len(o.results) {
			b.compare(value.Mark{Step: i, View: view}, names[view], "")
		} else {
			b.compare(value.Mark{Step: i, View: view}, b.code.argument(i, o.after[view-len(o.results)]), "")
		}
	}
}

// compare writes the check of one view. It is of a variable, or else of an expression.
func (b *body) compare(mark value.Mark, got, expr string) {
	o, p, t, wanted := b.op(mark.Step), b.code.p, b.viewType(mark), b.wanted(mark)
	view, method, want := search.ValueView, "Errorf", columnAt(b.outputs, mark.Step, mark.View)
	if mark.View < len(o.views) {
		view = o.views[mark.View]
	}
	if (view == search.ErrorView || view == search.NilView) && b.isUsed(mark.Step) {
		method = "Fatalf"
	}
	var names, values []string // that the if statement declares
	declare := func(name, expr string) string {
		if strings.HasSuffix(expr, "}") && !strings.HasPrefix(expr, "[") && !strings.HasPrefix(expr, "map[") {
			expr = "(" + expr + ")"
		}
		names, values = append(names, name), append(values, expr)
		return name
	}
	wrap := map[search.View]string{search.LengthView: "len(%s)"}[view]
	if view == search.PrintView {
		wrap = p.std("fmt", `Sprintf("%%#v", %s)`)
	}
	switch {
	case wrap != "":
		got = declare("got", fmt.Sprintf(wrap, got+expr))
	case expr != "" && view == search.ErrorView:
		got = declare("err", expr)
	case expr != "":
		got = declare("got", expr)
	}
	label, v := b.labelOf(mark), verb(t)
	var differs, report string
	switch {
	case view == search.ErrorView && want != "":
		message := b.fresh("gotErr"+strings.TrimPrefix(got, "err"), 0, func(string) bool { return false })
		b.line("%s := \"\"\nif %s != nil {\n%[1]s = %[2]s.Error()\n}", message, got)
		differs, report = message+" != "+want, b.report(method, mark.Step, label+"%q, want %q", message, want)
	case view == search.ErrorView && len(wanted.Bytes) == 0:
		differs, report = got+" != nil", b.report(method, mark.Step, ": %v", got)
	case view == search.ErrorView:
		want = declare("want", p.literal(t, wanted))
		differs, report = fmt.Sprintf("%s == nil || %[1]s.Error() != %s", got, want), b.report(method, mark.Step, label+"%v, want %q", got, want)
	case view == search.NilView && want != "":
		differs, report = "("+got+" == nil) != "+want, b.report(method, mark.Step, label+"%v, want %v", got+" == nil", want)
	case view == search.NilView && wanted.Bits != 0:
		differs, report = got+" != nil", b.report(method, mark.Step, " is not nil")
	case view == search.NilView:
		differs, report = got+" == nil", b.report(method, mark.Step, " is nil")
	case want == "" && wanted.Nil:
		differs, report = got+" != nil", b.report(method, mark.Step, label+v+", want nil", got)
	case want == "" && is(t, types.IsInteger|types.IsBoolean):
		want = p.argument(column{b.nameOf(mark), t}, wanted)
		shown := strings.ReplaceAll(b.forPeople().argument(column{b.nameOf(mark), t}, wanted), "%", "%%")
		if strings.HasPrefix(shown, "'") {
			v = "%q"
		}
		differs, report = got+" != "+want, b.report(method, mark.Step, label+v+", want "+shown, got)
		if want == "true" || want == "false" {
			differs = map[string]string{"true": "!"}[want] + got
		}
	default:
		if want == "" {
			want = declare("want", p.typed(t, p.literal(t, wanted)))
		}
		differs, report = b.differs(mark, got, want), b.report(method, mark.Step, label+v+", want "+v, got, want)
	}
	if len(names) > 0 {
		differs = strings.Join(names, ", ") + " := " + strings.Join(values, ", ") + "; " + differs
	}
	b.line("if %s {\n%s\n}", differs, report)
}

func (b *body) nameOf(mark value.Mark) string {
	if o := b.op(mark.Step); mark.View < len(o.results) {
		return o.results[mark.View].name
	}
	return ""
}

func (b *body) differs(mark value.Mark, got, want string) string {
	p, t := b.code.p, b.viewType(mark)
	switch {
	case b.byText() && b.anyLeaf(t, func(leaf types.Type) bool { return is(leaf, types.IsFloat|types.IsComplex) }):
		return fmt.Sprintf(`%s("%%#v", %s) != %[1]s("%%#v", %[3]s)`, p.std("fmt", "Sprintf"), got, want)
	case slices.ContainsFunc(b.rows, func(row *script) bool { return anyPart(t, row.wanted(mark), isRounded) }):
		return template("!<nearly>({reflect}ValueOf(%s), {reflect}ValueOf(%s))")(p, []string{got, want})
	case refers(t):
		return "!" + p.std("reflect", "DeepEqual("+got+", "+want+")")
	}
	return got + " != " + want
}

// isRounded reports whether a float has so many digits that the last may depend on the processor.
func isRounded(t types.Type, v Value) bool {
	if !is(t, types.IsFloat) {
		return false
	}
	size := map[bool]int{true: 32, false: 64}[t.Underlying().(*types.Basic).Kind() == types.Float32]
	digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(v.Float()), 'e', -1, size), "e")
	return len(digits) > len("1.2345") && v.Float() != math.Trunc(v.Float())
}

// labelOf returns what stands in a message between the step and the value that it gave.
func (b *body) labelOf(mark value.Mark) string {
	o := b.op(mark.Step)
	if mark.View >= len(o.results) {
		return " left " + o.params[o.after[mark.View-len(o.results)]].name + " = "
	}
	label, ok := map[search.View]string{search.ErrorView: ": error = ", search.NilView: ": nil is ", search.LengthView: ": length = "}[o.views[mark.View]]
	suffix := o.suffixes()[mark.View]
	switch _, err := strconv.Atoi(suffix); {
	case ok:
		return label
	case suffix == "":
		return " = "
	case err == nil:
		return ": result " + suffix + " = "
	}
	return ": " + strings.ToLower(suffix) + " = "
}

func verb(t types.Type) string {
	for elem := t; ; {
		if is(elem, types.IsString) || isBytes(elem) {
			return "%q"
		}
		slice, ok := elem.(*types.Slice)
		if !ok {
			break
		}
		elem = slice.Elem()
	}
	if _, ok := t.Underlying().(*types.Basic); ok || isFunc(t) {
		return "%v"
	}
	return "%+v"
}
