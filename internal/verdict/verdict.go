// Package verdict says, for each mutant, what go test would say if it were applied as a patch.
//
// It gets there without a build for each: all mutants stand behind switches in one binary for each
// test package. A baseline shows what each test reaches, and where that binary does not behave
// like a plain one. Wherever a shortcut could give another answer, the answer is checked, if
// need be by a plain build; what cannot be decided is unknown.
package verdict

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/weave"
)

// Options say how to judge.
type Options struct {
	Constants bool // judge the mutants of constant declarations, at a build each
	Patient   bool // end no loop or recursion before the time limit or Go's own stack limit does
	MemoryMB  int  // the least limit on a mutant's memory
	Verify    int  // how many verdicts to check by a plain build
	Seed      uint64
}

// A Job is a set of mutants, and the packages whose tests judge them.
type Job struct {
	Options
	Mutants []*project.Mutant
	Suites  []*project.Package
	// Tests are test files to add or replace, by path.
	Tests map[string][]byte
	// Flags, if not nil, choose the tests in place of the user's.
	Flags *gotool.Flags
	// Killers names, for some mutants, a test of their own package that is expected to fail. No other is
	// asked. The failure need not repeat, and a mutant that computes for long is unknown.
	Killers map[*project.Mutant]string
	// Covered, if not 0, limits the job to the first so many mutants of each package that a test reaches.
	Covered  int
	Progress finding.Progress
}

// A Verdict is a status with its cause.
type Verdict struct {
	Status finding.Status
	Reason string
}

// A Result holds what was decided, which after an interruption is not everything.
type Result struct {
	Verdicts map[*project.Mutant]Verdict
	// Failures has the suites that do not build or pass without a mutant. Their packages get no verdicts.
	Failures map[*project.Package]error
	Flaky    []string // the names of tests
	Notes    []string

	Verified  int
	Overruled []*project.Mutant // those whose verdict a plain build changed

	judge *judge
}

// A judge holds the state of one job.
type judge struct {
	Job
	project *project.Project
	build   *project.Build
	suites  []*suite

	mu     sync.Mutex
	result Result
}

// A trial is the state of one mutant.
type trial struct {
	*project.Mutant
	ruling
	// What remains to be done unless it is killed:
	partial []*suite // run the tests that do not reach it, too
	plain   []*suite // build it as a plain edit
	settled bool
}

// A ruling is a verdict, with the test that killed.
type ruling struct {
	Verdict
	suite  *suite
	killer string
}

func (t *trial) isDead() bool { return t.Status == finding.Killed || t.Status == finding.Skipped }

// add takes in the ruling of one more suite.
func (t *trial) add(r ruling) {
	order := []finding.Status{finding.Uncovered, finding.Survived, finding.Unknown, finding.Killed, finding.Skipped}
	if slices.Index(order, r.Status) > slices.Index(order, t.Status) {
		t.ruling = r
	}
}

// Judge does a job. With an error, it still returns what was decided.
func Judge(ctx context.Context, p *project.Project, job Job) (*Result, error) {
	j := &judge{Job: job, project: p}
	j.result = Result{Verdicts: map[*project.Mutant]Verdict{}, Failures: map[*project.Package]error{}, judge: j}
	j.Mutants = slices.DeleteFunc(slices.Clone(job.Mutants), func(m *project.Mutant) bool { return m.Equivalent })
	err := j.prepare(ctx)

	if job.Covered > 0 && err == nil {
		job.Mutants = j.firstCovered(j.Mutants)
	}
	var trials []*trial
	for _, m := range job.Mutants {
		switch {
		case j.result.Failures[m.Package] != nil:
		case m.Equivalent:
			j.result.Verdicts[m] = Verdict{finding.Skipped, finding.Equivalent}
		default:
			trials = append(trials, &trial{Mutant: m})
		}
	}
	for todo := trials; err == nil && len(todo) > 0; {
		err = j.try(ctx, todo)
		// A test may have shown itself flaky only after it had killed.
		todo = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.Status != finding.Killed || !t.suite.isFlaky(t.killer) })
		for _, t := range todo {
			*t = trial{Mutant: t.Mutant}
		}
	}
	if err == nil {
		err = j.verify(ctx, trials)
	}
	for _, t := range trials {
		if !t.settled && !t.isDead() {
			t.Verdict = Verdict{finding.Unknown, "the run ended before it was judged"}
		}
		j.result.Verdicts[t.Mutant] = t.Verdict
	}
	for _, s := range j.suites {
		j.result.Flaky = append(j.result.Flaky, s.flakyTests()...)
		j.result.Notes = append(j.result.Notes, s.notes()...)
	}
	return &j.result, err
}

// prepare builds the suites and runs their baselines.
func (j *judge) prepare(ctx context.Context) (err error) {
	if len(j.Suites) == 0 {
		j.build = &project.Build{}
		return nil
	}
	j.build, err = j.project.Build(ctx, project.Plan{
		Suites: j.Suites, Mutants: j.Mutants, Meter: weave.Loops, Tests: j.Tests,
		Built: j.Progress.Stage("building the tests", len(j.Suites)),
	})
	if err != nil {
		return err
	}
	suites := make([]*suite, len(j.Suites))
	step := j.Progress.Stage("running the tests as they are", len(suites))
	err = j.project.Sandbox.Each(ctx, len(suites), func(ctx context.Context, box *sandbox.Box, i int) error {
		defer step()
		pkg := j.Suites[i]
		s, failure, err := j.baseline(ctx, box, pkg)
		j.mu.Lock()
		defer j.mu.Unlock()
		if suites[i] = s; failure != nil {
			j.result.Failures[pkg] = failure
		}
		return err
	})
	j.suites = slices.DeleteFunc(suites, func(s *suite) bool { return s == nil })
	return err
}

