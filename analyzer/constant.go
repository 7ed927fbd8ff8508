package analyzer

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (s site) inConstDecl() bool {
	for c := range s.Enclosing((*ast.GenDecl)(nil)) {
		return c.Node().(*ast.GenDecl).Tok == token.CONST
	}
	return false
}

// checkPackage reports whether the package is well typed after an edit of a constant declaration.
// A constant can matter anywhere, but only the functions that it can reach are checked again.
func (s site) checkPackage(e Edit) bool {
	text := string(s.src[:e.Start]) + e.Text + string(s.src[e.End:])
	changed, err := parser.ParseFile(s.pass.Fset, s.tok.Name(), text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	defer s.pass.Fset.RemoveFile(s.pass.Fset.File(changed.FileStart))

	affected, imports := s.affected(), importer{}
	files := make([]*ast.File, len(s.pass.Files))
	for i, old := range s.pass.Files {
		for _, spec := range old.Imports {
			if name := s.info.PkgNameOf(spec); name != nil {
				imports[strings.Trim(spec.Path.Value, "\"`")] = name.Imported()
			}
		}
		if files[i] = new(*old); old == s.syntax {
			files[i] = changed
		}
		files[i].Decls = slices.Clone(files[i].Decls)
		for j, decl := range files[i].Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !affected[old.Decls[j]] {
				emptied := *fn
				emptied.Body = &ast.BlockStmt{Lbrace: fn.Body.Lbrace, List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}, Rbrace: fn.Body.Rbrace}
				files[i].Decls[j] = &emptied
			}
		}
	}
	valid := true
	conf := types.Config{GoVersion: s.pass.Pkg.GoVersion(), Sizes: s.pass.TypesSizes, Importer: imports, Error: func(err error) {
		valid = valid && strings.HasSuffix(err.Error(), "and not used") // an import of an emptied function
	}}
	_, _ = conf.Check(s.pass.Pkg.Path(), s.pass.Fset, files, nil) // conf.Error has seen every error
	return valid
}

// A mention is a use of an object in a top-level declaration.
type mention struct {
	decl   ast.Decl
	inBody bool // of a function, so nothing outside can depend on it
}

// affected returns the site's top-level declaration, and those whose types or constants may change with it.
func (s site) affected() map[ast.Decl]bool {
	if s.mentions == nil {
		s.indexMentions()
	}
	decls, spread := map[ast.Decl]bool{}, map[ast.Decl]bool{}
	var visit func(m mention)
	visit = func(m mention) {
		if decls[m.decl] = true; m.inBody || spread[m.decl] {
			return
		}
		spread[m.decl] = true
		for _, obj := range s.declaredBy[m.decl] {
			for _, next := range s.mentions[obj] {
				visit(next)
			}
		}
	}
	decl := s.syntax.Decls[slices.IndexFunc(s.syntax.Decls, func(d ast.Decl) bool { return within(d, s.Node().Pos()) })]
	_, local := decl.(*ast.FuncDecl)
	visit(mention{decl, local})
	return decls
}

func (f *finder) indexMentions() {
	f.mentions, f.declaredBy = map[types.Object][]mention{}, map[ast.Decl][]types.Object{}
	for _, file := range f.pass.Files {
		for _, decl := range file.Decls {
			_, body := funcParts(decl)
			for n := range ast.Preorder(decl) {
				id, ok := n.(*ast.Ident)
				if !ok {
					continue
				}
				m := mention{decl, body != nil && within(body, id.Pos())}
				if obj := f.info.Uses[id]; obj != nil && obj.Pkg() == f.pass.Pkg && !isLocal(obj) {
					f.mentions[obj] = append(f.mentions[obj], m)
				}
				if obj := f.info.Defs[id]; obj != nil && !m.inBody {
					f.declaredBy[decl] = append(f.declaredBy[decl], obj)
				}
			}
		}
	}
}

type importer map[string]*types.Package

func (m importer) Import(path string) (*types.Package, error) {
	if pkg := m[path]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("package %s is not imported", path)
}
