// Package checked brings checks to life in the user's own tree: in builds and tests through an overlay,
// and as source to keep. It also lints them.
package checked

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/gotool"
)

// Config names some packages.
type Config struct {
	Dir      string
	Patterns []string
	Flags    gotool.Flags
}

// A tree is the workspace of a job.
type tree struct {
	*gotool.Workspace
	tool     gotool.Tool
	patterns []string
}

// A unit is a package with its checks.
type unit struct {
	*contract.Set
	module *packages.Module
}

func open(ctx context.Context, config Config) (*tree, error) {
	w, err := gotool.Discover(ctx, config.Dir, config.Flags)
	if err != nil {
		return nil, err
	}
	return &tree{w, gotool.Tool{Dir: w.Dir, Flags: config.Flags, Exec: gotool.Plainly}, config.Patterns}, nil
}

// named lists the packages that the patterns match, which all have to be the user's.
func (t *tree) named(ctx context.Context) ([]gotool.Listed, error) {
	listed, err := t.tool.List(ctx, t.patterns)
	listed = slices.DeleteFunc(listed, func(l gotool.Listed) bool { return l.ForTest != "" || len(l.Match) == 0 })
	for _, l := range listed {
		if l.Dir == "" && l.Error != nil || l.Name == "" && l.Error != nil && l.Error.Pos == "" {
			return nil, fmt.Errorf("%s\nName a package of this module; go list ./... shows them", l.Error.Err)
		}
		if l.Module == nil || !l.Module.Main {
			return nil, fmt.Errorf("%s is not a package of this module; go list ./... shows those that are", l.ImportPath)
		}
	}
	if err == nil && len(listed) == 0 {
		err = fmt.Errorf("%s matches no package; go list ./... shows what there is", strings.Join(t.patterns, " "))
	}
	return listed, err
}

func paths(dir string, lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		all = append(all, filepath.Join(dir, name))
	}
	return all
}

// mayHaveDirectives spares most packages the type check.
func mayHaveDirectives(files []string) bool {
	mention := regexp.MustCompile(`(?i)(//|/\*) *(n[a-z]{3,5}|[a-z]{0,2}prog)(-gen)?( ?:|[ .;_](req|ens|inv|ass))`)
	return slices.ContainsFunc(files, func(name string) bool {
		text, err := os.ReadFile(name)
		return err != nil || mention.Match(text)
	})
}

// read returns the checks of some packages, and of the tests of those for which tests holds.
func (t *tree) read(ctx context.Context, listed []gotool.Listed, tests func(gotool.Listed) bool) (units []unit, _ error) {
	var plain, tested []string
	for _, l := range listed {
		files, testFiles := paths(l.Dir, l.GoFiles, l.CgoFiles), paths(l.Dir, l.TestGoFiles, l.XTestGoFiles)
		names := []string{l.ImportPath}
		if l.ImportPath == "command-line-arguments" {
			names = slices.Concat(files, testFiles)
		}
		if tests(l) && mayHaveDirectives(testFiles) {
			tested = append(tested, names...)
		} else if mayHaveDirectives(files) {
			plain = append(plain, names...)
		}
	}
	var loaded []*packages.Package
	for i, load := range []func(context.Context, []string) ([]*packages.Package, error){t.tool.Load, t.tool.LoadTests} {
		// The go command takes either files or packages.
		files := slices.DeleteFunc(slices.Clone([][]string{plain, tested}[i]), func(name string) bool { return !filepath.IsAbs(name) })
		for _, names := range [][]string{files, slices.DeleteFunc([][]string{plain, tested}[i], filepath.IsAbs)} {
			if len(names) > 0 {
				more, err := load(ctx, names)
				if loaded = append(loaded, more...); err != nil {
					return nil, err
				}
			}
		}
	}
	var errs []error
	for _, pkg := range loaded {
		if pkg.IllTyped || len(pkg.Errors) > 0 {
			errs = append(errs, t.doesNotBuild(pkg))
			continue
		}
		units = append(units, unit{contract.Read(contract.Loaded(pkg, t.GOROOT)), pkg.Module})
		errs = append(errs, units[len(units)-1].Err())
	}
	return units, t.explain(errors.Join(errs...))
}

func (t *tree) doesNotBuild(pkg *packages.Package) error {
	return fmt.Errorf("%s does not compile:\n%s", pkg.PkgPath, gotool.LoadErrors(pkg))
}

// explain names files as the user would.
func (t *tree) explain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.ReplaceAll(err.Error(), t.Dir+string(filepath.Separator), ""))
}

func (t *tree) relative(name string) string {
	if rel, err := filepath.Rel(t.Dir, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}

// place names a clause from the top of its module, so that a binary holds no path of this machine.
func (u unit) place(pos token.Position) string {
	name := filepath.Base(pos.Filename)
	if u.module != nil {
		name = filepath.ToSlash(strings.TrimPrefix(pos.Filename, u.module.Dir+string(filepath.Separator)))
	}
	return fmt.Sprint(name, ":", pos.Line)
}

// source returns a file, provided that it is still the one that was type-checked.
func (u unit) source(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	for _, file := range u.Files {
		if tok := u.Fset.File(file.FileStart); err == nil && tok.Name() == name && tok.Size() != len(text) {
			err = fmt.Errorf("%s changed while it was being read; try again", name)
		}
	}
	return text, err
}
