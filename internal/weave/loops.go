package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/switches"
)

// countTurns gives each for loop and backward goto a counter. It is a local variable, which is
// cheap, safe in parallel tests, and tells one endless loop from many short ones.
// A range loop gets none: it ends by itself, or is driven by a loop that has one.
func (t *text) countTurns(waiting map[string]bool) {
	ast.PreorderStack(t.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			t.gaugeEntry(n.Body, n.Recv, n.Type.Params)
		case *ast.FuncLit:
			t.gaugeEntry(n.Body, n.Type.Params)
		case *ast.ForStmt:
			if !t.omits(n.Body.Lbrace) && !waits(n, waiting) {
				counter := t.declareCounter(stack)
				t.insert(withLabels(n, stack).Pos(), "%s = 0; ", counter)
				t.insert(n.Body.Lbrace+1, "%s", t.tick(counter, t.gauges(n, n.Body)))
			}
		case *ast.BranchStmt:
			body := functionBody(stack)
			if label := findLabel(body, n); label != nil && label.Pos() < n.Pos() && !t.omits(n.Pos()) && !waits(body, waiting) {
				t.insert(n.Pos(), "%s", t.tick(t.declareCounter(stack), t.guards(stack)))
			}
		}
		return true
	})
}

// gaugeEntry lets a function report those of its parameters that may be numbers, should it recurse.
func (t *text) gaugeEntry(body *ast.BlockStmt, lists ...*ast.FieldList) {
	var names []string
	for _, list := range slices.DeleteFunc(lists, func(list *ast.FieldList) bool { return list == nil }) {
		for _, field := range list.List {
			typ := t.code(field.Type)
			for _, id := range field.Names {
				if id.Name != "_" && !strings.ContainsAny(typ, "*[({ ") && !slices.Contains([]string{"string", "bool", "error", "any"}, typ) {
					names = append(names, id.Name)
				}
			}
		}
	}
	if body != nil && len(names) > 0 && !t.omits(body.Lbrace) && !strings.HasSuffix(t.Name, "_test.go") {
		t.insert(body.Lbrace+1, "if %[1]s.Gauging { %[1]s.Enter(%[2]s) };", probe, strings.Join(names, ", "))
	}
}

// declareCounter declares at the top of the function, where no goto can jump over it.
func (t *text) declareCounter(stack []ast.Node) string {
	t.loops++
	name := fmt.Sprint(probe, "Turns", t.loops)
	t.inserts = append(t.inserts, insert{t.tok.Offset(functionBody(stack).Lbrace + 1), before, -1, "var " + name + " " + probe + ".Turns;"})
	return name
}

func (t *text) tick(counter string, sides []string) string {
	return fmt.Sprintf("if %[1]s++; %[1]s%%%[2]s.SpinEvery == 0 { %[2]s.Spin(%[3]d, %[1]s, func() %[2]s.Gauge { return %[2]s.Read(%[4]s) }) };",
		counter, probe, t.loops, strings.Join(sides[:min(len(sides), 2*switches.MaxGauged)], ", "))
}

func functionBody(stack []ast.Node) *ast.BlockStmt {
	for _, n := range slices.Backward(stack) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return n.Body
		case *ast.FuncLit:
			return n.Body
		}
	}
	return nil
}

func withLabels(n ast.Node, stack []ast.Node) ast.Node {
	for _, outer := range slices.Backward(stack) {
		if _, ok := outer.(*ast.LabeledStmt); !ok {
			break
		}
		n = outer
	}
	return n
}

func findLabel(body *ast.BlockStmt, branch *ast.BranchStmt) *ast.LabeledStmt {
	if branch.Tok != token.GOTO {
		return nil
	}
	for n := range ast.Preorder(body) {
		if labeled, ok := n.(*ast.LabeledStmt); ok && labeled.Label.Name == branch.Label.Name {
			return labeled
		}
	}
	return nil
}

