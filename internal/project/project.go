// Package project is the ground that every command works on: a snapshot of the user's
// tree, the packages named in it with their mutants, and the one way to build and run their tests.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/sandbox"
)

// Config says what to open.
type Config struct {
	Dir      string
	Patterns []string
	Flags    gotool.Flags
	Mutants  analyzer.Options
	Writable []string
	Jobs     int

	// Also, if set, chooses by their directories among the packages of the module that the named ones link.
	Also func(dir string) bool
	// Listed, if set, is called before the packages are loaded. It may change the snapshot, and the options.
	Listed func(*Project, *analyzer.Options) error
}

// A Project is an open snapshot. Paths in it are the snapshot's until [Project.Relative] turns them back.
type Project struct {
	*gotool.Workspace
	Sandbox  *sandbox.Sandbox
	Tool     gotool.Tool
	Packages []*Package
	Notes    []analyzer.Note

	jobs    int
	sources sync.Map // by path
}

// A Package is one that the user named, or that [Config.Also] chose.
type Package struct {
	Path, Name, Dir string
	// Err says why there is nothing else to know.
	Err error
	// Imported says that the user did not name it.
	Imported bool

	Files, TestFiles []string
	Embeds           []string        // the files that it and its tests embed
	Links            map[string]bool // the import paths in its test binary
	Loaded           *packages.Package
	Mutants          []*Mutant

	module, moduleDir string
	usesCgo           bool
	checks            *contract.Set // once they are read
}

// Open takes the snapshot, loads the packages and finds their mutants.
func Open(ctx context.Context, config Config) (_ *Project, err error) {
	w, err := gotool.Discover(ctx, config.Dir, config.Flags)
	if err != nil {
		return nil, err
	}
	if w.Foreign != "" {
		return nil, fmt.Errorf("tests built for %s cannot run on this machine; unset GOOS", w.Foreign)
	}
	box, err := sandbox.Open(ctx, sandbox.Config{Roots: w.Roots, Around: w.Repository, Writable: config.Writable, Jobs: config.Jobs})
	if err != nil {
		return nil, err
	}
	p := &Project{Workspace: w, Sandbox: box, jobs: config.Jobs}
	defer func() {
		if err != nil {
			err = p.Explain(err)
			p.Close()
		}
	}()
	if w.WorkFile != "" {
		moved, err := w.MovedWorkFile()
		if err = errors.Join(err, box.Rewrite(box.Map(w.WorkFile), moved)); err != nil {
			return nil, err
		}
	}
	p.Tool = gotool.Tool{
		Dir: box.Map(w.Dir), Flags: w.Flags, Exec: box.Trusted,
		Env: []string{"GOFLAGS=" + w.GOFLAGS, "GOWORK=" + cmp.Or(box.Map(w.WorkFile), "off")},
	}
	if p.Tool.Dir != w.Dir {
		if err := os.MkdirAll(p.Tool.Dir, 0o755); err != nil { // in a workspace, it need not be in a module
			return nil, err
		}
	}
	if err := p.list(ctx, config.Patterns); err != nil {
		return nil, err
	}
	if config.Also != nil {
		if err := p.listImports(ctx, config.Also); err != nil {
			return nil, err
		}
	}
	if config.Listed != nil {
		if err := config.Listed(p, &config.Mutants); err != nil {
			return nil, err
		}
	}
	return p, p.load(ctx, config.Mutants)
}

// Close removes the snapshot.
func (p *Project) Close() { p.Sandbox.Close() }

func (p *Project) list(ctx context.Context, given []string) error {
	patterns := slices.Clone(given)
	for i, pattern := range patterns {
		if strings.HasSuffix(pattern, ".go") {
			return fmt.Errorf("%s is a file; name its package instead, such as ./%s", pattern, filepath.ToSlash(filepath.Dir(pattern)))
		}
		if dir, all := strings.CutSuffix(pattern, "/..."); filepath.IsAbs(dir) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				dir = resolved
			}
			if patterns[i] = p.Sandbox.Map(dir); all {
				patterns[i] += "/..."
			}
		}
	}
	listed, err := p.Tool.List(ctx, patterns)
	if err != nil {
		return err
	}
	byPath, matched := map[string]*Package{}, map[string]bool{}
	for _, l := range listed {
		if tested, ok := strings.CutSuffix(l.ImportPath, ".test"); ok && len(l.Match) == 0 && byPath[tested] != nil {
			for _, dep := range l.Deps {
				path, _, _ := strings.Cut(dep, " ")
				byPath[tested].Links[path] = true
			}
		} else if l.ForTest == "" && len(l.Match) > 0 {
			byPath[l.ImportPath] = p.newPackage(l)
			p.Packages = append(p.Packages, byPath[l.ImportPath])
			for _, pattern := range l.Match {
				matched[pattern] = true
			}
		}
	}
	for i, pattern := range patterns {
		if strings.Contains(pattern, "...") && !matched[pattern] && !matched[filepath.Clean(pattern)] {
			p.Packages = append(p.Packages, &Package{Path: given[i], Err: errors.New("the pattern matches no package; go list ./... shows what there is")})
		}
	}
	return nil
}

