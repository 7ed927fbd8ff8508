package witness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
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
		err = f.project.Sandbox.Each(ctx, 1, func(ctx context.Context, box *sandbox.Box, _ int) (err error) {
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
	for _, run := range []struct {
		together bool
		count    int
	}{{false, 20}, {true, 2}} {
		if err := project.Prepare(ctx, box, files); err != nil {
			return nil, err
		}
		args := append(f.flagsFor(ours, run.together).TestArgs(nil, nil, nil), fmt.Sprint("-test.count=", run.count), fmt.Sprint("-test.shuffle=", f.Seed%(1<<62)))
		result, err := p.RunTests(ctx, box, r.Package, switches.Control{}, sandbox.Command{Path: binary, Args: args, Limits: sandbox.Limits{Time: time.Minute}})
		if err != nil {
			return nil, err
		}
		names := verdict.FailedTests(result.Output)
		// A goroutine that a test has left behind may end the process, or race, while another runs.
		if !run.together && len(names) == 0 && !result.OK() {
			names = slices.DeleteFunc(slices.Clone(ours), func(name string) bool {
				return !strings.Contains(result.Output, "."+name+"(") && !strings.Contains(result.Output, "."+name+".")
			})
			if len(names) == 0 && result.Stop == sandbox.Exited {
				names = ours
			}
		}
		failed = append(failed, names...)
	}
	return failed, nil
}
