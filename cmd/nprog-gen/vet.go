package main

import (
	"context"
	"flag"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/checked"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
)

func vetCommand() command {
	return command{
		name: "vet", args: "[flags] [packages]", summary: "report mistakes in //nprog: directives",
		help: `Vet type-checks the //nprog: checks. It reports a directive that is misspelt or misplaced, and
a check that has a side effect, calls the function that it checks, compares computed floats
exactly, is constant, or can never run. The go command can run it too.

	nprog-gen vet ./...
	go vet -vettool=$(which nprog-gen) ./...

The exit status is 1 if something is left to mend, and 3 if a package does not compile.`,
		bind: bindVet,
	}
}

func bindVet(set *flag.FlagSet) action {
	var config checked.Config
	config.Flags.RegisterBuild(set)
	pass := analyzer.Checks()
	pass.Flags.VisitAll(func(f *flag.Flag) { set.Var(f.Value, f.Name, f.Usage) })
	out := &output{}
	set.BoolVar(&out.json, "json", false, "print one JSON document")
	fix := set.Bool("fix", false, "apply the suggested fixes")
	return func(ctx context.Context, c console, args []string) (_ int, err error) {
		if config.Dir, config.Patterns, err = here(args, "."); err != nil {
			return 0, err
		}
		r := checked.Vet(ctx, config, pass, *fix)
		err = out.print(c, r, func(style report.Style) string { return report.Vetting(r, style) })
		status := c.statusOf(r.Errors)
		if status == exitDone && slices.ContainsFunc(r.Diagnostics, func(d finding.Diagnostic) bool { return !d.Fixed }) {
			status = exitFindings
		}
		return status, err
	}
}

// isVetTool reports whether the go command is calling, for go vet -vettool or go fix -fixtool.
func isVetTool(args []string) bool {
	if len(args) == 0 {
		return false
	}
	return args[0] == "-V=full" || args[0] == "-flags" || strings.HasSuffix(args[len(args)-1], ".cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
}
