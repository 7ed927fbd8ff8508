package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/shadow"
	"github.com/nprog/nprog/internal/store"
)

func shadowExecCommand() command {
	return command{
		name: "shadow exec", args: "[flags] PKG -- ARGS", summary: "run a command, and then its variants", passesOn: true,
		help: `Shadow exec runs a command as go run would, and you get its output, files and exit status.
Then the variants run on the same arguments and standard input, each in a copy of the
module and without the network. Alarms about stdout, the exit status and the files written
go to stderr.

	nprog-gen shadow exec ./cmd/report -- -format csv < sales.txt
	nprog-gen shadow exec -inputs testdata/saved ./cmd/report -- -in {}

With -inputs, each file below DIR is the standard input of one run or, if an argument has
{}, is named there. Nothing then runs outside a copy. With -inputs or -json, the report
goes to stdout, and the exit status is 1 after an alarm.`,
		bind: bindShadowExec,
	}
}

func shadowHTTPCommand() command {
	return command{
		name: "shadow http", args: "[flags] PKG -- ARGS", summary: "proxy to a server, and mirror requests to its variants", passesOn: true,
		help: `Shadow http starts a server and its variants on loopback ports, and serves as a reverse proxy
until it is interrupted. Clients get the original's responses. The variants get a copy of each
GET, HEAD and OPTIONS request; they run in copies of the module, and can connect to nothing.
Each server is told its port in $PORT, and by {port} or {addr} in ARGS.

	nprog-gen shadow http -n 8 -alarms alarms.json ./cmd/api -- -listen {addr}

The exit status is 1 after an alarm.`,
		bind: bindShadowHTTP,
	}
}

// bindProgram declares the flags of commands and servers.
func bindProgram(set *flag.FlagSet, opts *shadow.ProgramOptions) (*output, *alarmFile) {
	opts.Project.Flags.RegisterBuild(set)
	opts.Network.Access = sandbox.Listening
	set.Func("allow", "let variants connect to these TCP `PORTS` on any host, or use the whole network with \"all\"", func(list string) error {
		for _, word := range words(list) {
			port, err := strconv.ParseUint(word, 10, 16)
			switch {
			case word == "all":
				opts.Network = sandbox.Network{Access: sandbox.Unrestricted}
			case err != nil || port == 0:
				return errors.New("want port numbers, or all; a port cannot be allowed for one host alone")
			case opts.Network.Access == sandbox.Listening:
				opts.Network.Ports = append(opts.Network.Ports, uint16(port))
			}
		}
		return nil
	})
	var file alarmFile
	set.Func("alarms", "keep the report in `FILE` too, as JSON", file.open)
	return bindShadow(set, &opts.Options), &file
}

// locateProgram splits PKG -- ARGS.
func locateProgram(opts *shadow.ProgramOptions, args []string) error {
	if i := slices.Index(args, "--"); i >= 0 {
		args, opts.Args = args[:i], args[i+1:]
	}
	if len(args) > 1 {
		return usageError(fmt.Sprintf("name one package, and put -- before its arguments: %s -- %s", args[0], args[1]))
	}
	return locate(&opts.Project, args, ".")
}

// An alarmFile keeps the latest report, if it has a name.
type alarmFile struct {
	name    string
	content []byte
}

func (f *alarmFile) open(name string) (err error) {
	f.name = name
	f.content, err = os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(name))
	} else if len(f.content) > 0 && !bytes.Contains(f.content[:min(len(f.content), 100)], []byte(`"alarms"`)) {
		return errors.New("the file holds something else, and would be replaced")
	}
	return err
}

func (f *alarmFile) save(r *finding.Shadowing) error {
	if f.name == "" {
		return nil
	}
	text, err := encodeJSON(r)
	if err == nil {
		err = store.Replace(f.name, f.content, text)
	}
	if err == nil {
		f.content = text
	}
	return err
}

func bindShadowExec(set *flag.FlagSet) action {
	var opts shadow.ExecOptions
	out, file := bindProgram(set, &opts.ProgramOptions)
	set.StringVar(&opts.Inputs, "inputs", "", "replay the saved inputs below `DIR`")
	set.DurationVar(&opts.Project.Flags.Timeout, "timeout", 10*time.Minute, "end a copy of the original after `TIME`")
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := locateProgram(&opts.ProgramOptions, args); err != nil {
			return 0, err
		}
		opts.Stdin, opts.Stderr, opts.Delivered = c.in, c.err, func() {}
		meter, transparent := c.meter(), opts.Inputs == "" && !out.json
		if opts.Inputs != "" {
			opts.Progress = meter.Stage
		}
		if transparent {
			// Whoever reads the output is not to wait for the variants.
			opts.Stdout, c.out = c.out, c.err
			opts.Delivered = func() { _ = opts.Stdout.Close() }
		}
		r := shadow.Exec(ctx, opts)
		meter.Close()
		err := errors.Join(file.save(r), out.print(c, r, func(style report.Style) string { return report.Shadowing(r, "input", style) }))
		status := c.statusOf(r.Errors)
		switch {
		case transparent && len(r.Results) > 0:
			c.finish(exitDone, err)
			return r.Results[0].Status, nil
		case status == exitDone && len(r.Alarms) > 0:
			status = exitFindings
		}
		return status, err
	}
}

func bindShadowHTTP(set *flag.FlagSet) action {
	var opts shadow.HTTPOptions
	out, file := bindProgram(set, &opts.ProgramOptions)
	// Many variants run at once here, beside a server that must not suffer.
	opts.Limits.MemoryMB = 512
	memory := set.Lookup("memory")
	memory.DefValue, memory.Usage = "512", "end a variant that uses more than `MB`"
	set.StringVar(&opts.Listen, "listen", "127.0.0.1:8080", "serve on `ADDRESS`")
	set.DurationVar(&opts.Startup, "startup", 30*time.Second, "wait up to `TIME` for the server to listen")
	set.BoolVar(&opts.Unsafe, "unsafe", false, "mirror all methods, POST and DELETE too")
	set.Func("redact", "keep the headers and fields with these `NAMES` out of alarms too", func(list string) error {
		opts.Redact = append(opts.Redact, words(list)...)
		return nil
	})
	return func(ctx context.Context, c console, args []string) (int, error) {
		if err := locateProgram(&opts.ProgramOptions, args); err != nil {
			return 0, err
		}
		opts.Output, opts.Say = c.err, func(text string) { c.complain(finding.Error{Message: text}) }
		opts.Raised = func(so *finding.Shadowing, first *finding.Alarm) {
			if first != nil {
				c.warn(report.Alarm(first, so.Edits, report.Style{Verbose: out.verbose}))
			}
			c.finish(exitDone, file.save(so))
		}
		r := shadow.HTTP(ctx, opts)
		err := errors.Join(file.save(r), out.print(c, r, func(style report.Style) string { return report.Shadowing(r, "request", style) }))
		return c.alarmed(r), err
	}
}
