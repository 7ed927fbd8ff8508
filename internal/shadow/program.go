package shadow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/weave"
)

// This file holds what commands and servers have in common.

// ProgramOptions are those of a workload that is a main package.
type ProgramOptions struct {
	Options
	Args []string
	// Network is what the variants, and the copies of the original that they are held against, may do.
	Network sandbox.Network
}

// mainPackage returns the one package that the user has named.
func (s *session) mainPackage() (*project.Package, error) {
	named := slices.DeleteFunc(slices.Clone(s.set.Packages), func(pkg *project.Package) bool { return pkg.Imported })
	if len(named) != 1 {
		return nil, fmt.Errorf("%s matches %d packages; name the one main package", s.Project.Patterns[0], len(named))
	}
	if named[0].Name != "main" {
		return nil, fmt.Errorf("%s is not a main package; name the command that uses it, or try shadow test", named[0].Path)
	}
	return named[0], nil
}

// buildVariants builds a command with the edits of all variants behind switches.
func (s *session) buildVariants(ctx context.Context, pkg *project.Package) (*project.Build, error) {
	build, err := s.set.Build(ctx, project.Plan{Suites: []*project.Package{pkg}, Programs: true, Mutants: s.set.Edits(), Meter: weave.Loops})
	if err != nil {
		return nil, err
	}
	if failure, failed := build.Failed[pkg]; failed {
		return nil, cmp.Or(failure, errors.New("it does not build with the switches, which is a bug in nprog-gen; please report it"))
	}
	return build, nil
}

func checkNetwork(n sandbox.Network) error {
	if err := n.Check(); err != nil {
		return fmt.Errorf("variants cannot be kept from the network: %w. If they can do no harm there, give -allow all", err)
	}
	return nil
}

// relocate makes arguments that are paths mean in a box what they mean to the user.
func relocate(p *project.Project, box *sandbox.Box, args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		flag := regexp.MustCompile(`^--?[\w.-]+=`).FindString(arg)
		path := arg[len(flag):]
		abs := filepath.Join(p.Dir, path)
		switch _, err := os.Stat(abs); {
		case filepath.IsAbs(path):
			args[i] = flag + box.Path(p.Sandbox.Map(path))
		case err == nil && p.Sandbox.Map(abs) == abs:
			args[i] = flag + abs // it leads out of the copy
		}
	}
	return args
}

// substitute replaces placeholders, given in pairs with their values, in each argument.
func substitute(args []string, pairs ...string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.NewReplacer(pairs...).Replace(args[i])
	}
	return args
}

// commandLine spells a command so that a shell would read it back.
func commandLine(name string, args []string) string {
	for _, arg := range args {
		if !regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`).MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		name += " " + arg
	}
	return name
}

// A head keeps the start of what is written to it, and counts the rest. It is safe for concurrent use.
type head struct {
	limit int

	mu    sync.Mutex
	kept  []byte
	total int64
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept, h.total = append(h.kept, p[:min(len(p), h.limit-len(h.kept))]...), h.total+int64(len(p))
	return len(p), nil
}

// text returns what was kept, and whether that is all.
func (h *head) text() (_ string, whole bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.kept), h.total == int64(len(h.kept))
}
