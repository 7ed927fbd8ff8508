package analyzer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// keepsConstant reports whether a mutant leaves the constant expression around it its value.
func (s site) keepsConstant(m Mutant) bool {
	if !s.isConstant() {
		return false
	}
	whole := s
	for whole.parent().isConstant() {
		whole = whole.parent()
	}
	tv := s.info.Types[whole.Node().(ast.Expr)]
	if whole.Node() == s.Node() && (m.Operator == Integer || m.Operator == Boolean) || !isBasic(tv.Type, types.IsInteger|types.IsBoolean) {
		return false
	}
	value, ok := whole.checkExpr(s.edited(whole.Node(), m.Edit), tv.Type)
	return ok && value != nil && value.Kind() == tv.Value.Kind() && constant.Compare(value, token.EQL, tv.Value)
}

// hasNeutralOperand reports whether the node is x*1, x+0 or x<<0 on integers, or the opposite that it is swapped with.
func (s site) hasNeutralOperand() bool {
	var x, y ast.Expr
	var op token.Token
	switch n := s.Node().(type) {
	case *ast.BinaryExpr:
		x, op, y = n.X, n.Op, n.Y
	case *ast.AssignStmt:
		x, op, y = n.Lhs[0], storeOf(n).op, n.Rhs[0]
	}
	switch op {
	case token.MUL, token.QUO:
		return isBasic(s.info.TypeOf(x), types.IsInteger) && isInteger(s.info.Types[y].Value, 1)
	case token.ADD, token.SUB, token.SHL, token.SHR:
		return isBasic(s.info.TypeOf(x), types.IsInteger) && isInteger(s.info.Types[y].Value, 0)
	}
	return false
}
