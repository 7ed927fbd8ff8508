package shadow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/calls"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/system"
)

// maxKnown is how many calls of one test are stored for an edit. With more, the whole test is.
const maxKnown = 24

// mark is how a call is stored. Times are no part of its input, so there the result tells calls apart.
func (c *call) mark() string {
	if !c.Timed {
		return c.Input
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(c.Input+c.result)))
}

func (c *call) isIn(known system.Known) bool {
	return len(known.Calls) > 0 && slices.Contains(known.Calls, c.mark()) || slices.Contains(known.Tests, c.Test)
}

// FindGaps runs new variants on the tests that have validated them, and notes in each system the results that differ
// all the same. The alarms of its report are those that are not among the earlier gaps, which are given by edit.
func FindGaps(ctx context.Context, set *system.Set, opts Options, earlier map[string]system.Known) (*finding.Shadowing, error) {
	s := newSession(set, opts)
	err := s.eachSuite(ctx, func(w *suite, variants [][]*project.Mutant) error {
		w.thorough = func(string) bool { return true }
		signals, err := w.examineAll(ctx, set.Sandbox, variants, s.Progress.Stage("looking for gaps", len(variants)))
		signals = slices.DeleteFunc(signals, func(sig signal) bool { return w.calls[sig.key] == nil })
		s.learn(w, signals)
		s.enter(w, slices.DeleteFunc(signals, func(sig signal) bool { return w.calls[sig.key].isIn(earlier[sig.edits[0].ID]) }))
		return err
	})
	if err != nil {
		return nil, err
	}
	s.report.Alarms, _ = s.ledger.alarms()
	for _, a := range s.report.Alarms {
		a.Failing = false // the logging has disturbed it
	}
	return s.report, describe(set, s.report)
}

func (s *session) learn(w *suite, signals []signal) {
	type place struct {
		edit *project.Mutant
		test string
	}
	marks := map[place][]string{}
	for _, sig := range signals {
		c := w.calls[sig.key]
		at := place{sig.edits[0], c.Test}
		marks[at] = append(marks[at], c.mark())
	}
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	for at, list := range marks {
		known := s.set.Of(at.edit).Known[at.edit]
		if list = set(list); len(list) > maxKnown {
			known.Tests = set(append(known.Tests, at.test))
		} else {
			known.Calls = set(append(known.Calls, list...))
		}
		s.set.Of(at.edit).Known[at.edit] = known
	}
}

// A Sample is a call that a test makes of a function with variants.
type Sample struct {
	calls.Detail
	Test, Result string
	// Gap says that some variant is known to differ on it.
	Gap bool
}

// Samples runs the tests on the original, and returns the calls that came to an end.
func Samples(ctx context.Context, set *system.Set, opts Options) (samples []Sample, _ []finding.Error, _ error) {
	s, gaps := newSession(set, opts), system.Known{}
	for _, system := range set.Systems {
		for _, known := range system.Known {
			gaps.Calls, gaps.Tests = append(gaps.Calls, known.Calls...), append(gaps.Tests, known.Tests...)
		}
	}
	err := s.eachSuite(ctx, func(w *suite, _ [][]*project.Mutant) error {
		for _, c := range w.order {
			if _, twice := w.first[1].seen[c.key]; twice && c.result != "" {
				samples = append(samples, Sample{*c.Detail, c.Test, c.result, c.isIn(gaps)})
			}
		}
		return nil
	})
	return samples, s.report.Errors, err
}
