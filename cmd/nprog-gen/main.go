// Nprog-gen shows what a package's tests miss, and writes the missing tests.
//
// Usage:
//
//	nprog-gen run [flags] [packages]
//	nprog-gen show [flags] ID [packages]
//	nprog-gen apply [flags] ID [packages]
//	nprog-gen variants [flags] [packages]
//	nprog-gen shadow test [flags] [packages]
//	nprog-gen shadow exec [flags] PKG -- ARGS
//	nprog-gen shadow http [flags] PKG -- ARGS
//	nprog-gen generate [flags] [packages]
//	nprog-gen test [flags] [packages]
//	nprog-gen build [flags] [packages]
//	nprog-gen instrument [flags] [packages]
//	nprog-gen vet [flags] [packages]
//	nprog-gen grade [flags] [packages]
//	nprog-gen suggest [flags] [packages]
//
// Run "nprog-gen help COMMAND" for a command's flags.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/report"
)

// The exit statuses.
const (
	exitDone       = 0
	exitFindings   = 1
	exitUsage      = 2
	exitIncomplete = 3
)

func main() {
	if isVetTool(os.Args[1:]) {
		unitchecker.Main(analyzer.Checks())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(console{os.Stdin, os.Stdout, os.Stderr}.dispatch(ctx, os.Args[1:]))
}

// A command is one job of the program.
type command struct {
	name, args, summary, help string
	// passesOn says that what follows -- is for another program. The action gets it after a "--" of its own.
	passesOn bool
	// verbatim says that all the arguments are the go command's.
	verbatim bool
	// bind declares the flags, and returns what does the job once they are parsed.
	bind func(*flag.FlagSet) action
}

type action func(ctx context.Context, c console, args []string) (status int, err error)

func commands() []command {
	return []command{
		runCommand(), showCommand(), applyCommand(),
		variantsCommand(), shadowTestCommand(), shadowExecCommand(), shadowHTTPCommand(), generateCommand(),
		testCommand(), buildCommand(), instrumentCommand(), vetCommand(), gradeCommand(), suggestCommand(),
	}
}

// A usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

type console struct{ in, out, err *os.File }

func (c console) dispatch(ctx context.Context, args []string) int {
	if len(args) == 0 {
		c.warn(overview())
		return exitUsage
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		if len(args) == 0 {
			return c.finish(exitDone, c.print(overview()))
		}
		name, args = args[0], append(slices.Clip(args[1:min(2, len(args))]), "-help")
		if name != "shadow" {
			args = []string{"-help"}
		}
	}
	if name == "shadow" {
		if len(args) > 0 && slices.Contains([]string{"-h", "-help", "--help"}, args[0]) {
			return c.finish(exitDone, c.print(overview()))
		}
		if len(args) == 0 || !slices.Contains([]string{"test", "exec", "http"}, args[0]) {
			return c.finish(exitUsage, usageError("say what to shadow: nprog-gen shadow test, shadow exec or shadow http, with flags after that"))
		}
		name, args = name+" "+args[0], args[1:]
	}
	i := slices.IndexFunc(commands(), func(cmd command) bool { return cmd.name == name })
	if i < 0 {
		c.warn(fmt.Sprintf("nprog-gen: unknown command %q\n\n%s", name, overview()))
		return exitUsage
	}
	cmd := commands()[i]
	set := flag.NewFlagSet(name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	do := cmd.bind(set)
	if cmd.verbatim && (len(args) == 0 || !slices.Contains([]string{"-h", "-help", "--help"}, args[0])) {
		return c.finish(do(ctx, c, args))
	}
	var passed []string
	if i := slices.Index(args, "--"); i >= 0 && cmd.passesOn {
		args, passed = args[:i], args[i:]
	}
	err := set.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		return c.finish(exitDone, c.print(cmd.manual(set)))
	}
	if i := slices.IndexFunc(set.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }); err == nil && i >= 0 {
		err = fmt.Errorf("%s comes after %s; put flags first", set.Arg(i), set.Arg(0))
	}
	if err != nil {
		return c.finish(exitUsage, usageError(fmt.Sprintf("%v\nRun 'nprog-gen help %s' for its flags.", err, name)))
	}
	return c.finish(do(ctx, c, slices.Concat(set.Args(), passed)))
}

// finish reports an error, and returns the exit status.
func (c console) finish(status int, err error) int {
	if err == nil {
		return status
	}
	c.complain(finding.Error{Message: err.Error()})
	_, usage := errors.AsType[usageError](err)
	if _, id := errors.AsType[*project.IDError](err); usage || id {
		return exitUsage
	}
	return exitIncomplete
}

func (c console) print(text string) error {
	_, err := c.out.WriteString(text)
	return err
}

func (c console) warn(text string) { _, _ = c.err.WriteString(text) } // there is nowhere else to say it

func (c console) complain(e finding.Error) { c.warn("nprog-gen: " + report.Error(e) + "\n") }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

func (c console) style(verbose bool) report.Style {
	return report.Style{Verbose: verbose, Color: isTerminal(c.out) && os.Getenv("NO_COLOR") == ""}
}

func (c console) meter() *report.Meter {
	return &report.Meter{Out: c.err, Terminal: isTerminal(c.err) && os.Getenv("CI") == "", Now: time.Now}
}

func overview() string {
	var text strings.Builder
	text.WriteString("nprog-gen shows what a package's tests miss, and writes the missing tests.\n\nUsage:\n\n")
	for _, cmd := range commands() {
		fmt.Fprintf(&text, "\tnprog-gen %-34s  %s\n", cmd.name+" "+cmd.args, cmd.summary)
	}
	return text.String() + "\nRun 'nprog-gen help COMMAND' for more.\n"
}

func (cmd command) manual(set *flag.FlagSet) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: nprog-gen %s %s\n\n%s\n", cmd.name, cmd.args, cmd.help)
	if cmd.verbatim {
		return text.String()
	}
	text.WriteString("\nFlags:\n\n")
	var passed []string
	set.VisitAll(func(f *flag.Flag) {
		if f.Usage == gotool.PassedOn {
			passed = append(passed, "-"+f.Name)
			return
		}
		value, usage := flag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "false"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(&text, "  %-16s %s\n", "-"+f.Name+" "+value, strings.ReplaceAll(usage, "\n", "\n"+strings.Repeat(" ", 19)))
	})
	return text.String() + "\nAs for the go command: " + strings.Join(passed, " ") + "\n"
}