// guards gauges the condition that a goto stands directly under.
func (t *text) guards(stack []ast.Node) []string {
	if guard, ok := stack[len(stack)-2].(*ast.IfStmt); ok {
		return t.gauges(guard.Cond, stack[len(stack)-1])
	}
	return nil
}

// gauges lists both sides of the comparisons in root that can be evaluated, without effect, at the top of body.
func (t *text) gauges(root, body ast.Node) (sides []string) {
	inner := declaredIn(body)
	ast.Inspect(root, func(n ast.Node) bool {
		const comparison = 3
		if e, ok := n.(*ast.BinaryExpr); ok && e.Op.Precedence() == comparison && isPlain(e.X, inner) && isPlain(e.Y, inner) {
			sides = append(sides, t.code(e.X), t.code(e.Y))
		}
		_, closure := n.(*ast.FuncLit)
		return !closure
	})
	return sides
}

func declaredIn(body ast.Node) map[string]bool {
	names := map[string]bool{"nil": true} // nothing to gauge there
	add := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			if id, ok := e.(*ast.Ident); ok {
				names[id.Name] = true
			}
		}
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				add(n.Lhs...)
			}
		case *ast.RangeStmt:
			add(n.Key, n.Value)
		case *ast.TypeSpec:
			add(n.Name)
		case *ast.ValueSpec:
			for _, id := range n.Names {
				add(id)
			}
		}
	}
	return names
}

func isPlain(e ast.Expr, unknown map[string]bool) bool {
	switch e := e.(type) {
	case *ast.BasicLit:
		return e.Kind != token.INT || len(e.Value) < 18 // a longer one may overflow int
	case *ast.Ident:
		return !unknown[e.Name]
	case *ast.ParenExpr:
		return isPlain(e.X, unknown)
	case *ast.StarExpr:
		return isPlain(e.X, unknown)
	case *ast.SelectorExpr:
		return isPlain(e.X, unknown) && !strings.HasPrefix(e.Sel.Name, "MaxUint")
	case *ast.UnaryExpr:
		return e.Op == token.SUB && isPlain(e.X, unknown)
	case *ast.BinaryExpr:
		return e.Op != token.SHL && isPlain(e.X, unknown) && isPlain(e.Y, unknown)
	case *ast.CallExpr:
		name, ok := e.Fun.(*ast.Ident)
		pure := strings.Fields("len cap int int32 int64 uint uint32 uint64 float64")
		return ok && len(e.Args) == 1 && slices.Contains(pure, name.Name) && isPlain(e.Args[0], unknown)
	}
	return false
}

// waitingNames returns the names of the functions that look at a clock, a context or a channel,
// or call one that does. A loop around them may be ended by time alone, however fast it turns.
func waitingNames(files []*ast.File) map[string]bool {
	waiting := map[string]bool{}
	for _, name := range strings.Fields("Now Since Until After Sleep Done Deadline Gosched CompareAndSwap TryLock") {
		waiting[name] = true
	}
	for grew := true; grew; {
		grew = false
		for _, file := range files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && !waiting[fn.Name.Name] && waits(fn, waiting) {
					waiting[fn.Name.Name], grew = true, true
				}
			}
		}
	}
	return waiting
}

func waits(root ast.Node, waiting map[string]bool) bool {
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.SelectStmt:
			return true
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return true
			}
		case *ast.CallExpr:
			switch fun := n.Fun.(type) {
			case *ast.Ident:
				if waiting[fun.Name] {
					return true
				}
			case *ast.SelectorExpr:
				// Without types, ctx.Err and the Load of an atomic are known by their shape.
				name, isName := fun.X.(*ast.Ident)
				polls := isName && name.Name == "atomic" || len(n.Args) == 0 && (fun.Sel.Name == "Err" || fun.Sel.Name == "Load")
				if polls || waiting[fun.Sel.Name] {
					return true
				}
			}
		}
	}
	return false
}
