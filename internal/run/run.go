// Package run is the main job from end to end: mutants, verdicts, witnesses, tests and the report of them.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/witness"
)

// Options are those of a run.
type Options struct {
	Project project.Config
	Verdict verdict.Options
	Search  witness.Options

	// ID, if not empty, limits the run to one mutant.
	ID string
	// Patches asks for the patch of every mutant.
	Patches bool

	Write        bool
	Only, Except []string // ids of findings to write

	Progress finding.Progress
}

// A run holds what the stages have found so far.
type run struct {
	Options
	project *project.Project
	finder  *witness.Finder
	mutants []*project.Mutant
	judged  *verdict.Result
	found   []*witness.Result
	report  *finding.Report
}

// Run does the job. Whatever goes wrong is in the report, beside what is known; only an [project.IDError] is returned.
func Run(ctx context.Context, opts Options) (*finding.Report, error) {
	r := &run{Options: opts, report: finding.NewReport()}
	r.report.Protection = sandbox.Protection()
	err := r.do(ctx)
	if _, usage := errors.AsType[*project.IDError](err); usage {
		return r.report, err
	}
	if err != nil {
		r.fail("", project.Interpret(ctx, err))
	}
	return r.report, nil
}

func (r *run) do(ctx context.Context) (err error) {
	r.Progress.Stage("loading", 1)
	if r.project, err = project.Open(ctx, r.Project); err != nil {
		return err
	}
	defer r.project.Close()
	for _, pkg := range r.project.Packages {
		r.mutants = append(r.mutants, pkg.Mutants...)
	}
	if r.ID != "" {
		m, err := lookUp(r.project, r.ID)
		if err != nil {
			return err
		}
		r.mutants = []*project.Mutant{m}
	}
	if err = r.judge(ctx); err == nil && r.Search.Effort > 0 {
		err = r.search(ctx)
	}
	findings, describeErr := r.describe()
	if err = errors.Join(err, describeErr); err == nil && r.Write {
		err = r.write(findings)
	}
	if err != nil {
		return r.project.Explain(err)
	}
	return nil
}

func (r *run) fail(pkg string, err error) {
	r.report.Errors = append(r.report.Errors, finding.Error{Package: pkg, Message: err.Error()})
}

func (r *run) judge(ctx context.Context) (err error) {
	job := verdict.Job{Options: r.Verdict, Mutants: r.mutants, Progress: r.Progress}
	for _, pkg := range r.project.Packages {
		// A test that starts programs may build a package that it does not import.
		relevant := r.ID == "" || pkg.Links[r.mutants[0].Package.Path] || pkg.Links["os/exec"]
		if pkg.Err == nil && len(pkg.TestFiles) > 0 && relevant {
			job.Suites = append(job.Suites, pkg)
		}
	}
	r.judged, err = verdict.Judge(ctx, r.project, job)
	for _, pkg := range r.project.Packages {
		if failure := cmp.Or(pkg.Err, r.judged.Failures[pkg]); failure != nil {
			r.fail(pkg.Path, failure)
		}
	}
	for _, m := range r.judged.Overruled {
		r.fail(m.Package.Path, fmt.Errorf("-verify overruled the verdict on %s (%s:%d); this is a bug in nprog-gen or a flaky test, so please report it",
			m.ID, r.project.Relative(m.Position.Filename), m.Position.Line))
	}
	decided := func(v verdict.Verdict) bool {
		return v.Status == finding.Killed || v.Status.Unnoticed() || v.Reason == finding.Equivalent
	}
	if err == nil && r.ID == "" && len(r.report.Errors) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(r.judged.Verdicts)), decided) {
		why := "name packages that have code, and check -ops, -tags and //nprog:skip"
		if len(r.mutants) > 0 {
			why = "the report gives the reason for each"
		}
		r.fail("", errors.New("no mutant could be judged; "+why))
	}
	return err
}

func (r *run) search(ctx context.Context) error {
	unnoticed, total := map[*project.Package][]*project.Mutant{}, 0
	for _, m := range r.mutants {
		if r.judged.Verdicts[m].Status.Unnoticed() {
			unnoticed[m.Package], total = append(unnoticed[m.Package], m), total+1
		}
	}
	pkgs := slices.DeleteFunc(slices.Clone(r.project.Packages), func(pkg *project.Package) bool {
		return len(pkg.Mutants) == 0 || r.judged.Failures[pkg] != nil || r.ID != "" && unnoticed[pkg] == nil
	})
	r.finder = witness.NewFinder(r.project, r.Search)
	step := r.Progress.Stage("searching for witnesses", total+len(pkgs))
	for _, pkg := range pkgs {
		found, err := r.searchIn(ctx, pkg, unnoticed[pkg], step)
		switch step(); {
		case err == nil:
			r.found = append(r.found, found)
		case ctx.Err() != nil:
			return err
		default:
			r.fail(pkg.Path, r.project.Explain(fmt.Errorf("searching for witnesses: %w", err)))
		}
	}
	return nil
}

func (r *run) searchIn(ctx context.Context, pkg *project.Package, mutants []*project.Mutant, step func()) (found *witness.Result, err error) {
	// The verdicts, and what was found in other packages, are worth keeping.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("this is a bug in nprog-gen, so please report it; -search=0 avoids it: %v\n%s", p, debug.Stack())
		}
	}()
	if found, err = r.finder.Search(ctx, pkg, mutants, step); err == nil {
		err = r.finder.Check(ctx, found, r.Verdict, r.Write)
	}
	if err == nil && r.Write {
		err = r.finder.Shake(ctx, found)
	}
	return found, err
}
