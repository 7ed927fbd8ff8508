package witness

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/check"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/watch"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/testgen"
)

// weaveOracles weaves the checks of the package, and of those that it imports.
func (h *hunt) weaveOracles() (err error) {
	var sets []*contract.Set
	for _, pkg := range h.project.Packages {
		if pkg.Loaded != nil && h.Package.Links[pkg.Path] {
			set := h.project.Checks(pkg)
			sets = append(sets, set)
			if pkg == h.Package {
				h.CheckErr = set.Err()
			}
		}
	}
	h.watched, err = h.project.Watch(h.Package, enforce.Weaver{}, sets...)
	return err
}

// describeProbes tells the search what each check is to it, and turns off those that are not safe to evaluate.
func (h *hunt) describeProbes(ctx context.Context) error {
	for i, p := range h.watched.Probes {
		probe := search.Probe{Off: h.off[i], Binds: p.Proposal == nil && (p.Kind == contract.Requires || p.Type != nil), Silent: p.Ghost.IsValid() || p.Proposal != nil}
		for _, obj := range slices.SortedFunc(maps.Values(p.Info.Uses), func(a, b types.Object) int { return cmp.Compare(a.Id(), b.Id()) }) {
			if fn, ok := obj.(*types.Func); ok && fn.Pkg() != nil && !probe.Off {
				e, err := h.caller.Use(ctx, fn)
				if probe.Off = e.Harm != ""; err != nil {
					return err
				} else if probe.Off && !probe.Silent {
					h.Notes = append(h.Notes, fmt.Sprintf("%s: the search does not evaluate this check, since it can reach %s", h.placeOf(p), e.Harm))
				}
			}
		}
		h.job.Probes = append(h.job.Probes, probe)
	}
	return nil
}

func (f *Finder) placeOf(p enforce.Probe) string {
	at := p.Set.Position(p.Pos)
	return fmt.Sprint(filepath.ToSlash(f.project.Relative(at.Filename)), ":", at.Line)
}

// confirmViolations keeps, for each check, the plainest sequence that also violates it in a fresh process.
func (h *hunt) confirmViolations(ctx context.Context, found []search.Crash) error {
	rank := func(c search.Crash) int { return map[bool]int{true: 1}[c.Extreme] }
	slices.SortFunc(found, func(a, b search.Crash) int {
		return cmp.Or(a.Violation.Probe-b.Violation.Probe, rank(a)-rank(b), a.Steps.Compare(b.Steps))
	})
	found = slices.CompactFunc(found, func(a, b search.Crash) bool { return a.Violation.Probe == b.Violation.Probe })
	confirmed := make([]bool, len(found))
	err := h.project.Sandbox.Each(ctx, len(found), func(ctx context.Context, box *sandbox.Box, i int) error {
		r, err := h.alone(ctx, box, search.Task{Kind: search.Replay}, []search.Input{{Steps: found[i].Steps}})
		confirmed[i] = r != nil && slices.Contains(r.Violated, found[i].Violation.Probe)
		return err
	})
	for i, c := range found {
		if confirmed[i] {
			crash := h.Describe(h.watched.Probes[c.Violation.Probe], *c.Violation)
			crash.Calls = finding.NewCalls(h.API.Statements(c.Steps))
			h.Crashes, h.violations[c.Violation.Probe] = append(h.Crashes, crash), crash
		}
	}
	return err
}

// Describe returns a violation as reports have it, without the calls that lead to it.
func (f *Finder) Describe(p enforce.Probe, e watch.Event) finding.Crash {
	at := p.Set.Position(p.Pos)
	v := check.Violation{Clause: p.String(), Function: e.Function, Caller: f.project.Localize(e.Caller)}
	crash := finding.Crash{
		Function: strings.TrimPrefix(strings.TrimPrefix(e.Function, check.Before), check.After), Panic: "check failed: " + v.Clause,
		File: filepath.ToSlash(f.project.Relative(at.Filename)), Line: at.Line,
		Violation: &finding.Violation{Check: v.Clause, Operands: []finding.Operand{}, Blame: v.Blame()},
	}
	for i := 0; i+1 < len(e.Operands); i += 2 {
		if e.Operands[i+1] != "" {
			crash.Violation.Operands = append(crash.Violation.Operands, finding.Operand{Text: e.Operands[i], Value: e.Operands[i+1]})
		}
	}
	return crash
}

