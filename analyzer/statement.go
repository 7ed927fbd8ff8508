package analyzer

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// isListed reports whether the node is a statement among others in a block or clause.
func (s site) isListed() bool {
	switch s.Node().(type) {
	case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
		return false
	}
	switch s.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body, edge.LabeledStmt_Stmt:
		return true
	}
	return false
}

// declares reports whether a statement brings names into the scope around it.
func declares(stmt ast.Node) bool {
	switch stmt := stmt.(type) {
	case *ast.DeclStmt:
		return true
	case *ast.AssignStmt:
		return stmt.Tok == token.DEFINE
	case *ast.LabeledStmt:
		return declares(stmt.Stmt)
	}
	return false
}

func (s site) delete(stmt ast.Stmt) {
	if !s.wants(Delete) || declares(stmt) || s.isEmpty() || s.endsFunction() {
		return
	}
	// A label goes with its statement, unless a goto needs it. Then it stays, on an empty block.
	rest := ""
	if labeled, ok := stmt.(*ast.LabeledStmt); ok && s.jumpsTo(labeled, true) {
		return
	}
	if labeled, ok := s.Parent().Node().(*ast.LabeledStmt); ok {
		if !s.jumpsTo(labeled, true) || s.jumpsTo(labeled, false) {
			return
		}
		rest = "{}"
	}
	if before, ok := s.PrevSibling(); ok && s.at(before).isListed() && s.text(before.Node()) == s.text(stmt) {
		return // deleting either twin gives the same program
	}

	host := Host{Kind: StatementHost, Start: s.offset(stmt.Pos()), End: s.offset(stmt.End())}
	if branch, ok := stmt.(*ast.BranchStmt); ok && branch.Tok == token.FALLTHROUGH {
		host.Kind = FallthroughHost
	}
	s.add(Mutant{
		Operator: Delete,
		Edit:     s.edit(stmt.Pos(), stmt.End(), rest+source.Breaks(s.text(stmt))),
		Repairs:  s.repairs(stmt),
		Host:     host,
	}, "")
}

func (s site) isEmpty() bool {
	block, ok := s.Node().(*ast.BlockStmt)
	return ok && len(block.List) == 0
}

// jumpsTo reports whether a goto names the label or, if byGoto is false, a break or continue.
func (s site) jumpsTo(labeled *ast.LabeledStmt, byGoto bool) bool {
	_, _, body := s.function()
	for n := range ast.Preorder(body) {
		branch, ok := n.(*ast.BranchStmt)
		if ok && branch.Label != nil && s.info.Uses[branch.Label] == s.info.Defs[labeled.Label] && (branch.Tok == token.GOTO) == byGoto {
			return true
		}
	}
	return false
}

func (s site) append(stmt ast.Stmt) {
	if len(s.donors) == 0 || s.ParentEdgeKind() == edge.LabeledStmt_Stmt || !s.fallsOffEnd(stmt) {
		return
	}
	if labeled, ok := stmt.(*ast.LabeledStmt); ok {
		if _, ok := labeled.Stmt.(*ast.EmptyStmt); ok {
			return
		}
	}
	end := s.offset(stmt.End())
	for _, d := range s.pickDonors(stmt) {
		s.add(Mutant{
			Operator:    Append,
			Replacement: s.text(stmt) + "; " + d.text,
			Donor:       d.position,
			Edit:        Edit{Start: end, End: end, Text: "; " + d.text},
			Host:        Host{Kind: GapHost, Start: end, End: end},
		}, d.text)
	}
}
