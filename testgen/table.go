package testgen

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// A Case is a sequence with the outcome that a test is to expect.
type Case struct {
	Steps Sequence
	Want  Outcome
	// Not are outcomes that the test has to reject. They decide what it looks at.
	Not []Outcome
}

// A table is a test function: the cases that differ only in their literals. What varies becomes a column.
// With one case there are no columns, and so no table, except for a lone call, which later runs are likely to add to.
type table struct {
	*script // of the first case, with the checks of all
	rows    []*script
	cases   []int // which they are
	inputs  []hole
	outputs []hole
}

// A hole is an argument or a view of a step, with its column.
type hole struct {
	step, index int
	column
}

// scriptOf checks where the outcomes to reject first differ, and all the results of the last step that is needed for that.
func (a *API) scriptOf(c Case) *script {
	var checks []value.Mark
	for _, other := range c.Not {
		if mark, differ := value.Differ(c.Want, other); differ && other.End != value.Died {
			checks = append(checks, mark)
		}
	}
	if len(checks) < max(1, len(c.Not)) {
		checks = append(checks, value.Mark{Step: len(c.Steps) - 1, View: value.Ending})
	}
	s := a.newScript(c.Steps, c.Want, checks)
	s.layOut(func(string) bool { return false })
	for i, views := range s.want.Steps {
		o := s.op(i)
		whole := i == len(s.steps)-1 || slices.Contains(s.checks, value.Mark{Step: i, View: value.Ending})
		for j, v := range views[:min(len(views), len(o.results))] {
			// No test goes on with a result without looking at its error.
			guards := o.views[j] == search.ErrorView && s.isUsed(i) && s.uses[value.Result(i+1, j)] == 0
			if !v.Unknown && (whole || guards) {
				s.check(value.Mark{Step: i, View: j})
			}
		}
	}
	if s.isLoneCall() && !s.want.Panics() {
		s.checkArguments()
	}
	return s
}

func (s *script) isLoneCall() bool {
	o := s.op(0)
	return len(s.steps) == 1 && s.steps[0].Times == 0 && !slices.ContainsFunc(o.params, func(c column) bool { return !s.canName(c.typ) })
}

// checkArguments compares all the arguments after a lone call, if one has changed or there is nothing else to compare.
func (s *script) checkArguments() {
	o, views := s.op(0), s.want.Steps[0]
	worthIt := len(s.checksOf(0)) == 0 || slices.Max(s.checksOf(0)) >= len(o.results)
	for i, param := range o.after {
		worthIt = worthIt || value.Compare(views[len(o.results)+i], s.steps[0].Args[param]) != 0
	}
	for i := range o.after {
		if worthIt && !views[len(o.results)+i].Unknown {
			s.check(value.Mark{Step: 0, View: len(o.results) + i})
		}
	}
}

func (s *script) canVary(step, arg int) bool {
	t := s.op(step).params[arg].typ
	return !s.steps[step].Args[arg].HasRef() && s.canName(t) && (s.isLoneCall() || !s.isOpaque(t))
}

// viewType returns the type of what is compared at a place.
func (s *script) viewType(mark value.Mark) types.Type {
	o := s.op(mark.Step)
	if mark.View >= len(o.results) {
		return o.params[o.after[mark.View-len(o.results)]].typ
	}
	switch o.views[mark.View] {
	case search.ValueView:
		return o.results[mark.View].typ
	case search.NilView:
		return types.Typ[types.Bool]
	case search.LengthView:
		return types.Typ[types.Int]
	}
	return types.Typ[types.String]
}

func (s *script) wanted(mark value.Mark) Value { return s.want.Steps[mark.Step][mark.View] }

func (s *script) views() []value.Mark {
	return slices.DeleteFunc(slices.Clone(s.checks), func(mark value.Mark) bool { return mark.View == value.Ending })
}

// byText reports whether printed values have to be compared, since NaN differs from itself.
func (s *script) byText() bool {
	return slices.ContainsFunc(s.views(), func(mark value.Mark) bool { return hasNaN(s.viewType(mark), s.wanted(mark)) })
}

// shape is the same for scripts that can share a table.
func (s *script) shape() string {
	var key strings.Builder
	for i, step := range s.steps {
		fmt.Fprint(&key, ";", step.Op, step.Times)
		for j, arg := range step.Args {
			if !s.canVary(i, j) {
				fmt.Fprint(&key, ",", j, arg)
			}
		}
	}
	if fmt.Fprint(&key, s.want.Panics(), s.byText()); s.isLoneCall() {
		fmt.Fprint(&key, s.views())
	}
	return key.String()
}

// admit adds a row, if every row can then pass every check.
func (t *table) admit(s *script) bool {
	lacks := func(s *script, marks []value.Mark) bool {
		return slices.ContainsFunc(marks, func(mark value.Mark) bool {
			return s.wanted(mark).Unknown || hasNaN(s.viewType(mark), s.wanted(mark)) && !s.byText()
		})
	}
	if lacks(s, t.views()) || slices.ContainsFunc(t.rows, func(row *script) bool { return lacks(row, s.views()) }) {
		return false
	}
	for _, mark := range s.checks {
		t.check(mark)
	}
	t.rows = append(t.rows, s)
	return true
}

