package enforce

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// WatchTests makes each test, subtest, benchmark and fuzz target in a file tell package check, at the import path
// support, that it is running. A file that does not parse is left for the compiler to report.
func WatchTests(src []byte, support string) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	if err != nil {
		return src
	}
	i := slices.IndexFunc(file.Imports, func(spec *ast.ImportSpec) bool { path, _ := strconv.Unquote(spec.Path.Value); return path == "testing" })
	if i < 0 {
		return src
	}
	prefix := "*testing."
	if name := file.Imports[i].Name; name != nil {
		prefix = "*" + strings.TrimPrefix(name.Name+".", "..")
	}
	var edits []source.Edit
	insert := func(pos token.Pos, code string) {
		at := fset.File(pos).Offset(pos)
		edits = append(edits, source.Edit{Start: at, End: at, Text: code})
	}
	watch := func(typ *ast.FuncType, body *ast.BlockStmt) {
		if body == nil || typ.Params.NumFields() == 0 || typ.Results.NumFields() > 0 {
			return
		}
		first := typ.Params.List[0]
		if kind, ok := strings.CutPrefix(types.ExprString(first.Type), prefix); ok && slices.Contains([]string{"T", "B", "F"}, kind) {
			names, naming := source.NameFields(typ.Params, "nprogTest")
			for _, e := range naming {
				insert(e.Pos, e.Text)
			}
			insert(body.Lbrace+1, fmt.Sprintf("if %s != nil { nprogtest.Watch(%[1]s) };", names[0]))
		}
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncLit:
			watch(n.Type, n.Body)
		case *ast.FuncDecl:
			watch(n.Type, n.Body)
		}
	}
	if len(edits) > 0 {
		insert(file.Name.End(), fmt.Sprintf("; import nprogtest %q", support))
	}
	return source.Splice(src, edits...)
}
