package main

import (
	"context"
	"flag"

	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/variants"
)

func variantsCommand() command {
	return command{
		name: "variants", args: "[flags] [packages]", summary: "build and store variants that pass the tests",
		help: `Variants finds the mutants that pass the tests, and composes them into N variants that pass
them too. It stores those in each package's testdata/nprog/variants.json, for you to commit
and for shadow and generate to use. With no packages, it takes the one in the current directory.

	nprog-gen variants ./...
	nprog-gen variants -paper -n 8 ./parser`,
		bind: bindVariants,
	}
}

func bindVariants(set *flag.FlagSet) action {
	var opts variants.Options
	bindMutants(set, &opts.Project)
	bindOperators(set, &opts.Project)
	bindLimits(set, &opts.Project, &opts.Verdict)
	out := bindOutput(set)
	set.BoolVar(&opts.Paper, "paper", false, "use the published algorithm: random deletes and appends in covered code")
	bounded(set, &opts.N, "n", 25, 1, system.MaxVariants, "build `N` variants")
	bounded(set, &opts.K, "k", 0, 0, 1e6, "put at most `N` edits into each (default: any number; 30 with -paper)")
	bounded(set, &opts.Mutants, "mutants", 0, 0, 1e9, "judge only `N` mutants of each package (default: all; 400 with -paper)")
	bounded(set, &opts.Tries, "tries", 50, 1, 1e6, "make a variant smaller after `N` compositions that fail the tests")
	bounded(set, &opts.Search.Effort, "search", 1500, 0, 1e9, "try `N` inputs on each mutant to see what it changes; 0 to use all unseen")
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := locate(&opts.Project, args, "."); err != nil {
			return 0, err
		}
		meter := c.meter()
		opts.Verdict.Seed, opts.Search.Seed, opts.Progress = opts.Project.Mutants.Seed, opts.Project.Mutants.Seed, meter.Stage
		r := variants.Build(ctx, opts)
		meter.Close()
		err := out.print(c, r, func(style report.Style) string { return report.Composition(r, style) })
		return c.statusOf(r.Errors), err
	}
}
