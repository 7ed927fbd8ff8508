package grade

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/watch"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/weave"
)

// An Observation is what one run of a package's tests has made of its checks, by probe.
type Observation struct {
	Evaluated map[int]bool
	Violated  map[int]watch.Event

	rig *verdict.Rig // nil if there are no tests
	run verdict.Run
}

// Observe runs the tests on the original, with some checks on and the switches of some mutants in place.
func (g *Grader) Observe(ctx context.Context, pkg *project.Package, watched *project.Watched, mutants []*project.Mutant) (*Observation, error) {
	o := &Observation{Evaluated: map[int]bool{}, Violated: map[int]watch.Event{}}
	if len(pkg.TestFiles) == 0 {
		return o, nil
	}
	build, err := g.Build(ctx, project.Plan{
		Suites: []*project.Package{pkg}, Mutants: mutants, Meter: weave.Loops, Checks: watched, Built: g.Progress.Stage("building the tests with the checks", 1),
	})
	if err != nil {
		return nil, err
	}
	if failure, failed := build.Failed[pkg]; failed {
		return nil, cmp.Or(failure, errors.New("its tests do not build with the checks, which is a bug in nprog-gen; please report it"))
	}
	o.rig = verdict.NewRig(g.Project, build, pkg, g.Verdict)
	return o, g.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) (err error) {
		if o.run, err = o.rig.Learn(ctx, box, g.setup(nil, nil)); err != nil {
			return err
		}
		o.read(g.log(box))
		if !o.run.OK() {
			g.Report.Notes = append(g.Report.Notes, fmt.Sprintf("%s: with the checks woven in, its tests do not all pass %v", pkg.Path, o.run.Failed))
		}
		if len(mutants) == 0 {
			return nil
		}
		return o.rig.Fit(ctx, box, g.setup(nil, nil))
	})
}

func (g *Grader) setup(on []*project.Mutant, tests []string) verdict.Setup {
	return verdict.Setup{On: on, Tests: tests, Files: map[string][]byte{g.HomeFile(watch.LogFile): nil}}
}

func (g *Grader) log(box *sandbox.Box) []byte {
	text, _ := os.ReadFile(box.Path(g.HomeFile(watch.LogFile))) // a mutant may have removed it
	return text
}

func (o *Observation) read(log []byte) {
	for line := range bytes.Lines(log) {
		var e watch.Event
		if json.Unmarshal(line, &e) == nil {
			if o.Evaluated[e.Probe] = true; e.Violated {
				o.Violated[e.Probe] = e
			}
		}
	}
}

// underTests runs each mutant under the tests that reach it, to see which checks fail. Whether the tests do is a verdict's business.
func (t *Trial) underTests(ctx context.Context, original *Observation) error {
	if original.rig == nil {
		return nil
	}
	mutants := slices.DeleteFunc(slices.Clone(t.mutants), func(m *project.Mutant) bool { return !original.rig.Reached(original.run, m) })
	step := t.Progress.Stage("running the mutants under the tests", len(mutants))
	return t.Sandbox.Each(ctx, len(mutants), func(ctx context.Context, box *sandbox.Box, i int) error {
		defer step()
		setup := t.setup(mutants[i:i+1], original.rig.TestsReaching(mutants[i]))
		setup.Adjust = func(c *sandbox.Command, _ *switches.Control) {
			c.Args = slices.DeleteFunc(c.Args, func(arg string) bool { return arg == "-test.failfast" })
			c.Limits.Time = min(c.Limits.Time, 2*time.Second+3*original.run.Time) // by then, the checks of one that hangs have had their say
		}
		r, err := original.rig.Run(ctx, box, setup)
		o, f := &Observation{Evaluated: map[int]bool{}, Violated: map[int]watch.Event{}}, t.faults[mutants[i]]
		o.read(t.log(box))
		for probe := range o.Evaluated {
			if e := o.Violated[probe]; e.IsFalse() {
				f.Caught[probe] = t.testAt(e.Caller)
			} else if !r.OK() {
				f.Present = append(f.Present, probe)
			}
		}
		return err
	})
}

// askTests adds the mutants that the tests kill to those whose output differs.
func (t *Trial) askTests(ctx context.Context) error {
	if len(t.pkg.TestFiles) == 0 {
		return nil
	}
	open := slices.DeleteFunc(slices.Clone(t.mutants), func(m *project.Mutant) bool { return t.faults[m].Differs })
	judged, err := verdict.Judge(ctx, t.Project, verdict.Job{Options: t.Verdict, Mutants: open, Suites: []*project.Package{t.pkg}, Progress: t.Progress})
	for m, v := range judged.Verdicts {
		t.faults[m].Differs = v.Status == finding.Killed
	}
	t.Report.Notes = append(t.Report.Notes, judged.Notes...)
	return cmp.Or(err, judged.Failures[t.pkg])
}
