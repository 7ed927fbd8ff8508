package weave

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// countSteps makes each block and goto count a step, and lets functions and assignments show their values.
func (t *text) countSteps() {
	step := func(pos token.Pos) {
		t.insert(pos, "%s.Step(%d);", probe, t.nextBlock())
	}
	ast.PreorderStack(t.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			t.showArguments(n)
		case *ast.BlockStmt:
			switch stack[len(stack)-1].(type) {
			case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			default:
				step(n.Lbrace + 1)
				t.showAssigned(n.List)
			}
		case *ast.CaseClause:
			step(n.Colon + 1)
			t.showAssigned(n.Body)
		case *ast.CommClause:
			step(n.Colon + 1)
			t.showAssigned(n.Body)
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				step(n.Pos())
			}
		}
		return true
	})
	t.showAppended()
	t.showOperands()
}

// withLoopSteps makes the loops in a mutant's own code count, so that they too can be ended.
func (t *text) withLoopSteps(code string) string {
	const head = "func() {"
	if !strings.Contains(code, "for ") {
		return code
	}
	fset := token.NewFileSet()
	lit, err := parser.ParseExprFrom(fset, "", head+code+"}", parser.SkipObjectResolution)
	if err != nil {
		return code
	}
	var edits []source.Edit
	for n := range ast.Preorder(lit) {
		if loop, ok := n.(*ast.ForStmt); ok {
			at := fset.Position(loop.Body.Lbrace+1).Offset - len(head)
			edits = append(edits, source.Edit{Start: at, End: at, Text: fmt.Sprintf("%s.Step(%d);", probe, t.nextBlock())})
		}
	}
	return string(source.Splice([]byte(code), edits...))
}

func (t *text) passMarks() {
	for pos, mark := range t.Marks {
		if t.Syntax != nil && t.Syntax.FileStart <= pos && pos < t.Syntax.FileEnd {
			t.insert(t.tok.Pos(int(pos-t.Syntax.FileStart)), "%s.Pass(%d);", probe, mark)
		}
	}
}

// nextBlock numbers blocks and comparisons. Past 65,536 of them, two share a number.
func (t *text) nextBlock() uint16 {
	t.blocks++
	return uint16(t.blocks)
}

func (t *text) showArguments(fn *ast.FuncDecl) {
	if fn.Body == nil || t.omits(fn.Body.Lbrace) {
		return
	}
	args := arguments(fn.Type)
	if args == "" {
		return
	}
	t.insert(fn.Body.Lbrace+1, "%s;", saw(args[len(", "):]))
	if fn.Name.IsExported() || t.tree.Name.Name == "main" {
		t.insert(fn.Body.Lbrace+1, "if %[1]s.Recording { %[1]s.OnCall(%[2]q%[3]s) };", probe, source.FuncName(fn), args)
	}
}

func saw(values string) string {
	return "if " + probe + ".Watching { " + probe + ".Saw(" + values + ") }"
}

func (t *text) showAssigned(list []ast.Stmt) {
	for _, stmt := range list {
		var values []string
		targets := assigned(stmt)
		for _, e := range targets {
			// A field can be read again only if nothing else has changed.
			if id, ok := e.(*ast.Ident); ok && id.Name != "_" || len(targets) == 1 && isField(e) {
				values = append(values, t.code(e))
			}
		}
		if len(values) > 0 && !t.omits(stmt.End()) {
			t.inserts = append(t.inserts, insert{t.tok.Offset(stmt.End()), after, -1, "; " + saw(strings.Join(values, ", "))})
		}
	}
}

// showAppended shows, in the original too, the variables that the statements appended at a place assign.
func (t *text) showAppended() {
	names := map[int][]string{}
	for _, m := range t.Mutants {
		if m.Host.Kind != analyzer.GapHost || t.omits(t.tok.Pos(m.Host.End)) {
			continue
		}
		lit, err := parser.ParseExpr("func() {" + m.Edit.Text + "}")
		if err != nil {
			continue
		}
		for _, stmt := range lit.(*ast.FuncLit).Body.List {
			for _, e := range assigned(stmt) {
				if id, ok := e.(*ast.Ident); ok && id.Name != "_" && !slices.Contains(names[m.Host.End], id.Name) {
					names[m.Host.End] = append(names[m.Host.End], id.Name)
				}
			}
		}
	}
	for offset, list := range names {
		t.inserts = append(t.inserts, insert{offset, after, 1, "; " + saw(strings.Join(list, ", "))})
	}
}

func assigned(stmt ast.Stmt) []ast.Expr {
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		return stmt.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{stmt.X}
	}
	return nil
}

// isField reports whether e has the form x.f.
func isField(e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	if ok {
		_, ok = selector.X.(*ast.Ident)
	}
	return ok
}

func arguments(fn *ast.FuncType) string {
	var list strings.Builder
	for _, field := range fn.Params.List {
		for _, name := range field.Names {
			if name.Name == "_" {
				return ""
			}
			list.WriteString(", " + name.Name)
		}
	}
	return list.String()
}
