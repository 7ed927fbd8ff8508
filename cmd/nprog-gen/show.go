package main

import (
	"context"
	"flag"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/run"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/variants"
)

func showCommand() command {
	return command{
		name: "show", args: "[flags] ID [packages]", summary: "explain one mutant, or list the edits of a variant",
		help: `Show judges one mutant afresh, searches for a witness of it, and prints all that is
known. The first four characters of an id will do. With no packages, it looks in ./...
For a stored variant, whose id is v1, v2 and so on, it lists the edits.

	nprog-gen show 7f3a9c21b0
	nprog-gen show v3 ./parser`,
		bind: bindShow,
	}
}

func bindShow(set *flag.FlagSet) action {
	var opts run.Options
	bindJudging(set, &opts)
	asJSON := set.Bool("json", false, "print one JSON document, as run does")
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := completeWithID(&opts, args); err != nil {
			return 0, err
		}
		if variant, ok := system.Index(opts.ID); ok {
			r, err := variants.Show(ctx, opts.Project, variant, false)
			if err != nil {
				return 0, err
			}
			out := output{json: *asJSON, verbose: true}
			return exitDone, out.print(c, r, func(style report.Style) string { return report.Variant(r.Mutants, r.Notes, style) })
		}
		opts.Patches, opts.Verdict.Constants = *asJSON, true
		r, err := c.perform(ctx, opts)
		switch {
		case err != nil:
		case *asJSON:
			err = c.printJSON(r)
		case len(r.Mutants) > 0:
			err = c.print(report.Mutant(r.Mutants[0], c.style(true)))
		}
		return c.statusOf(r.Errors), err
	}
}

func completeWithID(opts *run.Options, args []string) error {
	if len(args) == 0 || args[0] == "" {
		return usageError("give the id of a mutant, which run prints in square brackets, or of a variant, such as v1")
	}
	opts.ID, opts.Project.Mutants.Pointless = strings.Trim(args[0], "[]"), true
	opts.Project.Mutants.Operators, opts.Project.Listed = analyzer.Operators(), system.KeepStored
	return complete(opts, args[1:], "./...")
}
