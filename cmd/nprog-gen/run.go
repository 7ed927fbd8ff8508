package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/run"
)

func runCommand() command {
	return command{
		name: "run", args: "[flags] [packages]", summary: "find what the tests miss; -write adds tests for it",
		help: `Run makes small changes (mutants) to the packages, and runs their tests on each, in a
disposable copy. For the mutants that no test notices, it searches for calls whose
results differ. Each such call is a missing test, or a bug. With no packages, it takes
the one in the current directory.

	nprog-gen run ./...
	nprog-gen run -write -except 7f3a9c21b0 ./parser

The exit status is 0 when done, 1 for findings under -check, 2 for a usage error, and
3 if not all of the work could be done.`,
		bind: bindRun,
	}
}

func bindRun(set *flag.FlagSet) action {
	var opts run.Options
	bindJudging(set, &opts)
	out := bindOutput(set)
	check := set.Bool("check", false, "exit with status 1 if there is a finding or a crash; with -search=0, an unnoticed mutant")
	set.BoolVar(&opts.Write, "write", false, "add the findings to the tests, in files named *_nprog_test.go")
	set.Func("only", "write only the findings with these `IDS`", parseIDs(&opts.Only))
	set.Func("except", "write all but the findings with these `IDS`", parseIDs(&opts.Except))
	bindOperators(set, &opts.Project)
	set.BoolVar(&opts.Project.Mutants.Pointless, "pointless", false, "also mutate logging, capacity hints, and zeros returned beside an error")
	set.BoolVar(&opts.Verdict.Constants, "constants", false, "judge the mutants of constant declarations too, at a build each")
	set.BoolFunc("verify", fmt.Sprintf("check %d verdicts by plain builds; -verify=N or -verify=all for more", defaultSample), parseSample(&opts.Verdict.Verify))

	return func(ctx context.Context, c console, args []string) (int, error) {
		switch {
		case len(opts.Only)+len(opts.Except) > 0 && !opts.Write:
			return 0, usageError("-only and -except choose what -write writes; add -write")
		case opts.Write && opts.Search.Effort == 0:
			return 0, usageError("with -search=0 there is nothing to write")
		}
		if err := complete(&opts, args, "."); err != nil {
			return 0, err
		}
		opts.Patches = out.json
		r, err := c.perform(ctx, opts)
		err = errors.Join(err, out.print(c, r, func(style report.Style) string { return report.Text(r, style) }))
		status := c.statusOf(r.Errors)
		if status == exitDone && *check && hasFindings(r, opts.Search.Effort > 0) {
			status = exitFindings
		}
		return status, err
	}
}

// perform shows progress while it does a run. There is always a report, and the error is one of usage.
func (c console) perform(ctx context.Context, opts run.Options) (*finding.Report, error) {
	meter := c.meter()
	defer meter.Close()
	opts.Progress = meter.Stage
	return run.Run(ctx, opts)
}

func hasFindings(r *finding.Report, searched bool) bool {
	if searched {
		return len(r.Findings)+len(r.Crashes) > 0
	}
	return slices.ContainsFunc(r.Mutants, func(m *finding.Mutant) bool { return m.Status.Unnoticed() })
}
