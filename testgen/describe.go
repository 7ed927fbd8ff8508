package testgen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// Call spells a call as it would stand in the function's own package.
func (f *Func) Call(args []Value) string {
	p := f.printer(f.shortName)
	var list []string
	for i, arg := range args {
		t := f.params[i].typ
		if spread := f.fn.Signature().Variadic() && i == len(args)-1; spread && !isBytes(t) {
			for _, elem := range arg.Elems {
				list = append(list, p.literal(t.Underlying().(*types.Slice).Elem(), elem))
			}
		} else if spread {
			list = append(list, p.literal(t, arg)+"...")
		} else {
			list = append(list, p.literal(t, arg))
		}
	}
	return f.Name() + "(" + strings.Join(list, ", ") + ")"
}

// Describe says in a few words what a call with args came to.
func (f *Func) Describe(args []Value, o Outcome) string {
	switch o.End {
	case value.Panicked, value.Crashed:
		return fmt.Sprintf("panic(%q)", o.Panic)
	case value.Endless:
		return "no result: it does not return"
	case value.Huge:
		return "a huge result"
	case value.Died:
		return "no result: it crashes the process"
	}
	var results []string
	for _, got := range f.results {
		results = append(results, f.describeResult(got, o.Values))
	}
	text := strings.Join(results, ", ")
	if len(results) > 1 {
		text = "(" + text + ")"
	} else if len(results) == 0 {
		text = "no value"
	}
	for i, v := range f.views {
		if v.kind == afterView && value.Compare(o.Values[i], args[v.param]) != 0 {
			text += fmt.Sprintf(", with %s changed to %s", v.of, f.printer(f.shortName).literal(v.typ, o.Values[i]))
		}
	}
	return text
}

func (f *Func) describeResult(got string, values []Value) string {
	var parts []string
	for i, v := range f.views {
		if v.of != got || v.kind == afterView {
			continue
		}
		switch text := f.printer(f.shortName).literal(v.typ, values[i]); {
		case v.kind == errorView && len(values[i].Bytes) == 0, v.kind == nilView && values[i].Bits != 0:
			return "nil"
		case v.kind == errorView:
			return "error(" + text + ")"
		case v.kind == printView:
			return string(values[i].Bytes)
		case v.kind == nilView:
		case v.part == "":
			return text
		default:
			parts = append(parts, v.part[1:]+": "+text)
		}
	}
	if len(parts) == 0 {
		return "{...}"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// differInResults reports whether two outcomes differ in the results, as against only in what became of the arguments.
func (f *Func) differInResults(a, b Outcome) bool {
	n := slices.IndexFunc(f.views, func(v view) bool { return v.kind == afterView })
	return n < 0 || a.End != value.Returned || b.End != value.Returned || value.CompareAll(a.Values[:n], b.Values[:n]) != 0
}