// A Survey is what generated inputs have shown about some checks, which are known by their probes.
type Survey struct {
	Evaluated []int // how often, in the original
	Violated  map[int]bool
	// Examples has those violations of the user's checks for which the package is to blame.
	Examples map[int]finding.Crash
	Faults   map[*project.Mutant]*Fault
	Notes    []string
	// Unsearched lists the exported functions that were not called.
	Unsearched []finding.Unsearched
}

// A Fault is what became of a mutant.
type Fault struct {
	Differs bool           // in what a caller can see
	Caught  map[int]string // the calls on which a check has failed
	Present []int          // the checks that were evaluated in a run that differed
}

// Sift looks for inputs on which the original violates some checks. It leaves out those that are known to fail.
func (f *Finder) Sift(ctx context.Context, pkg *project.Package, watched *project.Watched, failed map[int]bool) (*Survey, error) {
	return f.survey(ctx, &hunt{watched: watched, job: search.Job{Role: search.Sifted}, off: failed}, pkg, nil, func() {})
}

// Grade runs mutants with some checks on, and calls step after each.
func (f *Finder) Grade(ctx context.Context, pkg *project.Package, watched *project.Watched, mutants []*project.Mutant, step func()) (*Survey, error) {
	return f.survey(ctx, &hunt{watched: watched, job: search.Job{Role: search.Graded}}, pkg, mutants, step)
}

func (f *Finder) survey(ctx context.Context, h *hunt, pkg *project.Package, mutants []*project.Mutant, step func()) (*Survey, error) {
	s := &Survey{Evaluated: make([]int, len(h.watched.Probes)), Violated: map[int]bool{}, Faults: map[*project.Mutant]*Fault{}}
	h.tally = s
	_, err := f.conduct(ctx, h, pkg, mutants, step, func(h *hunt, mutants []*project.Mutant) (matrix, error) {
		if err := h.explore(ctx); err != nil {
			return nil, err
		}
		reports, err := h.performAll(ctx, h.job, h.tasks(search.Attack, mutants), shards, h.step)
		var found []search.Crash
		for i, r := range reports {
			if r == nil {
				continue
			}
			fault := &Fault{Differs: len(r.Inputs) > 0, Caught: map[int]string{}, Present: r.Present}
			for _, c := range r.Catches {
				fault.Caught[c.Probe] = callOf(h.API, c.Steps)
			}
			s.Faults[mutants[i]], found = fault, append(found, r.Crashes...)
		}
		h.job.Witnesses = nil
		found = slices.DeleteFunc(found, func(c search.Crash) bool { _, known := h.violations[c.Violation.Probe]; return known })
		return nil, cmp.Or(err, h.confirmViolations(ctx, found))
	})
	s.Examples, s.Notes, s.Unsearched = h.violations, h.Notes, h.Unsearched
	return s, err
}

func callOf(api *testgen.API, steps testgen.Sequence) string {
	return finding.NewCalls(api.Statements(steps)).Call
}

// count takes in what a task has seen of the checks.
func (h *hunt) count(r *search.Report) {
	if h.tally == nil {
		return
	}
	for probe, n := range r.Evaluated {
		h.tally.Evaluated[probe] += n
	}
	for _, probe := range r.Violated {
		h.tally.Violated[probe] = true
		if h.job.Role == search.Sifted && !h.job.Probes[probe].Binds {
			h.job.Probes[probe].Off = true
		}
	}
}
