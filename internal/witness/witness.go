// Package witness finds calls that expose the mutants which the tests miss, picks the fewest
// that expose the most, and turns them into tests that are checked before anyone sees them.
package witness

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/nprog/nprog/internal/effects"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/weave"
	"github.com/nprog/nprog/testgen"
)

// Options say how to search.
type Options struct {
	Effort int // inputs for each mutant
	Seed   uint64
}

// A Witness is a call, with the mutants that it was chosen to expose.
type Witness struct {
	testgen.Case // Not has an outcome for each of Mutants
	Mutants      []*project.Mutant
	// Unwritable says why it cannot become a test.
	Unwritable string

	subject *subject
}

// A Result is what was found in one package.
type Result struct {
	Package   *project.Package
	Witnesses []*Witness
	// Misses says, for each of the other mutants, how far the search got.
	Misses     map[*project.Mutant]string
	Crashes    []finding.Crash
	Unsearched []finding.Unsearched

	halved bool // its tests have been checked in halves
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
	subjects []*subject
	build    *project.Build
	job      search.Job // what all its jobs share
	step     func()     // called once for each mutant
}

// Search looks for witnesses of some mutants of a package, and calls step after each.
func (f *Finder) Search(ctx context.Context, pkg *project.Package, mutants []*project.Mutant, step func()) (*Result, error) {
	h := &hunt{Finder: f, Result: Result{Package: pkg, Misses: map[*project.Mutant]string{}}}
	var steps atomic.Int64
	h.step = func() {
		steps.Add(1)
		step()
	}
	err := h.run(ctx, mutants)
	for range len(mutants) - int(steps.Load()) {
		step()
	}
	if failure, ok := errors.AsType[*startFailure](err); ok {
		h.Witnesses, err = nil, nil
		h.leaveOut(h.subjects, failure.Error())
		h.miss(mutants, "not searched: "+failure.Error())
	}
	return &h.Result, err
}

// A startFailure says that the harness does not get as far as a call.
type startFailure struct{ cause string }

func (f *startFailure) Error() string { return f.cause }

func (h *hunt) miss(mutants []*project.Mutant, why string) {
	for _, m := range mutants {
		h.Misses[m] = why
	}
}

func (h *hunt) run(ctx context.Context, mutants []*project.Mutant) error {
	if err := h.chooseSubjects(ctx); err != nil {
		return err
	}
	if len(h.subjects) == 0 {
		h.miss(mutants, "not searched: the package has no function that the search can call")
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
			h.Misses[m] = "not searched: it needs a build of its own"
		}
		return !switched
	})
	early, err := h.sitesAtStart(ctx)
	if err != nil {
		return err
	}
	if err := h.explore(ctx); err != nil {
		return err
	}
	evidence, err := h.attack(ctx, mutants, early)
	if err != nil {
		return err
	}
	return h.choose(ctx, mutants, evidence)
}

func (h *hunt) buildHarness(ctx context.Context, mutants []*project.Mutant) error {
	var funcs []*testgen.Func
	for _, s := range h.subjects {
		funcs = append(funcs, s.Func)
	}
	suites := []*project.Package{h.Package}
	taken := declaredByTests(h.project, h.Package, nil, "")
	harness, err := testgen.Harness(project.Support(suites)+"/search", funcs, taken)
	if err != nil {
		return err
	}
	// Its name comes first, so that recording has begun when the other files are initialized.
	tests := map[string][]byte{filepath.Join(h.Package.Dir, "0nprog_search_test.go"): harness}
	if h.build, err = h.project.Build(ctx, project.Plan{Suites: suites, Mutants: mutants, Meter: weave.Steps, Tests: tests}); err != nil {
		return err
	}
	if failure, failed := h.build.Failed[h.Package]; failed {
		return &startFailure{fmt.Sprint("the harness does not build: ", failure)}
	}
	h.job = search.Job{Package: h.Package.Path, Sites: h.build.Sites, Effort: h.Effort, Literals: literalsOf(h.Package.Loaded)}
	return nil
}

// seed gives each function and mutant random numbers of its own, whatever else is searched.
func (h *hunt) seed(name string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return hash.Sum64() + h.Seed
}
