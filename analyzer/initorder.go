package analyzer

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// An initGraph holds the references that decide the order of package initialization.
// A copied statement must not add to them: that could reorder variables or close a cycle.
type initGraph struct {
	refs  map[types.Object][]types.Object
	early map[types.Object]bool // variables, and the functions that their initializers refer to
}

func newInitGraph(pass *analysis.Pass) *initGraph {
	g := &initGraph{refs: map[types.Object][]types.Object{}}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				g.refs[pass.TypesInfo.Defs[fn.Name]] = globalsIn(pass, fn)
			}
		}
	}
	var variables []types.Object
	for _, init := range pass.TypesInfo.InitOrder {
		for _, v := range init.Lhs {
			g.refs[v] = globalsIn(pass, init.Rhs)
			variables = append(variables, v)
		}
	}
	g.early = g.reach(variables)
	return g
}

func (g *initGraph) reach(from []types.Object) map[types.Object]bool {
	seen := map[types.Object]bool{}
	for todo := slices.Clone(from); len(todo) > 0; {
		obj := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if !seen[obj] {
			seen[obj] = true
			todo = append(todo, g.refs[obj]...)
		}
	}
	return seen
}

// allowed returns a test of whether the declaration of from may gain references.
func (g *initGraph) allowed(from types.Object) func([]types.Object) bool {
	if !g.early[from] {
		return func([]types.Object) bool { return true }
	}
	known := g.reach(g.refs[from])
	return func(refs []types.Object) bool {
		return !slices.ContainsFunc(refs, func(obj types.Object) bool { return !known[obj] })
	}
}

// globalsIn lists the variables, functions and methods of the package that a node refers to.
func globalsIn(pass *analysis.Pass, root ast.Node) []types.Object {
	var refs []types.Object
	for n := range ast.Preorder(root) {
		id, _ := n.(*ast.Ident)
		switch obj := pass.TypesInfo.Uses[id].(type) {
		case *types.Func:
			if obj.Pkg() == pass.Pkg {
				refs = append(refs, obj.Origin())
			}
		case *types.Var:
			if obj.Parent() == pass.Pkg.Scope() {
				refs = append(refs, obj)
			}
		}
	}
	return refs
}
