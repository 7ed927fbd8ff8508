package witness

import (
	"context"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/testgen"
)

// Confirm is [Finder.Search] without the search: for each mutant, it tries only some lists of calls that were seen elsewhere.
func (f *Finder) Confirm(ctx context.Context, pkg *project.Package, seen map[*project.Mutant][][]testgen.Call) (*Result, error) {
	mutants := slices.DeleteFunc(slices.Clone(pkg.Mutants), func(m *project.Mutant) bool { return seen[m] == nil })
	return f.conduct(ctx, &hunt{}, pkg, mutants, func() {}, func(h *hunt, mutants []*project.Mutant) (matrix, error) {
		evidence := matrix{}
		for _, m := range mutants {
			h.Misses[m] = Miss{finding.Unsteady, "the calls alone do not show it, so it depends on more that the test has set up"}
			inputs, err := h.inputsOf(ctx, m, seen[m])
			if err != nil {
				return nil, err
			}
			evidence[m] = make([]search.Evidence, len(h.job.Witnesses))
			for _, in := range inputs {
				h.job.Witnesses, evidence[m] = append(h.job.Witnesses, in), append(evidence[m], search.Plain)
			}
		}
		return evidence, nil
	})
}

// inputsOf returns lists of calls as they are, and the last one also with a look at what it has made.
func (h *hunt) inputsOf(ctx context.Context, m *project.Mutant, lists [][]testgen.Call) (inputs []search.Input, _ error) {
	for _, calls := range lists {
		if steps, err := h.API.Sequence(calls); err == nil {
			inputs = search.AddInput(inputs, search.Input{Steps: steps})
		} else if len(inputs) == 0 {
			h.skip(err.Error(), m)
			return nil, nil
		}
	}
	err := h.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error {
		r, err := h.alone(ctx, box, search.Task{Kind: search.Inspect}, inputs[len(inputs)-1:])
		if r != nil && len(r.Inputs) > 0 {
			inputs = search.AddInput(inputs, r.Inputs[0])
		}
		return err
	})
	return inputs, err
}
