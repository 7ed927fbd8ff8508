package gotool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// A Workspace is what the go command would use from a directory. Its paths have no symbolic links.
type Workspace struct {
	Dir        string
	Roots      []string // the main modules, those that they replace by a relative path, and the workspace's own files
	Repository string   // the repository that holds them all, if any
	WorkFile   string   // go.work, if any
	GOROOT     string
	GOFLAGS    string // what is left when Flags has taken its share
	Flags      Flags
	Defaults   []string // all of GOFLAGS
	Foreign    string   // the target of builds, if this machine cannot run it
}

// oldestGo is the language version of the run-time support.
const oldestGo = "go1.22"

// Discover finds the workspace of a directory, and changes nothing in it.
func Discover(ctx context.Context, dir string, flags Flags) (*Workspace, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	tool := Tool{Dir: dir, Exec: Plainly}
	out, err := tool.run(ctx, "env", "-json", "GOMOD", "GOWORK", "GOROOT", "GOFLAGS", "GOVERSION", "GOOS", "GOARCH", "GOHOSTOS")
	if err != nil {
		return nil, err
	}
	var env struct{ GOMOD, GOWORK, GOROOT, GOFLAGS, GOVERSION, GOOS, GOARCH, GOHOSTOS string }
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, err
	}
	if err := checkVersion(env.GOVERSION, runtime.Version()); err != nil {
		return nil, err
	}

	w := &Workspace{Dir: dir, GOROOT: env.GOROOT, Defaults: splitGOFLAGS(env.GOFLAGS)}
	if env.GOOS != env.GOHOSTOS {
		w.Foreign = env.GOOS + "/" + env.GOARCH
	}
	if w.Flags, w.GOFLAGS, err = flags.withDefaults(env.GOFLAGS); err != nil {
		return nil, err
	}
	switch {
	case env.GOWORK != "" && env.GOWORK != "off":
		err = w.addWorkspace(env.GOWORK)
	case env.GOMOD != "" && env.GOMOD != os.DevNull:
		err = w.addModule(filepath.Dir(env.GOMOD))
	default:
		err = fmt.Errorf("there is no go.mod in %s or above it; change to a module's directory, or make one with go mod init", dir)
	}
	if err != nil {
		return nil, err
	}
	w.Repository = repositoryOf(w.Roots)
	return w, nil
}

func checkVersion(toolchain, ours string) error {
	switch lang := version.Lang(toolchain); {
	case lang == "" || !version.IsValid(ours):
		return nil
	case version.Compare(lang, oldestGo) < 0:
		return fmt.Errorf("the go command is %s; install %s or later", toolchain, oldestGo)
	case version.Compare(lang, version.Lang(ours)) > 0:
		return fmt.Errorf("the go command is %s, but nprog-gen was built with %s and cannot read what it compiles; install nprog-gen again", toolchain, ours)
	}
	return nil
}

func (w *Workspace) addWorkspace(path string) (err error) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return err
	}
	w.WorkFile = filepath.Join(dir, filepath.Base(path))
	work, err := w.parseWork()
	if err != nil {
		return err
	}
	for _, use := range work.Use {
		err = errors.Join(err, w.addModule(resolve(dir, use.Path)))
	}
	w.addReplacements(dir, work.Replace)
	w.addRoot(w.WorkFile)
	w.addRoot(w.WorkFile + ".sum")
	w.addRoot(filepath.Join(dir, "vendor"))
	return err
}

func (w *Workspace) parseWork() (*modfile.WorkFile, error) {
	text, err := os.ReadFile(w.WorkFile)
	if err != nil {
		return nil, err
	}
	return modfile.ParseWork(w.WorkFile, text, nil)
}

// MovedWorkFile returns go.work for a copy of the roots: with the paths of its modules relative.
func (w *Workspace) MovedWorkFile() ([]byte, error) {
	work, err := w.parseWork()
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(w.WorkFile)
	for _, use := range work.Use {
		rel, err := filepath.Rel(dir, resolve(dir, use.Path))
		if err != nil {
			return nil, err
		}
		use.Syntax.Token[len(use.Syntax.Token)-1] = modfile.AutoQuote("./" + filepath.ToSlash(rel))
	}
	return modfile.Format(work.Syntax), nil
}

func (w *Workspace) addModule(dir string) error {
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	mod, err := modfile.Parse(path, text, nil)
	if err != nil {
		return err
	}
	w.addRoot(dir)
	w.addReplacements(dir, mod.Replace)
	return nil
}

func (w *Workspace) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			w.addRoot(filepath.Join(dir, r.New.Path))
		}
	}
}

func (w *Workspace) addRoot(path string) {
	if _, err := os.Stat(path); err == nil && !slices.Contains(w.Roots, path) {
		w.Roots = append(w.Roots, path)
	}
}

func resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func repositoryOf(roots []string) string {
	for dir := roots[0]; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			outside := func(root string) bool { return root != dir && !strings.HasPrefix(root, dir+string(filepath.Separator)) }
			if slices.ContainsFunc(roots, outside) {
				return ""
			}
			return dir
		}
	}
	return ""
}

// IsStandard reports whether an import path is in the standard library.
func (w *Workspace) IsStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	if strings.Contains(first, ".") {
		return false
	}
	files, _ := filepath.Glob(filepath.Join(w.GOROOT, "src", path, "*.go"))
	return len(files) > 0
}
