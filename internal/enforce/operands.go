package enforce

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strconv"

	"github.com/nprog/nprog/internal/contract"
)

// An operand is a part of a clause whose value a violation shows.
type operand struct {
	ast.Expr
	label string
	// doubtful says that the clause may have stopped short of it.
	doubtful bool
}

// operands adds those of an expression to a list.
func (c clause) operands(list []operand, e ast.Expr) []operand {
	doubtful := false
	list = slices.Clip(list)
	var bound []ast.Node
	add := func(e ast.Expr) {
		t, label := c.Info.TypeOf(e), c.Label(e)
		_, several := t.(*types.Tuple)
		_, isFunc := t.Underlying().(*types.Signature)
		inner := c.Mentions(e, func(obj types.Object) bool {
			return c.IsBound(obj) && slices.ContainsFunc(bound, func(n ast.Node) bool { return n.Pos() <= obj.Pos() && obj.Pos() < n.End() })
		})
		if !several && !isFunc && !inner && !slices.ContainsFunc(list, func(o operand) bool { return o.label == label }) {
			list = append(list, operand{e, label, doubtful})
		}
	}
	var visit func(e ast.Expr)
	maybe := func(e ast.Expr) {
		before := doubtful
		doubtful = true
		visit(e)
		doubtful = before
	}
	visit = func(e ast.Expr) {
		tv := c.Info.Types[e]
		if _, isOld := c.olds[e]; isOld {
			add(e)
			return
		}
		if !tv.IsValue() || tv.Value != nil || tv.IsNil() {
			return
		}
		switch e := e.(type) {
		case *ast.ParenExpr:
			if form := c.Form(e); form == contract.Plain || form == contract.Entry {
				visit(e.X)
				return
			}
			first, body := c.Parts(e)
			if loop, ok := first.(*ast.RangeStmt); ok {
				first, bound = loop.X, append(bound, loop)
			}
			if first, ok := first.(ast.Expr); ok {
				visit(first)
			}
			maybe(body)
		case *ast.BinaryExpr:
			if visit(e.X); e.Op == token.LAND || e.Op == token.LOR {
				maybe(e.Y)
			} else {
				visit(e.Y)
			}
		case *ast.UnaryExpr:
			visit(e.X)
		case *ast.CallExpr:
			basic, _ := tv.Type.Underlying().(*types.Basic)
			isTest := basic != nil && basic.Info()&types.IsBoolean != 0
			if !isTest && !c.Info.Types[e.Fun].IsType() {
				add(e)
			}
			if sel, ok := e.Fun.(*ast.SelectorExpr); ok && isTest {
				visit(sel.X)
			}
			for _, arg := range e.Args {
				visit(arg)
			}
		case *ast.IndexExpr:
			visit(e.Index)
			add(e)
		case *ast.Ident, *ast.SelectorExpr, *ast.StarExpr, *ast.SliceExpr, *ast.TypeAssertExpr:
			add(e)
		}
	}
	visit(e)
	return list
}

// show spells the labels and values of some operands, as arguments and the statements that have to come before those.
func (c clause) show(operands []operand) (first string, args []string) {
	for i, o := range operands {
		t, show := c.Info.TypeOf(o.Expr), "Show"
		_, isMap := t.Underlying().(*types.Map)
		owner, lang := contract.Owner(t), c.file.Version(c.file.syntax)
		switch {
		case owner != nil && (owner.Pkg() == nil || slices.Contains([]string{"time", "math/big", "net/netip", "net/url"}, owner.Pkg().Path())):
			show = "ShowText"
		case isMap && (lang == "" || version.Compare(lang, "go1.18") >= 0):
			show = "ShowMap"
		}
		code := Support + "." + show + "(" + c.code(o.Expr) + ")"
		// A closure is the last resort, since it keeps variables out of registers.
		if guards, ok := c.guards(o.Expr); o.doubtful && !ok {
			code = Support + ".Maybe(func() string { return " + code + " })"
		} else if name := fmt.Sprint("nprogShown", i); o.doubtful && len(guards) > 0 {
			first, code = statements(first, name+` := ""`, when(name+" = "+code, guards...)), name
		}
		args = append(args, strconv.Quote(o.label), code)
	}
	return first, args
}
