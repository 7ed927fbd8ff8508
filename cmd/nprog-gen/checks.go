package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nprog/nprog/internal/checked"
)

func testCommand() command {
	return command{
		name: "test", args: "[flags] [packages]", summary: "go test, with the checks woven in", verbatim: true,
		help: `Test runs go test with the //nprog: checks of the module woven in, through an overlay, so no
file changes. A violation fails the test that meets it, even if the code recovers.

	nprog-gen test -race ./...

It takes the flags of go test, but not those for coverage, -overlay or -vet. The exit status
is that of go test, or 3 if a check does not compile.`,
		bind: bindGo("test"),
	}
}

func buildCommand() command {
	return command{
		name: "build", args: "[flags] [packages]", summary: "go build, with the checks woven in", verbatim: true,
		help: `Build runs go build with the //nprog: checks of the module woven in, through an overlay, so no
file changes. A violation panics; with -onviolation=log it is logged. If a func(error) has
//nprog:handler above it, that is called instead.

	nprog-gen build -onviolation=log -o server ./cmd/server

It takes the flags of go build, but not those for coverage, or -overlay.`,
		bind: bindGo("build"),
	}
}

func bindGo(verb string) func(*flag.FlagSet) action {
	return func(*flag.FlagSet) action {
		return func(ctx context.Context, c console, args []string) (int, error) {
			dir, err := os.Getwd()
			if err != nil {
				return 0, err
			}
			status, err := checked.Run(ctx, checked.Command{Dir: dir, Verb: verb, Args: args, Stdin: c.in, Stdout: c.out, Stderr: c.err})
			if refused, ok := errors.AsType[*checked.FlagError](err); ok {
				err = usageError(refused.Message)
			}
			return status, err
		}
	}
}

func instrumentCommand() command {
	return command{
		name: "instrument", args: "[flags] [packages]", summary: "write source with the checks woven in",
		help: `Instrument writes the checks out as readable Go, which needs only the package internal/nprogcheck
that it adds to the module. With no packages, it takes the one in the current directory.

	nprog-gen instrument -o /tmp/woven ./...   # a copy of the module
	nprog-gen instrument -w ./...              # in place
	nprog-gen instrument -commit ./...         # then: go test -tags nprog ./...
	nprog-gen instrument -undo ./...`,
		bind: bindInstrument,
	}
}

func bindInstrument(set *flag.FlagSet) action {
	var config checked.Config
	config.Flags.RegisterBuild(set)
	out := set.String("o", "", "write a copy of the module to `DIR`, which must be new or empty")
	jobs := map[*bool]func(context.Context, checked.Config) ([]checked.Change, error){
		set.Bool("w", false, "rewrite the files themselves"):                                           checked.InPlace,
		set.Bool("commit", false, "add woven twins of the files, which are built under the tag nprog"): checked.Commit,
		set.Bool("undo", false, "take out what -w and -commit have put in"):                            checked.Undo,
	}
	return func(ctx context.Context, c console, args []string) (_ int, err error) {
		var chosen []func(context.Context, checked.Config) ([]checked.Change, error)
		for given, job := range jobs {
			if *given {
				chosen = append(chosen, job)
			}
		}
		if *out != "" {
			chosen = append(chosen, func(ctx context.Context, config checked.Config) ([]checked.Change, error) {
				dir, err := filepath.Abs(*out)
				if err != nil {
					return nil, err
				}
				return checked.Copy(ctx, config, dir)
			})
		}
		if len(chosen) != 1 {
			return 0, usageError("give one of -o DIR, -w, -commit and -undo")
		}
		if config.Dir, config.Patterns, err = here(args, "."); err != nil {
			return 0, err
		}
		changes, err := chosen[0](ctx, config)
		var text strings.Builder
		for _, change := range changes {
			fmt.Fprintf(&text, "%s %s\n", change.Verb, change.File)
		}
		if err == nil && len(changes) == 0 {
			text.WriteString("Nothing is woven into these packages.\n")
		}
		return exitDone, errors.Join(err, c.print(text.String()))
	}
}
