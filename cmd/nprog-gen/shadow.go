package main

import (
	"context"
	"flag"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/shadow"
	"github.com/nprog/nprog/internal/system"
)

// bindShadow declares the flags that all workloads have.
func bindShadow(set *flag.FlagSet, opts *shadow.Options) *output {
	bindLimits(set, &opts.Project, &opts.Limits)
	bounded(set, &opts.Variants, "n", 0, 1, system.MaxVariants, "run only the first `N` variants")
	return bindOutput(set)
}

// alarmed returns the exit status of a shadow run, and prints its errors.
func (c console) alarmed(r *finding.Shadowing) int {
	status := c.statusOf(r.Errors)
	if status == exitDone && (len(r.Alarms) > 0 || slices.ContainsFunc(r.Results, func(result finding.Result) bool { return result.Status != 0 })) {
		return exitFindings
	}
	return status
}

func shadowTestCommand() command {
	return command{
		name: "shadow test", args: "[flags] [packages]", summary: "run tests on the variants too, and compare each call",
		help: `Shadow test runs the tests on the original and on the stored variants, and compares what
each call into the package comes to. A difference is an alarm: on that input the original
is wrong, or no test pinned it down when the variants were built. An edit that makes a
failing test pass is offered as a fix.

	nprog-gen shadow test ./...
	nprog-gen shadow test -tags integration -run Import ./store

The exit status is 1 after an alarm or a failing test, and 3 if not all could be compared.`,
		bind: bindShadowTest,
	}
}

func bindShadowTest(set *flag.FlagSet) action {
	var opts shadow.TestOptions
	opts.Project.Flags.Register(set)
	out := bindShadow(set, &opts.Options)
	set.BoolVar(&opts.Write, "write", false, "add each edit's first alarm to the tests, expecting the original's result")
	set.Func("only", "write only the alarms with these `IDS`", parseIDs(&opts.Only))
	return func(ctx context.Context, c console, args []string) (int, error) {
		if len(opts.Only) > 0 && !opts.Write {
			return 0, usageError("-only chooses what -write writes; add -write")
		}
		if err := locate(&opts.Project, args, "."); err != nil {
			return 0, err
		}
		meter := c.meter()
		opts.Progress = meter.Stage
		r := shadow.Test(ctx, opts)
		meter.Close()
		err := out.print(c, r, func(style report.Style) string { return report.Results(r.Results) + report.Shadowing(r, "call", style) })
		return c.alarmed(r), err
	}
}
