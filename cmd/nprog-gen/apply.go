package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/run"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/variants"
)

func applyCommand() command {
	return command{
		name: "apply", args: "[flags] ID [packages]", summary: "put one mutant, or a variant, into the source",
		help: `Apply edits the source file, to debug a mutant or because it turned out to be right.
Comments stay. It keeps no backup, so commit first. With no packages, it looks in ./...

	nprog-gen apply 7f3a9c21b0
	nprog-gen apply v3 ./parser`,
		bind: bindApply,
	}
}

func bindApply(set *flag.FlagSet) action {
	var opts run.Options
	bindMutants(set, &opts.Project)
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := completeWithID(&opts, args); err != nil {
			return 0, err
		}
		if variant, ok := system.Index(opts.ID); ok {
			r, err := variants.Show(ctx, opts.Project, variant, true)
			if err != nil {
				return 0, err
			}
			return exitDone, c.print(report.Variant(r.Mutants, r.Notes, c.style(false)) + fmt.Sprintf("Applied the edits of %s: %d.\n", system.Name(variant), len(r.Mutants)))
		}
		m, err := run.Apply(ctx, opts.Project, opts.ID)
		if err != nil {
			return 0, err
		}
		return exitDone, c.print(report.Mutant(m, c.style(true)) + "Applied to " + m.File + ".\n")
	}
}
