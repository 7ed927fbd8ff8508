// Package testgen writes Go source about calls of a function: the calls and their results as
// literals, a harness that lets a search make them, and table-driven tests. It runs nothing.
//
// The harness and the tests observe a call through the same expressions, so a
// difference that the search finds is one that the written test checks.
package testgen

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

// A Value is a copy of a Go value, which means something together with its type.
type Value = value.Value

// An Outcome is what was observed of a call: how it ended and, if it returned, a Value for each observation.
type Outcome = value.Outcome

// A Func is a function whose arguments can be made up, and written as literals.
type Func struct {
	fn      *types.Func
	params  []column
	results []string // the variables that take them, "_" if nothing is observed
	views   []view
}

// A column is a field of a test's table.
type column struct {
	name string
	typ  types.Type
}

// A view is one thing that is observed after a call.
type view struct {
	column
	kind    viewKind
	of      string // the variable
	part    string // what follows it in the expression
	guarded bool   // it is there only if the variable is not nil
	param   int    // of an afterView
}

type viewKind int

const (
	valueView viewKind = iota // the variable or a part of it
	errorView                 // its message, or ""
	nilView                   // whether it is nil
	printView                 // how fmt prints it
	afterView                 // an argument, which the call may have changed
)

// NewFunc prepares an exported function. The error says why it cannot be called.
func NewFunc(fn *types.Func) (*Func, error) {
	sig := fn.Signature()
	switch {
	case !fn.Exported():
		return nil, errors.New("it is not exported")
	case sig.Recv() != nil:
		return nil, errors.New("it is a method")
	case sig.TypeParams().Len() > 0:
		return nil, errors.New("it is generic")
	}
	f := &Func{fn: fn}
	for i := range sig.Params().Len() {
		p := sig.Params().At(i)
		if !f.isPlain(p.Type(), true) {
			return nil, fmt.Errorf("it takes %s", types.TypeString(p.Type(), f.shortName))
		}
		name := p.Name()
		if name == "" || name == "_" || strings.HasPrefix(name, "want") {
			name = fmt.Sprint("arg", i)
		}
		f.params = append(f.params, column{f.unique(name), p.Type()})
	}
	for i := range sig.Results().Len() {
		f.observe(sig.Results(), i)
	}
	for i, p := range f.params {
		if refers(p.typ) && f.isPlain(p.typ, false) {
			f.add(view{column: column{"want" + title(p.name), p.typ}, kind: afterView, of: p.name, param: i})
		}
	}
	if len(f.views) == 0 {
		return nil, errors.New("it has no result that a test could compare")
	}
	return f, nil
}

// Name returns the function's name.
func (f *Func) Name() string { return f.fn.Name() }

func (f *Func) shortName(pkg *types.Package) string {
	if pkg == f.fn.Pkg() {
		return ""
	}
	return pkg.Name()
}

func (f *Func) unique(name string) string {
	for slices.ContainsFunc(f.params, func(c column) bool { return c.name == name }) ||
		slices.ContainsFunc(f.views, func(v view) bool { return v.name == name }) {
		name += "_"
	}
	return name
}

func (f *Func) add(v view) {
	v.name = f.unique(v.name)
	f.views = append(f.views, v)
}

func title(name string) string {
	r, n := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(r)) + name[n:]
}

// observe adds the views of a result.
func (f *Func) observe(results *types.Tuple, i int) {
	t, last := results.At(i).Type(), results.Len()-1
	isError := func(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
	suffix := ""
	switch name := results.At(i).Name(); {
	case isError(t) && i == last:
		suffix = "Err"
	case isError(t):
		suffix = fmt.Sprint("Err", i+1)
	case last == 0 || last == 1 && isError(results.At(last).Type()):
	case name != "" && name != "_" && title(name) != "Err" && !slices.Contains(f.results, "got"+title(name)):
		suffix = title(name)
	case i > 0:
		suffix = fmt.Sprint(i + 1)
	}
	got, want, before := "got"+suffix, "want"+suffix, len(f.views)
	text := types.Typ[types.String]

	switch iface, _ := t.Underlying().(*types.Interface); {
	case isError(t):
		got = "err" + strings.TrimPrefix(suffix, "Err")
		f.add(view{column: column{want, text}, kind: errorView, of: got})
	case f.isPlain(t, false):
		f.add(view{column: column{want, t}, of: got})
	case iface != nil && iface.Empty():
		f.add(view{column: column{want, text}, kind: printView, of: got})
	default:
		f.observeParts(t, got, want)
	}
	if len(f.views) == before {
		got = "_"
	}
	f.results = append(f.results, got)
}

// observeParts looks at a result with hidden state as a caller can: whether it is nil, its fields and its text.
func (f *Func) observeParts(t types.Type, got, want string) {
	inner, guarded := t.Underlying(), true
	switch u := inner.(type) {
	case *types.Struct, *types.Array:
		guarded = false
	case *types.Basic:
		if u.Kind() != types.UnsafePointer {
			f.add(view{column: column{want, types.Typ[types.String]}, kind: printView, of: got})
			return
		}
	case *types.Pointer:
		inner = u.Elem().Underlying()
	}
	if guarded {
		f.add(view{column: column{want + "Nil", types.Typ[types.Bool]}, kind: nilView, of: got})
	}
	if fields, ok := inner.(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() && f.isPlain(field.Type(), false) {
				f.add(view{column: column{want + field.Name(), field.Type()}, of: got, part: "." + field.Name(), guarded: guarded})
			}
		}
	}
	for _, name := range []string{"String", "Error"} {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if method, ok := obj.(*types.Func); ok && method.Signature().Params().Len() == 0 && method.Signature().Results().Len() == 1 {
			if result := method.Signature().Results().At(0).Type(); types.Identical(result, types.Typ[types.String]) {
				f.add(view{column: column{want + name, result}, of: got, part: "." + name + "()", guarded: guarded})
			}
		}
	}
}
