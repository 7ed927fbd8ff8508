package witness

import (
	"context"
	"fmt"
	"slices"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// maxReplayed is how many inputs of the corpus a mutant gets that runs only once.
const maxReplayed = 400

// A matrix says how well each of h.job.Witnesses exposes each mutant. A row may be short.
type matrix map[*project.Mutant][]search.Evidence

func (h *hunt) tasks(kind search.Kind, mutants []*project.Mutant) (tasks []search.Task) {
	for _, m := range mutants {
		tasks = append(tasks, search.Task{Kind: kind, Switch: h.build.Switches[m], Seed: h.seed(m.ID), Minor: m.Operator == analyzer.Append})
	}
	return tasks
}

// attack finds a witness for each mutant that it can, and then tries every witness on every mutant that it may expose.
func (h *hunt) attack(ctx context.Context, mutants []*project.Mutant) (matrix, error) {
	reports, err := h.performAll(ctx, h.job, h.tasks(search.Attack, mutants), shards, h.step)
	if err != nil {
		return nil, err
	}
	var promising, runOnce []*project.Mutant
	found := map[*project.Mutant]*search.Report{}
	for i, m := range mutants {
		r, site := reports[i], h.build.Switches[m].Site
		switch reached := slices.ContainsFunc(h.job.Corpus, func(in search.Input) bool { return in.Reaches(site) }); {
		case r == nil:
			h.skip("the inputs that reach it hang or take the process down", m)
		case len(r.Inputs) > 0:
			h.job.Witnesses, found[m], promising = search.AddInput(h.job.Witnesses, r.Inputs[0]), r, append(promising, m)
			h.Misses[m] = Miss{finding.Unsteady, "a difference did not repeat in a fresh process"}
		case h.early[m] || reached && r.Tally.Reached == 0:
			runOnce = append(runOnce, m)
			h.Misses[m] = Miss{finding.Masked, "it runs only once, and no input showed a difference afterwards"}
		default:
			if h.Misses[m] = missOf(r.Tally); r.Tally.Reached > 0 {
				promising = append(promising, m)
			}
			if reached && h.stateful[m] {
				runOnce = append(runOnce, m)
				h.Misses[m] = Miss{finding.Masked, "it may change a package-level variable, but no input showed that every time"}
			}
		}
	}
	h.job.Witnesses = h.withoutBanned(h.job.Witnesses)
	slices.SortFunc(h.job.Witnesses, bySize)

	job := h.job
	job.Corpus, job.Literals = nil, search.Literals{}
	if reports, err = h.performAll(ctx, job, h.tasks(search.Compare, promising), shards, func() {}); err != nil {
		return nil, err
	}
	evidence := matrix{}
	for i, m := range promising {
		if evidence[m] = make([]search.Evidence, len(job.Witnesses)); reports[i] != nil {
			copy(evidence[m], reports[i].Evidence)
		}
		if r := found[m]; r != nil {
			if own, ok := slices.BinarySearchFunc(job.Witnesses, r.Inputs[0], bySize); ok {
				evidence[m][own] = max(evidence[m][own], r.Evidence[0])
			}
		}
	}
	return evidence, h.attackFromStart(ctx, runOnce, evidence)
}

// missOf says how far the inputs got.
func missOf(t search.Tally) Miss {
	reached := fmt.Sprintf("%d inputs reached it, and ", t.Reached)
	if t.Reached == 1 {
		reached = "1 input reached it, and "
	}
	switch {
	case t.Reached == 0:
		return Miss{finding.Unreached, "no input reached it"}
	case t.Unsteady > 0:
		return Miss{finding.Unsteady, reached + "where it differed, the original also differed from itself"}
	case t.Chancy > 0:
		return Miss{finding.Unsteady, reached + "it differs only now and then, as by the order of a map"}
	case t.Infected > 0 || t.Slower > 0 && t.Faster > 0:
		return Miss{finding.Masked, reached + fmt.Sprintf("on %d it changed state, but never the outcome", t.Infected+t.Slower+t.Faster)}
	case t.Slower > 0:
		return Miss{finding.Costly, reached + fmt.Sprintf("it changed only the cost: %d took more steps", t.Slower)}
	case t.Faster > 0:
		return Miss{finding.Costly, reached + fmt.Sprintf("it changed only the cost: %d took fewer steps", t.Faster)}
	}
	return Miss{finding.Inert, reached + "it never changed state"}
}

// attackFromStart tries the corpus on mutants that have to be on when the process starts.
func (h *hunt) attackFromStart(ctx context.Context, mutants []*project.Mutant, evidence matrix) error {
	if len(mutants) == 0 {
		return nil
	}
	var inputs []search.Input
	var original *search.Report
	err := h.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error {
		inspected, err := h.alone(ctx, box, search.Task{Kind: search.Inspect}, evenly(h.job.Corpus, maxReplayed))
		if inspected != nil {
			inputs = slices.Concat(h.job.Witnesses, inspected.Inputs)
			original, err = h.replayOriginal(ctx, box, inputs)
		}
		return err
	})
	if err != nil || original == nil {
		return err
	}
	reports := make([]*search.Report, len(mutants))
	err = h.project.Sandbox.Each(ctx, len(mutants), func(ctx context.Context, box *sandbox.Box, i int) (err error) {
		reports[i], err = h.alone(ctx, box, search.Task{Kind: search.Replay, Against: original.Outcomes}, inputs, h.build.Switches[mutants[i]])
		return err
	})
	h.job.Witnesses = inputs
	for i, m := range mutants {
		evidence[m] = nil
		for j := 0; reports[i] != nil && j < len(inputs); j++ {
			e, want := search.NoEvidence, original.Outcomes[j]
			if h.ambientOf(inputs[j].Steps) == "" && want.End != value.Crashed {
				e = min(original.Evidence[j], search.Weigh(want, reports[i].Outcomes[j]))
			}
			evidence[m] = append(evidence[m], e)
		}
	}
	return err
}

// ambientOf says what the outcome of a sequence depends on besides its arguments.
func (h *hunt) ambientOf(steps value.Sequence) string {
	for _, step := range steps {
		if h.ambient[step.Op] != "" {
			return h.ambient[step.Op]
		}
	}
	return ""
}
