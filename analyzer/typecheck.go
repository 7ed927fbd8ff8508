package analyzer

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Checking a whole package for each mutant would take milliseconds. A fragment takes
// microseconds: it is checked in a scratch package whose scope holds just the objects that
// its names have at the site. What a fragment cannot show (a missing return, an unused
// variable, a misplaced break) is decided by rule.

// checkStatement reports whether a statement is well typed at pos.
func (s site) checkStatement(code string, pos token.Pos) bool {
	given := map[string]types.Type{}
	var results strings.Builder
	if sig, _, _ := s.function(); sig != nil {
		for i := range sig.Results().Len() {
			name := fmt.Sprint("_nprogResult", i)
			given[name] = sig.Results().At(i).Type()
			fmt.Fprintf(&results, "_ %s,", name)
		}
	}
	_, ok := s.checkFragment("func _() ("+results.String()+") { for { for {\n"+code+"\n} } }", pos, given, nil)
	return ok
}

// checkExpr reports whether an expression can be assigned to type t at the site,
// and gives its value if it is constant.
func (s site) checkExpr(code string, t types.Type) (constant.Value, bool) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	given := map[string]types.Type{"_nprogType": types.Default(t)}
	file, ok := s.checkFragment("func _() _nprogType { return ("+code+") }", s.Node().Pos(), given, info)
	if !ok {
		return nil, false
	}
	return info.Types[file.Decls[0].(*ast.FuncDecl).Body.List[0].(*ast.ReturnStmt).Results[0]].Value, true
}

func (s site) checkFragment(decl string, pos token.Pos, given map[string]types.Type, info *types.Info) (*ast.File, bool) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package p; "+decl, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	// With the same path, unexported fields and methods stay in reach.
	scratch := types.NewPackage(s.pass.Pkg.Path(), "p")
	for name, t := range given {
		scratch.Scope().Insert(types.NewTypeName(token.NoPos, s.pass.Pkg, name, t))
	}
	scope := s.scope()
	for n := range ast.Preorder(file.Decls[0]) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		switch home, obj := scope.LookupParent(id.Name, pos); obj := obj.(type) {
		case nil:
		case *types.PkgName:
			scratch.Scope().Insert(types.NewPkgName(token.NoPos, scratch, obj.Name(), obj.Imported()))
		default:
			if home != types.Universe {
				scratch.Scope().Insert(obj)
			}
		}
	}
	valid := true
	conf := types.Config{GoVersion: s.version(), Sizes: s.pass.TypesSizes, Error: func(err error) {
		valid = valid && strings.Contains(err.Error(), "declared and not used")
	}}
	_ = types.NewChecker(&conf, fset, scratch, info).Files([]*ast.File{file}) // conf.Error has seen every error
	return file, valid
}

// checkPackage reports whether the whole package is well typed after an edit of the site's file.
func (s site) checkPackage(e Edit) bool {
	text := string(s.src[:e.Start]) + e.Text + string(s.src[e.End:])
	changed, err := parser.ParseFile(s.pass.Fset, s.tok.Name(), text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	defer s.pass.Fset.RemoveFile(s.pass.Fset.File(changed.FileStart))
	files := slices.Clone(s.pass.Files)
	files[slices.Index(files, s.syntax)] = changed

	imports := importer{}
	for _, file := range s.pass.Files {
		for _, spec := range file.Imports {
			if name := s.info.PkgNameOf(spec); name != nil {
				imports[strings.Trim(spec.Path.Value, "\"`")] = name.Imported()
			}
		}
	}
	conf := types.Config{GoVersion: s.pass.Pkg.GoVersion(), Sizes: s.pass.TypesSizes, Importer: imports}
	_, err = conf.Check(s.pass.Pkg.Path(), s.pass.Fset, files, nil)
	return err == nil
}

type importer map[string]*types.Package

func (m importer) Import(path string) (*types.Package, error) {
	if pkg := m[path]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("package %s is not imported", path)
}
