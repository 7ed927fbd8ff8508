package main

import (
	"context"
	"flag"

	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/shadow"
	"github.com/nprog/nprog/internal/variants"
)

func generateCommand() command {
	return command{
		name: "generate", args: "[flags] [packages]", summary: "write the variants out, as tests and fuzz targets",
		help: `Generate writes nprog_variants_test.go into each package that has stored variants. The file
holds copies of the variants' functions, and for each function a test and a fuzz target
that compare them with the original. Plain go test runs it. With no packages, it takes the
one in the current directory, so it serves a //go:generate line.

	nprog-gen generate ./parser
	go test -fuzz FuzzParseVariants ./parser`,
		bind: bindGenerate,
	}
}

func bindGenerate(set *flag.FlagSet) action {
	var opts shadow.Options
	opts.Project.Flags.Register(set)
	out := bindShadow(set, &opts)
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := locate(&opts.Project, args, "."); err != nil {
			return 0, err
		}
		meter := c.meter()
		opts.Progress = meter.Stage
		r := variants.Generate(ctx, opts)
		meter.Close()
		err := out.print(c, r, func(style report.Style) string { return report.Generation(r, style) })
		return c.statusOf(r.Errors), err
	}
}
