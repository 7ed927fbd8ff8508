package shadow

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
)

// ExecOptions are those of a workload that is a command.
type ExecOptions struct {
	ProgramOptions
	// Inputs, if set, is a directory of saved inputs to replay. The original then runs only in a copy, like the variants.
	Inputs string

	// Otherwise it runs first, for the user, with these. A nil Stdout puts its output into the report.
	Stdin, Stdout, Stderr *os.File
	// Delivered is called when it has ended.
	Delivered func()
}

// The limits of a command's workload.
const (
	maxStdin  = 64 << 20
	maxOutput = 8 << 20 // that is compared, of stdout and of each file
	maxInputs = 10_000
)

// signaled, plus the number of a signal, is the exit status that a shell gives a program which it ended.
const signaled = 128

// InputMark stands, in the arguments of a command, for the path of a saved input.
const InputMark = "{}"

// modePart starts the name of the part that has the permissions of a file.
const modePart = "mode of "

// An invocation is one input of a command.
type invocation struct {
	args  []string
	stdin string
	file  string // the saved input that is the standard input, if any
	rig   *verdict.Rig
}

// A command is the workload of a main package. Its inputs are indexes into its invocations.
type command struct {
	inquiry
	project     *project.Project
	network     sandbox.Network
	invocations []*invocation
}

// Exec runs a command, and then its variants on the same input.
func Exec(ctx context.Context, opts ExecOptions) *finding.Shadowing {
	return perform(ctx, opts.Options, func(s *session) error {
		pkg, err := s.mainPackage()
		if err != nil {
			return err
		}
		c := &command{project: s.set.Project, network: opts.Network}
		if opts.Inputs != "" {
			c.invocations, err = savedInputs(opts.Inputs, opts.Args)
		} else {
			c.invocations, err = s.deliver(ctx, pkg, opts)
		}
		if err = cmp.Or(err, checkNetwork(opts.Network)); err != nil {
			return err
		}
		return s.shadowCommand(ctx, pkg, c)
	})
}

func savedInputs(dir string, args []string) (list []*invocation, _ error) {
	marked := slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, InputMark) })
	var size int64
	err := filepath.WalkDir(dir+string(filepath.Separator), func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("-inputs: %w", err)
		case strings.HasPrefix(d.Name(), ".") && filepath.Clean(name) != filepath.Clean(dir):
			return map[bool]error{true: fs.SkipDir}[d.IsDir()]
		case len(list) == maxInputs:
			return fmt.Errorf("%s has more than %d files; give -inputs a part of it", dir, maxInputs)
		}
		info, err := os.Stat(name)
		switch {
		case err != nil || !info.Mode().IsRegular():
		case marked:
			list = append(list, &invocation{args: substitute(args, InputMark, name)})
		case size+info.Size() > maxStdin:
			return fmt.Errorf("%s has more than %d MiB; give -inputs a part of it, or pass each file's name as %s", dir, maxStdin>>20, InputMark)
		default:
			var text []byte
			text, err = os.ReadFile(name)
			list, size = append(list, &invocation{args: args, stdin: string(text), file: name}), size+info.Size()
		}
		return err
	})
	if err == nil && len(list) == 0 {
		err = fmt.Errorf("%s has no files; put one there for each input", dir)
	}
	return list, err
}

// deliver runs the original for the user, as if we were not there, and keeps what it has read.
func (s *session) deliver(ctx context.Context, pkg *project.Package, opts ExecOptions) ([]*invocation, error) {
	binary, err := s.set.BuildOriginal(ctx, pkg)
	if err != nil {
		return nil, err
	}
	cmd, stdin, stdout := exec.CommandContext(ctx, binary, opts.Args...), &head{limit: maxStdin}, &head{limit: maxOutput}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	if cmd.Stdin, cmd.Stdout, cmd.Stderr = opts.Stdin, opts.Stdout, opts.Stderr; opts.Stdout == nil {
		cmd.Stdout = stdout
	}
	info, err := opts.Stdin.Stat()
	switch {
	case err != nil: // it is closed
		cmd.Stdin = nil
	case info.Mode().IsRegular():
		at, _ := opts.Stdin.Seek(0, io.SeekCurrent)
		_, _ = io.Copy(stdin, io.NewSectionReader(opts.Stdin, at, maxStdin+1)) // the original meets the same error
	case info.Mode()&fs.ModeCharDevice == 0:
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = r.Close() }()
		cmd.Stdin = r
		go func() { // it ends with the input, or once the original has gone
			_, _ = io.Copy(w, io.TeeReader(opts.Stdin, stdin))
			_ = w.Close()
		}()
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, err
	}
	result := finding.Result{Package: pkg.Path, Status: cmd.ProcessState.ExitCode()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Status = signaled + int(status.Signal())
	}
	result.Output, _ = stdout.text()
	s.report.Results = append(s.report.Results, result)
	opts.Delivered()
	text, whole := stdin.text()
	if !whole {
		return nil, fmt.Errorf("the standard input is longer than %d MiB, so no variant was run; save it, and pass its name", maxStdin>>20)
	}
	return []*invocation{{args: opts.Args, stdin: text}}, ctx.Err()
}

