package main

import (
	"context"
	"flag"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/grade"
	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/suggest"
)

func gradeCommand() command {
	return command{
		name: "grade", args: "[flags] [packages]", summary: "rate checks by the mutants that they catch",
		help: `Grade uses mutants as faults. It runs each under the tests and on generated inputs, and classes
every //nprog: check as effective, ineffective, a false alarm or unknown. It also counts the faults
that only checks find, that only a comparison of outputs finds, and that both do.

	nprog-gen grade ./parser

The exit status is 1 if a check fails on the original, and 3 if not all could be graded.`,
		bind: bindGrade,
	}
}

func suggestCommand() command {
	return command{
		name: "suggest", args: "[flags] [packages]", summary: "propose checks; -write inserts them",
		help: `Suggest proposes postconditions, invariants and reversal checks that hold under the tests and on
generated inputs, and ranks them by the mutants that they catch. They say what the code does today,
which may not be what it should: read them.

	nprog-gen suggest ./parser
	nprog-gen suggest -top 5 -write ./parser`,
		bind: bindSuggest,
	}
}

// bindGrading declares the flags that grade and suggest share. It returns what does a job with them.
func bindGrading(set *flag.FlagSet, opts *grade.Options, leastEffort int, job func(context.Context) *finding.Grading) action {
	bindMutants(set, &opts.Project)
	bindOperators(set, &opts.Project)
	bindLimits(set, &opts.Project, &opts.Verdict)
	bounded(set, &opts.Search.Effort, "search", 2000, leastEffort, 1e9, "try `N` generated inputs on each mutant")
	out := bindOutput(set)
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := locate(&opts.Project, args, "."); err != nil {
			return 0, err
		}
		meter := c.meter()
		opts.Verdict.Seed, opts.Search.Seed, opts.Progress = opts.Project.Mutants.Seed, opts.Project.Mutants.Seed, meter.Stage
		r := job(ctx)
		meter.Close()
		err := out.print(c, r, func(style report.Style) string { return report.Grading(r, style) })
		status := c.statusOf(r.Errors)
		if status == exitDone && slices.ContainsFunc(r.Checks, func(g *finding.Grade) bool { return g.Class == finding.FalseAlarm }) {
			status = exitFindings
		}
		return status, err
	}
}

func bindGrade(set *flag.FlagSet) action {
	var opts grade.Options
	return bindGrading(set, &opts, 0, func(ctx context.Context) *finding.Grading { return grade.Grade(ctx, opts) })
}

func bindSuggest(set *flag.FlagSet) action {
	var opts suggest.Options
	bounded(set, &opts.Most, "top", 10, 0, 1e6, "suggest the best `N` checks for each package; 0 for all")
	set.BoolVar(&opts.Write, "write", false, "insert the suggestions into the source")
	return bindGrading(set, &opts.Options, 100, func(ctx context.Context) *finding.Grading { return suggest.Suggest(ctx, opts) })
}
