package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
)

// isClamp reports whether the comparison at the site only chooses one of its own operands.
// Then it does not matter which is chosen when they are equal, except among floats, where 0 == -0.
func (s site) isClamp() bool {
	cond := s.Node().(*ast.BinaryExpr)
	if s.ParentEdgeKind() != edge.IfStmt_Cond || !isBasic(s.info.TypeOf(cond.X), types.IsInteger|types.IsString) {
		return false
	}
	a, b := s.parent().alternatives()
	if a == nil || b == nil || !types.Identical(s.info.TypeOf(a), s.info.TypeOf(cond.X)) || !types.Identical(s.info.TypeOf(a), s.info.TypeOf(b)) {
		return false
	}
	same := func(x, y ast.Expr) bool { return s.text(x) == s.text(y) && s.isRepeatable(x) }
	return same(a, cond.X) && same(b, cond.Y) || same(a, cond.Y) && same(b, cond.X)
}

// alternatives returns the two values that the if statement at the site chooses from, if it does nothing else.
func (s site) alternatives() (a, b ast.Expr) {
	stmt, fn := s.Node().(*ast.IfStmt), s.analyzed()
	if fn == nil || len(stmt.Body.List) != 1 {
		return nil, nil
	}
	if assign, ok := stmt.Body.List[0].(*ast.AssignStmt); ok {
		// To shared memory, even a write of the same value can be a race.
		if assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 || stmt.Else != nil || (code{s.info, fn.private}).term(assign.Lhs[0]) == nil {
			return nil, nil
		}
		return assign.Lhs[0], assign.Rhs[0]
	}
	var other ast.Node
	if block, ok := stmt.Else.(*ast.BlockStmt); ok && len(block.List) == 1 {
		other = block.List[0]
	} else if next, ok := s.NextSibling(); ok && s.isListed() && stmt.Init == nil && stmt.Else == nil {
		other = next.Node()
	}
	return onlyResult(stmt.Body.List[0]), onlyResult(other)
}

func onlyResult(n ast.Node) ast.Expr {
	if ret, ok := n.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
		return ret.Results[0]
	}
	return nil
}

// isRepeatable reports whether e has no effect, and gives the same value if it is evaluated again at once.
func (s site) isRepeatable(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.ParenExpr, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr, *ast.BinaryExpr:
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.CallExpr:
			if (code{info: s.info}).plainCall(n) == "" {
				return false
			}
		default:
			return false
		}
	}
	return true
}
