package analyzer_test

import (
	"fmt"
	"log"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
)

func ExampleMutants() {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "../examples/median")
	if err != nil {
		log.Fatal(err)
	}
	pass := analyzer.Mutants(analyzer.Options{Operators: []analyzer.Operator{analyzer.Boundary}})
	graph, err := checker.Analyze([]*analysis.Analyzer{pass}, pkgs, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range graph.Roots[0].Result.(*analyzer.Result).Mutants[:2] {
		fmt.Printf("%s, line %d: %s becomes %s\n", m.Function, m.Position.Line, m.Original, m.Replacement)
	}
	// Output:
	// Median, line 6: a < b becomes a <= b
	// Median, line 7: b <= c becomes b < c
}
