package witness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/testgen"
)

// The limits of a process of the search.
const (
	memoryLimit = 1 << 30
	stackLimit  = 64 << 20
	// A task stops by itself after search.TaskTime, and so does its shrinking, unless a call hangs.
	hangLimit   = 2*search.TaskTime + time.Second
	recordLimit = time.Minute
)

// process runs the harness once, and returns the reports that it lived to write.
func (h *hunt) process(ctx context.Context, box *sandbox.Box, job search.Job, control switches.Control) ([]search.Report, sandbox.Result, error) {
	job.Probes, job.Role = h.job.Probes, h.job.Role
	text, err := json.Marshal(job)
	if err != nil {
		return nil, sandbox.Result{}, err
	}
	p := h.project
	if err := project.Prepare(ctx, box, map[string][]byte{p.HomeFile(search.JobFile): text, p.HomeFile(search.ReportFile): nil, p.HomeFile(search.TrailFile): nil}); err != nil {
		return nil, sandbox.Result{}, err
	}
	binary, err := box.Adopt(ctx, h.build.Binaries[h.Package])
	if err != nil {
		return nil, sandbox.Result{}, err
	}

	reportFile, written := box.Path(p.HomeFile(search.ReportFile)), int64(0)
	flags := p.Flags
	c := sandbox.Command{Path: binary, Limits: sandbox.Limits{Time: recordLimit, Memory: 2 * memoryLimit}}
	if !job.Record {
		flags.Run, flags.Skip = "^"+testgen.HarnessTest+"$", ""
		flags.Test = slices.DeleteFunc(slices.Clone(flags.Test), func(flag string) bool { return strings.HasPrefix(flag, "-test.cpu=") })
		c.Network.Access, c.Limits = sandbox.Offline, sandbox.Limits{Time: hangLimit, Memory: memoryLimit}
		c.Progress = func() bool {
			info, err := os.Stat(reportFile)
			grew := err == nil && info.Size() > written
			if grew {
				written = info.Size()
			}
			return grew
		}
	}
	c.Args, control.Stack = flags.TestArgs(nil, nil, nil), stackLimit
	result, err := p.RunTests(ctx, box, h.Package, control, c)
	if err != nil {
		return nil, result, err
	}
	text, _ = os.ReadFile(reportFile) // if a mutant removed it, there are no reports
	var reports []search.Report
	for line := range bytes.Lines(text) {
		var r search.Report
		if json.Unmarshal(line, &r) != nil {
			break // cut short
		}
		if r.Bug != "" {
			return nil, result, fmt.Errorf("this is a bug in nprog-gen, so please report it; -search=0 avoids it: %s", r.Bug)
		}
		reports = append(reports, r)
	}
	return reports, result, nil
}

// alone does one task on some inputs in a fresh process, with some switches on from its start. It returns nil if the process dies.
func (h *hunt) alone(ctx context.Context, box *sandbox.Box, task search.Task, inputs []search.Input, on ...switches.Switch) (*search.Report, error) {
	job := search.Job{Package: h.job.Package, Traits: h.job.Traits, Concurrent: h.concurrent, Witnesses: inputs, Tasks: []search.Task{task}}
	reports, _, err := h.process(ctx, box, job, switches.Control{On: on})
	if err != nil || len(reports) == 0 {
		return nil, err
	}
	return &reports[0], nil
}

// replayOriginal returns what two fresh processes agree on, or nil.
func (h *hunt) replayOriginal(ctx context.Context, box *sandbox.Box, inputs []search.Input) (*search.Report, error) {
	first, err := h.alone(ctx, box, search.Task{Kind: search.Replay}, inputs)
	if first == nil {
		return nil, err
	}
	again, err := h.alone(ctx, box, search.Task{Kind: search.Replay}, inputs)
	if again == nil {
		return nil, err
	}
	for i := range inputs {
		first.Outcomes[i], _ = value.Common(first.Outcomes[i], again.Outcomes[i])
	}
	return first, nil
}

// sitesAtStart checks that the harness starts, and returns the sites that run before it does.
func (h *hunt) sitesAtStart(ctx context.Context) (map[int]bool, error) {
	sites := map[int]bool{}
	return sites, h.project.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error {
		job := search.Job{Tasks: []search.Task{{Kind: search.Replay}}}
		reports, result, err := h.process(ctx, box, job, switches.Control{Watch: h.build.Sites})
		if err != nil {
			return err
		}
		if len(reports) == 0 {
			first, _, _ := strings.Cut(strings.TrimSpace(h.project.Localize(result.Output)), "\n")
			return &startFailure{"the package's init or TestMain does not get through without the network: " + first}
		}
		trace, err := os.ReadFile(box.Path(h.project.HomeFile(switches.TraceFile)))
		for line := range strings.Lines(string(trace)) {
			var site int
			if _, err := fmt.Sscanf(line, string(switches.Reached)+"%d", &site); err == nil {
				sites[site] = true
			}
		}
		return err
	})
}
