package analyzer

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// addedTerms is how many of its function's other conditions are joined to each one.
const addedTerms = 2

func isJunction(n ast.Node) bool {
	e, ok := n.(*ast.BinaryExpr)
	return ok && (e.Op == token.LAND || e.Op == token.LOR)
}

// dropTerm leaves each side of an && or || alone, unless the other holds the last use of something.
func (s site) dropTerm(e *ast.BinaryExpr) {
	if !isJunction(e) || !s.wants(DropTerm) || s.isConstant() {
		return
	}
	for _, sides := range [][2]ast.Expr{{e.X, e.Y}, {e.Y, e.X}} {
		kept, dropped := sides[0], s.at(s.Child(sides[1]))
		// In a && b && c, the terms before c are dropped one at a time, further down.
		if !isJunction(dropped.Node()) && len(dropped.repairs(e)) == 0 {
			s.proposeInPlace(DropTerm, s.spaced(s.text(kept)))
		}
	}
}

// proposeInPlace is propose for a text that may have fewer lines than the node. Those after the statement keep their numbers.
func (s site) proposeInPlace(op Operator, text string) {
	lost := len(source.Breaks(s.text(s.Node()))) - len(source.Breaks(text))
	if lost > 0 {
		text = "(" + source.Breaks(s.text(s.Node()))[:lost] + text + ")"
	}
	s.propose(op, text)
}

// addTerm narrows and widens the condition of an if or a case by others from the same function.
func (s site) addTerm(cond ast.Expr) {
	kind := s.ParentEdgeKind()
	if !s.wants(AddTerm) || s.isConstant() || kind != edge.IfStmt_Cond && !s.isBareCase() {
		return
	}
	own, terms := s.termsIn(cond), s.termsIn(s.decl.node)
	key := hash(0, squeeze(s.text(cond)))
	slices.SortFunc(terms, func(a, b string) int { return cmp.Compare(mix(key^hash(0, squeeze(a))), mix(key^hash(0, squeeze(b)))) })
	text, added := s.text(cond), 0
	if e, ok := cond.(*ast.BinaryExpr); ok && e.Op == token.LOR {
		text = "(" + text + ")"
	}
	for _, term := range slices.Compact(terms) {
		if slices.Contains(own, term) {
			continue
		}
		if _, ok := s.checkExpr(term, types.Typ[types.Bool]); !ok {
			continue
		}
		s.propose(AddTerm, text+" && "+term)
		s.propose(AddTerm, text+" && !("+term+")")
		s.propose(AddTerm, s.text(cond)+" || "+term)
		if added++; added == addedTerms {
			return
		}
	}
}

// isBareCase reports whether the node is a case of a switch that has no tag.
func (s site) isBareCase() bool {
	if s.ParentEdgeKind() != edge.CaseClause_List {
		return false
	}
	stmt, ok := s.Parent().Parent().Parent().Node().(*ast.SwitchStmt)
	return ok && stmt.Tag == nil
}

// termsIn lists the comparisons below a node that have no effect, and name no variable or function of the package.
func (s site) termsIn(root ast.Node) (terms []string) {
	for n := range ast.Preorder(root) {
		if e, ok := n.(*ast.BinaryExpr); ok && outcomesOf(e.Op) != 0 && s.info.Types[e].Value == nil && s.isRepeatable(e) && len(globalsIn(s.pass, e)) == 0 {
			terms = append(terms, s.oneLine(e))
		}
	}
	return terms
}
