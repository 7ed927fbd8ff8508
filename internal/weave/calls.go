package weave

import (
	"go/ast"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// logger is the name under which woven files import package calls.
const logger = "_nprogCalls"

// namesInTests returns the names that the tests among some files use from inside their package.
func namesInTests(texts []*text) map[string]bool {
	names := map[string]bool{}
	for _, t := range texts {
		if strings.HasSuffix(t.Name, "_test.go") && !strings.HasSuffix(t.tree.Name.Name, "_test") {
			for n := range ast.Preorder(t.tree) {
				if id, ok := n.(*ast.Ident); ok {
					names[id.Name] = true
				}
			}
		}
	}
	return names
}

// logCalls lets the functions that are exported, or that tests name, report their arguments and results.
func (t *text) logCalls(tested map[string]bool) {
	for _, decl := range t.tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil || fn.Name.Name == "_" || fn.Name.Name == "init" || !fn.Name.IsExported() && !tested[fn.Name.Name] {
			continue
		}
		if t.omits(fn.Pos()) || t.omits(fn.Body.Lbrace) {
			continue
		}
		params := append(t.nameAll(fn.Recv, "receiver"), t.nameAll(fn.Type.Params, "argument")...)
		labels := strings.ReplaceAll(strings.Join(params, " "), probe, "")
		if list := fn.Type.Params.List; len(list) > 0 {
			if _, variadic := list[len(list)-1].Type.(*ast.Ellipsis); variadic {
				labels += "..."
			}
		}
		results := t.nameAll(fn.Type.Results, "result")
		for i := range results {
			results[i] = "&" + results[i]
		}
		t.insert(fn.Body.Lbrace+1, "if %s.Logging != 0 { defer %s.Begin(%q, %q, %q, %s)(%s) };",
			probe, logger, t.LogAs, source.FuncName(fn), labels, strings.Join(params, ", "), strings.Join(results, ", "))
		t.logs = true
	}
}

// nameAll gives a name to each field that has none or a blank one, and returns all the names.
func (t *text) nameAll(list *ast.FieldList, kind string) []string {
	names, edits := source.NameFields(list, probe+kind)
	for _, e := range edits {
		t.insert(e.Pos, "%s", e.Text)
	}
	return names
}
