package verdict

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// A hearing is what one suite says of one mutant.
type hearing struct {
	ruling
	complete bool // no other selection of tests would add to it
	tooSlow  bool // only a plain build can tell
	retry    bool // a test was set aside meanwhile
}

func survived(complete bool) hearing {
	return hearing{ruling: ruling{Verdict: Verdict{Status: finding.Survived}}, complete: complete}
}

func unknown(reason string) hearing {
	return hearing{ruling: ruling{Verdict: Verdict{finding.Unknown, reason}}, complete: true}
}

// decide runs some tests, or all if tests is nil, and believes a failure only if it is the mutant's doing:
// it has to repeat, not depend on which tests were chosen, and come from a test that is steady without the mutant.
func (r runner) decide(ctx context.Context, tests []string) (hearing, error) {
	for {
		aside := len(r.suite.flakyTests())
		h, err := r.hear(ctx, tests)
		if err != nil || !h.retry {
			return h, err
		}
		if len(r.suite.flakyTests()) == aside {
			return unknown("a flaky test fails, and -test.skip does not leave it out"), nil
		}
	}
}

func (r runner) hear(ctx context.Context, tests []string) (hearing, error) {
	first, err := r.run(ctx, tests)
	if h, ok := r.withoutFailure(first, tests); ok || err != nil {
		return h, err
	}
	if suspects := first.suspects(); len(suspects) > 0 && r.plain == "" && !r.shared && !r.suite.isQuick() {
		if h, settled, err := r.hearAlone(ctx, first, suspects); settled || err != nil {
			return h, err
		}
	}

	var failures []outcome
	if tests == nil {
		failures = append(failures, first)
	}
	passes := 0
	for len(failures)+passes < 2 && (len(failures) == 0 || !r.isCertain(failures[0])) {
		o, err := r.run(ctx, nil)
		switch h, ok := r.withoutFailure(o, nil); {
		case err != nil:
			return hearing{}, err
		case o.passed():
			passes++
		case ok:
			return h, nil
		default:
			failures = append(failures, o)
		}
	}
	switch {
	case passes == 0:
		return r.kill(ctx, failures[0], "")
	case len(failures) == 0:
		return survived(true), nil
	}
	if h, steady, err := r.isSteady(ctx, "", 0, r.controls(nil, 30)); !steady {
		return h, err
	}
	return unknown("with it the tests pass only sometimes: once " + failures[0].cause()), nil
}

// LongRunning is the reason of a mutant that keeps its killer busy.
const LongRunning = "it computes for long"

// askKiller runs the one test that is expected to fail.
func (r runner) askKiller(ctx context.Context, name string) (ruling, error) {
	o, err := r.run(ctx, []string{name})
	if err != nil {
		return ruling{}, err
	}
	h, ok := r.withoutFailure(o, []string{name})
	switch {
	case h.tooSlow:
		h = unknown(LongRunning)
	case !ok:
		if h, err = r.kill(ctx, o, ""); h.retry {
			h = unknown("a test is flaky")
		}
	}
	return h.ruling, err
}

// hearAlone confirms a failure without the rest of the suite, if the tests under suspicion do not depend on it.
func (r runner) hearAlone(ctx context.Context, failure outcome, suspects []string) (h hearing, settled bool, err error) {
	for _, name := range suspects {
		if independent, err := r.isIndependent(ctx, name); err != nil || !independent {
			return hearing{}, false, err
		}
	}
	if !r.isCertain(failure) {
		if failure, err = r.run(ctx, suspects); err != nil {
			return hearing{}, false, err
		}
		if _, ok := r.withoutFailure(failure, nil); ok {
			return hearing{}, false, nil
		}
	}
	if len(suspects) > 1 {
		h, err = r.kill(ctx, failure, "")
	} else {
		h, err = r.kill(ctx, failure, suspects[0])
	}
	return h, true, err
}

// isCertain reports whether a failure needs no second run. A limit is reached the same way each time, and is
// dear to reach again. But a mutant that sleeps may have lost a race.
func (r runner) isCertain(o outcome) bool {
	return o.limit() != "" && (o.Stop != sandbox.OutOfTime || r.plain != "" && o.CPU > switchCPU)
}

// withoutFailure rules on a run, unless it failed in a way that may kill.
func (r runner) withoutFailure(o outcome, tests []string) (hearing, bool) {
	switch {
	case o.doubt != "":
		return unknown(o.doubt), true
	case o.passed():
		return survived(tests == nil), true
	case r.plain == "" && (o.Stop == sandbox.OutOfCPU || o.Stop == sandbox.OutOfTime && o.CPU > switchCPU || o.overflowed() && o.trace.counting):
		// The switches make frames larger and computing slower, though not waiting.
		h := survived(true)
		h.tooSlow = true
		return h, true
	}
	return hearing{}, false
}

