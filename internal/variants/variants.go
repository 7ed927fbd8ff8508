// Package variants builds N-variant systems from the mutants that pass the tests, and writes their variants out.
package variants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/shadow"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/witness"
)

// Options say how to build the systems. Each package gets its own.
type Options struct {
	Project project.Config
	Verdict verdict.Options
	Search  witness.Options

	// Paper asks for the published algorithm.
	Paper bool
	N     int // variants
	K     int // edits in one; 0 for any number
	// Mutants is how many are judged, 0 for all; Tries is how often a composition may fail the tests.
	Mutants, Tries int

	Progress finding.Progress
}

// The published settings.
const (
	PaperK       = 30
	PaperMutants = 400
)

// A builder holds what the stages have found so far.
type builder struct {
	Options
	project *project.Project
	judged  *verdict.Result
	pools   []*pool
	report  *finding.Composition
}

// Build builds and stores the systems. Whatever goes wrong is in the report.
func Build(ctx context.Context, opts Options) *finding.Composition {
	b := newBuilder(opts)
	err := b.open(ctx)
	if err == nil {
		defer b.project.Close()
		if err = b.build(ctx); err != nil {
			err = b.project.Explain(err)
		}
	}
	if err != nil {
		b.fail("", project.Interpret(ctx, err))
	}
	return b.report
}

func newBuilder(opts Options) *builder {
	if opts.Paper {
		opts.K, opts.Mutants = cmp.Or(opts.K, PaperK), cmp.Or(opts.Mutants, PaperMutants)
	}
	if ops := &opts.Project.Mutants.Operators; *ops == nil && opts.Paper {
		*ops = []analyzer.Operator{analyzer.Delete, analyzer.Append}
	} else if *ops == nil {
		*ops = analyzer.Operators()
	}
	opts.Project.Listed = system.HideGenerated
	return &builder{Options: opts, report: &finding.Composition{
		Version: finding.Version, Systems: []finding.System{}, Gaps: []*finding.Alarm{}, Edits: []*finding.Mutant{}, Errors: []finding.Error{}, Notes: []string{},
	}}
}

func (b *builder) open(ctx context.Context) (err error) {
	b.Progress.Stage("loading", 1)
	b.project, err = project.Open(ctx, b.Project)
	return err
}

func (b *builder) fail(pkg string, err error) {
	b.report.Errors = append(b.report.Errors, finding.Error{Package: pkg, Message: err.Error()})
}

func (b *builder) note(pkg *project.Package, format string, args ...any) {
	b.report.Notes = append(b.report.Notes, pkg.Path+": "+fmt.Sprintf(format, args...))
}

func (b *builder) build(ctx context.Context) error {
	earlier := map[string]system.Known{}
	for _, pkg := range b.project.Packages {
		if pkg.Err == nil {
			known, err := system.Earlier(b.project, pkg)
			if maps.Copy(earlier, known); err != nil {
				return err
			}
		}
	}
	if err := b.gather(ctx); err != nil {
		return err
	}
	set, err := b.compose(ctx)
	if err != nil {
		return err
	}
	gaps, err := shadow.FindGaps(ctx, set, shadow.Options{Limits: b.Verdict, Progress: b.Progress}, earlier)
	if err != nil {
		return err
	}
	b.report.Gaps, b.report.Edits, b.report.Errors = gaps.Alarms, gaps.Edits, append(b.report.Errors, gaps.Errors...)
	for i, s := range set.Systems {
		if err := s.Save(b.project); err != nil {
			return err
		}
		b.report.Systems = append(b.report.Systems, b.summary(s, b.pools[i]))
	}
	if len(set.Edits())+len(b.report.Errors) == 0 {
		return errors.New("no mutant both passes the tests and changes anything, so there are no variants; try more -donors, or other packages")
	}
	return nil
}

func (b *builder) compose(ctx context.Context) (*system.Set, error) {
	set := &system.Set{Project: b.project}
	algorithm, compose := "default", b.pack
	if b.Paper {
		algorithm, compose = "paper", b.draw
	}
	step := b.Progress.Stage("composing variants", len(b.pools))
	for _, p := range b.pools {
		s := system.New(p.pkg, algorithm)
		var err error
		if s.Variants, err = compose(ctx, p); err != nil {
			return nil, err
		}
		for _, m := range s.Edits() {
			s.Uncovered[m] = b.judged.Verdicts[m].Status == finding.Uncovered
		}
		set.Systems = append(set.Systems, s)
		step()
	}
	return set, nil
}

func (b *builder) summary(s *system.System, p *pool) finding.System {
	sum := finding.System{
		Package: p.pkg.Path, File: filepath.ToSlash(b.project.Relative(system.Path(p.pkg.Dir))), Variants: []finding.Variant{},
		Judged: p.judged, Unnoticed: p.unnoticed, Inert: p.inert, Used: len(s.Edits()), Known: len(s.Known),
	}
	for i, edits := range s.Variants {
		v := finding.Variant{ID: system.Name(i)}
		for _, m := range edits {
			v.Edits = append(v.Edits, m.ID)
		}
		sum.Variants = append(sum.Variants, v)
	}
	return sum
}
