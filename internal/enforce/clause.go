package enforce

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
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
		return c.lower(x, shown, looping, fail) + "; " + when(c.lower(y, c.operands(shown, x), looping, fail), append(c.needs(x), "("+c.code(x)+")")...)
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
				shown = c.operands(shown, arg)
			}
			return "{ " + c.code(first) + "; " + c.lower(body, shown, looping, fail) + " }"
		default:
			antecedent := first.(ast.Expr)
			inner := c.lower(body, c.operands(shown, antecedent), looping, fail)
			if !strings.HasPrefix(inner, "{") || c.Form(body) != contract.Let {
				inner = "{ " + inner + " }"
			}
			return "if (" + c.code(antecedent) + ") " + inner
		}
	}
	return "if !(" + c.code(e) + ") { " + fail(c.operands(shown, e), looping) + " }"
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
