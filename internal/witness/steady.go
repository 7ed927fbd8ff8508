package witness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
)

// Shake runs the tests that the witnesses would become as a wary user would: many times, in any order, among
// the package's own, and under the race detector if they can start goroutines. Those that fail become unwritable.
func (f *Finder) Shake(ctx context.Context, r *Result) error {
	const rounds = 4
	for range rounds {
		files, testOf, err := f.writableTests(r)
		if err != nil || len(files) == 0 {
			return err
		}
		var failed []string
		err = f.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) (err error) {
			failed, err = f.shake(ctx, box, r, files, slices.Compact(slices.Sorted(maps.Values(testOf))))
			return err
		})
		if err != nil || !blame(testOf, failed, "its test fails when it is repeated, shuffled or checked for races") {
			return err
		}
	}
	return nil
}

// shake returns the tests that failed.
func (f *Finder) shake(ctx context.Context, box *sandbox.Box, r *Result, files map[string][]byte, ours []string) (failed []string, err error) {
	p := f.project
	race := r.concurrent && !p.Flags.Sanitized()
	binary, err := p.BuildPlain(ctx, box, r.Package, "shake", files, fmt.Sprint("-race=", race || slices.Contains(p.Flags.Build, "-race=true")))
	if _, refused := project.Refusal(err); refused && race { // the detector needs cgo, and not every platform has it
		binary, err = p.BuildPlain(ctx, box, r.Package, "shake", files)
	}
	if err != nil {
		return nil, err
	}
	run := func(names []string, together bool, count int) (sandbox.Result, error) {
		if err := project.Prepare(ctx, box, files); err != nil {
			return sandbox.Result{}, err
		}
		args := append(f.flagsFor(names, together).TestArgs(nil, nil, nil), fmt.Sprint("-test.count=", count), fmt.Sprint("-test.shuffle=", f.Seed%(1<<62)))
		return p.RunTests(ctx, box, r.Package, switches.Control{}, sandbox.Command{Path: binary, Args: args, Limits: sandbox.Limits{Time: time.Minute}})
	}
	const repeats = 20
	all, err := run(ours, false, repeats)
	if err != nil {
		return nil, err
	}
	if all.OK() {
		all, err = run(ours, true, 2)
		return verdict.FailedTests(all.Output), err
	}
	// A goroutine that one test has left behind may race, or end the process, while another runs.
	for _, name := range ours {
		alone, err := run([]string{name}, false, repeats)
		if err != nil {
			return nil, err
		}
		if !alone.OK() {
			failed = append(failed, name)
		}
	}
	if len(failed) == 0 {
		failed = verdict.FailedTests(all.Output)
	}
	if len(failed) == 0 {
		return ours, nil
	}
	return failed, nil
}
