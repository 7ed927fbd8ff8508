package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A mutant that is marked equivalent is never tried, so a wrong mark hides a gap in the tests for good.
// Each rule therefore accepts a short list of forms, and says no to everything else.

// isEquivalent reports whether a mutant of the site's node provably behaves like the original.
func (s site) isEquivalent(m Mutant) bool {
	if len(m.Repairs) > 0 {
		return false // they edit code that no rule looks at
	}
	switch m.Operator {
	case Constant, Return, Regexp, DropTerm, AddTerm, String, Guard, Clamp, Normalize, Copy:
		return false
	case Delete:
		return s.deletesNothing()
	case Append:
		return s.appendsNothing(m.Edit.Text)
	case Branch:
		return s.branchesAlike()
	}
	return s.keepsConstant(m) || s.hasNeutralOperand() || m.Operator == Boundary && s.isClamp() || s.editsDeadStore(m.Edit)
}

// A function holds what is known about one function body, without the closures in it.
type function struct {
	*graph
	private privateVars
	live    map[marker]varSet // nil until needed
	facts   map[marker]facts  // nil until needed
}

// analyzed returns the function around the site, or nil if there is none or its flow cannot be followed.
func (s site) analyzed() *function {
	sig, _, body := s.function()
	if body == nil {
		return nil
	}
	fn, done := s.decl.functions[body]
	if !done {
		if !s.mayRangeOverFunc(body) {
			fn = &function{graph: s.newGraph(sig, body), private: s.privateVars(sig, body)}
		}
		s.decl.functions[body] = fn
	}
	return fn
}

// mayRangeOverFunc looks for a loop whose body is a closure in disguise, which an iterator runs as it likes.
func (f *file) mayRangeOverFunc(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		if loop, ok := n.(*ast.RangeStmt); ok {
			switch f.info.TypeOf(loop.X).Underlying().(type) {
			case *types.Signature, *types.Interface: // the latter for a type parameter
				found = true
			}
		}
		_, closure := n.(*ast.FuncLit)
		return !found && !closure
	})
	return found
}

func (s site) deletesNothing() bool {
	stmt, fn := s.Node().(ast.Stmt), s.analyzed()
	if fn == nil || fn.before[stmt] == nil {
		return false
	}
	// Even a mention that never runs has a say in the order in which the package is initialized.
	c := code{s.info, fn.private}
	return s.isFutile(c, stmt) || c.isRedundant(stmt, fn.factsAt(fn.before[stmt])) && len(globalsIn(s.pass, stmt)) == 0
}

func (s site) appendsNothing(text string) bool {
	stmt, fn := s.Node().(ast.Stmt), s.analyzed()
	if fn == nil {
		return false
	}
	c, added := s.parse(text, stmt.End())
	return added != nil && (s.isFutile(c, added) || c.isRedundant(added, fn.factsAt(fn.after[stmt])))
}

// branchesAlike reports whether a break and a continue would lead to the same place from the site.
func (s site) branchesAlike() bool {
	fn, label := s.analyzed(), s.Node().(*ast.BranchStmt).Label
	return fn != nil && fn.destination(s.breakTarget(label)) == fn.destination(s.continueTarget(label))
}

// editsDeadStore reports whether the statement around an edit is futile both with and without it.
func (s site) editsDeadStore(e Edit) bool {
	for !s.isListed() && s.Node() != s.decl.node {
		s = s.parent()
	}
	stmt, _ := s.Node().(ast.Stmt)
	fn := s.analyzed()
	if fn == nil || fn.before[stmt] == nil || !s.isFutile(code{s.info, fn.private}, stmt) {
		return false
	}
	c, edited := s.parse(s.edited(stmt, e), stmt.Pos())
	if assign, ok := edited.(*ast.AssignStmt); ok && declares(assign) {
		return c.areTerms(assign.Rhs) // the variables on the left are the fragment's own
	}
	return edited != nil && s.isFutile(c, edited)
}

// parse type-checks one statement as if it stood at pos. It returns nil if that fails.
func (s site) parse(text string, pos token.Pos) (code, ast.Stmt) {
	info := &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	return code{info, s.analyzed().private}, s.typedStatement(text, pos, info)
}
