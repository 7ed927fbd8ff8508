package effects

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

// A Mark is a statement of the caller's package that a run has to watch for.
type Mark struct {
	Pos token.Pos
	// Halts says that it ends the process or sleeps. Use does not count that as harm, so a run must stop short of it.
	Halts bool
	// Ambient is what it depends on otherwise.
	Ambient string
}

// Marks lists the statements that halt, and those that bring in something ambient, other than by calling the package's own code.
func (c *Caller) Marks(ctx context.Context) (marks []Mark, err error) {
	r, known := c.reader(c.pkg), map[types.Object]string{}
	for _, file := range c.pkg.Syntax {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if _, halts := r.haltOf(n, stack); halts {
				marks = append(marks, Mark{Pos: n.Pos(), Halts: true})
				return false
			}
			id, _ := n.(*ast.Ident)
			obj, stmt := r.info.Uses[id], listed(stack)
			if obj == nil || stmt == nil || !c.comesFromOutside(obj) || err != nil {
				return true
			}
			if _, ok := known[obj]; !ok {
				var w *walk
				w, err = c.walk(ctx, c.rootOf(obj))
				known[obj] = w.Ambient
			}
			if known[obj] != "" && (len(marks) == 0 || marks[len(marks)-1].Pos != stmt.Pos()) {
				marks = append(marks, Mark{Pos: stmt.Pos(), Ambient: known[obj]})
			}
			return true
		})
	}
	return marks, err
}

// KeepsState reports whether a declaration changes a package-level variable, or hands work to one that is a sync.Once.
func (c *Caller) KeepsState(decl ast.Decl) bool {
	r := c.reader(c.pkg)
	for n := range ast.Preorder(decl) {
		if method, ok := n.(*ast.SelectorExpr); ok && method.Sel.Name == "Do" && r.rootOf(method.X) != nil {
			return true
		}
	}
	fn, ok := decl.(*ast.FuncDecl)
	return ok && r.firstWrite(fn) != symbol{}
}

func (c *Caller) comesFromOutside(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Var:
		return obj.Kind() == types.PackageVar
	case *types.Func, *types.Const, *types.TypeName:
		return obj.Pkg() != nil && obj.Pkg() != c.pkg.Types
	}
	return false
}

// listed returns the innermost statement that another could be put before.
func listed(stack []ast.Node) ast.Node {
	for i := len(stack) - 1; i > 0; i-- {
		if standsInList(stack[i], stack[i-1]) {
			return stack[i]
		}
	}
	return nil
}

func standsInList(n, parent ast.Node) bool {
	switch n.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	_, isStmt := n.(ast.Stmt)
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return isStmt
	case *ast.CommClause:
		return isStmt && n != parent.Comm
	}
	return false
}

// haltOf returns the function that a statement calls to end the process or to sleep.
func (r reader) haltOf(n ast.Node, stack []ast.Node) (symbol, bool) {
	stmt, ok := n.(*ast.ExprStmt)
	if !ok || len(stack) == 0 || !standsInList(n, stack[len(stack)-1]) {
		return symbol{}, false
	}
	if call, ok := stmt.X.(*ast.CallExpr); ok {
		if fn := typeutil.StaticCallee(r.info, call); fn != nil && fn.Pkg() != nil && halts(symbolOf(fn)) {
			return symbolOf(fn), true
		}
	}
	return symbol{}, false
}
