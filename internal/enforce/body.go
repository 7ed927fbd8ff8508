package enforce

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nprog/nprog/internal/contract"
)

// weaveBody weaves the assertions and the invariants of loops among some checks.
func (f *function) weaveBody(checks []*contract.Check) {
	var loops []ast.Stmt
	byLoop := map[ast.Stmt][]*contract.Check{}
	for _, c := range checks {
		switch {
		case c.Loop != nil:
			if byLoop[c.Loop] = append(byLoop[c.Loop], c); len(byLoop[c.Loop]) == 1 {
				loops = append(loops, c.Loop)
			}
		case c.Kind != contract.Assert || f.Unreachable(c):
		case c.Trailing:
			f.insert(c.At, assertion, "; "+f.here(c, token.NoPos)+"; ")
			f.haunt(c)
		default:
			f.before(c.At, assertion, f.here(c, token.NoPos))
			f.haunt(c)
		}
	}
	for _, loop := range loops {
		f.weaveLoop(loop, byLoop[loop])
	}
}

// here spells a check whose names mean what they do where it stands.
func (f *function) here(c *contract.Check, ghost token.Pos) string {
	return clause{c, f.file, func(types.Object) string { return "" }, f.olds}.check(f.label(""), ghost)
}

// weaveLoop checks before each test of a loop's condition: before the first turn, between turns, and after the last.
func (f *function) weaveLoop(loop ast.Stmt, checks []*contract.Check) {
	var code string
	for _, c := range checks {
		code = statements(code, f.here(c, token.NoPos))
	}
	switch loop := loop.(type) {
	case *ast.ForStmt:
		if loop.Cond == nil {
			f.before(loop.Body.Lbrace+1, prologue, code)
			return
		}
		// A closure would keep the variables of the loop out of registers. So the condition moves, if it is plain and no mutant is in it.
		condition, length := f.text(loop.Cond.Pos(), loop.Cond.End()), int(loop.Cond.End()-loop.Cond.Pos())
		if f.Watch == "" && len(condition) == length && f.Position(loop.Cond.Pos()).Line == f.Position(loop.Body.Lbrace).Line {
			f.replace(loop.Cond.Pos(), loop.Cond.End(), prologue, "")
			f.before(loop.Body.Lbrace+1, prologue, code+"; if !("+condition+") { break }")
			return
		}
		open := "("
		if _, named := f.Info.TypeOf(loop.Cond).(*types.Named); named {
			open = "bool("
		}
		f.insert(loop.Cond.Pos(), prologue, "func() bool { "+code+"; return true }() && "+open)
		f.insert(loop.Cond.End(), AfterStatement, ")")
	case *ast.RangeStmt:
		f.before(loop.Body.Lbrace+1, prologue, code)
		for _, c := range checks {
			ofLoop := func(obj types.Object) bool { return obj.Parent() == f.Info.Scopes[loop] }
			if !c.Mentions(c.Root, ofLoop) && !contract.Breaks(loop.Body, contract.AnyLabel) {
				f.after(loop.End(), f.here(c, token.NoPos))
			}
		}
	}
}

// haunt puts a ghost of an assertion before each jump that can be reached without it, where its names mean the same.
func (f *function) haunt(c *contract.Check) {
	if !f.Ghosts || f.Function == nil || len(c.Olds) > 0 || c.Locked {
		return
	}
	path, _ := astutil.PathEnclosingInterval(c.File, c.Pos, c.Pos)
	if slices.ContainsFunc(path, func(n ast.Node) bool { _, ok := n.(*ast.FuncLit); return ok }) {
		return
	}
	places := []token.Pos{}
	for _, stmt := range contract.Own[ast.Stmt](f.Function) {
		_, returns := stmt.(*ast.ReturnStmt)
		if jump, ok := stmt.(*ast.BranchStmt); returns || ok && jump.Tok == token.CONTINUE {
			places = append(places, stmt.Pos())
		}
	}
	if !f.Ends(f.Decl.Body) {
		places = append(places, f.Decl.Body.Rbrace)
	}
	home := path[slices.IndexFunc(path, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			return true
		}
		return false
	})]
	for _, pos := range places {
		if passes := c.At <= pos && pos < home.End(); !passes && f.Hidden(c, pos) == "" {
			f.insert(pos, assertion, "; "+f.here(c, pos)+"; ")
		}
	}
}
