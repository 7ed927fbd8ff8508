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
	if !s.wants(Append) || s.ParentEdgeKind() == edge.LabeledStmt_Stmt || !s.fallsOffEnd(stmt) {
		return
	}
	if labeled, ok := stmt.(*ast.LabeledStmt); ok {
		if _, ok := labeled.Stmt.(*ast.EmptyStmt); ok {
			return
		}
	}
	// The id counts places, not mutants, so that it does not depend on which donors other places get.
	end, place := s.offset(stmt.End()), s.ordinal(Append, "")
	add := func(text string, donor token.Position) {
		s.add(Mutant{
			ID:          s.id(Append, text, place),
			Operator:    Append,
			Replacement: s.text(stmt) + "; " + text,
			Donor:       donor,
			Edit:        Edit{Start: end, End: end, Text: "; " + text},
			Host:        Host{Kind: GapHost, Start: end, End: end},
		}, text)
	}
	if s.opts.Donors > 0 {
		for _, d := range s.pickDonors(stmt) {
			add(d.text, d.position)
		}
	}
	for _, kept := range s.kept[s.decl.name] {
		if kept.ID == s.id(Append, kept.Donor, place) && s.checkStatement(kept.Donor, stmt.End()) {
			add(kept.Donor, s.donorOf(kept.Donor, stmt))
		}
	}
}

// donorOf returns where a statement stands that could be appended after stmt, if it still does.
func (s site) donorOf(text string, stmt ast.Stmt) token.Position {
	for _, d := range s.donors {
		if d.text == text && s.fits(d, s.scope(), stmt.End()) {
			return d.position
		}
	}
	return token.Position{}
}
