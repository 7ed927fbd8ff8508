package lint

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/internal/contract"
)

func isFloat(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsFloat != 0
}

func usualTolerance(t types.Type) string {
	if t.Underlying() == types.Typ[types.Float32] {
		return "1e-4"
	}
	return "1e-9"
}

// exactFloats reports an equality that rounding can make false.
func (l *linter) exactFloats(c *contract.Check) {
	if c.Kind == contract.Inverse {
		l.exactInverse(c)
		return
	}
	// On the left of an implication, under a negation or as an alternative, an equality picks out a case and demands nothing.
	var demanded func(e ast.Expr)
	demanded = func(e ast.Expr) {
		e = c.Unparen(e)
		if form := c.Form(e); form != contract.Plain && form != contract.Entry {
			_, body := c.Parts(e)
			demanded(body)
		} else if test, ok := e.(*ast.BinaryExpr); ok && test.Op == token.EQL {
			l.exactEquality(c, test)
		} else if ok && test.Op == token.LAND {
			demanded(test.X)
			demanded(test.Y)
		} else if ok && test.Op == token.LOR {
			demanded(test.Y)
		}
	}
	demanded(c.Root)
}

func (l *linter) exactEquality(c *contract.Check, test *ast.BinaryExpr) {
	t := c.Info.TypeOf(test.X)
	if !isFloat(t) || !isFloat(c.Info.TypeOf(test.Y)) || same(c, test.X, test.Y) {
		return
	}
	computed := func(e, other ast.Expr) bool {
		value := c.Info.Types[other].Value
		_, isCall := c.Unparen(other).(*ast.CallExpr)
		isZero := value != nil && value.String() == "0"
		id, _ := c.Unparen(e).(*ast.Ident)
		return rounds(c.Info, e) || id != nil && !isZero && !isCall && c.Form(c.Root) != contract.Implies && l.isComputed(c, c.Info.Uses[id])
	}
	if !computed(test.X, test.Y) && !computed(test.Y, test.X) {
		return
	}
	operand := func(e ast.Expr) string {
		if _, sum := e.(*ast.BinaryExpr); sum {
			return "(" + c.Label(e) + ")"
		}
		return c.Label(e)
	}
	difference := c.Label(test.X) + "-" + operand(test.Y)
	if strings.HasPrefix(c.Label(test.Y), "-") {
		difference = c.Label(test.X) + " - " + operand(test.Y)
	}
	if t != types.Typ[types.Float64] && types.Default(t) != types.Typ[types.Float64] {
		difference = "float64(" + difference + ")"
	}
	d := l.report(c, test, "float", "== on computed floats fails by rounding alone; allow a tolerance")
	if _, imported := c.Means("math").(*types.PkgName); c.Means("math") != nil && !imported {
		return
	}
	d.SuggestedFixes = contract.Fix("Compare within a tolerance", d.Pos, d.End, fmt.Sprintf("math.Abs(%s) <= %s", difference, usualTolerance(t)))
}

// rounds reports whether some code does arithmetic on floats.
func rounds(info *types.Info, code ast.Node) (found bool) {
	const exact = "Abs Floor Ceil Trunc Round RoundToEven Max Min Copysign Inf NaN Mod Modf Frexp Ldexp Nextafter Nextafter32 Float64frombits Float32frombits"
	ast.Inspect(code, func(n ast.Node) bool {
		e, _ := n.(ast.Expr)
		if tv := info.Types[e]; tv.Value != nil || isConversion(info, n) && !isFloat(tv.Type) {
			return false
		}
		switch n := n.(type) {
		case *ast.BinaryExpr:
			found = found || isFloat(info.TypeOf(n))
		case *ast.AssignStmt:
			found = found || n.Tok != token.ASSIGN && n.Tok != token.DEFINE && isFloat(info.TypeOf(n.Lhs[0]))
		case *ast.CallExpr:
			if fn := typeutil.StaticCallee(info, n); fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "math" && isFloat(info.TypeOf(n)) {
				isExact := slices.Contains(strings.Fields(exact), fn.Name())
				found = found || !isExact
				// What is rounded to a whole number is exact again.
				return !slices.Contains(strings.Fields("Floor Ceil Trunc Round RoundToEven"), fn.Name())
			}
		}
		return true
	})
	return found
}

func isConversion(info *types.Info, n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && info.Types[call.Fun].IsType()
}

// isComputed reports whether a local variable or a result gets its value from arithmetic.
func (l *linter) isComputed(c *contract.Check, v types.Object) bool {
	if c.Func == nil || contract.IsParameter(v) {
		return false
	}
	if i, ok := c.Results[v]; ok {
		v = c.Func.Object.Signature().Results().At(i)
		for _, ret := range contract.Own[*ast.ReturnStmt](c.Func) {
			if i < len(ret.Results) {
				id, _ := ret.Results[i].(*ast.Ident)
				if rounds(l.Info, ret.Results[i]) || id != nil && l.Info.Uses[id] != v && l.isComputed(&contract.Check{Func: c.Func, Formula: &contract.Formula{}}, l.Info.Uses[id]) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(contract.Own[*ast.AssignStmt](c.Func), func(stmt *ast.AssignStmt) bool {
		return len(stmt.Lhs) == 1 && v != nil && l.Info.ObjectOf(identOf(stmt.Lhs[0])) == v && rounds(l.Info, stmt)
	})
}

func identOf(e ast.Expr) *ast.Ident {
	id, _ := ast.Unparen(e).(*ast.Ident)
	return id
}

func (l *linter) exactInverse(c *contract.Check) {
	if _, tolerance := contract.Tolerance(c.Text); tolerance != "" || !l.roundsAnywhere(c) {
		return
	}
	for _, old := range c.Olds {
		t := c.Info.TypeOf(old.Expr)
		if fields, ok := t.Underlying().(*types.Struct); ok && fields.NumFields() > 0 {
			t = fields.Field(0).Type()
		}
		if isFloat(t) {
			d := l.report(c, nil, "float", "the way there and back rounds, so the floats will not be equal; add a tolerance")
			d.SuggestedFixes = contract.Fix("Add a tolerance", d.End, d.End, " within "+usualTolerance(t))
			return
		}
	}
}

func (l *linter) roundsAnywhere(c *contract.Check) bool {
	for fn := range l.Called(c) {
		if rounds(l.Info, fn.Decl.Body) {
			return true
		}
	}
	return rounds(l.Info, c.Func.Decl.Body)
}
