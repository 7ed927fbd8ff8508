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
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Effects say what code can reach. Each text is empty, or names the cause and the way there.
type Effects struct {
	Harm    string // the file system, the network, other processes, or the end of this one
	Ambient string // the clock, chance, the environment or the platform
	Writes  string // a package-level variable that it assigns to
	Spawns  bool   // it starts goroutines
}

// An Analysis remembers the packages that it has read.
type Analysis struct {
	isStandard func(path string) bool
	load       func(context.Context, []string) ([]*packages.Package, error)

	read    map[string]bool
	nodes   map[symbol]*node
	classes map[symbol]class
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
	return &Analysis{isStandard: cached, load: load, read: map[string]bool{}, nodes: map[symbol]*node{}, classes: map[symbol]class{}}
}

// A symbol names a package-level object, or a method as T.M. Two loads of a package agree on it.
type symbol struct {
	pkg, name string
	// past says that it ran before any call, to give a variable its value. It can do no harm now, but the value may be ambient.
	past bool
}

func (s symbol) String() string { return s.pkg[strings.LastIndexByte(s.pkg, '/')+1:] + "." + s.name }

// A node is what a declaration mentions.
type node struct {
	refs     []symbol
	halts    []symbol // what its statements call to end the process or to sleep
	origins  []symbol // of a variable: what its first value comes from
	dynamic  []string // the methods that it calls through interfaces
	methods  []string // of a type
	writes   symbol   // a package-level variable that it assigns to, other than once
	opaque   string   // why there is no telling what it does
	spawns   bool
	assigned bool // a variable that can hold code, and is changed after its declaration
	unset    bool // a function variable without an initializer
}

// A Caller uses several functions of one package together. What one of them returns may be handed to
// another, so a method that any of them calls through an interface counts as called by all.
type Caller struct {
	*Analysis
	pkg    *packages.Package
	called map[string]bool
}

// Caller returns one that has used nothing so far.
func (a *Analysis) Caller(pkg *packages.Package) *Caller {
	a.Add(pkg)
	return &Caller{a, pkg, map[string]bool{}}
}

// Methods returns the number of methods that count as called. If it has grown, earlier answers may be out of date.
func (c *Caller) Methods() int { return len(c.called) }

// Use returns the effects of calling a function or a method, or of handing on a variable or a value of a type.
// Unless they are harmful, that is taken to be done from now on.
func (c *Caller) Use(ctx context.Context, obj types.Object) (Effects, error) {
	w, err := c.walk(ctx, c.rootOf(obj))
	if err == nil && w.Harm == "" {
		c.called = w.called
	}
	return w.Effects, err
}

func (c *Caller) rootOf(obj types.Object) *node {
	root := &node{}
	if fn, ok := obj.(*types.Func); ok {
		c.reader(c.pkg).call(root, fn)
	} else if _, isType := obj.(*types.TypeName); !isType {
		root.refs = []symbol{symbolOf(obj)}
	}
	c.reader(c.pkg).mention(root, obj.Type(), map[types.Type]bool{})
	return root
}

// OfCode returns the effects of a part of a function.
func (c *Caller) OfCode(ctx context.Context, code ast.Node) (Effects, error) {
	w, err := c.walk(ctx, c.reader(c.pkg).scan(&node{}, code))
	return w.Effects, err
}

func (c *Caller) walk(ctx context.Context, root *node) (*walk, error) {
	for a := c.Analysis; ; {
		w := &walk{Analysis: a, subject: c.pkg, from: map[symbol]symbol{}, called: maps.Clone(c.called)}
		w.run(root)
		if w.Harm != "" || len(w.missing) == 0 {
			return w, ctx.Err()
		}
		loaded, err := a.load(ctx, w.missing)
		if err != nil {
			return w, err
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
		switch n := w.nodes[symbol{pkg: s.pkg, name: s.name}]; {
		case w.isStandard(s.pkg):
			w.judge(s)
		case !w.read[s.pkg]:
			if !slices.Contains(w.missing, s.pkg) {
				w.missing = append(w.missing, s.pkg)
			}
		case s.past && n != nil:
			w.visitPast(slices.Concat(n.refs, n.origins), s)
		case s.past:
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

func (w *walk) visitPast(refs []symbol, from symbol) {
	for _, ref := range refs {
		ref.past = true
		w.visit(ref, from)
	}
}

func (w *walk) expand(s symbol, n *node) {
	refs := n.refs
	if s.pkg != w.subject.PkgPath { // the subject's are among its Marks
		refs = slices.Concat(refs, n.halts)
	}
	for _, ref := range refs {
		w.visit(ref, s)
	}
	w.visitPast(n.origins, s)
	if n.writes != (symbol{}) && w.Writes == "" && s.name != initName {
		w.Writes = n.writes.String()
	}
	w.Spawns = w.Spawns || n.spawns && s.name != initName
	if n.assigned {
		// Init functions are where code is put into registries, their own package's or another's.
		w.visit(symbol{pkg: s.pkg, name: initName}, s)
		w.visit(symbol{pkg: w.subject.PkgPath, name: initName}, s)
		for _, imported := range w.subject.Types.Imports() {
			if !w.isStandard(imported.Path()) {
				w.visit(symbol{pkg: imported.Path(), name: initName}, s)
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
			w.visit(symbol{pkg: t.pkg, name: t.name + "." + name}, w.from[t])
		}
	}
}

func (w *walk) judge(s symbol) {
	c, known := w.classes[s]
	if !known {
		c = classify(s)
		w.classes[s] = c
	}
	if s.past && c == harmful {
		c = ambient
	}
	w.Spawns = w.Spawns || s.name == "AfterFunc" || s == symbol{pkg: "sync", name: "WaitGroup.Go"}
	switch c {
	case harmful:
		w.Harm = w.way(s)
	case ambient:
		if w.Ambient == "" {
			w.Ambient = w.way(s)
		}
	case reflective:
		if s.past {
			break
		}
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
	return s.String() + " (through " + strings.TrimPrefix(via.String(), symbol{pkg: w.subject.PkgPath, name: ""}.String()) + ")"
}
