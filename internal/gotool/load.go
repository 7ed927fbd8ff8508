package gotool

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

// Load parses and type-checks packages, without their tests.
func (t Tool) Load(ctx context.Context, paths []string) ([]*packages.Package, error) {
	return t.load(ctx, paths, false)
}

// LoadTests is Load with the tests. Each file is in just one of the packages that it returns.
func (t Tool) LoadTests(ctx context.Context, paths []string) ([]*packages.Package, error) {
	all, err := t.load(ctx, paths, true)
	return slices.DeleteFunc(slices.Clone(all), func(pkg *packages.Package) bool {
		return slices.ContainsFunc(all, func(other *packages.Package) bool {
			return other.ForTest != "" && (other.ID == pkg.ID+" ["+pkg.ID+".test]" || pkg.ID == other.ForTest+".test")
		})
	}), err
}

func (t Tool) load(ctx context.Context, paths []string, tests bool) ([]*packages.Package, error) {
	// Compiling is the long part. Here it can be interrupted, which in go/packages it cannot.
	if _, err := t.run(ctx, slices.Concat([]string{"list", "-e", "-export", "-pgo=off", "-f={{1}}", fmt.Sprint("-test=", tests)}, t.Flags.Build, paths)...); err != nil {
		return nil, err
	}
	return packages.Load(&packages.Config{
		Context: ctx, Dir: t.Dir, BuildFlags: t.Flags.Build, Tests: tests,
		Env:  slices.Concat(os.Environ(), t.Env, []string{"GOPACKAGESDRIVER=off", "PWD=" + t.Dir}),
		Mode: packages.LoadSyntax | packages.NeedModule | packages.NeedForTest,
	}, paths...)
}

// LoadErrors gives the first errors of the package or, failing that, of an import.
func LoadErrors(root *packages.Package) string {
	var lines []string
	for pkg := range packages.Postorder([]*packages.Package{root}) {
		// The compiler's output, which go list passes on, repeats the errors that have a position.
		positioned := slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Pos != "" })
		for _, e := range pkg.Errors {
			if e.Pos != "" || !positioned {
				lines = append(lines, strings.TrimPrefix(e.Error(), "-: "))
			}
		}
		if len(lines) > 0 {
			break
		}
	}
	return strings.Join(lines[:min(len(lines), 10)], "\n")
}

// Analyze runs a pass. It does not wait for it after an interruption, since a pass cannot be told to stop.
func Analyze(ctx context.Context, pass *analysis.Analyzer, pkgs []*packages.Package) (*checker.Graph, error) {
	var graph *checker.Graph
	done := make(chan error, 1)
	go func() {
		var err error
		graph, err = checker.Analyze([]*analysis.Analyzer{pass}, pkgs, nil)
		done <- err
	}()
	select {
	case err := <-done:
		return graph, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