// tablesOf sorts cases into tables, in the order of the source.
func (a *API) tablesOf(cases []Case) (tables []*table) {
	byShape := map[string][]*table{}
	for i, c := range cases {
		s := a.scriptOf(c)
		shape := s.shape()
		at := slices.IndexFunc(byShape[shape], func(t *table) bool { return t.admit(s) })
		if at < 0 {
			whole := *s
			whole.checks = slices.Clone(s.checks)
			t := &table{script: &whole, rows: []*script{s}}
			at, byShape[shape], tables = len(byShape[shape]), append(byShape[shape], t), append(tables, t)
		}
		byShape[shape][at].cases = append(byShape[shape][at].cases, i)
	}
	slices.SortStableFunc(tables, func(x, y *table) int {
		if by := a.order(a.Subject(x.steps).Pos) - a.order(a.Subject(y.steps).Pos); by != 0 {
			return int(min(max(by, -1), 1))
		}
		return len(x.steps) - len(y.steps)
	})
	for _, t := range tables {
		t.findColumns()
	}
	return tables
}

func (t *table) findColumns() {
	varies := func(of func(*script) Value) bool {
		return t.isLoneCall() || slices.ContainsFunc(t.rows, func(row *script) bool { return value.Compare(of(row), of(t.script)) != 0 })
	}
	taken := map[string]bool{}
	unique := func(base string) string {
		name := base
		for n := 2; taken[name] || token.IsKeyword(name); n++ {
			name = fmt.Sprint(base, n)
		}
		taken[name] = true
		return name
	}
	for i, step := range t.steps {
		for j := range step.Args {
			if param := t.op(i).params[j]; t.canVary(i, j) && varies(func(s *script) Value { return s.steps[i].Args[j] }) {
				t.inputs = append(t.inputs, hole{i, j, column{unique(param.name), param.typ}})
			}
		}
	}
	for _, mark := range t.views() {
		if varies(func(s *script) Value { return s.wanted(mark) }) {
			t.outputs = append(t.outputs, hole{mark.Step, mark.View, column{unique(t.wantName(mark)), t.viewType(mark)}})
		}
	}
}

func (t *table) wantName(mark value.Mark) string {
	o := t.op(mark.Step)
	if mark.View >= len(o.results) {
		return "want" + title(o.params[o.after[mark.View-len(o.results)]].name)
	}
	suffix := o.suffixes()[mark.View]
	if several := t.views()[0].Step != mark.Step || t.views()[len(t.views())-1].Step != mark.Step; suffix == "" && several {
		suffix = title(o.Name[strings.LastIndexByte(o.Name, '.')+1:])
	}
	return "want" + suffix + map[search.View]string{search.NilView: "Nil", search.LengthView: "Len"}[o.views[mark.View]]
}

func (t *table) hasRows() bool { return t.isLoneCall() || len(t.inputs)+len(t.outputs) > 0 }

func columnAt(holes []hole, step, index int) string {
	for _, h := range holes {
		if h.step == step && h.index == index {
			return "tt." + h.name
		}
	}
	return ""
}

func (t *table) name() string {
	if !t.isLoneCall() {
		fails := func(row *script) bool { return strings.HasSuffix(row.testName(), "Fails") }
		if name := t.testName(); slices.ContainsFunc(t.rows, func(row *script) bool { return !fails(row) }) {
			return strings.TrimSuffix(name, "Fails")
		}
		return t.testName()
	}
	name, views := "Test"+title(t.op(0).Name)+"Recorded", t.checksOf(0)
	switch {
	case t.want.Panics():
		return name + "Panics"
	case t.byText():
		return name + "NaN"
	case len(views) > 0 && views[0] < len(t.op(0).results) && views[len(views)-1] >= len(t.op(0).results):
		return name + "Arguments"
	}
	return name
}

// row spells a case: its arguments, and then what it expects.
func (t *table) row(p printer, s *script) (args, want []string) {
	for _, h := range t.inputs {
		args = append(args, h.name+": "+p.argument(t.op(h.step).params[h.index], s.steps[h.step].Args[h.index]))
	}
	for _, h := range t.outputs {
		o, v := t.op(h.step), s.want.Steps[h.step][h.index]
		if obvious := h.index < len(o.views) && (o.views[h.index] == search.ErrorView || o.views[h.index] == search.NilView); !obvious || !isZero(h.typ, v) {
			want = append(want, h.name+": "+p.argument(h.column, v))
		}
	}
	return args, want
}

// rowType spells the struct type of the rows.
func (t *table) rowType(p printer) string {
	var fields strings.Builder
	for i, c := range t.inputs {
		if i+1 < len(t.inputs) && types.Identical(c.typ, t.inputs[i+1].typ) {
			fields.WriteString(c.name + ", ")
		} else {
			fields.WriteString(c.name + " " + p.typ(c.typ) + "\n")
		}
	}
	for _, c := range t.outputs {
		fields.WriteString(c.name + " " + p.typ(c.typ) + "\n")
	}
	return "[]struct {\n" + fields.String() + "}"
}
