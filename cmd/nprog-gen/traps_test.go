//go:build traps && unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
)

// audited is how many mutants of each status are held against plain go test.
const audited = 2

// TestTraps is described in testdata/traps/README.md.
func TestTraps(t *testing.T) {
	expectations, err := filepath.Glob("testdata/traps/*/EXPECT.md")
	fixture.Must(t, err)
	for _, expect := range expectations {
		t.Run(filepath.Base(filepath.Dir(expect)), func(t *testing.T) {
			t.Parallel()
			trap{t, copyTree(t, filepath.Dir(expect))}.spring()
		})
	}
}

type trap struct {
	*testing.T
	dir string
}

func copyTree(t *testing.T, from string) string {
	dir := filepath.Join(t.TempDir(), "m")
	fixture.Must(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

func (t trap) files() map[string]string {
	files := map[string]string{}
	fixture.Must(t, filepath.WalkDir(t.dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = string(fixture.Read(t, path))
		}
		return err
	}))
	return files
}

func (t trap) run(flags ...string) (r finding.Report, output string, status int) {
	own := strings.Fields(t.files()[filepath.Join(t.dir, "ARGS")])
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "nprog-gen", slices.Concat([]string{"run", "-json"}, own, flags, []string{"./..."})...)
	cmd.Dir, cmd.Stderr = t.dir, &stderr
	out, err := cmd.Output()
	if json.Unmarshal(out, &r) != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return r, string(out) + stderr.String(), cmd.ProcessState.ExitCode()
}

func (t trap) spring() {
	before := t.files()
	r, output, status := t.run()
	if !maps.Equal(before, t.files()) || strings.Contains(output, "TRIPWIRE") {
		t.Error("the run changed the tree, or called what it must not")
	}
	exits, audit := []string{"0"}, status == 0
	for line := range strings.Lines(before[filepath.Join(t.dir, "CHECKS")]) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "exit":
			exits = strings.Fields(rest)
		case "no-audit":
			audit = false
		default:
			if !holds(word, rest, r.Mutants, output) {
				t.Errorf("does not hold: %s", line)
			}
		}
	}
	if !slices.Contains(exits, strconv.Itoa(status)) {
		t.Errorf("exit status %d, want one of %v: %v", status, exits, r.Errors)
	}
	if !audit {
		return
	}
	for _, status := range []finding.Status{finding.Killed, finding.Survived, finding.Uncovered} {
		t.audit(r.Mutants, func(m *finding.Mutant) bool { return m.Status == status }, status != finding.Killed)
	}
	writable := func(m *finding.Mutant) bool { return m.Witness != nil && m.Witness.Writable }
	if slices.ContainsFunc(r.Mutants, writable) {
		r, _, _ = t.run("-write")
		if out, err := fixture.Go(t, copyTree(t.T, t.dir), "test", "-vet=off", "./..."); err != nil {
			t.Fatalf("the written tests fail:\n%s", out)
		}
		t.audit(r.Mutants, writable, false)
	}
}

func holds(word, rest string, mutants []*finding.Mutant, output string) bool {
	all := func(ok func(*finding.Mutant) bool) bool {
		return !slices.ContainsFunc(mutants, func(m *finding.Mutant) bool { return !ok(m) })
	}
	switch word {
	case "says":
		return strings.Contains(output, rest)
	case "only":
		return all(func(m *finding.Mutant) bool { return m.Status == finding.Skipped || string(m.Status) == rest })
	case "untouched":
		return all(func(m *finding.Mutant) bool { return m.Status == finding.Skipped || m.File != rest })
	}
	how, code, _ := strings.Cut(rest, " ")
	mutants = slices.DeleteFunc(slices.Clone(mutants), func(m *finding.Mutant) bool {
		if how == "delete" {
			return m.Operator != how || !slices.Equal(strings.Fields(m.Original), strings.Fields(code))
		}
		adds := func(line string) bool { return strings.HasPrefix(line, "+") && strings.Contains(line, code) }
		return m.Operator == "delete" || m.Operator == "append" || !slices.ContainsFunc(strings.Split(m.Patch, "\n"), adds)
	})
	switch word {
	case "never-killed":
		return all(func(m *finding.Mutant) bool { return m.Status != finding.Killed })
	case "no-witness":
		return len(mutants) > 0 && all(func(m *finding.Mutant) bool { return m.Witness == nil })
	}
	return len(mutants) > 0 && all(func(m *finding.Mutant) bool { return string(m.Status) == word })
}

// audit applies the patches of some of the chosen mutants, and sees whether the tests pass.
func (t trap) audit(mutants []*finding.Mutant, chosen func(*finding.Mutant) bool, pass bool) {
	mutants = slices.DeleteFunc(slices.Clone(mutants), func(m *finding.Mutant) bool { return !chosen(m) })
	slices.SortFunc(mutants, func(a, b *finding.Mutant) int { return strings.Compare(a.ID, b.ID) })
	for _, m := range mutants[:min(len(mutants), audited)] {
		dir := copyTree(t.T, t.dir)
		git := exec.CommandContext(t.Context(), "git", "apply", "--whitespace=nowarn")
		git.Dir, git.Stdin = dir, strings.NewReader(m.Patch)
		fixture.Must(t, git.Run())
		fixture.MustGo(t, dir, "test", "-vet=off", "-exec=true", "./...")

		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		test := exec.CommandContext(ctx, "sh", "-c", "ulimit -d 3000000; exec go test -vet=off -count=1 -failfast -timeout=10s ./...")
		test.Dir, test.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		test.Cancel = func() error { return syscall.Kill(-test.Process.Pid, syscall.SIGKILL) }
		err := test.Run()
		cancel()
		if _, failed := errors.AsType[*exec.ExitError](err); failed == pass {
			t.Errorf("%s:%d %s is %s (%s), but go test says: %v\n%s", m.File, m.Line, m.Operator, m.Status, m.Reason, err, m.Patch)
		}
	}
}