// kill rules on a failure, once the test named, or the whole suite, is known to be steady.
func (r runner) kill(ctx context.Context, failure outcome, name string) (hearing, error) {
	var tests []string
	if name != "" {
		tests = []string{name}
	}
	fresh := 0
	if failure.Stop == sandbox.OutOfTime {
		fresh = 1 // the machine may have changed
	}
	if h, steady, err := r.isSteady(ctx, name, r.controls(tests, 12), fresh); !steady {
		return h, err
	}
	if r.suite.isFlaky(failure.killer()) {
		return hearing{retry: true}, nil
	}
	return hearing{ruling: ruling{Verdict{finding.Killed, failure.cause()}, r.suite, failure.killer()}, complete: true}, nil
}

// controls returns how many runs of some tests fit into a tenth of a second each, on average, up to most.
func (r runner) controls(tests []string, most int) int {
	budget := time.Duration(most) * 100 * time.Millisecond
	return min(most, max(2, int(budget/max(1, r.suite.timeOf(tests)))))
}

// plainSuite counts, in the place of a test's name, the passes of a plain build.
const plainSuite = " plain"

// isSteady runs a test, or all if name is empty, with no mutant until it has passed
// need times in all, and fresh times from now on.
func (r runner) isSteady(ctx context.Context, name string, need, fresh int) (_ hearing, _ bool, err error) {
	s, control := r.suite, r.switched(r.box, r.suite)
	var tests []string
	if name != "" {
		tests = []string{name}
	}
	if r.plain != "" && (s.binary == "" || len(s.disturbed) > 0) {
		name = plainSuite // the switches cannot vouch for all its tests
	}
	for need = max(need, s.countPass(name, 0)+fresh); s.countPass(name, 0) < need; {
		if name == plainSuite && control.plain == "" {
			if control.plain, err = r.project.BuildPlain(ctx, r.box, s.Package, "original", r.Tests); err != nil {
				return hearing{}, false, err
			}
		}
		o, err := control.run(ctx, tests)
		if err != nil {
			return hearing{}, false, err
		}
		if o.passed() {
			s.countPass(name, 1)
			continue
		}
		if len(o.culprits()) == 0 {
			return unknown("with no mutant, once " + o.cause()), false, nil
		}
		for _, culprit := range o.culprits() {
			s.markFlaky(culprit)
		}
		return hearing{retry: true}, false, nil
	}
	return hearing{}, true, nil
}

// isIndependent reports whether a test passes alone, and then reaches nothing that it does not reach
// after the others. If it does, it makes up for what they left behind, and a mutant could fail it only when alone.
func (r runner) isIndependent(ctx context.Context, name string) (bool, error) {
	s := r.suite
	s.mu.Lock()
	independent, known := s.independent[name]
	s.mu.Unlock()
	if known {
		return independent, nil
	}
	o, err := r.switched(r.box, s).run(ctx, []string{name})
	if err != nil {
		return false, err
	}
	independent = o.passed()
	for site := range o.trace.reachedBy {
		independent = independent && slices.Contains(s.usual.trace.reachedBy[site], name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.independent[name] = independent; independent {
		s.passes[name]++
	}
	return independent, nil
}

// judgePlain builds a mutant as a plain edit, and runs all the tests of a suite.
func (j *judge) judgePlain(ctx context.Context, box *sandbox.Box, s *suite, m *project.Mutant) (ruling, error) {
	src, err := j.project.Source(m.Position.Filename)
	if err != nil {
		return ruling{}, err
	}
	r := runner{judge: j, box: box, suite: s, files: map[string][]byte{}}
	maps.Copy(r.files, j.Tests)
	if r.files[m.Position.Filename], err = instrument.Splice(src, m.Mutant); err != nil {
		return ruling{}, err
	}
	r.plain, err = j.project.BuildPlain(ctx, box, s.Package, "mutant", r.files)
	if output, refused := project.Refusal(err); refused {
		return ruling{Verdict: Verdict{finding.Skipped, "does not compile: " + firstMessage(j.project.Localize(output))}}, nil
	}
	if err != nil {
		return ruling{}, err
	}
	h, err := r.decide(ctx, nil)
	return h.ruling, err
}

func firstMessage(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			return strings.TrimSpace(line)
		}
	}
	return output
}
