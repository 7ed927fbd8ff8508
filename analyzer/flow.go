package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// This file applies the language's rules on terminating statements.

// endsFunction reports whether the function would miss a return if this statement did not terminate.
func (s site) endsFunction() bool {
	for c := s.Cursor; ; c = c.Parent() {
		switch c.ParentEdgeKind() {
		case edge.FuncDecl_Body, edge.FuncLit_Body:
			typ, _ := funcParts(c.Parent().Node())
			return typ.Results.NumFields() > 0
		case edge.ForStmt_Body, edge.RangeStmt_Body:
			return false
		case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
			if !isClause(c.Node()) && c.Node() != last(statements(c.Parent().Node())) {
				return false
			}
		}
	}
}

func isClause(n ast.Node) bool {
	switch n.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}

func statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

func last(list []ast.Stmt) ast.Stmt {
	for _, stmt := range slices.Backward(list) {
		if _, empty := stmt.(*ast.EmptyStmt); !empty {
			return stmt
		}
	}
	return nil
}

// fallsOffEnd reports whether code placed after a statement could run.
func (f *file) fallsOffEnd(stmt ast.Stmt) bool {
	leaves := func(label *ast.Ident, stmt ast.Stmt, body *ast.BlockStmt, exhaustive bool) bool {
		if !exhaustive || f.breaksOut(body, label) {
			return true
		}
		_, loop := stmt.(*ast.ForStmt)
		return !loop && slices.ContainsFunc(body.List, func(c ast.Stmt) bool { return f.fallsOffEnd(last(statements(c))) })
	}
	var label *ast.Ident
	for labeled, ok := stmt.(*ast.LabeledStmt); ok; labeled, ok = stmt.(*ast.LabeledStmt) {
		label, stmt = labeled.Label, labeled.Stmt
	}
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return false
	case *ast.ExprStmt:
		call, ok := ast.Unparen(stmt.X).(*ast.CallExpr)
		return !ok || !f.callsBuiltin(call, "panic")
	case *ast.BlockStmt:
		return f.fallsOffEnd(last(stmt.List))
	case *ast.IfStmt:
		return f.fallsOffEnd(stmt.Body) || f.fallsOffEnd(stmt.Else)
	case *ast.ForStmt:
		return leaves(label, stmt, stmt.Body, stmt.Cond == nil)
	case *ast.SwitchStmt:
		return leaves(label, stmt, stmt.Body, hasDefault(stmt.Body))
	case *ast.TypeSwitchStmt:
		return leaves(label, stmt, stmt.Body, hasDefault(stmt.Body))
	case *ast.SelectStmt:
		return leaves(label, stmt, stmt.Body, true)
	}
	return true
}

func hasDefault(body *ast.BlockStmt) bool {
	return slices.ContainsFunc(body.List, func(c ast.Stmt) bool { return c.(*ast.CaseClause).List == nil })
}

// breaksOut reports whether root holds a break that leaves the statement around it, which may have a label.
func (f *file) breaksOut(root ast.Node, label *ast.Ident) (found bool) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok == token.BREAK {
			if branch.Label == nil {
				found = found || !slices.ContainsFunc(stack, isBreakable)
			} else if label != nil {
				found = found || f.info.Uses[branch.Label] == f.info.Defs[label]
			}
		}
		return !found
	})
	return found
}

func isLoop(n ast.Node) bool {
	switch n.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

func isBreakable(n ast.Node) bool {
	switch n.(type) {
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return isLoop(n)
}

// target returns the statement that a break or continue at the site would refer to.
func (s site) target(matches func(ast.Node) bool, label *ast.Ident) (site, bool) {
	for c := range s.Parent().Enclosing() {
		if typ, _ := funcParts(c.Node()); typ != nil {
			break
		}
		if !matches(c.Node()) {
			continue
		}
		if labeled, ok := c.Parent().Node().(*ast.LabeledStmt); label == nil || ok && labeled.Label.Name == label.Name {
			return s.at(c), true
		}
	}
	return site{}, false
}

func (s site) mayBreak(label *ast.Ident) bool {
	target, ok := s.target(isBreakable, label)
	return ok && !target.endsFunction()
}

func (s site) mayContinue(label *ast.Ident) bool {
	_, ok := s.target(isLoop, label)
	return ok
}

func (f *file) callsBuiltin(call *ast.CallExpr, name string) bool {
	builtin, ok := typeutil.Callee(f.info, call).(*types.Builtin)
	return ok && builtin.Name() == name
}
