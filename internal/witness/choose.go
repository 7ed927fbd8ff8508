package witness

import (
	"context"
	"slices"
	"sync"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/testgen"
)

// A share is a witness with the mutants that it stands for.
type share struct {
	witness int
	mutants []*project.Mutant
}

// overhead is what any test costs its reader, in units of a sequence's size.
const overhead = 60

// cover picks few and small witnesses that between them expose every mutant as well as any witness
// does. Each mutant goes to the smallest of them that exposes it.
func cover(mutants []*project.Mutant, evidence matrix, sizes []int) []share {
	var exposed [][]*project.Mutant // by witness
	for _, m := range mutants {
		best := slices.Max(append([]search.Evidence{search.Unwritable}, evidence[m]...))
		for w, e := range evidence[m] {
			for len(exposed) <= w {
				exposed = append(exposed, nil)
			}
			if e == best {
				exposed[w] = append(exposed[w], m)
			}
		}
	}
	times := map[*project.Mutant]int{} // how many of the picked expose it
	count := func(w, by int) {
		for _, m := range exposed[w] {
			times[m] += by
		}
	}
	having := func(w, n int) []*project.Mutant {
		return slices.DeleteFunc(slices.Clone(exposed[w]), func(m *project.Mutant) bool { return times[m] != n })
	}
	var picked []int
	for {
		best, gain := 0, 0.0
		for w := range exposed {
			if n := float64(len(having(w, 0))) / float64(overhead+sizes[w]); n > gain {
				best, gain = w, n
			}
		}
		if gain == 0 {
			break
		}
		picked = append(picked, best)
		count(best, 1)
	}
	// Later picks may have made an earlier one needless. The large ones are the first to go.
	slices.SortStableFunc(picked, func(a, b int) int { return sizes[b] - sizes[a] })
	picked = slices.DeleteFunc(picked, func(w int) bool {
		needless := len(having(w, 1)) == 0
		if needless {
			count(w, -1)
		}
		return needless
	})
	clear(times)
	var shares []share
	for _, w := range slices.Backward(picked) {
		shares = append(shares, share{w, having(w, 0)})
		count(w, 1)
	}
	return shares
}

// A trial is one witness in a fresh process, with a mutant or without.
type trial struct {
	witness int
	mutant  *project.Mutant
}

// maxRounds bounds how often witnesses are picked anew after some have not held.
const maxRounds = 4

// choose picks witnesses, and keeps only what a fresh process confirms.
func (h *hunt) choose(ctx context.Context, mutants []*project.Mutant, evidence matrix) error {
	done, sizes := map[trial]*search.Report{}, make([]int, len(h.job.Witnesses))
	for i, in := range h.job.Witnesses {
		sizes[i] = in.Steps.Size()
	}
	for round, settled := 0, false; round < maxRounds && !settled; round++ {
		shares := cover(mutants, evidence, sizes)
		if err := h.try(ctx, shares, done); err != nil {
			return err
		}
		h.Witnesses, settled = nil, true
		for _, s := range shares {
			w := h.confirm(s, done)
			for _, m := range s.mutants {
				if !slices.Contains(w.Mutants, m) {
					evidence[m][s.witness], settled = search.NoEvidence, false
				}
			}
			if len(w.Mutants) > 0 {
				h.Witnesses = append(h.Witnesses, w)
			}
		}
	}
	for _, w := range h.Witnesses {
		for _, m := range w.Mutants {
			delete(h.Misses, m)
		}
	}
	return nil
}

// try runs the trials of some shares that are not done yet.
func (h *hunt) try(ctx context.Context, shares []share, done map[trial]*search.Report) error {
	var mu sync.Mutex
	return h.project.Sandbox.Each(ctx, len(shares), func(ctx context.Context, box *sandbox.Box, i int) (err error) {
		w := shares[i].witness
		mu.Lock()
		original, known := done[trial{witness: w}]
		todo := slices.DeleteFunc(slices.Clone(shares[i].mutants), func(m *project.Mutant) bool { _, ok := done[trial{w, m}]; return ok })
		mu.Unlock()
		if !known {
			original, err = h.replayOriginal(ctx, box, h.job.Witnesses[w:w+1])
		}
		var reports map[*project.Mutant]*search.Report
		if original != nil {
			reports, err = h.replayMutants(ctx, box, h.job.Witnesses[w], original.Outcomes, todo)
		}
		mu.Lock()
		defer mu.Unlock()
		done[trial{witness: w}] = original
		for _, m := range todo {
			done[trial{w, m}] = reports[m]
		}
		return err
	})
}

// replayMutants runs a witness on each mutant. Those that cannot leave anything behind share a process.
func (h *hunt) replayMutants(ctx context.Context, box *sandbox.Box, in search.Input, original []value.Outcome, mutants []*project.Mutant) (map[*project.Mutant]*search.Report, error) {
	reports, inputs := map[*project.Mutant]*search.Report{}, []search.Input{in}
	sharing := slices.DeleteFunc(slices.Clone(mutants), func(m *project.Mutant) bool { return !h.isSelfContained(in.Steps, m) })
	for len(sharing) > 1 {
		job := search.Job{Package: h.job.Package, Sites: h.job.Sites, Traits: h.job.Traits, Witnesses: inputs}
		for _, m := range sharing {
			job.Tasks = append(job.Tasks, search.Task{Kind: search.Replay, Against: original, Switch: h.build.Switches[m]})
		}
		list, _, err := h.process(ctx, box, job, switches.Control{})
		if err != nil {
			return nil, err
		}
		for i := range min(len(list), len(sharing)) {
			reports[sharing[i]] = &list[i]
		}
		sharing = sharing[min(len(list)+1, len(sharing)):]
	}
	for _, m := range mutants {
		if reports[m] != nil {
			continue
		}
		var err error
		if reports[m], err = h.alone(ctx, box, search.Task{Kind: search.Replay, Against: original}, inputs, h.build.Switches[m]); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// confirm makes a witness of the mutants of a share that differed in their trials.
func (h *hunt) confirm(s share, done map[trial]*search.Report) *Witness {
	w, original := &Witness{Loose: map[*project.Mutant]bool{}}, done[trial{witness: s.witness}]
	if original == nil || original.Outcomes[0].Hangs() || len(original.Ban) > 0 {
		return w
	}
	w.Case = testgen.Case{Steps: h.job.Witnesses[s.witness].Steps, Want: original.Outcomes[0]}
	if slices.ContainsFunc(w.Want.Steps, func(views []value.Value) bool { return views == nil }) {
		return w // a step that was taken during the search cannot be taken here
	}
	for _, m := range s.mutants {
		got, e := value.Outcome{End: value.Died}, search.NoEvidence
		if r := done[trial{s.witness, m}]; r != nil {
			got, w.Loose[m] = r.Outcomes[0], r.Loose
			e = search.Weigh(w.Want, got)
		} else if w.Want.End == value.Returned {
			e = search.Plain
		}
		if e != search.NoEvidence {
			w.Mutants, w.Not = append(w.Mutants, m), append(w.Not, got)
		}
	}
	ambient := h.ambientOf(w.Steps)
	if mark := original.Marks[0]; mark > 0 {
		ambient = h.marks[mark-1].Ambient
	}
	switch {
	case w.Want.End == value.Crashed:
		w.Unwritable = "the original crashes"
	case ambient != "":
		w.Unwritable = "the result may depend on " + ambient
	case original.Evidence[0] == search.Unwritable:
		w.Unwritable = "its numbers are too extreme to be portable"
	}
	return w
}
