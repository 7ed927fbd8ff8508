package internal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
)

const module = "github.com/nprog/nprog/"

// layers lists the packages from the top. Each may import only those on later lines.
const layers = `
	cmd/nprog-gen
	internal/run internal/report internal/sweep internal/variants internal/suggest internal/checked
	internal/shadow internal/grade
	internal/witness
	internal/verdict internal/system
	internal/project
	instrument testgen internal/weave
	analyzer internal/effects internal/enforce testgen/internal/stub testgen/internal/referee
	internal/lint
	internal/contract
	internal/directive internal/finding internal/gotool internal/sandbox internal/store internal/source internal/probe internal/fixture
	internal/probe/search internal/probe/calls
	internal/probe/watch
	internal/probe/switches internal/probe/value internal/probe/check
	examples/triangle examples/median examples/shipping internal`

func TestImportsPointDown(t *testing.T) {
	depth := map[string]int{}
	for i, line := range strings.Split(layers, "\n") {
		for pkg := range strings.FieldsSeq(line) {
			depth[module+pkg] = i
		}
	}
	for line := range strings.Lines(fixture.MustGo(t, "..", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		pkg, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		if depth[pkg] == 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		name := strings.TrimPrefix(pkg, module)
		for _, imported := range imports {
			first, _, _ := strings.Cut(imported, "/")
			switch own := strings.HasPrefix(imported, module); {
			case own && depth[imported] <= depth[pkg]:
				t.Errorf("%s imports %s, which is not below it", name, imported)
			case strings.HasPrefix(name, "internal/probe/") && !own && strings.Contains(first, "."):
				t.Errorf("%s is built in users' modules, so it must not import %s", name, imported)
			case imported == "os/exec" && slices.Contains([]string{"analyzer", "instrument", "testgen", "internal/weave", "internal/enforce", "internal/contract"}, name):
				t.Errorf("%s must run nothing", name)
			}
		}
	}
}

func TestCommandLinksNoTestLibrary(t *testing.T) {
	deps := strings.Fields(fixture.MustGo(t, "..", "list", "-deps", "./cmd/nprog-gen"))
	for _, pkg := range []string{"testing", "pgregory.net/rapid"} {
		if slices.Contains(deps, pkg) {
			t.Errorf("the command links %s", pkg)
		}
	}
}
