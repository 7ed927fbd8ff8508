// Package testgen writes Go source about the use of a package: what a caller can do with it, a harness that
// lets a search do so, sequences of calls and their results as text, and tests of them. It runs nothing.
//
// The harness and the tests take each step through the same expression, so a
// difference that the search finds is one that the written test checks.
package testgen

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/source"
)

// A Value is a copy of a Go value, or a variable. It means something together with its type.
type Value = value.Value

// A Step is an operation of an [API] with its arguments.
type Step = value.Step

// A Sequence is a list of steps, which may use each other's results.
type Sequence = value.Sequence

// An Outcome is what was observed of a sequence: a Value for each view of each step, and how it ended.
type Outcome = value.Outcome

// Options tell [NewAPI] what the types of a package do not. Each may be left out.
type Options struct {
	// Refuse says why a function, method, variable or type must not be used, or returns "".
	Refuse func(types.Object) string
	// Doc returns the doc comment of a function, method or type of the package.
	Doc func(types.Object) string
	// Asserted are the types that the package looks for in interface values.
	Asserted []types.Type
	// Errors are the variables of type error that it takes from other packages.
	Errors []*types.Var
}

// An API lists what a caller can do with a package: its functions, the methods and fields of all that
// they return, and the ways to make their arguments. In package main, unexported names count too.
type API struct {
	pkg  *types.Package
	opts Options
	ops  []*op

	omitted   []Omission
	objects   []types.Type    // the opaque types among the parameters
	constants []*types.Const  // of the named types among them
	done      map[string]bool // what has been added, by kind and type
	depth     int             // of the type at hand, counted from those that the package declares
}

// An Op is an operation, as far as it concerns the users of an API.
type Op struct {
	Name   string       // F, T.M or T.Field; empty for a stub
	Object types.Object // what it calls or reads, if anything
	Pos    token.Pos    // where the package declares it, if it does
	// Own says that it runs the package's code.
	Own bool
}

// An Omission is a function or method of the package that cannot be called, and why.
type Omission struct{ Name, Reason string }

// An op is one thing that a caller can do.
type op struct {
	Op
	params, results     []column
	views               string // a search.View for each result
	after, sizes, chars []int
	traits              search.Trait

	// spell makes the expression from those of the arguments. If there is no result, it may make a statement.
	spell    func(p printer, args []string) string
	variadic bool
	selects  bool   // the first argument stands before a dot, so that it needs no &
	byValue  bool   // and need not be a variable either
	word     string // what it adds to the name of a test
}

// A column is a parameter, a result, or a field of a test's table.
type column struct {
	name string
	typ  types.Type
}

// maxOps bounds the operations that follow from those which the package declares.
const maxOps = 2000

// NewAPI finds the operations of a package.
func NewAPI(pkg *types.Package, opts Options) *API {
	if opts.Refuse == nil {
		opts.Refuse = func(types.Object) string { return "" }
	}
	if opts.Doc == nil {
		opts.Doc = func(types.Object) string { return "" }
	}
	a := &API{pkg: pkg, opts: opts, done: map[string]bool{}}
	for _, obj := range a.members(pkg) {
		switch obj := obj.(type) {
		case *types.Func:
			a.addFunc(obj)
		case *types.TypeName:
			a.addType(obj)
		case *types.Var:
			if hasMethods(obj.Type()) || isFunc(obj.Type()) {
				a.addVar(obj, obj.Type())
			}
		}
	}
	a.ops = slices.DeleteFunc(a.ops, a.needsHiddenName)
	a.dropUncallable()
	// The search prefers operations that come first.
	slices.SortStableFunc(a.ops, func(x, y *op) int { return x.rank() - y.rank() })
	return a
}

// rank puts stubs first, and the most usual of them before the others.
func (o *op) rank() int {
	if !o.traits.Has(search.Stub | search.Literal) {
		return 1
	}
	if o.results[0].typ == nil {
		return 0
	}
	return map[string]int{"*strings.Reader": -2, "*bytes.Buffer": -1}[keyOf(o.results[0].typ)]
}

// Ops lists the operations. The Op of a [Step] is an index into it.
func (a *API) Ops() []Op {
	ops := make([]Op, len(a.ops))
	for i, o := range a.ops {
		ops[i] = o.Op
	}
	return ops
}

// Omitted lists the functions and methods that are not among the operations.
func (a *API) Omitted() []Omission { return a.omitted }

// Inside reports whether the tests have to be in the package itself, since it has no exported way in.
func (a *API) Inside() bool { return a.pkg.Name() == "main" }

// members lists what tests can name in a package, in the order of its source.
func (a *API) members(pkg *types.Package) (list []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if obj := pkg.Scope().Lookup(name); a.canUse(obj) && (pkg != a.pkg || name != "main") {
			list = append(list, obj)
		}
	}
	if pkg == a.pkg {
		slices.SortStableFunc(list, func(x, y types.Object) int { return cmp.Compare(a.order(x.Pos()), a.order(y.Pos())) })
	}
	return list
}

