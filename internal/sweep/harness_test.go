//go:build sweep

package sweep

import (
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/weave"
	"github.com/nprog/nprog/testgen"
)

// TestHarnesses type-checks the harness of every package, and with it the way in which each operation is spelled;
// and the package as it is woven for the search.
func TestHarnesses(t *testing.T) {
	const search = "github.com/nprog/nprog/internal/probe/search"
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.LoadAllSyntax}, "std", "golang.org/x/tools/...", search)
	fixture.Must(t, err)
	all := map[string]*packages.Package{}
	for pkg := range packages.Postorder(loaded) {
		all[pkg.PkgPath] = pkg
	}
	checked, ops := 0, 0
	for _, pkg := range loaded {
		if pkg.IllTyped || len(pkg.Syntax) == 0 || strings.HasPrefix(pkg.PkgPath, "vendor/") || pkg.PkgPath == search {
			continue
		}
		api := testgen.NewAPI(pkg.Types, testgen.Options{})
		if err := checkHarness(api, pkg, search, all); err != nil {
			t.Errorf("%s: %v", pkg.PkgPath, err)
		}
		if err := checkSteps(t, pkg, all); err != nil {
			t.Errorf("%s, woven: %v", pkg.PkgPath, err)
		}
		checked, ops = checked+1, ops+len(api.Ops())
	}
	t.Logf("%d packages, %d operations", checked, ops)
}

func checkSteps(t *testing.T, pkg *packages.Package, all map[string]*packages.Package) error {
	const switches = "github.com/nprog/nprog/internal/probe/switches"
	var files []weave.File
	for i, name := range pkg.CompiledGoFiles {
		files = append(files, weave.File{Name: name, Source: read(t, name), Syntax: pkg.Syntax[i], Types: pkg.TypesInfo})
	}
	woven, err := (&weave.Weaver{Switches: switches, Meter: weave.Steps}).Package(files, nil)
	if err != nil {
		return err
	}
	trees := slices.Clone(pkg.Syntax)
	for i, name := range pkg.CompiledGoFiles {
		if woven[name] != nil {
			if trees[i], err = parser.ParseFile(pkg.Fset, name, woven[name], parser.SkipObjectResolution); err != nil {
				return err
			}
		}
	}
	imports := map[string]*packages.Package{switches: all[switches]}
	maps.Copy(imports, pkg.Imports)
	conf := types.Config{Importer: importer{&packages.Package{Imports: imports}}, Sizes: pkg.TypesSizes}
	_, err = conf.Check(pkg.PkgPath, pkg.Fset, trees, nil)
	return err
}

func checkHarness(api *testgen.API, pkg *packages.Package, search string, all map[string]*packages.Package) error {
	texts, err := api.Harness(search, func(string) bool { return false })
	if err != nil {
		return err
	}
	var files []*ast.File
	for _, text := range texts {
		file, err := parser.ParseFile(pkg.Fset, "harness.go", text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if api.Inside() {
		files = slices.Concat(pkg.Syntax, files)
	} else if len(files) > 1 {
		// Checking the package anew, with its aliases, would give other types than its importers have.
		for _, decl := range files[1].Decls {
			spec := decl.(*ast.GenDecl).Specs[0].(*ast.TypeSpec)
			pkg.Types.Scope().Insert(types.NewTypeName(0, pkg.Types, spec.Name.Name, pkg.Types.Scope().Lookup(spec.Type.(*ast.Ident).Name).Type()))
		}
		files = files[:1]
	}
	conf := types.Config{Importer: importer{&packages.Package{Imports: all}}, Sizes: pkg.TypesSizes}
	_, err = conf.Check(pkg.PkgPath+"_test", pkg.Fset, files, nil)
	return err
}
