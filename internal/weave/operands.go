package weave

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// maxOperand is the length of the longest operand, or constant text, that is copied.
const maxOperand = 80

// showOperands lets comparisons report what they compare. An operand is evaluated once more for
// that, just before the comparison, if it has no effect.
func (t *text) showOperands() {
	if t.Syntax == nil {
		return
	}
	ast.PreorderStack(t.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if e, ok := n.(ast.Expr); ok && (t.Types.Types[e].Value != nil || t.Types.Types[e].IsType()) {
			return false
		}
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if n.Op.Precedence() == token.EQL.Precedence() {
				t.showPair(n, n.X, n.Y)
			} else if n.Op == token.MUL || n.Op == token.SHL {
				t.showProduct(n)
			}
		case *ast.CallExpr:
			if _, dropped := stack[len(stack)-1].(ast.Stmt); t.comparesText(n) && (!dropped || isCondition(n, stack[len(stack)-1])) {
				t.showPair(n, n.Args[0], n.Args[1])
			}
		case *ast.SwitchStmt:
			if _, labeled := stack[len(stack)-1].(*ast.LabeledStmt); n.Tag != nil && n.Init == nil && !labeled {
				t.showCases(n)
			}
		}
		return true
	})
}

func isCondition(e ast.Expr, stmt ast.Node) bool {
	branch, ok := stmt.(*ast.IfStmt)
	return ok && branch.Cond == e
}

func (t *text) comparesText(call *ast.CallExpr) bool {
	fn := typeutil.StaticCallee(t.Types, call)
	return fn != nil && fn.Pkg() != nil && (fn.Pkg().Path() == "strings" || fn.Pkg().Path() == "bytes") && len(call.Args) == 2 &&
		slices.Contains([]string{"HasPrefix", "HasSuffix", "Contains", "Equal", "EqualFold"}, fn.Name())
}

// offsetOf is for the positions of t.Syntax, which belong to another file set.
func (t *text) offsetOf(pos token.Pos) int { return int(pos - t.Syntax.FileStart) }

// showPair reports the operands of a comparison. A string or an int that comes from a call, and is held against a constant, is reported in passing.
func (t *text) showPair(comparison, x, y ast.Expr) {
	hook := map[types.Type]string{types.Typ[types.String]: "PassText", types.Typ[types.Int]: "PassInt"}[t.Types.TypeOf(x)]
	start, end := t.offsetOf(x.Pos()), t.offsetOf(x.End())
	if hook == "" || t.Types.Types[y].Value == nil || t.hasNoEffect(x) || t.omits(t.tok.Pos(start)) || t.omits(t.tok.Pos(end)) {
		t.guard(comparison, t.report(x, y))
		return
	}
	t.wrap(analyzer.Host{Kind: analyzer.ValueHost + 1, Start: start, End: end}, fmt.Sprintf("%s.%s(%d, %s, ", probe, hook, t.nextBlock(), t.operand(y)), ")")
}

// showProduct watches for an int that would overflow on a 32-bit platform, even if it is never assigned.
func (t *text) showProduct(e ast.Expr) {
	start, end := t.offsetOf(e.Pos()), t.offsetOf(e.End())
	if t.Types.TypeOf(e) == types.Typ[types.Int] && !t.omits(t.tok.Pos(start)) && !t.omits(t.tok.Pos(end)) {
		t.wrap(analyzer.Host{Kind: analyzer.ValueHost + 1, Start: start, End: end}, probe+".Product(", ")")
	}
}

func (t *text) guard(e ast.Expr, report string) {
	// An && of a bool would not do where a named type is wanted.
	_, plain := t.Types.TypeOf(e).(*types.Basic)
	start, end := t.offsetOf(e.Pos()), t.offsetOf(e.End())
	if report != "" && plain && !t.omits(t.tok.Pos(start)) && !t.omits(t.tok.Pos(end)) {
		innermost := analyzer.Host{Kind: analyzer.ValueHost + 1, Start: start, End: end}
		t.wrap(innermost, "((!"+probe+".Comparing || "+report+") && ", ")")
	}
}

func (t *text) showCases(n *ast.SwitchStmt) {
	var reports []string
	for _, clause := range n.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			if t.Types.Types[e].Value != nil && t.operand(n.Tag) != "" {
				reports = append(reports, t.report(n.Tag, e))
			}
		}
	}
	if pos := t.tok.Pos(t.offsetOf(n.Pos())); len(reports) > 0 && !t.omits(pos) {
		t.insert(pos, "if %s.Comparing { %s }; ", probe, strings.Join(reports, "; "))
	}
}

// report spells the call that reports two operands, or returns "".
func (t *text) report(x, y ast.Expr) string {
	hook, nothing := "Ints", "0"
	switch basic, _ := t.Types.TypeOf(x).Underlying().(*types.Basic); {
	case basic != nil && basic.Info()&types.IsInteger != 0 && !types.IsInterface(t.Types.TypeOf(y)):
	case isText(t.Types.TypeOf(x)) && isText(t.Types.TypeOf(y)):
		hook, nothing = "Texts", `""`
	default:
		return ""
	}
	a, b := t.operand(x), t.operand(y)
	if t.Types.Types[x].Value != nil {
		a, b = b, a
	}
	// A constant is of use even where the other side cannot be read.
	if a == "" && (t.Types.Types[x].Value != nil || t.Types.Types[y].Value != nil) {
		a = nothing
	}
	if a == "" || b == "" {
		return ""
	}
	return fmt.Sprintf("%s.%s(%d, %s, %s)", probe, hook, t.nextBlock(), a, b)
}

func isText(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0 || types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte]))
}

// operand spells e as an Int or a Text, or returns "".
func (t *text) operand(e ast.Expr) string {
	tv := t.Types.Types[e]
	switch {
	case tv.Value != nil && tv.Value.Kind() == constant.String:
		text := constant.StringVal(tv.Value)
		return strconv.Quote(text[:min(len(text), maxOperand)])
	case tv.Value != nil:
		n, _ := constant.Uint64Val(constant.BinaryOp(constant.ToInt(tv.Value), token.AND, constant.MakeUint64(1<<64-1)))
		return strconv.FormatInt(int64(n), 10)
	case e.End()-e.Pos() > maxOperand || !t.hasNoEffect(e):
		return ""
	}
	code := source.OneLine(string(t.Source[t.offsetOf(e.Pos()):t.offsetOf(e.End())]))
	if isText(tv.Type) {
		return probe + ".Text(" + code + ")"
	}
	return probe + ".Int(" + code + ")"
}

func (t *text) hasNoEffect(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.CompositeLit:
			return false
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.CallExpr:
			builtin, _ := typeutil.Callee(t.Types, n).(*types.Builtin)
			if !t.Types.Types[n.Fun].IsType() && (builtin == nil || builtin.Name() != "len" && builtin.Name() != "cap") {
				return false
			}
		}
	}
	return true
}
