package verdict

import (
	"context"
	"maps"
	"slices"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// A Rig runs one woven binary with any mutants on, under the limits that verdicts have. It rules on nothing,
// so the original may well fail. [Rig.Learn] and [Rig.Fit] set those limits, and must come before any [Rig.Run].
type Rig struct {
	judge *judge
	suite *suite
}

// A Setup says what one process of a rig is to do.
type Setup struct {
	On          []*project.Mutant
	Tests, Skip []string // nil Tests are all
	Files       map[string][]byte
	// Adjust, if set, has the last word on the process.
	Adjust func(*sandbox.Command, *switches.Control)
}

// A Run is what became of such a process.
type Run struct {
	sandbox.Result
	// Began and Failed list top-level tests. Unfinished are those that had not ended when the process did.
	Began, Failed, Unfinished []string
	// Limit describes the limit that it ran into, if any; Doubt says why the run shows nothing, if it does not.
	Limit, Doubt string

	trace trace
}

// NewRig returns a rig for the binary that a build has of a package.
func NewRig(p *project.Project, build *project.Build, pkg *project.Package, opts Options) *Rig {
	s := &suite{Package: pkg, binary: build.Binaries[pkg], usual: outcome{trace: parseTrace("")}}
	return &Rig{&judge{Job: Job{Options: opts}, project: p, build: build}, s}
}

func (g *Rig) runner(box *sandbox.Box, setup Setup) runner {
	r := g.judge.switched(box, g.suite, g.judge.switchesOf(setup.On)...)
	r.original, r.files, r.skip, r.adjust = false, maps.Clone(setup.Files), setup.Skip, setup.Adjust
	return r
}

// Learn runs the original, watched and limited only by the user's timeout, and takes what it needs as usual.
func (g *Rig) Learn(ctx context.Context, box *sandbox.Box, setup Setup) (Run, error) {
	r, usual := g.runner(box, setup), &g.suite.usual
	spent := usual.Time
	r.original, usual.Time = true, 0
	o, err := r.run(ctx, setup.Tests)
	if usual.Time = spent; err != nil {
		return Run{}, err
	}
	if o.Stop == sandbox.Exited && o.limit() == "" {
		usual.Time, usual.CPU, usual.Printed = spent+o.Time, usual.CPU+o.CPU, usual.Printed+o.Printed
		usual.Output += o.Output
	} else {
		clear(o.trace.turns) // of a runaway
	}
	usual.trace.merge(o.trace)
	usual.trace.memory = max(usual.trace.memory, o.trace.memory)
	for _, name := range o.trace.tests {
		if !slices.Contains(usual.trace.tests, name) {
			usual.trace.tests, usual.trace.times[name] = append(usual.trace.tests, name), o.trace.times[name]
		}
	}
	return o.public(), nil
}

// Fit raises the limits until the original keeps within them.
func (g *Rig) Fit(ctx context.Context, box *sandbox.Box, setup Setup) error {
	return g.runner(box, setup).fitLimits(ctx)
}

// Run runs one process.
func (g *Rig) Run(ctx context.Context, box *sandbox.Box, setup Setup) (Run, error) {
	o, err := g.runner(box, setup).run(ctx, setup.Tests)
	return o.public(), err
}

func (o outcome) public() Run {
	r := Run{Result: o.Result, Began: o.trace.tests, Unfinished: o.trace.running, Limit: o.limit(), Doubt: o.doubt, trace: o.trace}
	if o.Stop == sandbox.OutOfCPU {
		r.Limit = "ran into the time limit"
	}
	if !o.OK() {
		r.Failed = o.culprits()
	}
	return r
}

// Reached reports whether a run came to a mutant that was on, or the original does in the tests that it ran.
func (g *Rig) Reached(r Run, m *project.Mutant) bool {
	site, usual := g.judge.build.Switches[m].Site, &g.suite.usual.trace
	return r.trace.outside[site] || len(r.trace.reachedBy[site]) > 0 || usual.outside[site] ||
		slices.ContainsFunc(usual.reachedBy[site], func(test string) bool { return slices.Contains(r.Began, test) })
}

// TestsReaching returns the tests in which the original comes to a mutant, or nil for all.
func (g *Rig) TestsReaching(m *project.Mutant) []string {
	site, usual := g.judge.build.Switches[m].Site, &g.suite.usual.trace
	if usual.outside[site] || g.suite.isQuick() {
		return nil
	}
	return usual.reachedBy[site]
}

func (j *judge) switchesOf(mutants []*project.Mutant) (on []switches.Switch) {
	for _, m := range mutants {
		if s, ok := j.build.Switches[m]; ok {
			on = append(on, s)
		}
	}
	return on
}
