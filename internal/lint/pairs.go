package lint

import (
	"fmt"
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/nprog/nprog/internal/contract"
)

// Pairs advises a reversal check for each function that seems to have an inverse, and has none.
func Pairs(set *contract.Set) (found []analysis.Diagnostic) {
	var proposals []contract.Proposal
	reverses := func(fn *contract.Function) bool {
		return slices.ContainsFunc(fn.Checks, func(c *contract.Check) bool { return c.Kind == contract.Inverse })
	}
	for _, pair := range set.Pairs() {
		if !reverses(pair.Forth) && !reverses(pair.Back) && !set.IsTest(pair.Forth.File) && !ast.IsGenerated(pair.Forth.File) {
			proposals = append(proposals, pair.Proposal())
		}
	}
	if len(proposals) == 0 {
		return nil
	}
	// Those that do not type-check are no pairs.
	for _, c := range contract.Read(set.Package, proposals...).Checks {
		if c.Proposal != nil {
			found = append(found, analysis.Diagnostic{
				Pos: c.Func.Decl.Name.Pos(), Category: "pair",
				Message:        fmt.Sprintf("%s seems to undo %s, and no check says so; add //nprog:%s", c.Text, c.Func.Name, c),
				SuggestedFixes: contract.Fix("Add a reversal check", c.Pos, c.Pos, contract.Separator(c.Func.Decl.Doc)+"//nprog:"+c.String()+"\n"),
			})
		}
	}
	return found
}
