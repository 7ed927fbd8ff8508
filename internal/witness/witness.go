// Package witness finds sequences of calls that expose the mutants which the tests miss, picks the fewest
// that expose the most, and turns them into tests that are checked before anyone sees them.
package witness

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"hash/fnv"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/nprog/nprog/internal/effects"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/weave"
	"github.com/nprog/nprog/testgen"
)

// Options say how to search.
type Options struct {
	Effort int // inputs for each mutant
	Seed   uint64
	// Failing lists tests that fail as it is, and so say nothing about new ones.
	Failing []string
}

// A Witness is a sequence of calls, with the mutants that it was chosen to expose.
type Witness struct {
	testgen.Case // Not has an outcome for each of Mutants
	Mutants      []*project.Mutant
	// Loose has the mutants that do not need all the steps.
	Loose map[*project.Mutant]bool
	// Unwritable says why it cannot become a test.
	Unwritable string
}

// StepsFor returns the steps up to the one at which the i-th mutant shows.
func (w *Witness) StepsFor(i int) testgen.Sequence {
	if mark, _ := value.Differ(w.Want, w.Not[i]); w.Not[i].End != value.Died {
		return w.Steps[:mark.Step+1]
	}
	return w.Steps
}

// A Miss says how far the search got with a mutant.
type Miss struct {
	Kind finding.Miss
	Text string
}

// A Result is what was found in one package.
type Result struct {
	Package   *project.Package
	API       *testgen.API
	Witnesses []*Witness
	// Misses has the other mutants.
	Misses     map[*project.Mutant]Miss
	Crashes    []finding.Crash
	Unsearched []finding.Unsearched
	Notes      []string
	// CheckErr lists the checks that could not be read, and so were not respected.
	CheckErr error

	// The operations and the mutants that may leave something behind in a package-level variable, or run before the search does.
	writers    map[int]bool
	stateful   map[*project.Mutant]bool
	early      map[*project.Mutant]bool
	concurrent bool // a call may start a goroutine
	halved     bool // its tests have been checked in halves
}

// isSelfContained reports whether a sequence does the same with a mutant, whatever has run in the process before.
func (r *Result) isSelfContained(steps testgen.Sequence, m *project.Mutant) bool {
	return !r.stateful[m] && !r.early[m] && !slices.ContainsFunc(steps, func(step testgen.Step) bool { return r.writers[step.Op] })
}

// A Finder searches the packages of a project, one at a time.
type Finder struct {
	Options
	project *project.Project
	effects *effects.Analysis
}

// NewFinder returns a Finder.
func NewFinder(p *project.Project, opts Options) *Finder {
	a := effects.New(p.IsStandard, p.Tool.Load)
	for _, pkg := range p.Packages {
		if pkg.Loaded != nil {
			a.Add(pkg.Loaded)
		}
	}
	return &Finder{opts, p, a}
}

// A hunt is the search in one package.
type hunt struct {
	*Finder
	Result
	caller  *effects.Caller
	ops     []testgen.Op
	ambient []string       // by operation: what its results depend on besides its arguments
	marks   []effects.Mark // each is woven with its index plus one
	build   *project.Build
	job     search.Job // what all its jobs share
	step    func()     // called once for each mutant

	watched    *project.Watched
	off        map[int]bool          // the probes that are not to be evaluated
	violations map[int]finding.Crash // by probe
	tally      *Survey
}

// Search looks for witnesses of some mutants of a package, and calls step after each.
func (f *Finder) Search(ctx context.Context, pkg *project.Package, mutants []*project.Mutant, step func()) (*Result, error) {
	return f.conduct(ctx, &hunt{}, pkg, mutants, step, func(h *hunt, mutants []*project.Mutant) (matrix, error) {
		if err := h.explore(ctx); err != nil {
			return nil, err
		}
		evidence, err := h.attack(ctx, mutants)
		h.explainUnreached(mutants)
		return evidence, err
	})
}

// A gatherer adds inputs to a hunt's witnesses, and says which may expose each mutant.
type gatherer func(h *hunt, mutants []*project.Mutant) (matrix, error)

