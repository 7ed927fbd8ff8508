package enforce

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/nprog/nprog/internal/source"
)

// Layout returns the woven file as a person would have written it: formatted, with its comments, and with plain line ends.
func (f *File) Layout(src []byte) ([]byte, error) {
	var edits []source.Edit
	var added [][2]int // in the spliced text
	shift := 0
	for i, e := range f.Edits {
		// A semicolon at the start of a line would leave an empty one.
		if first, _ := source.Lines(src, e.Start, e.Start); len(bytes.TrimSpace(src[first:e.Start])) == 0 && (i == 0 || f.Edits[i-1].Start < e.Start) {
			e.Text = strings.TrimPrefix(e.Text, "; ")
		}
		edits, added = append(edits, e.Edit), append(added, [2]int{e.Start + shift, e.Start + shift + len(e.Text)})
		shift += len(e.Text) - (e.End - e.Start)
	}
	dec := decorator.NewDecorator(token.NewFileSet())
	tree, err := dec.Parse(source.Splice(src, edits...))
	if err != nil {
		return nil, err
	}
	isAdded := func(n dst.Node) bool {
		at := dec.Fset.PositionFor(dec.Ast.Nodes[n].Pos(), false).Offset
		return slices.ContainsFunc(added, func(span [2]int) bool { return span[0] <= at && at < span[1] })
	}
	spread := func(list []dst.Stmt) {
		if !slices.ContainsFunc(list, func(stmt dst.Stmt) bool { return isAdded(stmt) }) {
			return
		}
		for _, stmt := range list {
			if _, empty := stmt.(*dst.EmptyStmt); !empty {
				decs := stmt.Decorations()
				decs.Before, decs.After = max(decs.Before, dst.NewLine), max(decs.After, dst.NewLine)
			}
		}
	}
	dst.Inspect(tree, func(n dst.Node) bool {
		switch n := n.(type) {
		case *dst.FuncDecl:
			if isAdded(n) {
				n.Decs.Before, n.Decs.After = dst.EmptyLine, dst.EmptyLine
			}
		case *dst.BlockStmt:
			spread(n.List)
		case *dst.CaseClause:
			spread(n.Body)
		case *dst.CommClause:
			spread(n.Body)
		}
		return true
	})
	var out bytes.Buffer
	if err := decorator.Fprint(&out, tree); err != nil {
		return nil, err
	}
	return AddImports(out.Bytes(), f.Imports)
}

// AddImports adds imports, given as paths by name, and formats the file.
func AddImports(src []byte, imports map[string]string) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		if name == Support {
			continue
		}
		astutil.AddNamedImport(fset, file, map[bool]string{true: name}[name != path.Base(imports[name])], imports[name])
	}
	var out bytes.Buffer
	if err := format.Node(&out, fset, file); err != nil {
		return nil, err
	}
	if imports[Support] == "" || bytes.Contains(src, []byte(strconv.Quote(imports[Support]))) {
		return format.Source(out.Bytes())
	}
	// A declaration of its own leaves the user's groups as they are.
	if file, err = parser.ParseFile(fset, "", out.Bytes(), parser.ImportsOnly); err != nil {
		return nil, err
	}
	end := file.Name.End()
	if len(file.Decls) > 0 {
		end = file.Decls[len(file.Decls)-1].End()
	}
	at := fset.PositionFor(end, false).Offset
	_, at = source.Lines(out.Bytes(), at, at)
	return format.Source(source.Splice(out.Bytes(), source.Edit{Start: at, End: at, Text: fmt.Sprintf("\n\nimport %q", imports[Support])}))
}

// Pin adds line directives to the layout of a file, so that each statement has the position that it has in the
// named source, moved down by some lines.
func (f *File) Pin(layout []byte, name string, src []byte, down int) ([]byte, error) {
	fset := token.NewFileSet()
	marks := func(text []byte) (list []token.Pos, _ error) {
		file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.EmptyStmt, *ast.BlockStmt:
			case *ast.GenDecl:
				if n.Tok != token.IMPORT {
					list = append(list, n.Pos())
				}
			case ast.Stmt, ast.Decl:
				list = append(list, n.Pos())
			}
		}
		return list, nil
	}
	old, err := marks(f.Splice(src))
	if err != nil {
		return nil, err
	}
	now, err := marks(layout)
	if err != nil || len(old) != len(now) {
		return nil, cmp.Or(err, fmt.Errorf("%s: its statements have changed in the layout, which is a bug in nprog-gen; please report it", name))
	}
	var edits []source.Edit
	drift, foreign := 0, bytes.Contains(src, []byte("//line "))
	for i, pos := range now {
		at, want := fset.PositionFor(pos, false), fset.Position(old[i])
		if want.Filename == name {
			want.Line += down
		}
		first, _ := source.Lines(layout, at.Offset, at.Offset)
		leads := len(bytes.TrimSpace(layout[first:at.Offset])) == 0 && (i == 0 || pos != now[i-1])
		if leads && (len(edits) == 0 || foreign || want.Line-at.Line != drift) {
			file, _ := filepath.Rel(filepath.Dir(name), want.Filename) // both are absolute
			edits, drift = append(edits, source.Edit{Start: first, End: first, Text: fmt.Sprintf("//line %s:%d\n", filepath.ToSlash(file), want.Line)}), want.Line-at.Line
		}
	}
	return format.Source(source.Splice(layout, edits...))
}
