package shadow

import (
	"context"
	"errors"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/verdict"
)

// Options are those that all workloads have.
type Options struct {
	Project project.Config
	Limits  verdict.Options
	// Variants, if not 0, is how many of them run.
	Variants int
	Progress finding.Progress
}

// A session is one run of a shadow command.
type session struct {
	Options
	set    *system.Set
	report *finding.Shadowing
	ledger *ledger
}

func newSession(set *system.Set, opts Options) *session {
	s := &session{opts, set, finding.NewShadowing(), newLedger(set)}
	s.report.Variants, s.report.Protection = len(s.variants()), sandbox.Protection()
	s.report.Notes = append(s.report.Notes, set.Notes()...)
	return s
}

// perform opens the systems for a job. Whatever goes wrong is in the report, beside what is known.
func perform(ctx context.Context, opts Options, job func(*session) error) *finding.Shadowing {
	opts.Progress.Stage("loading", 1)
	set, err := system.Open(ctx, opts.Project)
	if err != nil {
		r := finding.NewShadowing()
		r.Fail("", project.Interpret(ctx, err))
		return r
	}
	defer set.Close()
	s := newSession(set, opts)
	if err := errors.Join(job(s), describe(set, s.report)); err != nil {
		s.report.Fail("", project.Interpret(ctx, set.Explain(err)))
	}
	if len(set.Edits()) == 0 {
		s.report.Fail("", errors.New("no variant has an edit left, so nothing was compared; run nprog-gen variants"))
	}
	return s.report
}

func (s *session) variants() [][]*project.Mutant {
	all := s.set.Variants()
	if s.Variants > 0 {
		all = all[:min(len(all), s.Variants)]
	}
	return all
}

// switched returns the variants, less the edits that a build cannot turn on.
func (s *session) switched(build *project.Build, linked map[string]bool) [][]*project.Mutant {
	variants := s.variants()
	for i := range variants {
		variants[i] = slices.DeleteFunc(variants[i], func(m *project.Mutant) bool {
			_, ok := build.Switches[m]
			return !ok || !linked[m.Package.Path]
		})
	}
	return variants
}

func (s *session) note(text string) {
	if !slices.Contains(s.report.Notes, text) {
		s.report.Notes = append(s.report.Notes, text)
	}
}
