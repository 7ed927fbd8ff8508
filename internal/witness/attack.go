package witness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

const (
	maxSeeds    = 200 // of a function
	maxReplayed = 400
)

func bySize(a, b search.Call) int {
	return cmp.Or(value.Size(a.Args...)-value.Size(b.Args...), a.Func-b.Func, value.CompareAll(a.Args, b.Args))
}

// spread returns at most n calls, from the smallest to the largest.
func spread(calls []search.Call, n int) []search.Call {
	calls = slices.SortedFunc(slices.Values(calls), bySize)
	picked := make([]search.Call, min(n, len(calls)))
	for i := range picked {
		picked[i] = calls[i*len(calls)/len(picked)]
	}
	return picked
}

// explore builds the corpus, from the arguments that the package's tests pass.
func (h *hunt) explore(ctx context.Context) error {
	seeds := make([][]search.Call, len(h.subjects))
	if len(h.Package.TestFiles) > 0 {
		err := h.once(ctx, func(ctx context.Context, box *sandbox.Box) error {
			recorded, _, err := h.process(ctx, box, search.Job{Record: true}, switches.Control{})
			for _, r := range recorded {
				for _, c := range r.Calls {
					seeds[c.Func] = append(seeds[c.Func], c)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	tasks := make([]search.Task, len(h.subjects))
	for i, s := range h.subjects {
		tasks[i] = search.Task{Kind: search.Explore, Func: i, Seeds: spread(seeds[i], maxSeeds), Seed: h.seed(s.Name())}
	}
	reports, err := h.performAll(ctx, h.job, tasks, func() {})
	if err != nil {
		return err
	}
	for i, r := range reports {
		if r == nil {
			h.leaveOut(h.subjects[i:i+1], "on some input it hangs or takes the process down")
			continue
		}
		h.job.Corpus = append(h.job.Corpus, r.Calls...)
		for _, c := range r.Crashes {
			file := filepath.ToSlash(h.project.Relative(filepath.Join(h.Package.Dir, filepath.Base(c.File)))) // -trimpath hides the directory
			crash := finding.Crash{Function: h.subjects[i].Name(), Call: h.subjects[i].Call(c.Call.Args), Panic: c.Panic, File: file, Line: c.Line}
			if !slices.ContainsFunc(h.Crashes, func(old finding.Crash) bool { return old.File == crash.File && old.Line == crash.Line }) {
				h.Crashes = append(h.Crashes, crash)
			}
		}
	}
	return nil
}

// A matrix says how well each of h.job.Witnesses exposes each mutant. A row may be short.
type matrix map[*project.Mutant][]search.Evidence

// attack finds a witness for each mutant that it can, and then tries every witness on every mutant that has one.
func (h *hunt) attack(ctx context.Context, mutants []*project.Mutant, early map[int]bool) (matrix, error) {
	task := func(kind search.Kind, mutants []*project.Mutant) (tasks []search.Task) {
		for _, m := range mutants {
			tasks = append(tasks, search.Task{Kind: kind, Switch: h.build.Switches[m], Seed: h.seed(m.ID)})
		}
		return tasks
	}
	reports, err := h.performAll(ctx, h.job, task(search.Attack, mutants), h.step)
	if err != nil {
		return nil, err
	}
	var promising, runOnce []*project.Mutant
	for i, m := range mutants {
		r, site := reports[i], h.build.Switches[m].Site
		switch reached := slices.ContainsFunc(h.job.Corpus, func(c search.Call) bool { return c.Reaches(site) }); {
		case r == nil:
			h.Misses[m] = "on some input it hangs or takes the process down"
			continue
		case len(r.Calls) > 0:
			h.job.Witnesses = search.AddCall(h.job.Witnesses, r.Calls[0])
			h.Misses[m] = "a difference did not repeat in a fresh process"
		case early[site] || reached && r.Tried == 0:
			runOnce = append(runOnce, m)
			h.Misses[m] = "it runs only once, and no input showed a difference afterwards"
			continue
		case r.Unsteady:
			h.Misses[m] = "the original differs from itself"
		case r.Tried == 0:
			h.Misses[m] = "no input reached it"
			continue
		default:
			h.Misses[m] = fmt.Sprintf("%d inputs reached it, and none showed a difference", r.Tried)
		}
		promising = append(promising, m)
	}
	slices.SortFunc(h.job.Witnesses, bySize)

	job := h.job
	job.Corpus = nil
	if reports, err = h.performAll(ctx, job, task(search.Compare, promising), func() {}); err != nil {
		return nil, err
	}
	evidence := matrix{}
	for i, r := range reports {
		if r != nil {
			evidence[promising[i]] = r.Evidence
		}
	}
	return evidence, h.attackFromStart(ctx, runOnce, evidence)
}

// attackFromStart tries the corpus on mutants that have to be on when the process starts.
func (h *hunt) attackFromStart(ctx context.Context, mutants []*project.Mutant, evidence matrix) error {
	if len(mutants) == 0 {
		return nil
	}
	calls := slices.Concat(h.job.Witnesses, spread(h.job.Corpus, maxReplayed))
	reports := make([]*search.Report, len(mutants)+2) // the last two are of the original
	err := h.project.Sandbox.Each(ctx, len(reports), func(ctx context.Context, box *sandbox.Box, i int) (err error) {
		var on []switches.Switch
		if i < len(mutants) {
			on = append(on, h.build.Switches[mutants[i]])
		}
		reports[i], err = h.replay(ctx, box, calls, on...)
		return err
	})
	original, again := reports[len(mutants)], reports[len(mutants)+1]
	if err != nil || original == nil || again == nil {
		return err
	}
	h.job.Witnesses = calls
	for i, m := range mutants {
		for j := 0; reports[i] != nil && j < len(calls); j++ {
			e := search.NoEvidence
			if value.Same(original.Outcomes[j], again.Outcomes[j]) && h.subjects[calls[j].Func].ambient == "" {
				e = min(original.Evidence[j], search.Weigh(original.Outcomes[j], reports[i].Outcomes[j]))
			}
			evidence[m] = append(evidence[m], e)
		}
	}
	return nil
}
