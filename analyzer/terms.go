package analyzer

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// A code is the means to read syntax of a function, be it the original or a fragment that a mutant puts there.
type code struct {
	info    *types.Info
	private privateVars
}

// A term is an expression that cannot panic, has no effect, and depends only on private variables.
// None does arithmetic on floats, for NaN and -0, or joins strings, which can use up the memory.
type term struct {
	key   string // the same for terms that are computed alike
	reads []*types.Var
	value constant.Value // if it is a constant other than nil
}

const nilKey = "nil"

func (t *term) isFixed() bool { return t.value != nil || t.key == nilKey }

func constantTerm(value constant.Value) *term { return &term{key: value.ExactString(), value: value} }

// compound returns the term that applies op to others, or nil if one of them is.
func compound(op string, operands ...*term) *term {
	t := &term{key: "(" + op}
	for _, operand := range operands {
		if operand == nil {
			return nil
		}
		t.key, t.reads = t.key+" "+operand.key, append(t.reads, operand.reads...)
	}
	t.key += ")"
	return t
}

// term returns nil if e is none.
func (c code) term(e ast.Expr) *term {
	tv := c.info.Types[e]
	switch {
	case tv.Value != nil:
		return constantTerm(tv.Value)
	case tv.IsNil():
		return &term{key: nilKey}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.term(e.X)
	case *ast.Ident:
		v, _ := c.info.ObjectOf(e).(*types.Var)
		return c.variable(v)
	case *ast.SelectorExpr:
		if sel := c.info.Selections[e]; isDirectField(sel) {
			return compound(fmt.Sprint(sel.Index()), c.term(e.X))
		}
	case *ast.UnaryExpr:
		if e.Op != token.ARROW && isBasic(tv.Type, types.IsInteger|types.IsBoolean) {
			return compound(e.Op.String(), c.term(e.X))
		}
	case *ast.BinaryExpr:
		if outcomesOf(e.Op) != 0 && c.comparesExactly(e) {
			return compound(e.Op.String(), c.term(e.X), c.term(e.Y))
		}
		if outcomesOf(e.Op) == 0 && c.isTotal(e.X, e.Op, e.Y) {
			return compound(e.Op.String()+c.widthOf(e), c.term(e.X), c.term(e.Y))
		}
	case *ast.SliceExpr:
		if e.Low == nil && e.Max == nil && isSlice(c.info.TypeOf(e.X)) && isInteger(c.info.Types[e.High].Value, 0) {
			return compound(":0", c.term(e.X))
		}
	case *ast.CallExpr:
		if name := c.plainCall(e); name != "" {
			return compound(name, c.term(e.Args[0]))
		}
	}
	return nil
}

func (c code) variable(v *types.Var) *term {
	i, ok := c.private[v]
	if !ok {
		return nil
	}
	return &term{key: fmt.Sprint("v", i), reads: []*types.Var{v}}
}

func (c code) areTerms(list []ast.Expr) bool {
	return !slices.ContainsFunc(list, func(e ast.Expr) bool { return c.term(e) == nil })
}

// widthOf names the integer type that e overflows in. In 1<<n, no operand tells.
func (c code) widthOf(e ast.Expr) string {
	if t := c.info.TypeOf(e); isBasic(t, types.IsInteger) {
		return t.Underlying().String()
	}
	return ""
}

// plainCall names a conversion between integers, or the len or cap of a slice or string. For other calls it returns "".
func (c code) plainCall(call *ast.CallExpr) string {
	if len(call.Args) != 1 {
		return ""
	}
	arg := c.info.TypeOf(call.Args[0])
	if c.info.Types[call.Fun].IsType() && isBasic(arg, types.IsInteger) {
		return c.widthOf(call)
	}
	id, _ := call.Fun.(*ast.Ident)
	if b, ok := c.info.Uses[id].(*types.Builtin); ok && (b.Name() == "len" || b.Name() == "cap") && (isSlice(arg) || isBasic(arg, types.IsString)) {
		return b.Name()
	}
	return ""
}

// isTotal reports whether x op y is an operation on integers or booleans that cannot panic.
func (c code) isTotal(x ast.Expr, op token.Token, y ast.Expr) bool {
	if !isBasic(c.info.TypeOf(x), types.IsInteger|types.IsBoolean) {
		return false
	}
	value := c.info.Types[y].Value
	switch op {
	case token.QUO, token.REM:
		return value != nil && constant.Sign(value) != 0
	case token.SHL, token.SHR:
		return value != nil || isBasic(c.info.TypeOf(y), types.IsUnsigned)
	}
	return true
}

// comparesExactly reports whether a comparison cannot panic, and finds equal only what nothing can tell apart.
func (c code) comparesExactly(e *ast.BinaryExpr) bool {
	const exact = types.IsInteger | types.IsString | types.IsBoolean
	x, y := c.info.Types[e.X], c.info.Types[e.Y]
	return x.IsNil() || y.IsNil() || isBasic(x.Type, exact) && isBasic(y.Type, exact)
}

// keepsValue reports whether assigning e to target is a plain copy, unlike one that wraps it in an interface.
func (c code) keepsValue(target, e ast.Expr) bool {
	return c.info.Types[e].IsNil() || types.Identical(c.info.TypeOf(target), c.info.TypeOf(e))
}

// zeroTerm returns nil for the types whose zero value is no term.
func zeroTerm(t types.Type) *term {
	switch {
	case isBasic(t, types.IsInteger):
		return constantTerm(constant.MakeInt64(0))
	case isBasic(t, types.IsString):
		return constantTerm(constant.MakeString(""))
	case isBasic(t, types.IsBoolean):
		return constantTerm(constant.MakeBool(false))
	case !isTypeParam(t) && types.AssignableTo(types.Typ[types.UntypedNil], t):
		return &term{key: nilKey}
	}
	return nil
}

func isInteger(value constant.Value, n int64) bool {
	return value != nil && value.Kind() == constant.Int && constant.Compare(value, token.EQL, constant.MakeInt64(n))
}
