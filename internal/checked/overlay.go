package checked

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/source"
)

// A Command is a run of go build or go test.
type Command struct {
	Dir, Verb             string
	Args                  []string
	Stdin, Stdout, Stderr *os.File
}

// A FlagError says that a flag of the go command cannot be honoured.
type FlagError struct{ Message string }

func (e *FlagError) Error() string { return e.Message }

// An invocation is a Command, understood.
type invocation struct {
	Config
	args []string // for the go command
	logs bool
}

// Run runs the go command with the checks woven in, and returns its exit status.
func Run(ctx context.Context, c Command) (int, error) {
	in, err := c.understand()
	if err != nil {
		return 0, err
	}
	t, err := open(ctx, in.Config)
	if err != nil {
		return 0, err
	}
	for _, flag := range t.Defaults {
		flags, _ := gotool.ParseArguments([]string{strings.Trim(flag, `"'`)})
		if len(flags) > 0 && flags[0].Name != "vet" && refusal(flags[0]) != "" {
			return 0, &FlagError{"in GOFLAGS, " + refusal(flags[0])}
		}
	}
	files, err := t.overlay(ctx, c.Verb == "test", in.logs)
	if err != nil {
		return 0, err
	}
	args := []string{c.Verb}
	if len(files) == 0 {
		_, _ = fmt.Fprintln(c.Stderr, "nprog-gen: there are no checks to weave into these packages") // there is nowhere else to say it
	} else {
		dir, err := os.MkdirTemp("", "nprog-overlay")
		if err != nil {
			return 0, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		overlay, err := gotool.WriteOverlay(dir, files)
		if err != nil {
			return 0, err
		}
		if args = append(args, overlay.Flag); c.Verb == "test" {
			args = append(args, "-vet=off") // vet needs the support on the disk
		}
	}
	cmd := exec.Command("go", append(args, in.args...)...) //nolint:noctx // Plainly interrupts it
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.Dir, c.Stdin, c.Stdout, c.Stderr
	err = gotool.Plainly(ctx, cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (c Command) understand() (invocation, error) {
	flags, patterns := gotool.ParseArguments(c.Args)
	in := invocation{Config: Config{Dir: c.Dir, Patterns: patterns}, args: slices.Clone(c.Args)}
	if len(patterns) == 0 {
		in.Patterns = []string{"."}
	}
	for _, flag := range slices.Backward(flags) {
		switch why := refusal(flag); {
		case why != "":
			return in, &FlagError{why}
		case slices.Contains(strings.Fields("tags mod modfile race msan asan"), flag.Name):
			in.Flags.Build = slices.Insert(in.Flags.Build, 0, "-"+flag.Name+"="+flag.Value)
			continue
		case flag.Name == "C" && filepath.IsAbs(flag.Value):
			in.Dir = flag.Value
		case flag.Name == "C":
			in.Dir = filepath.Join(c.Dir, flag.Value)
		case flag.Name != "onviolation":
			continue
		case c.Verb != "build":
			return in, &FlagError{"-onviolation is for build; in a test, a violation is always a failure"}
		case flag.Value != "log" && flag.Value != "panic":
			return in, &FlagError{"-onviolation is panic or log; for a handler, put //nprog:handler above a func(error)"}
		default:
			in.logs = flag.Value == "log"
		}
		in.args = slices.Delete(in.args, flag.Start, flag.End)
	}
	return in, nil
}

func refusal(flag gotool.Argument) string {
	switch {
	case strings.HasPrefix(flag.Name, "cover") && flag.Value != "false":
		return "-" + flag.Name + " would drop the checks, since the go command ignores an overlay when it measures coverage.\n" +
			"Run nprog-gen instrument -commit, and then go test -tags nprog -cover"
	case flag.Name == "overlay":
		return "-overlay is how the checks are woven in, and the go command takes only one; use nprog-gen instrument"
	case flag.Name == "vet" && flag.Value != "off":
		return "-vet cannot see into the overlay; run go vet by itself"
	}
	return ""
}

// overlay returns the woven files of all the user's packages that a build has.
func (t *tree) overlay(ctx context.Context, tests, logs bool) (map[string][]byte, error) {
	withDeps := t.tool
	withDeps.Flags.Build = append(slices.Clip(t.tool.Flags.Build), "-deps")
	listed, err := withDeps.List(ctx, t.patterns)
	if err != nil {
		return nil, err
	}
	linked := map[string]bool{}
	for _, l := range listed {
		if len(l.Match) > 0 && l.ForTest == "" || tests {
			for _, imported := range append(l.Deps, l.ImportPath) {
				linked[imported] = true
			}
		}
	}
	listed = slices.DeleteFunc(listed, func(l gotool.Listed) bool {
		own := l.Module != nil && l.Module.Main || l.ImportPath == "command-line-arguments"
		isTestMain := l.Name == "main" && strings.HasSuffix(l.ImportPath, ".test") && len(l.Match) == 0
		return !own || !linked[l.ImportPath] || isTestMain || l.Error != nil
	})
	// A package that imports the one under test is listed only as it is built for that test.
	seen := map[string]bool{}
	for i := range listed {
		listed[i].ImportPath, _, _ = strings.Cut(listed[i].ImportPath, " ")
	}
	slices.SortStableFunc(listed, func(a, b gotool.Listed) int { return cmp.Compare(a.ForTest, b.ForTest) })
	listed = slices.DeleteFunc(listed, func(l gotool.Listed) bool {
		again := seen[l.Dir]
		seen[l.Dir] = true
		return again
	})
	units, err := t.read(ctx, listed, func(l gotool.Listed) bool { return tests && len(l.Match) > 0 })
	if err != nil || !slices.ContainsFunc(units, func(u unit) bool { return len(u.Checks) > 0 }) {
		return nil, err
	}
	home, homeDir, err := t.mainModule()
	if err != nil {
		return nil, err
	}
	const hidden = "_nprog" // so that ./... does not match it
	support := path.Join(home, hidden, enforce.Support)
	files, err := supportFiles(filepath.Join(homeDir, hidden, enforce.Support), logs)
	panics := !tests && !logs && !slices.ContainsFunc(units, func(u unit) bool { return u.Handler != nil })
	for _, u := range units {
		err = errors.Join(err, u.splice(files, enforce.Weaver{Support: support, Place: u.place, Panics: panics}))
	}
	for _, l := range listed {
		for _, name := range paths(l.Dir, l.TestGoFiles, l.XTestGoFiles) {
			if tests && len(l.Match) > 0 && err == nil {
				if files[name] == nil {
					files[name], err = os.ReadFile(name)
				}
				files[name] = enforce.WatchTests(files[name], support)
			}
		}
	}
	for name, text := range files {
		if _, missing := os.Stat(name); missing == nil {
			files[name] = named(name, text)
		}
	}
	return files, err
}

// named makes the compiler's messages name a file, and not its stand-in.
func named(name string, src []byte) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, src, parser.PackageClauseOnly)
	if err != nil || strings.Contains(name, "*/") {
		return src
	}
	at := fset.Position(file.Package)
	return source.Splice(src, source.Edit{Start: at.Offset, End: at.Offset, Text: fmt.Sprintf("/*line %s:%d:%d*/", at.Filename, at.Line, max(1, at.Column))})
}

// mainModule returns the path and the directory of the first main module.
func (t *tree) mainModule() (module, dir string, _ error) {
	text, err := os.ReadFile(filepath.Join(t.Roots[0], "go.mod"))
	return modfile.ModulePath(text), t.Roots[0], err
}

func supportFiles(dir string, logs bool) (map[string][]byte, error) {
	support, err := probe.Checks(enforce.Support)
	files := map[string][]byte{}
	for name, text := range support {
		files[filepath.Join(dir, name)] = text
	}
	if logs {
		files[filepath.Join(dir, "logs.go")] = []byte("package " + enforce.Support + "\n\nfunc init() { Logs = true }\n")
	}
	return files, err
}

func (u unit) splice(into map[string][]byte, weaver enforce.Weaver) error {
	woven, err := weaver.Package(u.Set, u.source)
	for name, file := range woven {
		src, failure := u.source(name)
		if err = cmp.Or(err, failure); err == nil {
			into[name] = file.Splice(src)
		}
	}
	return err
}