// try judges mutants, from the cheapest means to the dearest.
func (j *judge) try(ctx context.Context, trials []*trial) error {
	if err := j.each(ctx, "judging mutants", trials, j.bySwitch); err != nil {
		return err
	}
	if err := j.confirmSurvivors(ctx, trials); err != nil {
		return err
	}
	if err := j.each(ctx, "asking flaky tests", open(trials, j.meetsFlakyTest), j.byFlakyTests); err != nil {
		return err
	}
	err := j.each(ctx, "judging by plain builds", open(trials, func(t *trial) bool { return len(t.plain) > 0 }), j.byPlainBuild)
	for _, t := range trials {
		t.settled = t.settled || err == nil
	}
	return err
}

// open returns the trials that are alive and need something.
func open(trials []*trial, needs func(*trial) bool) []*trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.isDead() || !needs(t) })
}

func (j *judge) each(ctx context.Context, stage string, trials []*trial, do func(context.Context, *sandbox.Box, *trial) error) error {
	step := j.Progress.Stage(stage, len(trials))
	return j.project.Sandbox.Each(ctx, len(trials), func(ctx context.Context, box *sandbox.Box, i int) error {
		defer step()
		return do(ctx, box, trials[i])
	})
}

// suitesOf returns the suites that could notice a change to a package, its own first.
func (j *judge) suitesOf(pkg *project.Package) (suites []*suite) {
	for _, s := range j.suites {
		if s.Package == pkg {
			suites = slices.Insert(suites, 0, s)
		} else if s.Links[pkg.Path] || s.readsSource[pkg] {
			suites = append(suites, s)
		}
	}
	return suites
}

// bySwitch runs, with the mutant on, the tests that reach it.
func (j *judge) bySwitch(ctx context.Context, box *sandbox.Box, t *trial) error {
	t.Verdict = Verdict{Status: finding.Uncovered}
	on, switched := j.build.Switches[t.Mutant]
	suites := j.suitesOf(t.Package)
	if t.Operator == analyzer.Constant && !j.Constants && len(suites) > 0 {
		t.Verdict = Verdict{finding.Skipped, "a constant needs a build of its own, which -constants allows"}
	}
	for _, s := range suites {
		if t.isDead() {
			break
		}
		if !switched || s.needsPlainBuild(t.Mutant) {
			t.plain = append(t.plain, s)
		}
		if !switched || !s.reaches(on.Site) {
			continue
		}
		runner := j.switched(box, s, on)
		if killer := j.Killers[t.Mutant]; killer != "" {
			r, err := runner.askKiller(ctx, killer)
			if t.add(r); err != nil {
				return err
			}
			continue
		}
		runner.shared, _ = stateOf(t.Mutant)
		for _, tests := range s.selections(on.Site) {
			r, err := runner.decide(ctx, tests)
			if err != nil {
				return err
			}
			if t.take(s, r); r.Status != finding.Survived || r.complete {
				t.partial = slices.DeleteFunc(t.partial, func(other *suite) bool { return other == s })
				break
			}
		}
	}
	t.settled = len(t.partial)+len(t.plain) == 0 && !j.meetsFlakyTest(t)
	return nil
}

// take adds a hearing's ruling, and notes what it leaves to be done.
func (t *trial) take(s *suite, h hearing) {
	switch {
	case h.tooSlow && !slices.Contains(t.plain, s):
		t.plain = append(t.plain, s)
	case h.Status == finding.Survived && !h.complete && !slices.Contains(t.partial, s):
		t.partial = append(t.partial, s)
	}
	t.add(h.ruling)
}

// byPlainBuild builds the mutant as a plain edit for the suites that need it.
func (j *judge) byPlainBuild(ctx context.Context, box *sandbox.Box, t *trial) error {
	for _, s := range t.plain {
		r, err := j.judgePlain(ctx, box, s, t.Mutant)
		if err != nil {
			return err
		}
		if t.add(r); t.isDead() {
			break
		}
	}
	t.settled = true
	return nil
}

func (j *judge) meetsFlakyTest(t *trial) bool {
	on, switched := j.build.Switches[t.Mutant]
	return switched && slices.ContainsFunc(j.suitesOf(t.Package), func(s *suite) bool { return len(s.flakyAt(on.Site)) > 0 })
}

// flakyTries is how often a flaky test must fail with a mutant before that means anything.
const flakyTries = 12

// byFlakyTests lets a mutant survive if the flaky tests pass with it even once. They cannot kill it.
func (j *judge) byFlakyTests(ctx context.Context, box *sandbox.Box, t *trial) error {
	on := j.build.Switches[t.Mutant]
	for _, s := range j.suitesOf(t.Package) {
		for _, name := range s.flakyAt(on.Site) {
			r := j.switched(box, s, on)
			r.admit = name
			verdict := Verdict{finding.Unknown, fmt.Sprintf("only %s fails, and that test is flaky", name)}
			for try := range flakyTries {
				tests := []string{name}
				if try >= flakyTries-2 {
					tests = nil // in case it needs the others
				}
				o, err := r.run(ctx, tests)
				if err != nil {
					return err
				}
				if o.passed() {
					verdict = Verdict{Status: finding.Survived}
				}
				if o.passed() || o.Stop != sandbox.Exited {
					break
				}
			}
			t.add(ruling{Verdict: verdict})
		}
	}
	return nil
}
