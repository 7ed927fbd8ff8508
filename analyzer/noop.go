package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A statement does nothing if it is futile or redundant. It may not be part one and part the other:
// a futile store can break the very fact that the rest relies on in the next turn of a loop.

// isFutile reports whether a statement that ends where the site's does can only assign
// dead variables, and jump to where control goes from there anyway.
func (s site) isFutile(c code, stmt ast.Stmt) bool {
	fn := s.analyzed()
	end := fn.after[s.Node().(ast.Stmt)]
	switch stmt := stmt.(type) {
	case nil:
		return true
	case *ast.BlockStmt:
		return !slices.ContainsFunc(stmt.List, func(inner ast.Stmt) bool { return !s.isFutile(c, inner) })
	case *ast.IfStmt:
		return stmt.Init == nil && c.term(stmt.Cond) != nil && s.isFutile(c, stmt.Body) && s.isFutile(c, stmt.Else)
	case *ast.BranchStmt:
		return stmt.Tok == token.BREAK && fn.destination(s.breakTarget(stmt.Label)) == fn.destination(end) ||
			stmt.Tok == token.CONTINUE && fn.destination(s.continueTarget(stmt.Label)) == fn.destination(end)
	case *ast.ReturnStmt:
		next, ok := fn.destination(end).node().(*ast.ReturnStmt)
		return ok && slices.EqualFunc(stmt.Results, next.Results, func(a, b ast.Expr) bool {
			x, y := c.term(a), code{s.info, fn.private}.term(b)
			return x != nil && y != nil && x.key == y.key && types.Identical(c.info.TypeOf(a), s.info.TypeOf(b))
		})
	case *ast.AssignStmt, *ast.IncDecStmt:
		st := storeOf(stmt)
		matters := func(target ast.Expr) bool { return c.term(target) == nil || !fn.isDead(holder(c.info, target), end) }
		total := st.op == token.ASSIGN || len(st.values) == 0 || c.isTotal(st.targets[0], st.op, st.values[0])
		return total && c.areTerms(st.values) && !slices.ContainsFunc(st.targets, matters)
	}
	return false
}

// isRedundant reports whether, given the facts, a statement only assigns the values
// that are there already, and tests conditions that keep it from doing more.
func (c code) isRedundant(stmt ast.Stmt, known facts) bool {
	switch stmt := stmt.(type) {
	case nil:
		return true
	case *ast.BlockStmt:
		return !slices.ContainsFunc(stmt.List, func(inner ast.Stmt) bool { return !c.isRedundant(inner, known) })
	case *ast.IfStmt:
		if stmt.Init != nil {
			return false
		}
		if c.proves(known, stmt.Cond, false) {
			return c.isRedundant(stmt.Else, known)
		}
		return c.term(stmt.Cond) != nil &&
			c.isRedundant(stmt.Body, c.assume(known, stmt.Cond, true)) && c.isRedundant(stmt.Else, c.assume(known, stmt.Cond, false))
	case *ast.AssignStmt:
		return stmt.Tok == token.ASSIGN && slices.EqualFunc(stmt.Lhs, stmt.Rhs, func(target, e ast.Expr) bool {
			x, y := c.term(target), c.term(e)
			return x != nil && y != nil && c.keepsValue(target, e) && known.compare(x, y) == equal
		})
	}
	return false
}
