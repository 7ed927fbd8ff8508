package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/cfg"
)

// A marker stands for a place between statements. Package cfg has no node for such a place, nor for
// a jump, so the graph is built from a copy of the body with an empty statement in each gap.
type marker = *ast.EmptyStmt

// A graph is the control flow of one function body.
type graph struct {
	info    *types.Info
	results *types.Tuple
	blocks  []*cfg.Block

	before, after map[ast.Stmt]marker
	places        map[marker]place
	// conditions has, for the node that ends a block, what is true on the way to its first successor.
	conditions map[ast.Node]ast.Expr
}

// A place is a node of a block, or its end.
type place struct {
	block *cfg.Block
	index int
}

func (f *file) newGraph(sig *types.Signature, body *ast.BlockStmt) *graph {
	g := &graph{
		info: f.info, results: sig.Results(),
		before: map[ast.Stmt]marker{}, after: map[ast.Stmt]marker{},
		places: map[marker]place{}, conditions: map[ast.Node]ast.Expr{},
	}
	// Package cfg adds the last return only where the original reaches it.
	marked := &ast.BlockStmt{List: append(g.markList(body.List), &ast.ReturnStmt{})}
	g.blocks = cfg.New(marked, func(call *ast.CallExpr) bool { return !f.callsBuiltin(call, "panic") }).Blocks
	for _, b := range g.blocks {
		for i, n := range b.Nodes {
			if m, ok := n.(marker); ok {
				g.places[m] = place{b, i}
			}
		}
	}
	return g
}

func (g *graph) markList(list []ast.Stmt) []ast.Stmt {
	gap := new(ast.EmptyStmt)
	marked := []ast.Stmt{gap}
	for _, stmt := range list {
		next := new(ast.EmptyStmt)
		g.before[stmt], g.after[stmt] = gap, next
		marked, gap = append(marked, g.mark(stmt), next), next
	}
	return marked
}

func (g *graph) markBlock(block *ast.BlockStmt) *ast.BlockStmt {
	return &ast.BlockStmt{List: g.markList(block.List)}
}

// mark copies a statement with markers in its lists. Expressions and simple statements stay the originals.
func (g *graph) mark(stmt ast.Stmt) ast.Stmt {
	switch n := stmt.(type) {
	case *ast.BlockStmt:
		return g.markBlock(n)
	case *ast.LabeledStmt:
		g.after[n.Stmt] = g.after[n]
		return &ast.LabeledStmt{Label: n.Label, Stmt: g.mark(n.Stmt)}
	case *ast.IfStmt:
		g.conditions[n.Cond] = n.Cond
		return &ast.IfStmt{Init: n.Init, Cond: n.Cond, Body: g.markBlock(n.Body), Else: g.mark(n.Else)}
	case *ast.ForStmt:
		g.conditions[n.Cond] = n.Cond
		return &ast.ForStmt{Init: n.Init, Cond: n.Cond, Post: n.Post, Body: g.markBlock(n.Body)}
	case *ast.RangeStmt:
		return &ast.RangeStmt{Key: n.Key, Value: n.Value, X: n.X, Body: g.markBlock(n.Body)}
	case *ast.SwitchStmt:
		g.noteCases(n)
		return &ast.SwitchStmt{Init: n.Init, Tag: n.Tag, Body: g.markClauses(n.Body)}
	case *ast.TypeSwitchStmt:
		return &ast.TypeSwitchStmt{Init: n.Init, Assign: n.Assign, Body: g.markClauses(n.Body)}
	case *ast.SelectStmt:
		return &ast.SelectStmt{Body: g.markClauses(n.Body)}
	}
	return stmt
}

func (g *graph) markClauses(body *ast.BlockStmt) *ast.BlockStmt {
	marked := new(ast.BlockStmt)
	for _, clause := range body.List {
		switch n := clause.(type) {
		case *ast.CaseClause:
			marked.List = append(marked.List, &ast.CaseClause{List: n.List, Body: g.markList(n.Body)})
		case *ast.CommClause:
			marked.List = append(marked.List, &ast.CommClause{Comm: n.Comm, Body: g.markList(n.Body)})
		}
	}
	return marked
}

func (g *graph) noteCases(stmt *ast.SwitchStmt) {
	for _, clause := range stmt.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			if g.conditions[e] = e; stmt.Tag != nil {
				g.conditions[e] = &ast.BinaryExpr{X: stmt.Tag, Op: token.EQL, Y: e}
			}
		}
	}
}

// destination returns the first place from a marker on where anything is done or decided. It also stops
// at a label and at the top of a loop, since the way on from there may lead through the mutant itself.
func (g *graph) destination(from marker) place {
	p := g.places[from]
	for {
		for ; p.index < len(p.block.Nodes); p.index++ {
			if _, ok := p.node().(marker); !ok {
				return p
			}
		}
		if len(p.block.Succs) != 1 {
			return p
		}
		if p = (place{p.block.Succs[0], 0}); p.block.Kind == cfg.KindLabel || p.block.Kind == cfg.KindForBody {
			return p
		}
	}
}

func (p place) node() ast.Node {
	if p.index == len(p.block.Nodes) {
		return nil
	}
	return p.block.Nodes[p.index]
}

// breakTarget returns where a break at the site leads.
func (s site) breakTarget(label *ast.Ident) marker {
	target, _ := s.target(isBreakable, label)
	return s.analyzed().after[target.Node().(ast.Stmt)]
}

// continueTarget returns where a continue at the site leads: to the end of the loop's body.
func (s site) continueTarget(label *ast.Ident) marker {
	loop, _ := s.target(isLoop, label)
	body, _ := loop.LastChild()
	end, _ := body.LastChild()
	return s.analyzed().after[end.Node().(ast.Stmt)]
}
