package project

import (
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// DeclaredByTests returns a test of whether a name is declared in any test file of a
// package's directory but one, whatever its build constraints. Written stand in for files of the same
// path. Unless the name is for a file inside the package, only those count that an external test would meet.
func (p *Project) DeclaredByTests(pkg *Package, written map[string][]byte, except string, inside bool) func(string) bool {
	files := map[string][]byte{}
	entries, _ := os.ReadDir(pkg.Dir) // a clash that is missed here shows when the tests are built
	for _, e := range entries {
		if path := filepath.Join(pkg.Dir, e.Name()); strings.HasSuffix(path, "_test.go") {
			files[path], _ = p.Source(path)
		}
	}
	maps.Copy(files, written)
	delete(files, except)
	names := map[string]bool{}
	for path, text := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for name, declared := range source.Declared(tree) {
			names[name] = names[name] || declared && (inside || strings.HasSuffix(tree.Name.Name, "_test") || pkg.Name == "main" || strings.HasPrefix(name, "Test"))
		}
	}
	return func(name string) bool { return names[name] }
}
