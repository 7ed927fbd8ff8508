// Package effects decides whether a function may be called with made-up arguments.
//
// It follows every reference from the function, through the module and its dependencies,
// down to the standard library, where a table decides. A function value counts as called wherever it
// is mentioned. A method counts as called if its type is in use and some interface call has its name.
package effects

import (
	"context"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Effects say what code can reach. Each is empty, or names the cause and the way there.
type Effects struct {
	Harm    string // the file system, the network, other processes, or the end of this one
	Ambient string // the clock, chance, the environment or the platform
}

// An Analysis remembers the packages that it has read.
type Analysis struct {
	isStandard func(path string) bool
	load       func(context.Context, []string) ([]*packages.Package, error)

	read  map[string]bool
	nodes map[symbol]*node
}

// New returns an analysis that loads dependencies when it needs them.
func New(isStandard func(path string) bool, load func(context.Context, []string) ([]*packages.Package, error)) *Analysis {
	known := map[string]bool{}
	cached := func(path string) bool {
		if _, ok := known[path]; !ok {
			known[path] = isStandard(path)
		}
		return known[path]
	}
	return &Analysis{isStandard: cached, load: load, read: map[string]bool{}, nodes: map[symbol]*node{}}
}

// A symbol names a package-level object, or a method as T.M. Two loads of a package agree on it.
type symbol struct{ pkg, name string }

func (s symbol) String() string { return s.pkg[strings.LastIndexByte(s.pkg, '/')+1:] + "." + s.name }

// A node is what a declaration mentions.
type node struct {
	refs     []symbol
	dynamic  []string // the methods that it calls through interfaces
	methods  []string // of a type
	opaque   string   // why there is no telling what it does
	assigned bool     // a variable that can hold code, and is changed after its declaration
	unset    bool     // a function variable without an initializer
}

// OfFunc returns the effects of calling a function of pkg, and of printing its results.
func (a *Analysis) OfFunc(ctx context.Context, pkg *packages.Package, fn *types.Func) (Effects, error) {
	return a.of(ctx, pkg, &node{refs: []symbol{symbolOf(fn)}})
}

// OfCode returns the effects of a part of a function of pkg.
func (a *Analysis) OfCode(ctx context.Context, pkg *packages.Package, code ast.Node) (Effects, error) {
	return a.of(ctx, pkg, a.reader(pkg).scan(&node{}, code))
}

func (a *Analysis) of(ctx context.Context, pkg *packages.Package, root *node) (Effects, error) {
	a.Add(pkg)
	for {
		w := &walk{Analysis: a, subject: pkg, from: map[symbol]symbol{}, called: map[string]bool{}}
		w.run(root)
		if w.Harm != "" || len(w.missing) == 0 {
			return w.Effects, nil
		}
		loaded, err := a.load(ctx, w.missing)
		if err != nil {
			return Effects{}, err
		}
		for _, dep := range loaded {
			if !dep.IllTyped {
				a.Add(dep)
			}
		}
		for _, path := range w.missing {
			a.read[path] = true
		}
	}
}

// A walk is one search of the graph, breadth first so that the way that it names is short.
type walk struct {
	*Analysis
	Effects
	subject *packages.Package
	queue   []symbol
	from    map[symbol]symbol
	inUse   []symbol // types
	called  map[string]bool
	missing []string
}

func (w *walk) run(root *node) {
	w.expand(symbol{}, root)
	w.expand(symbol{}, &node{dynamic: implicitMethods()})
	for ; len(w.queue) > 0 && w.Harm == ""; w.queue = w.queue[1:] {
		s := w.queue[0]
		switch n := w.nodes[s]; {
		case w.isStandard(s.pkg):
			w.judge(s)
		case !w.read[s.pkg]:
			if !slices.Contains(w.missing, s.pkg) {
				w.missing = append(w.missing, s.pkg)
			}
		case n == nil && s.name != initName:
			w.Harm = w.way(s) + ", whose source cannot be read"
		case n == nil:
		case n.opaque != "":
			w.Harm = w.way(s) + ", " + n.opaque
		case n.unset:
			w.Harm = w.way(s) + ", a function that is set elsewhere"
		default:
			w.expand(s, n)
		}
	}
}

func (w *walk) visit(s, from symbol) {
	if _, seen := w.from[s]; !seen {
		w.from[s], w.queue = from, append(w.queue, s)
	}
}

func (w *walk) expand(s symbol, n *node) {
	for _, ref := range n.refs {
		w.visit(ref, s)
	}
	if n.assigned {
		// Init functions are where code is put into registries, their own package's or another's.
		w.visit(symbol{s.pkg, initName}, s)
		w.visit(symbol{w.subject.PkgPath, initName}, s)
		for _, imported := range w.subject.Types.Imports() {
			if !w.isStandard(imported.Path()) {
				w.visit(symbol{imported.Path(), initName}, s)
			}
		}
	}
	if len(n.methods) > 0 {
		w.inUse = append(w.inUse, s)
		w.dispatch(s)
	}
	for _, name := range n.dynamic {
		if !w.called[name] {
			w.called[name] = true
			for _, t := range w.inUse {
				w.dispatch(t)
			}
		}
	}
}

func (w *walk) dispatch(t symbol) {
	for _, name := range w.nodes[t].methods {
		if w.called[name] || w.called[anyMethod] {
			w.visit(symbol{t.pkg, t.name + "." + name}, w.from[t])
		}
	}
}

func (w *walk) judge(s symbol) {
	switch classify(s) {
	case harmful:
		w.Harm = w.way(s)
	case ambient:
		if w.Ambient == "" {
			w.Ambient = w.way(s)
		}
	case reflective:
		w.expand(s, &node{dynamic: []string{anyMethod}})
	}
}

// way names a symbol, and the one in the subject's code through which it is reached.
func (w *walk) way(s symbol) string {
	var via symbol
	for step := w.from[s]; w.from[step] != (symbol{}); step = w.from[step] {
		via = step
	}
	if via == (symbol{}) {
		return s.String()
	}
	return s.String() + " (through " + strings.TrimPrefix(via.String(), symbol{w.subject.PkgPath, ""}.String()) + ")"
}