func (p *Project) listImports(ctx context.Context, wanted func(dir string) bool) error {
	paths := map[string]bool{}
	for _, pkg := range p.Packages {
		maps.Copy(paths, pkg.Links)
	}
	for _, pkg := range p.Packages {
		delete(paths, pkg.Path)
		delete(paths, pkg.Path+"_test")
	}
	if maps.DeleteFunc(paths, func(path string, _ bool) bool { return p.IsStandard(path) }); len(paths) == 0 {
		return nil
	}
	listed, err := p.Tool.List(ctx, slices.Sorted(maps.Keys(paths)))
	for _, l := range listed {
		if l.ForTest == "" && paths[l.ImportPath] && l.Module != nil && l.Module.Main && wanted(l.Dir) {
			pkg := p.newPackage(l)
			pkg.Imported, pkg.TestFiles, p.Packages = true, nil, append(p.Packages, pkg)
		}
	}
	return err
}

func (p *Project) newPackage(l gotool.Listed) *Package {
	paths := func(lists ...[]string) (all []string) {
		for _, name := range slices.Concat(lists...) {
			all = append(all, filepath.Join(l.Dir, name))
		}
		return all
	}
	pkg := &Package{
		Path: p.Sandbox.Unmap(l.ImportPath), Name: l.Name, Dir: l.Dir, Links: map[string]bool{l.ImportPath: true},
		Files: paths(l.GoFiles), TestFiles: paths(l.TestGoFiles, l.XTestGoFiles), Embeds: paths(l.EmbedFiles, l.TestEmbedFiles, l.XTestEmbedFiles),
	}
	for _, dep := range l.Deps {
		pkg.Links[dep] = true
	}
	switch {
	case l.Error != nil && l.Error.Pos == "" && l.Name == "":
		pkg.Err = p.Explain(fmt.Errorf("%s\nName a package of this module; go list ./... shows them", l.Error.Err))
	case l.Error != nil:
		pkg.Err = p.DoesNotBuild(strings.TrimPrefix(l.Error.Pos+": "+l.Error.Err, ": "))
	case l.Module == nil || !l.Module.Main || p.Sandbox.Unmap(l.Dir) == l.Dir:
		pkg.Err = errors.New("it is not in this module; run nprog-gen in a checkout of its own module")
	default:
		pkg.module, pkg.moduleDir, pkg.usesCgo = l.Module.Path, l.Module.Dir, len(l.CgoFiles) > 0
	}
	return pkg
}

// DoesNotBuild makes the error of a package from the compiler's messages.
func (p *Project) DoesNotBuild(messages string) error {
	return p.Explain(fmt.Errorf("it does not compile:\n%s\nFix that and run again", Indent(messages)))
}

// Indent sets off the output of another program.
func Indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}

func (p *Project) load(ctx context.Context, opts analyzer.Options) error {
	byPath := map[string]*Package{}
	var paths []string
	for _, pkg := range p.Packages {
		if pkg.Err == nil && (len(pkg.Files) > 0 || pkg.usesCgo) {
			byPath[pkg.Path], paths = pkg, append(paths, pkg.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	loaded, err := p.Tool.Load(ctx, paths)
	if err != nil {
		return err
	}
	var sound []*packages.Package
	for _, l := range loaded {
		if pkg := byPath[l.PkgPath]; l.IllTyped || len(l.Errors) > 0 {
			pkg.Err = p.DoesNotBuild(gotool.LoadErrors(l))
		} else if contract.IsWoven(l.Types) {
			pkg.Err = errors.New("its checks are woven into its source; take them out with nprog-gen instrument -undo, and leave out -tags nprog")
		} else {
			pkg.Loaded, sound = l, append(sound, l)
		}
	}
	graph, err := gotool.Analyze(ctx, analyzer.Mutants(opts), sound)
	if err != nil {
		return err
	}
	for _, action := range graph.Roots {
		pkg := byPath[action.Package.PkgPath]
		if action.Err != nil {
			pkg.Err = p.Explain(action.Err)
			continue
		}
		result := action.Result.(*analyzer.Result)
		p.Notes = append(p.Notes, result.Notes...)
		for _, m := range result.Mutants {
			pkg.Mutants = append(pkg.Mutants, &Mutant{m, pkg})
		}
	}
	return nil
}

// Source returns a file of the snapshot.
func (p *Project) Source(path string) ([]byte, error) {
	if text, ok := p.sources.Load(path); ok {
		return text.([]byte), nil
	}
	text, err := os.ReadFile(path)
	if err == nil {
		p.sources.Store(path, text)
	}
	return text, err
}

// Relative returns the user's name for a file of the snapshot.
func (p *Project) Relative(path string) string {
	path = p.Sandbox.Unmap(path)
	if rel, err := filepath.Rel(p.Dir, path); err == nil {
		return rel
	}
	return path
}

// Localize names the user's files in a text that names the snapshot's.
func (p *Project) Localize(text string) string {
	return strings.ReplaceAll(p.Sandbox.Unmap(text), p.Dir+string(filepath.Separator), "")
}

// Explain localizes an error.
func (p *Project) Explain(err error) error {
	if text := p.Localize(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// Interpret names the cause of an error that is not about the code: an interruption, or a full disk.
func Interpret(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
		return fmt.Errorf("%w\nMake room; the copies are in %s, and temporary files in %s", err, sandbox.CacheDir(), os.TempDir())
	}
	return err
}
