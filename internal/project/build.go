package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/weave"
)

// A Plan says which test binaries to build, and what to weave into them.
type Plan struct {
	Suites  []*Package
	Mutants []*Mutant
	Meter   weave.Meter
	// Programs asks for the commands that the suites are, and not for their tests.
	Programs bool
	// Logged are the packages that log the calls which enter them.
	Logged []*Package
	// Marks are passed on to [weave.File].
	Marks map[token.Pos]int
	// Checks, if set, are woven in too.
	Checks *Watched
	// Tests are test files to add or replace, by path.
	Tests map[string][]byte
	// Built, if set, is called after each binary.
	Built func()
}

// A Build is the result of a plan.
type Build struct {
	Binaries map[*Package]string
	// Failed has the suites without a binary: with an error if they do not compile as they are either.
	Failed map[*Package]error
	// Switches lacks the mutants that cannot stand behind one.
	Switches map[*Mutant]switches.Switch
	Sites    int
}

// Support returns the import path of the run-time support in a build of the suites.
func Support(suites []*Package) string { return suites[0].module + "/nprogsupport" }

// Build builds test binaries with every mutant behind a switch. One site that
// does not compile costs only the mutants on its line their switches.
func (p *Project) Build(ctx context.Context, plan Plan) (*Build, error) {
	b := &Build{Binaries: map[*Package]string{}, Failed: map[*Package]error{}}
	omitted := weave.Omissions{}
	for round, pending := 1, plan.Suites; len(pending) > 0; round++ {
		files, err := p.weave(plan, omitted, b)
		if err != nil {
			return nil, err
		}
		refused, err := p.buildAll(ctx, Plan{Suites: pending, Programs: plan.Programs, Built: plan.Built}, files, b.Binaries)
		if err != nil {
			return nil, err
		}
		if round == 1 && len(refused) > 0 {
			unwoven, err := p.unwoven(plan)
			if err != nil {
				return nil, err
			}
			broken, err := p.buildAll(ctx, Plan{Suites: slices.Collect(maps.Keys(refused)), Programs: plan.Programs}, unwoven, map[*Package]string{})
			if err != nil {
				return nil, err
			}
			for suite, output := range broken {
				b.Failed[suite] = p.DoesNotBuild(output)
				delete(refused, suite)
			}
		}
		pending = slices.Collect(maps.Keys(refused))
		if !omitted.Add(strings.Join(slices.Collect(maps.Values(refused)), "\n"), p.Tool.Dir, files, round) {
			for _, suite := range pending {
				b.Failed[suite] = nil
			}
			break
		}
	}
	return b, nil
}

// unwoven returns the files that a plan adds.
func (p *Project) unwoven(plan Plan) (map[string][]byte, error) {
	support, err := probe.Files(Support(plan.Suites), p.Sandbox.Home())
	if err != nil {
		return nil, err
	}
	overlay := map[string][]byte{}
	maps.Copy(overlay, plan.Tests)
	for name, text := range support {
		overlay[filepath.Join(plan.Suites[0].moduleDir, "nprogsupport", name)] = text
	}
	return overlay, nil
}

// weave returns the overlay of a plan, and notes its switches in b.
func (p *Project) weave(plan Plan, omitted weave.Omissions, b *Build) (map[string][]byte, error) {
	overlay, err := p.unwoven(plan)
	if err != nil {
		return nil, err
	}
	byFile, mutated := map[string][]*analyzer.Mutant{}, map[*Package]bool{}
	for _, m := range plan.Mutants {
		if mutated[m.Package] = true; m.Host.Kind != analyzer.NoHost {
			byFile[m.Position.Filename] = append(byFile[m.Position.Filename], &m.Mutant)
		}
	}

	weaver := weave.Weaver{Switches: Support(plan.Suites) + "/switches", Meter: plan.Meter}
	assigned := map[*analyzer.Mutant]switches.Switch{}
	for _, pkg := range p.Packages {
		var names []string
		logged := slices.Contains(plan.Logged, pkg)
		if slices.Contains(plan.Suites, pkg) && !plan.Programs {
			names = slices.Concat(pkg.Files, pkg.testFilesWith(plan.Tests))
		} else if mutated[pkg] || logged || slices.Contains(plan.Suites, pkg) || slices.ContainsFunc(pkg.Files, func(name string) bool { return plan.Checks.in(name) != nil }) {
			names = pkg.Files
		}
		files := make([]weave.File, len(names))
		for i, name := range names {
			files[i] = weave.File{Name: name, Source: plan.Tests[name], Mutants: byFile[name], Omit: omitted[name], Checks: plan.Checks.in(name)}
			if logged {
				files[i].LogAs = pkg.Path
			}
			if pkg.Loaded != nil {
				files[i].Syntax, files[i].Types = pkg.syntaxOf(name), pkg.Loaded.TypesInfo
				files[i].Marks = plan.Marks
			}
			if files[i].Source == nil {
				if files[i].Source, err = p.Source(name); err != nil {
					return nil, err
				}
			}
		}
		woven, err := weaver.Package(files, assigned)
		if err != nil {
			return nil, err
		}
		maps.Copy(overlay, woven)
	}
	b.Sites, b.Switches = weaver.Sites(), map[*Mutant]switches.Switch{}
	for _, m := range plan.Mutants {
		if on, ok := assigned[&m.Mutant]; ok {
			b.Switches[m] = on
		}
	}
	return overlay, nil
}

