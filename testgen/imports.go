package testgen

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// imports names the packages that a file refers to.
type imports struct {
	names map[string]string // by path
	added map[string]bool   // the paths that the file does not import yet; true if the spec needs a name
	taken func(name string) bool
}

func newImports(taken func(string) bool) *imports {
	return &imports{map[string]string{}, map[string]bool{}, taken}
}

func (im *imports) qualify(pkg *types.Package) string {
	if name, ok := im.names[pkg.Path()]; ok {
		return name
	}
	name := pkg.Name()
	if base := path.Base(pkg.Path()); name == "main" && token.IsIdentifier(base) {
		name = base
	}
	local := regexp.MustCompile(`^(t|tt|tests|[ihsv]|main|init|(got|want|err)([A-Z0-9].*)?|[apr][0-9]+)$`)
	for local.MatchString(name) || im.taken(name) || types.Universe.Lookup(name) != nil || slices.Contains(slices.Collect(maps.Values(im.names)), name) {
		name = "pkg" + name
	}
	im.names[pkg.Path()], im.added[pkg.Path()] = name, name != pkg.Name() || name != path.Base(pkg.Path())
	return name
}

// specs returns the import specs to add, for the standard library and for the rest.
func (im *imports) specs(module string) (std, other string) {
	root, _, _ := strings.Cut(module, "/")
	for _, path := range slices.Sorted(maps.Keys(im.added)) {
		spec := strconv.Quote(path) + "\n"
		if im.added[path] {
			spec = im.names[path] + " " + spec
		}
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") || first == root {
			other += spec
		} else {
			std += spec
		}
	}
	return std, other
}

func (im *imports) decl(module string) string {
	std, other := im.specs(module)
	return fmt.Sprintf("import (\n%s\n%s)\n", std, other)
}

func (im *imports) clone() *imports {
	return &imports{maps.Clone(im.names), maps.Clone(im.added), im.taken}
}
