package weave

import (
	"go/ast"
	"go/token"
	"strings"
)

// countSteps makes each block and goto count a step, and each exported function report its arguments.
func (t *text) countSteps() {
	step := func(pos token.Pos) {
		t.insert(pos, "%s.Step(%d);", probe, uint16(t.blocks)) // past 65,536 blocks, two share a counter
		t.blocks++
	}
	ast.PreorderStack(t.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil && n.Recv == nil && n.Name.IsExported() {
				t.insert(n.Body.Lbrace+1, "if %[1]s.Recording { %[1]s.OnCall(%[2]q%[3]s) };", probe, n.Name.Name, arguments(n.Type))
			}
		case *ast.BlockStmt:
			switch stack[len(stack)-1].(type) {
			case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			default:
				step(n.Lbrace + 1)
			}
		case *ast.CaseClause:
			step(n.Colon + 1)
		case *ast.CommClause:
			step(n.Colon + 1)
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				step(n.Pos())
			}
		}
		return true
	})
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