func (pkg *Package) syntaxOf(name string) *ast.File {
	for _, file := range pkg.Loaded.Syntax {
		if pkg.Loaded.Fset.File(file.FileStart).Name() == name {
			return file
		}
	}
	return nil
}

func (pkg *Package) testFilesWith(added map[string][]byte) []string {
	names := slices.Clone(pkg.TestFiles)
	for _, name := range slices.Sorted(maps.Keys(added)) {
		if filepath.Dir(name) == pkg.Dir && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// buildAll adds to binaries, and returns the compiler's output for the suites that it refused.
func (p *Project) buildAll(ctx context.Context, plan Plan, files map[string][]byte, binaries map[*Package]string) (map[*Package]string, error) {
	suites, built, build := plan.Suites, plan.Built, p.Tool.BuildTest
	if plan.Programs {
		build = p.Tool.Build
	}
	dir, err := p.Sandbox.TempDir()
	if err != nil {
		return nil, err
	}
	overlay, err := gotool.WriteOverlay(dir, files)
	if err != nil {
		return nil, err
	}
	paths, errs := make([]string, len(suites)), make([]error, len(suites))
	var group errgroup.Group
	group.SetLimit(p.jobs)
	for i, suite := range suites {
		group.Go(func() error {
			paths[i] = filepath.Join(dir, strconv.Itoa(i), suite.binaryName(!plan.Programs))
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = build(ctx, suite.Path, paths[i], overlay.Flag)
			}
			if errs[i] == nil && built != nil {
				built()
			}
			return nil
		})
	}
	_ = group.Wait() // errs has the errors
	refused := map[*Package]string{}
	for i, suite := range suites {
		switch output, ok := Refusal(errs[i]); {
		case ok:
			refused[suite] = overlay.Undo(output)
		case errs[i] != nil:
			return nil, errs[i]
		default:
			binaries[suite] = paths[i]
		}
	}
	return refused, nil
}

// Refusal returns the compiler's messages, if the error of a build is about the code and not about the machine.
func Refusal(err error) (string, bool) {
	failure, ok := errors.AsType[*gotool.Error](err)
	if !ok || regexp.MustCompile(`no space left on device|disk quota exceeded|signal: killed|cannot allocate memory`).MatchString(failure.Output) {
		return "", false
	}
	return failure.Output, true
}

func (pkg *Package) binaryName(test bool) string {
	name := filepath.Base(pkg.Path)
	if test {
		name += ".test"
	}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return name
}

// BuildOriginal builds a command from the user's own tree, as go build would. It writes nothing there.
func (p *Project) BuildOriginal(ctx context.Context, pkg *Package) (string, error) {
	dir, err := p.Sandbox.TempDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, pkg.binaryName(false))
	return binary, gotool.Tool{Dir: p.Dir, Flags: p.Flags, Exec: p.Tool.Exec}.Build(ctx, pkg.Path, binary)
}

// BuildPlain builds a suite's binary in a box as go test would, after putting files there. It has no
// switches, and lasts until the box builds another into the same slot.
func (p *Project) BuildPlain(ctx context.Context, box *sandbox.Box, suite *Package, slot string, files map[string][]byte, flags ...string) (string, error) {
	if err := Prepare(ctx, box, files); err != nil {
		return "", err
	}
	binary, err := box.Output(slot, suite.binaryName(true))
	if err != nil {
		return "", err
	}
	return binary, p.ToolIn(box).BuildTest(ctx, suite.Path, binary, flags...)
}

// ToolIn returns the go command for the copy in a box.
func (p *Project) ToolIn(box *sandbox.Box) gotool.Tool {
	tool := p.Tool
	tool.Dir = box.Path(tool.Dir)
	if p.WorkFile != "" {
		tool.Env = append(slices.Clone(tool.Env), "GOWORK="+box.Path(p.Sandbox.Map(p.WorkFile)))
	}
	return tool
}

// Prepare makes a box equal to the snapshot but for some files.
func Prepare(ctx context.Context, box *sandbox.Box, files map[string][]byte) error {
	if err := errors.Join(box.Compute(ctx), box.Reset(ctx)); err != nil {
		return err
	}
	for name, text := range files {
		if err := box.Put(name, text); err != nil {
			return fmt.Errorf("preparing the copy: %w", err)
		}
	}
	return nil
}

// HomeFile returns the path of a file through which we talk to a woven binary.
func (p *Project) HomeFile(name string) string { return filepath.Join(p.Sandbox.Home(), name) }

// RunTests runs a test binary of a suite as go test would, with the switches set. The box must be prepared.
func (p *Project) RunTests(ctx context.Context, box *sandbox.Box, suite *Package, control switches.Control, c sandbox.Command) (sandbox.Result, error) {
	err := errors.Join(box.Put(p.HomeFile(switches.ControlFile), []byte(control.String())), box.Put(p.HomeFile(switches.TraceFile), nil))
	if err != nil {
		return sandbox.Result{}, err
	}
	c.Dir, c.Limits.Reserves = cmp.Or(c.Dir, suite.Dir), p.Flags.Sanitized()
	c.Env = append(slices.Clip(c.Env), "PATH="+strings.Join([]string{filepath.Join(p.GOROOT, "bin"), os.Getenv("PATH")}, string(filepath.ListSeparator)))
	if p.WorkFile != "" && os.Getenv("GOWORK") != "" {
		c.Env = append(c.Env, "GOWORK="+box.Path(p.Sandbox.Map(p.WorkFile)))
	}
	return box.Run(ctx, c)
}
