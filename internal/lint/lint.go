// Package lint finds checks that can be woven, but do not do what a check is for.
//
// Each rule reports only what it can show, so that sound code gets no diagnostic.
package lint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/nprog/nprog/internal/contract"
)

type linter struct {
	*contract.Set
	found   []analysis.Diagnostic
	effects map[*contract.Function]*effects
}

// Checks returns what is amiss with some checks of a set.
func Checks(set *contract.Set, checks ...*contract.Check) []analysis.Diagnostic {
	l := newLinter(set)
	for _, c := range checks {
		l.sideEffects(c)
		l.circular(c)
		l.exactFloats(c)
		l.constant(c)
		if set.Unreachable(c) {
			l.report(c, nil, "unreachable", "this check can never run: %s", whyUnreachable(c))
		}
	}
	return l.found
}

func newLinter(set *contract.Set) *linter {
	return &linter{Set: set, effects: map[*contract.Function]*effects{}}
}

func whyUnreachable(c *contract.Check) string {
	switch {
	case c.Type != nil:
		return c.Subject() + " has no constructor or exported method that would run it"
	case c.OnExit():
		return c.Subject() + " never returns"
	}
	return "control does not come here; move it above the statement that leaves"
}

// report adds a diagnostic at a part of a check, or at its start.
func (l *linter) report(c *contract.Check, at ast.Node, category, format string, args ...any) *analysis.Diagnostic {
	start, end := 0, len(c.Text)
	if at != nil {
		start, end = c.Span(at)
	}
	l.found = append(l.found, analysis.Diagnostic{Pos: c.PosOf(start), End: c.PosOf(end), Category: category, Message: fmt.Sprintf(format, args...)})
	return &l.found[len(l.found)-1]
}

func (l *linter) circular(c *contract.Check) {
	if c.Func == nil || !l.Called(c)[c.Func] {
		return
	}
	for n := range ast.Preorder(c.Root) {
		id, _ := n.(*ast.Ident)
		if fn := l.FunctionOf(c.Info.Uses[id]); fn != nil && l.Callees(fn)[c.Func] {
			through := ""
			if fn != c.Func {
				through = " through " + fn.Name
			}
			l.report(c, id, "circular", "this check calls %s%s, so a fault there would deceive it too; compute the answer in another way", c.Func.Name, through)
			return
		}
	}
}

// constant reports a check whose outcome is fixed.
func (l *linter) constant(c *contract.Check) {
	if value, known := truth(c, c.Root); known && value {
		l.report(c, nil, "constant", "this check is always true, so it finds nothing")
	} else if known && (c.Text != "false" || c.Kind != contract.Assert || !l.IsConditional(c)) {
		l.report(c, nil, "constant", "this check is always false")
	}
}

func truth(c *contract.Check, e ast.Expr) (value, known bool) {
	e = c.Unparen(e)
	if v := c.Info.Types[e].Value; v != nil {
		return v.String() == "true", true
	}
	if c.Form(e) == contract.Forall {
		_, body := c.Parts(e)
		value, known = truth(c, body)
		return value, known && value
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		value, known = truth(c, e.X)
		return !value, known && e.Op == token.NOT
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			return compare(c, e)
		}
		decisive := e.Op == token.LOR
		x, xKnown := truth(c, e.X)
		y, yKnown := truth(c, e.Y)
		if xKnown && x == decisive || yKnown && y == decisive || opposite(c, e.X, e.Y) {
			return decisive, true
		}
		return x, xKnown && yKnown
	}
	return false, false
}

func compare(c *contract.Check, e *ast.BinaryExpr) (value, known bool) {
	x, y, op := e.X, e.Y, e.Op
	if same(c, x, y) && isExact(c.Info.TypeOf(x)) {
		return op == token.EQL || op == token.LEQ || op == token.GEQ, true
	}
	if c.Info.Types[x].Value != nil {
		x, y, op = y, x, map[token.Token]token.Token{token.LEQ: token.GEQ, token.GTR: token.LSS}[op]
	}
	if v := c.Info.Types[y].Value; v == nil || v.String() != "0" || op != token.GEQ && op != token.LSS {
		return false, false
	}
	basic, _ := c.Info.TypeOf(x).Underlying().(*types.Basic)
	call, _ := c.Unparen(x).(*ast.CallExpr)
	isLength := call != nil && (contract.Builtin(c.Info, call) == "len" || contract.Builtin(c.Info, call) == "cap")
	return op == token.GEQ, isLength || basic != nil && basic.Info()&types.IsUnsigned != 0
}

// isExact reports whether each value of a type equals itself.
func isExact(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsFloat|types.IsComplex) == 0 || contract.IsPointer(t)
}

// same reports whether two expressions are written alike, and call nothing that could answer differently.
func same(c *contract.Check, x, y ast.Expr) bool {
	for n := range ast.Preorder(x) {
		if call, ok := n.(*ast.CallExpr); ok && contract.Builtin(c.Info, call) == "" {
			return false
		}
	}
	return c.Label(c.Unparen(x)) == c.Label(c.Unparen(y))
}

func opposite(c *contract.Check, x, y ast.Expr) bool {
	negates := func(a, b ast.Expr) bool {
		not, ok := c.Unparen(a).(*ast.UnaryExpr)
		return ok && not.Op == token.NOT && same(c, not.X, b)
	}
	a, _ := c.Unparen(x).(*ast.BinaryExpr)
	b, _ := c.Unparen(y).(*ast.BinaryExpr)
	if a != nil && b != nil && same(c, a.X, b.X) && same(c, a.Y, b.Y) {
		ordered := isExact(c.Info.TypeOf(a.X))
		for _, pair := range [][2]token.Token{{token.EQL, token.NEQ}, {token.LSS, token.GEQ}, {token.GTR, token.LEQ}} {
			if (pair == [2]token.Token{a.Op, b.Op} || pair == [2]token.Token{b.Op, a.Op}) && (ordered || pair[0] == token.EQL) {
				return true
			}
		}
	}
	return negates(x, y) || negates(y, x)
}
