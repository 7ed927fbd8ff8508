package contract

import (
	"cmp"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// A file cannot import a package for its checks alone, since a plain build would call the import unused.
// So a check may name any package that another file imports, and these.
const standardPackages = `bytes cmp errors fmt io io/fs iter maps math math/big math/bits math/cmplx path path/filepath
	reflect regexp slices sort strconv strings time unicode unicode/utf16 unicode/utf8`

// addPackages declares the packages that a formula names and its file does not import.
func (s *Set) addPackages(scratch *types.Package, f *Formula) {
	for n := range ast.Preorder(f.Root) {
		sel, _ := n.(*ast.SelectorExpr)
		if sel == nil {
			continue
		}
		id, ok := sel.X.(*ast.Ident)
		if !ok || scratch.Scope().Lookup(id.Name) != nil || types.Universe.Lookup(id.Name) != nil {
			continue
		}
		if pkg := s.packageNamed(id.Name); pkg != nil {
			scratch.Scope().Insert(types.NewPkgName(token.NoPos, scratch, id.Name, pkg))
			f.Imports[id.Name] = pkg.Path()
		}
	}
}

func (s *Set) packageNamed(name string) *types.Package {
	// What only tests import would be missing from other builds.
	for _, file := range s.Files {
		for _, spec := range file.Imports {
			if imported := s.Info.PkgNameOf(spec); imported != nil && imported.Name() == name && !s.IsTest(file) {
				return imported.Imported()
			}
		}
	}
	for candidate := range strings.FieldsSeq(standardPackages) {
		if path.Base(candidate) == name && candidate != s.Types.Path() {
			pkg, _ := standardImporter{s}.Import(candidate) // without it, the name is undefined
			return pkg
		}
	}
	return nil
}

// IsTest reports whether a file is a test file.
func (s *Set) IsTest(file *ast.File) bool {
	return strings.HasSuffix(s.Fset.File(file.FileStart).Name(), "_test.go")
}

// A standardImporter reads the declarations of the standard packages from their source.
// It leaves out the others that they import, on which nothing that a check uses depends.
type standardImporter struct{ *Set }

func (s standardImporter) Import(importPath string) (*types.Package, error) {
	if pkg := s.standard[importPath]; pkg != nil {
		return pkg, nil
	}
	if importPath == "unsafe" {
		return types.Unsafe, nil
	}
	if !slices.Contains(strings.Fields(standardPackages), importPath) {
		return nil, errors.ErrUnsupported
	}
	known := findImport(s.Types, importPath, map[*types.Package]bool{})
	if known != nil && slices.Contains(s.Types.Imports(), known) {
		return known, nil
	}
	dir := filepath.Join(cmp.Or(s.GOROOT, build.Default.GOROOT), "src", importPath)
	listed, err := build.Default.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	// The package may have values of some of its types, from elsewhere. Those have to stay the same types.
	pkg := types.NewPackage(importPath, listed.Name)
	for i := 0; known != nil && i < known.Scope().Len(); i++ {
		if name, ok := known.Scope().Lookup(known.Scope().Names()[i]).(*types.TypeName); ok {
			pkg.Scope().Insert(name)
		}
	}
	fset, files := token.NewFileSet(), []*ast.File{}
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(fset, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, without(file, pkg.Scope()))
	}
	conf := types.Config{Importer: s, IgnoreFuncBodies: true, Sizes: s.Sizes, Error: func(error) {}}
	_ = types.NewChecker(&conf, fset, pkg, nil).Files(files) // the imports that are left out are errors
	s.standard[importPath] = pkg
	return pkg, nil
}

func findImport(from *types.Package, importPath string, seen map[*types.Package]bool) *types.Package {
	for _, pkg := range from.Imports() {
		if pkg.Path() == importPath {
			return pkg
		}
	}
	for _, pkg := range from.Imports() {
		if !seen[pkg] {
			seen[pkg] = true
			if found := findImport(pkg, importPath, seen); found != nil {
				return found
			}
		}
	}
	return nil
}

// without removes from a file the types that a scope has already, and their methods.
func without(file *ast.File, scope *types.Scope) *ast.File {
	file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			receiver, _, isMethod := strings.Cut(source.FuncName(fn), ".")
			return isMethod && scope.Lookup(receiver) != nil
		}
		group := decl.(*ast.GenDecl)
		group.Specs = slices.DeleteFunc(group.Specs, func(spec ast.Spec) bool {
			t, ok := spec.(*ast.TypeSpec)
			return ok && scope.Lookup(t.Name.Name) != nil
		})
		return len(group.Specs) == 0
	})
	return file
}
