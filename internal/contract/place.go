package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/directive"
)

// This file finds what each directive applies to.

const handlerVerb, skipVerb = "handler", "skip"

func verbs() []string {
	return []string{string(Requires), string(Ensures), string(Invariant), string(Assert), string(Inverse), handlerVerb, skipVerb}
}

func (s *Set) readDirective(file *ast.File, d directive.Directive) {
	c := &Check{Kind: Kind(d.Verb), Text: d.Args, Pos: d.Pos(), TextPos: d.ArgsPos(), File: file}
	switch {
	case !slices.Contains(verbs(), d.Verb): // a matter of spelling
	case d.Verb == skipVerb:
		if d.Target == nil {
			s.errorf(d.Pos(), "//nprog:skip has no effect here; put it directly above a statement, a declaration or the package clause")
			s.demote()
		}
	case usesCgo(file):
		s.errorf(d.Pos(), `checks cannot be woven into a file that imports "C"; move the code to another file`)
	case d.Verb == handlerVerb:
		s.readHandler(d)
	case c.Kind == Assert && s.placeAssertion(c), c.Kind != Assert && s.attach(c, d.Target):
		s.add(c)
	default:
		s.misplaced(c, d)
	}
}

// demote makes the latest error a warning.
func (s *Set) demote() {
	last := len(s.Errors) - 1
	s.Errors, s.Warnings = s.Errors[:last], append(s.Warnings, s.Errors[last])
}

func (s *Set) readHandler(d directive.Directive) {
	var fn *Function
	if decl, ok := d.Target.(*ast.FuncDecl); ok && decl.Recv == nil {
		fn = s.FunctionOf(s.Info.Defs[decl.Name])
	}
	wanted := types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(token.NoPos, nil, "", errorType())), nil, false)
	switch {
	case fn == nil || !types.Identical(fn.Object.Type(), wanted):
		s.errorf(d.Pos(), "//nprog:handler belongs directly above a function of the type func(error)")
	case s.Handler != nil:
		s.errorf(d.Pos(), "the package has a handler already, %s; keep one", s.Handler.Name)
	default:
		s.Handler = fn
	}
}

func errorType() types.Type { return types.Universe.Lookup("error").Type() }

// attach puts a check on a declaration or a loop, and reports whether its kind belongs there.
func (s *Set) attach(c *Check, target ast.Node) bool {
	switch n := target.(type) {
	case *ast.FuncDecl:
		if c.Kind != Invariant {
			c.Func = s.FunctionOf(s.Info.Defs[n.Name])
		}
		return c.Func != nil
	case *ast.LabeledStmt:
		return s.attach(c, n.Stmt)
	case *ast.ForStmt, *ast.RangeStmt:
		if c.Kind == Invariant {
			c.Loop, c.Func = n.(ast.Stmt), s.functionAt(n.Pos())
		}
		return c.Loop != nil
	case *ast.GenDecl:
		return len(n.Specs) == 1 && s.attach(c, n.Specs[0])
	case *ast.TypeSpec:
		if obj := s.Info.Defs[n.Name]; c.Kind == Invariant && obj != nil && obj.Parent() == s.Types.Scope() && !n.Assign.IsValid() {
			c.Type = s.typeOf(n, c.File)
		}
		return c.Type != nil
	}
	return false
}

func (s *Set) functionAt(pos token.Pos) *Function {
	if i := slices.IndexFunc(s.Functions, func(fn *Function) bool { return within(fn.Decl, pos) }); i >= 0 {
		return s.Functions[i]
	}
	return nil
}

func within(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// placeAssertion finds the gap between statements in which a comment stands, and reports whether there is one.
func (s *Set) placeAssertion(c *Check) bool {
	var list []ast.Stmt
	var start, end token.Pos
	ast.Inspect(c.File, func(n ast.Node) bool {
		if block, ok := n.(*ast.BlockStmt); ok && within(block, c.Pos) {
			list, start, end = block.List, block.Lbrace+1, block.Rbrace
			for i, stmt := range block.List {
				body, colon := clauseBody(stmt)
				// At the depth of the next case, it would seem to belong to that.
				outdented := i+1 < len(block.List) && stmt.End() <= c.Pos && c.Pos < block.List[i+1].Pos() && s.Position(c.Pos).Column <= s.Position(stmt.Pos()).Column
				if colon.IsValid() && colon < c.Pos && !outdented {
					list, start, end = body, colon+1, token.NoPos
				} else if colon.IsValid() && (i == 0 || stmt.Pos() < c.Pos) {
					start = token.NoPos
				}
			}
		}
		return n != nil && (n == c.File || within(n, c.Pos))
	})
	c.Func = s.functionAt(c.Pos)
	for _, stmt := range list {
		if c.Pos < stmt.End() {
			c.At = stmt.Pos()
			return start.IsValid() && c.Pos < stmt.Pos()
		}
		if start.IsValid() {
			start = stmt.End()
		}
	}
	if c.At, c.Trailing = end, true; !end.IsValid() {
		c.At = start
	}
	return start.IsValid()
}

func clauseBody(stmt ast.Stmt) ([]ast.Stmt, token.Pos) {
	switch stmt := stmt.(type) {
	case *ast.CaseClause:
		return stmt.Body, stmt.Colon
	case *ast.CommClause:
		return stmt.Body, stmt.Colon
	}
	return nil, token.NoPos
}

func (s *Set) misplaced(c *Check, d directive.Directive) {
	home := map[Kind]string{
		Invariant: "directly above a loop, or a package-level type that is not an alias, an interface or a pointer",
		Assert:    "between the statements of a function; not above a case, or after a label",
	}[c.Kind]
	if home == "" {
		home = "directly above a function or method that has a body"
	}
	e := s.errorf(d.Pos(), "//nprog:%s has no effect here; it belongs %s", c.Kind, home)
	rename := func(kind Kind) {
		e.SuggestedFixes = Fix("Change it to "+string(kind), d.Pos(), d.ArgsPos(), "//nprog:"+string(kind)+" ")
	}
	_, onFunction := d.Target.(*ast.FuncDecl)
	probe := *c
	switch {
	case onFunction && c.Kind == Assert && !strings.Contains(c.Text, "result"):
		rename(Requires)
	case onFunction && c.Kind == Assert:
		rename(Ensures)
	case (c.Kind == Requires || c.Kind == Invariant) && s.placeAssertion(&probe):
		rename(Assert)
	case d.Target == nil:
		group := c.File.Comments[slices.IndexFunc(c.File.Comments, func(g *ast.CommentGroup) bool { return within(g, d.Pos()) })]
		if i := slices.IndexFunc(c.File.Decls, func(decl ast.Decl) bool { return decl.End() > d.Pos() }); i >= 0 && s.attach(&probe, c.File.Decls[i]) {
			next := c.File.Decls[i].Pos()
			if j := slices.Index(c.File.Comments, group) + 1; j < len(c.File.Comments) {
				next = min(next, c.File.Comments[j].Pos())
			}
			if c.Kind != Assert && next > group.End() {
				e.SuggestedFixes = Fix("Remove the blank line", group.End(), next, "\n")
			}
		}
	}
}
