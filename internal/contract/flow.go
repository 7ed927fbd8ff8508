package contract

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/types/typeutil"
)

// Ends reports whether control never passes from a statement to the one after it.
func (s *Set) Ends(stmt ast.Stmt) bool { return s.ends(stmt, "") }

func (s *Set) ends(stmt ast.Stmt, label string) bool {
	var clauses *ast.BlockStmt
	complete := false
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		return s.isFatal(stmt)
	case *ast.LabeledStmt:
		return s.ends(stmt.Stmt, stmt.Label.Name)
	case *ast.BlockStmt:
		return s.listEnds(stmt.List)
	case *ast.IfStmt:
		return stmt.Else != nil && s.Ends(stmt.Body) && s.Ends(stmt.Else)
	case *ast.ForStmt:
		return stmt.Cond == nil && !Breaks(stmt.Body, label)
	case *ast.SwitchStmt:
		clauses = stmt.Body
	case *ast.TypeSwitchStmt:
		clauses = stmt.Body
	case *ast.SelectStmt:
		clauses, complete = stmt.Body, true
	default:
		return false
	}
	for _, clause := range clauses.List {
		if body, _ := clauseBody(clause); !s.listEnds(body) {
			return false
		}
		if c, ok := clause.(*ast.CaseClause); ok && c.List == nil {
			complete = true
		}
	}
	return complete && !Breaks(clauses, label)
}

func (s *Set) listEnds(list []ast.Stmt) (ends bool) {
	for _, stmt := range list {
		_, labeled := stmt.(*ast.LabeledStmt)
		ends = ends && !labeled || s.Ends(stmt)
	}
	return ends
}

func (s *Set) isFatal(stmt ast.Stmt) bool {
	expr, _ := stmt.(*ast.ExprStmt)
	if expr == nil {
		return false
	}
	call, _ := ast.Unparen(expr.X).(*ast.CallExpr)
	if call == nil {
		return false
	}
	if fn := typeutil.StaticCallee(s.Info, call); fn != nil {
		return fn.FullName() == "os.Exit" || strings.HasPrefix(fn.FullName(), "log.Fatal") || strings.HasPrefix(fn.FullName(), "log.Panic")
	}
	return Builtin(s.Info, call) == "panic"
}

// GivesUp reports whether a lock is released only in order to panic.
func (s *Set) GivesUp(op LockOp) bool {
	return op.Kind == Releases && slices.ContainsFunc(op.Rest, s.isFatal)
}

// AnyLabel stands for the label of a statement where that is not known.
const AnyLabel = "*"

// Breaks reports whether a body has a break of the statement that it belongs to.
func Breaks(body *ast.BlockStmt, label string) (found bool) {
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		if jump, ok := n.(*ast.BranchStmt); ok && jump.Tok == token.BREAK {
			inner := slices.ContainsFunc(stack, func(n ast.Node) bool {
				switch n.(type) {
				case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
					return true
				}
				return false
			})
			found = found || jump.Label == nil && !inner || jump.Label != nil && (jump.Label.Name == label || label == AnyLabel)
		}
		return !isLiteral(n)
	})
	return found
}

// Own lists the statements of a type in a function, leaving out its function literals.
func Own[Stmt ast.Stmt](fn *Function) (list []Stmt) {
	ast.Inspect(fn.Decl.Body, func(n ast.Node) bool {
		if stmt, ok := n.(Stmt); ok {
			list = append(list, stmt)
		}
		return !isLiteral(n)
	})
	return list
}

// Unreachable reports whether a check can never run.
func (s *Set) Unreachable(c *Check) bool {
	switch {
	case c.Type != nil:
		return !slices.ContainsFunc(s.Functions, func(fn *Function) bool { d := c.Type.DutyOf(fn); return d.After || len(d.Results) > 0 })
	case c.OnExit():
		return s.Ends(c.Func.Decl.Body) && len(Own[*ast.ReturnStmt](c.Func))+len(Own[*ast.DeferStmt](c.Func)) == 0
	case c.Kind == Requires:
		return false
	}
	pos := c.At
	if c.Loop != nil {
		pos = c.Loop.Pos()
	}
	path, _ := astutil.PathEnclosingInterval(c.File, pos-1, pos)
	for _, n := range path {
		list, _ := clauseBody(asStatement(n))
		if block, ok := n.(*ast.BlockStmt); ok {
			list = block.List
		}
		before := slices.DeleteFunc(slices.Clone(list), func(stmt ast.Stmt) bool { return stmt.End() > pos })
		if n := len(before); n < len(list) && list[n].Pos() < pos {
			if _, labeled := list[n].(*ast.LabeledStmt); labeled {
				return false
			}
		}
		if s.listEnds(before) {
			return true
		}
	}
	return false
}