// order ranks a position. Files are parsed side by side, so their positions come in any order.
func (a *API) order(pos token.Pos) int64 {
	for i := range a.pkg.Scope().NumChildren() {
		if file := a.pkg.Scope().Child(i); file.Contains(pos) {
			return int64(i)<<32 | int64(pos-file.Pos())
		}
	}
	return int64(pos)
}

// first reports whether this is the first time that something is done for a type.
func (a *API) first(what string, t types.Type) bool {
	key := what + " " + keyOf(t)
	seen := a.done[key]
	a.done[key] = true
	return !seen
}

// add takes in an operation, with the ways to make its arguments and to use its results.
func (a *API) add(o *op) {
	if len(a.ops) >= maxOps && a.depth > 0 {
		return
	}
	o.Own = o.traits.Has(search.Own)
	for i, r := range o.results {
		view := search.NoView
		if !a.canHold(r.typ) {
			o.results[i].typ = nil
		} else if !o.traits.Has(search.Stub | search.Literal | search.Shared) {
			view = a.viewOf(r.typ)
		}
		o.views += string(view)
	}
	a.ops = append(a.ops, o)
	a.depth++
	defer func() { a.depth-- }()
	for i, p := range o.params {
		if i == 0 && o.traits.Has(search.Method) {
			continue
		}
		if a.want(p.typ); o.Own && refers(p.typ) && a.isComparable(p.typ) {
			o.after = append(o.after, i)
			a.share(p.typ)
		}
		if o.Own && isSize(p) {
			o.sizes = append(o.sizes, i)
		}
		if basic, ok := p.typ.(*types.Basic); ok && (basic.Name() == "byte" || basic.Name() == "rune") {
			o.chars = append(o.chars, i)
		}
	}
	for _, r := range o.results {
		if r.typ != nil && (!o.traits.Has(search.Stub) || !types.IsInterface(r.typ) && !isFunc(r.typ)) {
			a.offer(r.typ)
		}
	}
}

func (a *API) omit(name, reason string) {
	if !slices.ContainsFunc(a.omitted, func(o Omission) bool { return o.Name == name }) {
		a.omitted = append(a.omitted, Omission{name, reason})
	}
}

// needsHiddenName reports whether a stub is spelled with a predeclared name that the package, in which it would stand, has redefined.
func (a *API) needsHiddenName(o *op) bool {
	hidden := func(name string) bool { return types.Universe.Lookup(name) != nil && a.pkg.Scope().Lookup(name) != nil }
	if !a.Inside() || o.Own || !slices.ContainsFunc(types.Universe.Names(), hidden) {
		return false
	}
	s := a.newScope(func(string) bool { return false }, func(string) bool { return false })
	code := o.closure(s.printer())
	return slices.ContainsFunc(source.Tokens(code+"\n"+s.helpers.added.String()), hidden)
}

// dropUncallable keeps the operations whose arguments the others can make.
func (a *API) dropUncallable() {
	var have []types.Type
	callable, had := map[*op]bool{}, map[string]bool{}
	lacks := func(o *op) (missing types.Type) {
		for i, p := range o.params {
			receiver := i == 0 && o.traits.Has(search.Method)
			if key := keyOf(p.typ); (receiver || a.isOpaque(p.typ)) && !had[key] && !a.done["stubbed "+key] {
				if had[key] = slices.ContainsFunc(have, func(t types.Type) bool { return fits(t, p.typ) }); !had[key] {
					return p.typ
				}
			}
		}
		return nil
	}
	for grew := true; grew; {
		grew = false
		for _, o := range a.ops {
			if !callable[o] && lacks(o) == nil {
				callable[o], grew = true, true
				for _, r := range o.results {
					if r.typ != nil && a.first("have", r.typ) {
						have = append(have, r.typ)
					}
				}
			}
		}
	}
	a.ops = slices.DeleteFunc(a.ops, func(o *op) bool {
		if !callable[o] && o.Own && o.Object != nil && o.Object.Pkg() == a.pkg && !types.IsInterface(o.params[0].typ) || !callable[o] && o.Own && !o.traits.Has(search.Method) {
			a.omit(o.Name, "it takes "+types.TypeString(lacks(o), a.shortName)+", which nothing safe to call returns")
		}
		return !callable[o]
	})
	a.omitted = slices.DeleteFunc(a.omitted, func(gone Omission) bool {
		return slices.ContainsFunc(a.ops, func(o *op) bool { return o.Name == gone.Name }) // another instantiation
	})
}

func (a *API) shortName(pkg *types.Package) string {
	if pkg == a.pkg {
		return ""
	}
	return pkg.Name()
}
