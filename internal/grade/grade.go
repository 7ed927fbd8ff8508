// Package grade rates checks by the faults that they catch, with mutants for faults.
//
// Each mutant runs under the package's tests and on generated inputs, with the checks woven in and stopping nothing.
package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/witness"
)

// Options say how to grade.
type Options struct {
	Project  project.Config
	Verdict  verdict.Options
	Search   witness.Options
	Progress finding.Progress
}

// A Grader works on the packages of a project, one at a time.
type Grader struct {
	Options
	*project.Project
	Finder *witness.Finder
	Report *finding.Grading
}

// Each opens a project, and does a job on each package that has code. Whatever goes wrong is in the report.
func Each(ctx context.Context, opts Options, job func(*Grader, *project.Package) error) *finding.Grading {
	r := finding.NewGrading()
	fail := func(pkg string, err error) {
		r.Errors = append(r.Errors, finding.Error{Package: pkg, Message: project.Interpret(ctx, err).Error()})
	}
	opts.Progress.Stage("loading", 1)
	p, err := project.Open(ctx, opts.Project)
	if err != nil {
		fail("", err)
		return r
	}
	defer p.Close()
	g := &Grader{opts, p, witness.NewFinder(p, opts.Search), r}
	for _, pkg := range p.Packages {
		if err = pkg.Err; err == nil && pkg.Loaded != nil {
			err = job(g, pkg)
		}
		if err != nil {
			fail(pkg.Path, p.Explain(err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return r
}

// Grade grades the checks of some packages.
func Grade(ctx context.Context, opts Options) *finding.Grading {
	r := Each(ctx, opts, func(g *Grader, pkg *project.Package) error {
		set := g.Checks(pkg)
		if err := set.Err(); err != nil || len(set.Checks) == 0 {
			return err
		}
		t, err := g.Try(ctx, pkg, set)
		if err == nil {
			err = t.askTests(ctx)
		}
		if err != nil {
			return err
		}
		for _, c := range set.Checks {
			grade, err := t.Grade(c)
			if g.Report.Checks = append(g.Report.Checks, grade); err != nil {
				return err
			}
		}
		t.tabulate(&g.Report.Faults)
		return nil
	})
	if len(r.Checks)+len(r.Errors) == 0 {
		r.Errors = append(r.Errors, finding.Error{Message: "these packages have no checks to grade; nprog-gen suggest proposes some"})
	}
	return r
}

// A Trial is what the mutants of a package have shown of its checks.
type Trial struct {
	*Grader
	pkg     *project.Package
	set     *contract.Set
	watched *project.Watched
	mutants []*project.Mutant

	// By probe, in the original:
	evaluated, violated map[int]bool
	alarms              map[int]finding.Crash
	faults              map[*project.Mutant]*witness.Fault
}

// Try runs the mutants of a package with some checks on.
func (g *Grader) Try(ctx context.Context, pkg *project.Package, set *contract.Set) (*Trial, error) {
	watched, err := g.Watch(pkg, enforce.Weaver{Ghosts: true}, set)
	if err != nil {
		return nil, err
	}
	t := &Trial{Grader: g, pkg: pkg, set: set, watched: watched, mutants: faultsOf(pkg, set), faults: map[*project.Mutant]*witness.Fault{}}
	if len(t.mutants) == 0 {
		return nil, errors.New("it has no mutant to serve as a fault; check -ops and //nprog:skip")
	}
	for _, m := range t.mutants {
		t.faults[m] = &witness.Fault{Caught: map[int]string{}}
	}
	tests, err := g.Observe(ctx, pkg, watched, t.mutants)
	if err != nil {
		return nil, err
	}
	t.evaluated, t.violated, t.alarms = tests.Evaluated, map[int]bool{}, map[int]finding.Crash{}
	for probe, e := range tests.Violated {
		alarm := g.Finder.Describe(watched.Probes[probe], e)
		alarm.Calls = finding.NewCalls([]string{g.testAt(e.Caller)})
		t.violated[probe], t.alarms[probe] = true, alarm
	}
	if err := t.underTests(ctx, tests); err != nil || g.Search.Effort == 0 {
		return t, err
	}
	return t, t.onInputs(ctx)
}

// Violations lists the checks that the original violates on the generated inputs of [Grader.Try].
func (g *Grader) Violations(ctx context.Context, pkg *project.Package, set *contract.Set) (violated []*contract.Check, _ error) {
	watched, err := g.Watch(pkg, enforce.Weaver{Ghosts: true}, set)
	if err != nil {
		return nil, err
	}
	mutants := faultsOf(pkg, set)
	survey, err := g.Finder.Grade(ctx, pkg, watched, mutants, g.Progress.Stage("trying once more to falsify the best", len(mutants)))
	for i, p := range watched.Probes {
		if survey.Violated[i] && !p.Ghost.IsValid() {
			violated = append(violated, p.Check)
		}
	}
	return violated, err
}

// faultsOf leaves out the mutants of functions that only checks call, which are no part of the program.
func faultsOf(pkg *project.Package, set *contract.Set) []*project.Mutant {
	helpers := map[*contract.Function]bool{}
	for _, c := range set.Checks {
		maps.Copy(helpers, set.Called(c))
	}
	for _, fn := range set.Functions {
		if !helpers[fn] || fn.Decl.Name.IsExported() {
			for used := range set.Callees(fn) {
				helpers[used] = false
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(pkg.Mutants), func(m *project.Mutant) bool {
		return m.Equivalent || m.Host.Kind == analyzer.NoHost || slices.ContainsFunc(set.Functions, func(fn *contract.Function) bool { return helpers[fn] && fn.Name == m.Function })
	})
}

func (g *Grader) testAt(place string) string {
	return cmp.Or(map[bool]string{true: "the test at " + g.Localize(place)}[place != ""], "the tests")
}

func (t *Trial) onInputs(ctx context.Context) error {
	survey, err := t.Finder.Grade(ctx, t.pkg, t.watched, t.mutants, t.Progress.Stage("running the mutants on generated inputs", len(t.mutants)))
	if err != nil {
		return err
	}
	t.Note(t.pkg, survey)
	maps.Copy(t.violated, survey.Violated)
	maps.Copy(t.alarms, survey.Examples)
	for probe, n := range survey.Evaluated {
		t.evaluated[probe] = t.evaluated[probe] || n > 0
	}
	for m, found := range survey.Faults {
		f := t.faults[m]
		f.Differs, f.Present = found.Differs, append(f.Present, found.Present...)
		maps.Copy(f.Caught, found.Caught)
	}
	return nil
}

// Note adds to the report what a survey has left out.
func (g *Grader) Note(pkg *project.Package, survey *witness.Survey) {
	notes := survey.Notes
	if n := len(survey.Unsearched); n > 0 {
		first := survey.Unsearched[0]
		notes = append(notes, fmt.Sprintf("%s: functions that got no generated input: %d, such as %s (%s)", pkg.Path, n, first.Function, first.Reason))
	}
	for _, note := range notes {
		if !slices.Contains(g.Report.Notes, note) {
			g.Report.Notes = append(g.Report.Notes, note)
		}
	}
}
