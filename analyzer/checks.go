package analyzer

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/lint"
)

const checksDoc = `check //nprog: directives

It parses and type-checks each requires, ensures, invariant, assert and inverse
clause in its scope. It also reports a directive that is misspelt or misplaced, and
a check that has a side effect, calls the function that it checks, compares computed
floats exactly, is constant, or can never run.`

// Checks returns a pass that reports what is wrong with the //nprog: directives of a package.
// Its flag -pairs also advises reversal checks for functions such as Encode and Decode.
func Checks() *analysis.Analyzer {
	a := &analysis.Analyzer{Name: "nprog", Doc: checksDoc}
	pairs := a.Flags.Bool("pairs", false, "advise a reversal check for functions such as Encode and Decode")
	a.Run = func(pass *analysis.Pass) (any, error) {
		set := contract.Read(contract.Package{Fset: pass.Fset, Files: pass.Files, Types: pass.Pkg, Info: pass.TypesInfo, Sizes: pass.TypesSizes})
		found := slices.Concat(set.Errors, set.Warnings, lint.Checks(set, set.Checks...))
		if *pairs {
			found = append(found, lint.Pairs(set)...)
		}
		slices.SortStableFunc(found, func(a, b analysis.Diagnostic) int { return int(a.Pos - b.Pos) })
		for _, d := range found {
			pass.Report(d)
		}
		return nil, nil
	}
	return a
}