func (f *Finder) conduct(ctx context.Context, h *hunt, pkg *project.Package, mutants []*project.Mutant, step func(), gather gatherer) (*Result, error) {
	h.Finder, h.Result, h.violations = f, Result{Package: pkg, Misses: map[*project.Mutant]Miss{}}, map[int]finding.Crash{}
	var steps atomic.Int64
	h.step = func() {
		steps.Add(1)
		step()
	}
	err := h.run(ctx, mutants, gather)
	for range len(mutants) - int(steps.Load()) {
		step()
	}
	if failure, ok := errors.AsType[*startFailure](err); ok {
		h.Witnesses, err = nil, nil
		for _, o := range h.ops {
			if o.Own {
				h.unsearched(o.Name, failure.Error())
			}
		}
		h.skip(failure.Error(), mutants...)
	}
	return &h.Result, err
}

// A startFailure says that the harness does not get as far as a call.
type startFailure struct{ cause string }

func (f *startFailure) Error() string { return f.cause }

func (h *hunt) skip(why string, mutants ...*project.Mutant) {
	for _, m := range mutants {
		h.Misses[m] = Miss{finding.NotSearched, "not searched: " + why}
	}
}

func (h *hunt) run(ctx context.Context, mutants []*project.Mutant, gather gatherer) error {
	if h.watched == nil {
		if err := h.weaveOracles(); err != nil {
			return err
		}
	}
	if err := h.chooseSubjects(ctx); err != nil {
		return err
	}
	if err := h.describeProbes(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(h.ops, func(o testgen.Op) bool { return o.Own }) {
		h.skip("the package has no function that the search can call", mutants...)
		return nil
	}
	mutants, err := h.chooseMutants(ctx, mutants)
	if err != nil {
		return err
	}
	if err := h.buildHarness(ctx, mutants); err != nil {
		return err
	}
	mutants = slices.DeleteFunc(mutants, func(m *project.Mutant) bool {
		_, switched := h.build.Switches[m]
		if !switched {
			h.skip("it needs a build of its own", m)
		}
		return !switched
	})
	early, err := h.sitesAtStart(ctx)
	if err != nil {
		return err
	}
	h.early = map[*project.Mutant]bool{}
	for _, m := range mutants {
		h.early[m] = early[h.build.Switches[m].Site]
	}
	evidence, err := gather(h, mutants)
	if err != nil {
		return err
	}
	return h.choose(ctx, mutants, evidence)
}

// explainUnreached tells the mutants that no input reached from those in functions that were not called.
func (h *hunt) explainUnreached(mutants []*project.Mutant) {
	for _, m := range mutants {
		at := slices.IndexFunc(h.Unsearched, func(u finding.Unsearched) bool { return u.Function == m.Function })
		if at >= 0 && h.Misses[m].Kind == finding.Unreached {
			h.skip(m.Function+" was not called: "+h.Unsearched[at].Reason, m)
		}
	}
}

func (h *hunt) buildHarness(ctx context.Context, mutants []*project.Mutant) error {
	suites := []*project.Package{h.Package}
	files, err := h.API.Harness(project.Support(suites)+"/search", h.project.DeclaredByTests(h.Package, nil, "", false))
	if err != nil {
		return &startFailure{fmt.Sprint("the harness does not build: ", err)}
	}
	tests := map[string][]byte{}
	for i, text := range files {
		// Its name comes first, so that recording has begun when the other files are initialized.
		tests[filepath.Join(h.Package.Dir, fmt.Sprint(i, "nprog_search_test.go"))] = text
	}
	marks := map[token.Pos]int{}
	for i, mark := range h.marks {
		if marks[mark.Pos] = i + 1; mark.Halts {
			marks[mark.Pos] = switches.Halt
		}
	}
	if h.build, err = h.project.Build(ctx, project.Plan{Suites: suites, Mutants: mutants, Meter: weave.Steps, Marks: marks, Checks: h.watched, Tests: tests}); err != nil {
		return err
	}
	if failure, failed := h.build.Failed[h.Package]; failed {
		first := regexp.MustCompile(`\.go:\d+:\d+: (.*)|$`).FindStringSubmatch(fmt.Sprint(failure))[1]
		return &startFailure{"the harness does not build, which is a bug in nprog-gen: " + first}
	}
	h.job.Package, h.job.Sites, h.job.Effort, h.job.Literals = h.Package.Path, h.build.Sites, h.Effort, h.literals()
	return nil
}

// seed gives each function and mutant random numbers of its own, whatever else is searched.
func (h *hunt) seed(name string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return hash.Sum64() + h.Seed
}
