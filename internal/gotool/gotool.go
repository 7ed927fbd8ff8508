// Package gotool runs the go command with the user's flags, the same for loading, building and testing.
package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A Tool is the go command, set up for one tree.
type Tool struct {
	Dir   string
	Env   []string // added to ours
	Flags Flags
	// Exec runs a command to its end.
	Exec func(context.Context, *exec.Cmd) error
}

// Plainly is an Exec that ends only the command itself after an interruption.
func Plainly(ctx context.Context, cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill() // it may have ended
		}
	})()
	return cmd.Wait()
}

// An Error is what a go command that failed has printed.
type Error struct{ Output string }

func (e *Error) Error() string { return e.Output }

func (t Tool) run(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("go", args...) //nolint:noctx // Exec ends it, with its children
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.Dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), t.Env...)
	err := t.Exec(ctx, cmd)
	if _, failed := errors.AsType[*exec.ExitError](err); failed && stderr.Len() > 0 {
		return nil, &Error{strings.TrimSpace(stderr.String())}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("the go command is not on PATH; install Go from https://go.dev/dl")
	}
	return stdout.Bytes(), err
}

// A Listed is a package as go list describes it.
type Listed struct {
	ImportPath, Name, Dir, ForTest               string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles  []string
	Deps, Match                                  []string
	Module                                       *struct {
		Path, Dir string
		Main      bool
	}
	Error *struct{ Pos, Err string }
}

// List lists the packages that the patterns match, and their test binaries.
func (t Tool) List(ctx context.Context, patterns []string) ([]Listed, error) {
	const fields = "-json=ImportPath,Name,Dir,ForTest,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,EmbedFiles,TestEmbedFiles,XTestEmbedFiles,Deps,Match,Module,Error"
	out, err := t.run(ctx, slices.Concat([]string{"list", "-e", "-test", fields}, t.Flags.Build, []string{"--"}, patterns)...)
	var list []Listed
	for dec := json.NewDecoder(bytes.NewReader(out)); err == nil && dec.More(); {
		list = append(list, Listed{})
		err = dec.Decode(&list[len(list)-1])
	}
	return list, err
}

// Vet returns what go vet has to say of a package.
func (t Tool) Vet(ctx context.Context, path string) (string, error) {
	_, err := t.run(ctx, slices.Concat([]string{"vet"}, t.Flags.Build, []string{path})...)
	if complaint, ok := errors.AsType[*Error](err); ok {
		return complaint.Output, nil
	}
	return "", err
}

// Build builds a command.
func (t Tool) Build(ctx context.Context, path, binary string, flags ...string) error {
	_, err := t.run(ctx, slices.Concat([]string{"build", "-o", binary}, t.Flags.Build, flags, []string{path})...)
	return err
}

// BuildTest builds the test binary of a package.
func (t Tool) BuildTest(ctx context.Context, path, binary string, flags ...string) error {
	args := []string{"test", "-c", "-vet=off", "-o", binary}
	// Like go test, leave out debugging data. These come first so that the user's own win.
	args = append(args, "-ldflags=-s -w", "-gcflags=-e -dwarf=false")
	_, err := t.run(ctx, slices.Concat(args, t.Flags.Build, flags, []string{path})...)
	return err
}
