package enforce

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/contract"
)

// A clause is a check at one place.
type clause struct {
	*contract.Check
	file *file
	// name returns what an object is called there, or "" if that is its own name.
	name func(types.Object) string
	olds map[ast.Node]old
}

// code returns a part of the clause as Go source.
func (c clause) code(n ast.Node) string {
	maps.Copy(c.file.Imports, c.Imports)
	return c.Code(n, func(part ast.Node) string {
		if old, ok := c.olds[part]; ok {
			return old.value
		}
		switch part := part.(type) {
		case *ast.SelectorExpr:
			// A selector finds its way through a pointer by itself.
			if id, ok := part.X.(*ast.Ident); ok && c.Self != nil && c.Info.Uses[id] == c.Self {
				return "self." + c.code(part.Sel)
			}
		case *ast.Ident:
			switch obj := c.Info.Uses[part]; {
			case c.Unlocked[part] != nil:
				return c.file.twin(c.Unlocked[part])
			case part.Name == contract.NearFunc || part.Name == contract.SameFunc:
				return Support + "." + strings.TrimPrefix(part.Name, "nprog")
			case obj != nil:
				return c.name(obj)
			}
		}
		return ""
	})
}

// lower turns a condition into statements that run fail where it is false. Fail is given the operands
// that were evaluated on the way, and told whether it is in a loop.
// A part that needs an old value is passed over where that does not exist.
func (c clause) lower(e ast.Expr, shown []operand, looping bool, fail func([]operand, bool) string) string {
	if both, ok := c.Unparen(e).(*ast.BinaryExpr); ok && both.Op == token.LAND && len(c.needs(e)) > 0 {
		x, y := c.Unparen(both.X), c.Unparen(both.Y)
		return c.lower(x, shown, looping, fail) + "; " + when(c.lower(y, c.operands(shown, x, false), looping, fail), append(c.needs(x), "("+c.code(x)+")")...)
	}
	var evaluated ast.Node = e
	if form := c.Form(e); form == contract.Implies || form == contract.Forall || form == contract.Let {
		evaluated, _ = c.Parts(e)
	}
	if loop, ok := evaluated.(*ast.RangeStmt); ok {
		evaluated = loop.X
	}
	return when(c.lowerForm(e, shown, looping, fail), c.needs(evaluated)...)
}

// needs lists the variables that say whether the old values in a part of the clause exist.
func (c clause) needs(part ast.Node) (known []string) {
	for n := range ast.Preorder(part) {
		if flag := c.olds[n].known; flag != "" && !slices.Contains(known, flag) {
			known = append(known, flag)
		}
	}
	return known
}

func (c clause) lowerForm(e ast.Expr, shown []operand, looping bool, fail func([]operand, bool) string) string {
	switch form := c.Form(e); form {
	case contract.Implies, contract.Forall, contract.Let:
		first, body := c.Parts(e)
		switch first := first.(type) {
		case *ast.RangeStmt:
			header := c.code(first.Key)
			if first.Value != nil {
				header += ", " + c.code(first.Value)
			}
			if strings.Trim(header, "_, ") == "" {
				return "for range " + c.code(first.X) + " { " + c.lower(body, shown, true, fail) + " }"
			}
			return "for " + header + " := range " + c.code(first.X) + " { " + c.lower(body, shown, true, fail) + " }"
		case *ast.AssignStmt:
			for _, arg := range first.Rhs[0].(*ast.CallExpr).Args {
				shown = c.operands(shown, arg, false)
			}
			return "{ " + c.code(first) + "; " + c.lower(body, shown, looping, fail) + " }"
		default:
			antecedent := first.(ast.Expr)
			inner := c.lower(body, c.operands(shown, antecedent, false), looping, fail)
			if !strings.HasPrefix(inner, "{") || c.Form(body) != contract.Let {
				inner = "{ " + inner + " }"
			}
			return "if (" + c.code(antecedent) + ") " + inner
		}
	}
	return "if !(" + c.code(e) + ") { " + fail(c.operands(shown, e, false), looping) + " }"
}

// An operand is a part of a clause whose value a violation shows.
type operand struct {
	ast.Expr
	label string
	// doubtful says that the clause may have stopped short of it.
	doubtful bool
}

// operands adds those of an expression to a list.
func (c clause) operands(list []operand, e ast.Expr, doubtful bool) []operand {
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

// check returns the statements that evaluate a clause and report its violation. Function is an expression for the name of the one that runs.
func (c clause) check(function string, ghost token.Pos, insiders ...string) (code string) {
	if c.file.Watch != "" {
		code = c.lower(c.Root, nil, false, func(operands []operand, _ bool) string {
			if c.file.Quiet || ghost.IsValid() {
				operands = nil
			}
			first, args := c.show(operands)
			return statements(first, "return []string{"+strings.Join(args, ", ")+"}")
		})
		args := fmt.Sprintf("%d, %s, %v, func() []string { %s; return nil }", c.file.probe(c.Check, ghost), function, c.Recursive, code)
		code = watch + ".Run(" + strings.Join(append([]string{args}, insiders...), ", ") + ")"
	} else {
		about := []string{strconv.Quote(c.file.Place(c.file.Position(c.Pos))), strconv.Quote(c.String()), function}
		code = c.lower(c.Root, nil, false, func(operands []operand, looping bool) string {
			first, shown := c.show(operands)
			args := strings.Join(append(about, shown...), ", ")
			if c.file.Panics && !c.file.hides("panic") {
				return statements(first, "panic("+Support+".New("+args+"))")
			}
			return statements(first, Support+".Fail("+args+")", map[bool]string{true: "break"}[looping])
		})
		if c.Recursive && c.Type == nil {
			code = apart(code)
		}
	}
	return code
}

func apart(code string) string { return Support + ".Apart(func() { " + code + " })" }

func (w *weaving) probe(c *contract.Check, ghost token.Pos) int {
	p := Probe{c, w.Set, ghost}
	if _, ok := w.probes[p]; !ok {
		w.probes[p], w.Probes = len(w.Probes), append(w.Probes, p)
	}
	return w.probes[p]
}
