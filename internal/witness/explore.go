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
	"github.com/nprog/nprog/internal/sandbox"
)

const (
	maxSeeds    = 200 // recorded calls of one function
	maxAllSeeds = 3000
	// An exploration has up to so many rounds, of so many tasks that start from what all have found so far.
	maxExploreRounds, explorers = 3, 2
)

func bySize(a, b search.Input) int { return a.Steps.Compare(b.Steps) }

// record runs the package's tests, and returns the calls that they make, by operation.
func (h *hunt) record(ctx context.Context) ([][]value.Step, error) {
	seeds := make([][]value.Step, len(h.ops))
	if len(h.Package.TestFiles) == 0 {
		return seeds, nil
	}
	err := h.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error {
		reports, _, err := h.process(ctx, box, search.Job{Record: true}, switches.Control{})
		for _, r := range reports {
			for _, step := range r.Recorded {
				seeds[step.Op] = append(seeds[step.Op], step)
			}
		}
		return err
	})
	called := 1
	for _, steps := range seeds {
		called += min(1, len(steps))
	}
	for i, steps := range seeds {
		slices.SortFunc(steps, func(a, b value.Step) int { return value.Sequence{a}.Compare(value.Sequence{b}) })
		seeds[i] = evenly(steps, min(maxSeeds, 1+maxAllSeeds/called))
	}
	return seeds, err
}

// explore builds the corpus, and finds the crashes.
func (h *hunt) explore(ctx context.Context) error {
	seeds, err := h.record(ctx)
	if err != nil {
		return err
	}
	var tasks []search.Task
	for i, o := range h.ops {
		if o.Own {
			tasks = append(tasks, search.Task{Kind: search.Begin, Op: i, Seeds: seeds[i], Seed: h.seed(o.Name)})
		}
	}
	var crashes []search.Crash
	for round := 0; round <= maxExploreRounds; round++ {
		reports, err := h.performAll(ctx, h.job, tasks, explorers, func() {})
		if err != nil {
			return err
		}
		novel := 0
		for _, r := range reports {
			if r != nil {
				h.job.Corpus, crashes, novel = append(h.job.Corpus, r.Inputs...), append(crashes, r.Crashes...), novel+r.Novel
			}
		}
		h.job.Corpus = slices.CompactFunc(slices.SortedFunc(slices.Values(h.job.Corpus), bySize), func(a, b search.Input) bool { return bySize(a, b) == 0 })
		// A last round that added little is not worth another.
		if round > 0 && novel*50 <= len(h.job.Corpus) {
			break
		}
		tasks = nil
		for i := range explorers {
			tasks = append(tasks, search.Task{Kind: search.Explore, Seed: h.seed(fmt.Sprint(round, i))})
		}
	}
	violations := slices.DeleteFunc(slices.Clone(crashes), func(c search.Crash) bool { return c.Violation == nil })
	if err := h.confirmViolations(ctx, violations); err != nil {
		return err
	}
	return h.confirmCrashes(ctx, slices.DeleteFunc(crashes, func(c search.Crash) bool { return c.Violation != nil }))
}

// confirmCrashes keeps, for each line, the smallest sequence that also fails in a fresh process.
func (h *hunt) confirmCrashes(ctx context.Context, crashes []search.Crash) error {
	slices.SortFunc(crashes, func(a, b search.Crash) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Steps.Compare(b.Steps))
	})
	crashes = slices.CompactFunc(crashes, func(a, b search.Crash) bool { return a.File == b.File && a.Line == b.Line })
	confirmed := make([]bool, len(crashes))
	err := h.project.Sandbox.Each(ctx, len(crashes), func(ctx context.Context, box *sandbox.Box, i int) error {
		task, want := search.Task{Kind: search.Replay}, value.Crashed
		if crashes[i].Endless {
			task.Kind, want = search.Outlast, value.Endless
		}
		r, err := h.alone(ctx, box, task, []search.Input{{Steps: crashes[i].Steps}})
		// A call that does not return may well run out of stack or memory first.
		confirmed[i] = r == nil && crashes[i].Endless || r != nil && r.Outcomes[0].End == want
		return err
	})
	for i, c := range crashes {
		if confirmed[i] {
			file := filepath.ToSlash(h.project.Relative(filepath.Join(h.Package.Dir, c.File)))
			h.Crashes = append(h.Crashes, finding.Crash{
				Function: cmp.Or(h.ops[c.Steps[len(c.Steps)-1].Op].Name, h.API.Subject(c.Steps).Name), Calls: finding.NewCalls(h.API.Statements(c.Steps)),
				Panic: c.Panic, Endless: c.Endless, File: file, Line: c.Line,
			})
		}
	}
	return err
}
