package testgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// Statements spells a sequence as it would stand in the package itself. Its last step is a bare expression.
func (a *API) Statements(steps Sequence) (lines []string) {
	last := len(steps) - 1
	s := a.newScript(steps, Outcome{}, []value.Mark{{Step: last, View: value.Ending}})
	s.layOut(func(name string) bool { return a.pkg.Scope().Lookup(name) != nil && a.Inside() })
	w := s.speller(a.forPeople(), nil)
	for i, step := range s.steps {
		switch {
		case i == len(s.steps)-1 && step.Times == 0:
			lines = append(lines, w.expr(i))
		case !s.inlined[i]:
			lines = append(lines, w.statement(i, w.usedNames(i)))
		}
	}
	return lines
}

// Describe says in a few words what the last step of a sequence came to.
func (a *API) Describe(steps Sequence, outcome Outcome) string {
	last := len(steps) - 1
	switch outcome = outcome.Through(last); outcome.End {
	case value.Panicked, value.Crashed:
		return fmt.Sprintf("panic(%q)", outcome.Panic)
	case value.Endless:
		return "no result: it does not return"
	case value.Blocked:
		return "no result: it blocks for ever"
	case value.Halted:
		return "no result: it exits or sleeps"
	case value.Died:
		return "no result: it crashes the process"
	}
	o, views := a.ops[steps[last].Op], outcome.Steps[last]
	if len(views) == 0 {
		return "no value"
	}
	var results []string
	for i := range o.results {
		results = append(results, a.describeView(o, i, views[i]))
	}
	text := strings.Join(results, ", ")
	if len(results) > 1 {
		text = "(" + text + ")"
	} else if len(results) == 0 {
		text = "no value"
	}
	for i, param := range o.after {
		before, after := steps[last].Args[param], views[len(o.results)+i]
		if !after.Unknown && value.Compare(before, after) != 0 {
			verb := map[bool]string{false: "changed to", true: "then"}[before.HasRef()]
			text += fmt.Sprintf(", with %s %s %s", o.params[param].name, verb, a.forPeople().literal(o.params[param].typ, after))
		}
	}
	return text
}

func (a *API) describeView(o *op, i int, v Value) string {
	switch view := o.views[i]; {
	case view == search.ErrorView && (v.Unknown || len(v.Bytes) > 0):
		return "error(" + strconv.Quote(string(v.Bytes)) + ")"
	case view == search.ErrorView, view == search.NilView && v.Bits != 0:
		return "nil"
	case view == search.NilView && !v.Unknown:
		return "non-nil"
	case v.Unknown && len(v.Bytes) == 0:
		return "{...}"
	case view == search.LengthView:
		return fmt.Sprintf("{length %d}", v.Bits)
	case view == search.PrintView:
		return strings.Replace(string(v.Bytes), "<nil>", "nil", 1)
	}
	return a.forPeople().argument(o.results[i], v)
}

// InWordsOnly reports whether two outcomes of a sequence first differ in the message of an error that both have.
func (a *API) InWordsOnly(steps Sequence, original, other Outcome) bool {
	mark, differ := value.Differ(original, other)
	if !differ || mark.View == value.Ending {
		return false
	}
	o, ours, theirs := a.ops[steps[mark.Step].Op], original.Steps[mark.Step], other.Steps[mark.Step]
	fails := func(views []Value) bool { return len(views[mark.View].Bytes) > 0 }
	return mark.View < len(o.views) && o.views[mark.View] == search.ErrorView && !slices.ContainsFunc([][]Value{ours, theirs}, func(views []Value) bool { return !fails(views) })
}