func (s *session) shadowCommand(ctx context.Context, pkg *project.Package, c *command) error {
	build, err := s.buildVariants(ctx, pkg)
	if err != nil {
		return err
	}
	c.run = c.runAll
	step, complaints := s.Progress.Stage("running copies of the original", len(c.invocations)), make([]string, len(c.invocations))
	err = s.set.Sandbox.Each(ctx, len(c.invocations), func(ctx context.Context, box *sandbox.Box, i int) error {
		defer step()
		in := c.invocations[i]
		in.rig = verdict.NewRig(c.project, build, pkg, s.Limits)
		first, r, err := c.observe(ctx, box, in.rig.Learn, nil, i)
		if err != nil {
			return err
		}
		complaints[i] = s.hindrance(r)
		c.remember(trial{seen: map[string]observation{first.input: first}})
		if err := in.rig.Fit(ctx, box, c.setup(box, in, nil, io.Discard)); err != nil {
			return err
		}
		return c.runOriginal(ctx, box, []string{first.input})
	})
	if err != nil {
		return err
	}
	if complaint := cmp.Or(complaints...); complaint != "" {
		s.note(complaint)
	}
	variants := s.switched(build, pkg.Links)
	signals, err := c.examineAll(ctx, s.set.Sandbox, variants, s.Progress.Stage("running the variants", len(variants)))
	for _, sig := range signals {
		i, _ := strconv.Atoi(sig.key)
		in := c.invocations[i]
		about := finding.Alarm{Call: commandLine(path.Base(pkg.Path), in.args), Input: clip(in.stdin)}
		if in.file != "" {
			about.Call += commandLine(" <", []string{in.file})
		}
		s.ledger.add(about, c.causeOf(sig, nil))
	}
	s.report.Alarms, _ = s.ledger.alarms()
	s.report.Compared = len(c.invocations)
	return err
}

// hindrance says what is amiss if the original does not do in a box what it does outside.
func (s *session) hindrance(r verdict.Run) string {
	first, _, _ := strings.Cut(strings.TrimSpace(s.set.Localize(r.Output)), "\n")
	switch {
	case r.Limit != "":
		return "in a copy, the original " + r.Limit + "; see -timeout"
	case len(s.report.Results) > 0 && s.report.Results[0].Status > signaled: // as by a closed pipe, which a copy does not have
	case len(s.report.Results) > 0 && s.report.Results[0].Status != r.Code, !r.OK() && strings.Contains(r.Output, "permission denied"):
		return fmt.Sprintf("in a copy, the original exits with status %d, so the variants may have been tried on less than it does. "+
			"They write only inside the module and to $TMPDIR, and have no network; see -writable and -allow. It said: %s", r.Code, cmp.Or(first, "nothing"))
	}
	return ""
}

func (c *command) setup(box *sandbox.Box, in *invocation, edits []*project.Mutant, stdout io.Writer) verdict.Setup {
	return verdict.Setup{On: edits, Adjust: func(cmd *sandbox.Command, _ *switches.Control) {
		if h, ok := stdout.(*head); ok {
			h.kept, h.total = nil, 0 // a run may be made again
		}
		cmd.Args, cmd.Dir, cmd.Network = relocate(c.project, box, in.args), c.project.Sandbox.Map(c.project.Dir), c.network
		cmd.Stdin, cmd.Stdout = strings.NewReader(in.stdin), stdout
	}}
}

func (c *command) runAll(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, inputs []string) (trial, error) {
	reached := map[*project.Mutant]bool{}
	t := trial{map[string]observation{}, func(m *project.Mutant) bool { return reached[m] }}
	for i, in := range c.invocations {
		if inputs != nil && !slices.Contains(inputs, strconv.Itoa(i)) {
			continue
		}
		o, r, err := c.observe(ctx, box, in.rig.Run, edits, i)
		if err != nil {
			return t, err
		}
		if r.Stop != sandbox.Starved {
			t.seen[o.input] = o
		}
		for _, m := range edits {
			reached[m] = reached[m] || in.rig.Reached(r, m)
		}
	}
	return t, nil
}

func (c *command) observe(ctx context.Context, box *sandbox.Box, start launch, edits []*project.Mutant, i int) (observation, verdict.Run, error) {
	o, stdout := observation{input: strconv.Itoa(i)}, &head{limit: maxOutput}
	r, err := start(ctx, box, c.setup(box, c.invocations[i], edits, stdout))
	if err != nil {
		return o, r, err
	}
	status := part{name: "exit status", text: strconv.Itoa(r.Code)}
	if r.Limit != "" {
		status.text, status.shown = "none", "none: it "+r.Limit
	} else if first, _, _ := strings.Cut(strings.TrimSpace(r.Output), "\n"); first != "" && r.Code != 0 {
		status.shown = fmt.Sprintf("%d (%s)", r.Code, c.project.Localize(first))
	}
	text, _ := stdout.text()
	o.parts = []part{status, {name: "stdout", text: c.project.Sandbox.Unmap(text)}}
	changes := box.Changes(maxOutput)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		change, file := changes[name], "file "+filepath.ToSlash(c.project.Relative(name))
		if change.Removed {
			o.parts = append(o.parts, part{name: file, text: "(removed)"})
			continue
		}
		text := cmp.Or(c.project.Sandbox.Unmap(change.Content), "(empty)")
		if change.Mode.IsDir() {
			text = "(a directory)"
		}
		o.parts = append(o.parts, part{name: file, text: text}, part{name: modePart + file, text: change.Mode.String()})
	}
	return o, r, nil
}
