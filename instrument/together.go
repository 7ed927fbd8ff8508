package instrument

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// Overlap reports whether two mutants cannot both be applied, or both be switched on.
func Overlap(a, b analyzer.Mutant) bool {
	span := func(m analyzer.Mutant) (start, end int) {
		if m.Host.Kind == analyzer.NoHost {
			return m.Edit.Start, m.Edit.End
		}
		return m.Host.Start, m.Host.End
	}
	aStart, aEnd := span(a)
	bStart, bEnd := span(b)
	// What is added next to a statement needs that statement.
	touch := a.Operator == analyzer.Delete || b.Operator == analyzer.Delete
	return a.Position.Filename == b.Position.Filename &&
		(aStart < bEnd && bStart < aEnd || aStart == bStart && aEnd == bEnd || touch && aStart <= bEnd && bStart <= aEnd)
}

// ApplyAll is [Apply] for several mutants of a package, of which no two [Overlap]. It is given
// all the package's files by name, and returns those that change.
func ApplyAll(pkg *types.Package, files map[string][]byte, mutants []analyzer.Mutant) (map[string][]byte, error) {
	byFile := map[string][]analyzer.Mutant{}
	for _, m := range mutants {
		if slices.ContainsFunc(byFile[m.Position.Filename], func(other analyzer.Mutant) bool { return Overlap(m, other) }) {
			return nil, fmt.Errorf("%s: two mutants overlap", m.Position)
		}
		// What one mutant orphans, another may use; and two may orphan what neither does.
		m.Repairs = nil
		byFile[m.Position.Filename] = append(byFile[m.Position.Filename], m)
	}
	edited := maps.Clone(files)
	for name, list := range byFile {
		var err error
		if edited[name], err = rewrite(files[name], list); err != nil {
			return nil, err
		}
	}
	repairs, err := orphans(pkg, edited)
	if err != nil {
		return nil, err
	}
	changed := map[string][]byte{}
	for name := range byFile {
		if changed[name], err = like(files[name], source.Splice(edited[name], repairs[name]...)); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

type importer []*types.Package

func (list importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	for _, pkg := range list {
		if pkg.Path() == path || pkg.Path() == "vendor/"+path {
			return pkg, nil
		}
	}
	return nil, fmt.Errorf("package %s is not imported", path)
}

// check parses and type-checks other files for a package.
func check(pkg *types.Package, files map[string][]byte, info *types.Info, report func(types.Error)) (*token.FileSet, map[string]*ast.File, error) {
	fset, trees := token.NewFileSet(), map[string]*ast.File{}
	var list []*ast.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		tree, err := parser.ParseFile(fset, name, files[name], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		trees[name], list = tree, append(list, tree)
	}
	conf := types.Config{Importer: importer(pkg.Imports()), GoVersion: pkg.GoVersion(), Error: func(err error) {
		e, _ := errors.AsType[types.Error](err)
		report(e)
	}}
	_, _ = conf.Check(pkg.Path(), fset, list, info) // conf.Error has seen every error
	return fset, trees, nil
}

// orphans returns the edits that take care of a package's unused imports, labels and variables.
func orphans(pkg *types.Package, files map[string][]byte) (map[string][]source.Edit, error) {
	var errs []types.Error
	fset, trees, err := check(pkg, files, nil, func(e types.Error) { errs = append(errs, e) })
	edits := map[string][]source.Edit{}
	for _, e := range errs {
		if !e.Soft || !strings.Contains(e.Msg, "and not used") {
			return nil, e
		}
		tok := fset.File(e.Pos)
		path, _ := astutil.PathEnclosingInterval(trees[tok.Name()], e.Pos, e.Pos+1)
		edits[tok.Name()] = append(edits[tok.Name()], adopt(tok, files[tok.Name()], path))
	}
	return edits, err
}

// adopt repairs the unused name at the start of a path.
func adopt(tok *token.File, src []byte, path []ast.Node) source.Edit {
	edit := func(start, end token.Pos, text string) source.Edit {
		return source.Edit{Start: tok.Offset(start), End: tok.Offset(end), Text: text}
	}
	switch parent := path[1].(type) {
	case *ast.LabeledStmt:
		return edit(parent.Pos(), parent.Colon+1, "")
	case *ast.ImportSpec:
		var whole ast.Node = parent
		if decl := path[2].(*ast.GenDecl); !decl.Lparen.IsValid() {
			whole = decl
		}
		e := edit(whole.Pos(), whole.End(), "")
		if !source.IsInert(strings.Trim(parent.Path.Value, "\"`")) || !source.Alone(src, e.Start, e.End) {
			return edit(parent.Pos(), parent.Path.Pos(), "_ ")
		}
		e.Start, e.End = source.Lines(src, e.Start, e.End)
		e.End++
		return e
	}
	use := "\n_ = " + path[0].(*ast.Ident).Name + ";"
	for i, n := range path[1:] {
		var body *ast.BlockStmt
		switch n := n.(type) {
		case *ast.IfStmt:
			body = n.Body
		case *ast.ForStmt:
			body = n.Body
		case *ast.RangeStmt:
			body = n.Body
		case *ast.SwitchStmt:
			body = n.Body
		case *ast.TypeSwitchStmt:
			body = n.Body
		case *ast.CommClause:
			if path[i] == n.Comm {
				return edit(n.Colon+1, n.Colon+1, use)
			}
			return edit(path[i].End(), path[i].End(), use)
		case *ast.BlockStmt, *ast.CaseClause:
			return edit(path[i].End(), path[i].End(), use)
		default:
			continue
		}
		at := body.Lbrace + 1
		if len(body.List) > 0 {
			if clause, ok := body.List[0].(*ast.CaseClause); ok {
				at = clause.Colon + 1
			}
		}
		return edit(at, at, use)
	}
	return source.Edit{}
}
