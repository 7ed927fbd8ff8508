package verdict

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// The limits on a mutant, each raised for a suite that needs more.
const (
	timeLimit   = 8 * time.Second // plus three times the usual time
	switchCPU   = time.Second     // plus three times the usual; after that, a plain build decides
	turnLimit   = 1 << 13
	stackLimit  = 8 << 20 // for a suite with no more than smallHeap
	smallHeap   = 12 << 20
	outputLimit = 32 << 20
)

// A runner runs one program: a suite with some switches on, or a plain build of it.
type runner struct {
	*judge
	box   *sandbox.Box
	suite *suite

	on    []switches.Switch
	plain string            // the binary, if it has no switches
	files map[string][]byte // what differs from the snapshot

	original bool   // no mutant: watch it, and limit only its time
	admit    string // a flaky test to run all the same
	args     []string
	skip     []string
	adjust   func(*sandbox.Command, *switches.Control)
	gauge    bool // see whether a recursion counts
	shared   bool // the mutant is about state that tests share, so no test can kill it alone
}

func (j *judge) switched(box *sandbox.Box, s *suite, on ...switches.Switch) runner {
	return runner{judge: j, box: box, suite: s, on: on, original: len(on) == 0, files: j.Tests}
}

// An outcome is the result of one process.
type outcome struct {
	sandbox.Result
	trace  trace
	failed []string // the top-level tests that reported a failure
	doubt  string   // why it says nothing about the mutant
	limits sandbox.Limits
}

func (o outcome) passed() bool { return o.OK() && o.doubt == "" }

// run runs some tests, or all if tests is nil.
func (r runner) run(ctx context.Context, tests []string) (outcome, error) {
	s := r.suite
	if err := project.Prepare(ctx, r.box, r.files); err != nil {
		return outcome{}, err
	}
	c, control, err := r.command(ctx, tests)
	if err != nil {
		return outcome{}, err
	}
	if r.adjust != nil {
		r.adjust(&c, &control)
	}
	serial, turn := s.serial.Load(), s.turn.RLocker()
	if serial {
		turn = &s.turn
	}
	turn.Lock()
	result, err := r.project.RunTests(ctx, r.box, s.Package, control, c)
	turn.Unlock()
	if err != nil {
		return outcome{}, err
	}
	news := func(words string) bool {
		return !result.OK() && strings.Contains(result.Output, words) && !strings.Contains(s.usual.Output, words)
	}
	if !serial && news("address already in use") {
		s.serial.Store(true)
		return r.run(ctx, tests)
	}

	text, lost := os.ReadFile(r.box.Path(r.project.HomeFile(switches.TraceFile)))
	o := outcome{Result: result, trace: parseTrace(string(text)), failed: FailedTests(result.Output), limits: c.Limits}
	if result.Code == switches.ExitEarly {
		o.failed = append(o.failed, o.trace.failed...)
	}
	if control.Stack > 0 && len(r.on) == 1 && o.overflowed() && !r.gauge {
		r.gauge = true
		return r.run(ctx, tests)
	}
	switch {
	case r.original:
	case result.Stop == sandbox.Starved:
		o.doubt = "the machine was too busy to tell whether the tests would end"
	case r.plain == "" && lost == nil && !o.trace.live && result.Stop == sandbox.Exited:
		o.doubt = "the tests ended before the mutant was switched on"
	case result.OK() && !sawPass(result.Output) && sawPass(s.usual.Output):
		o.doubt = "the process exited with status 0 before the tests had ended"
	case news("no space left on device"):
		o.doubt = "the disk may have been full"
	case news(": permission denied"):
		o.doubt = "the tests were denied something, perhaps by the sandbox; -writable allows a path"
	}
	return o, nil
}

func (r runner) command(ctx context.Context, tests []string) (c sandbox.Command, control switches.Control, err error) {
	s, flags := r.suite, r.project.Flags
	if r.Flags != nil {
		flags = *r.Flags
	}
	skip := slices.DeleteFunc(s.flakyTests(), func(name string) bool { return name == r.admit })
	skip = append(skip, r.skip...)
	c.Path, c.Limits.Time = r.plain, timeLimit+3*s.usual.Time
	if r.plain == "" {
		skip = append(skip, s.disturbed...)
		c.Path, err = r.box.Adopt(ctx, s.binary)
	}
	c.Args = append(flags.TestArgs(s.usual.trace.tests, tests, skip), r.args...)
	if r.original {
		c.Limits.Time, control.Watch = flags.Timeout, max(1, r.build.Sites)
		if s.usual.Time > 0 {
			c.Limits.Time = min(flags.Timeout, 2*timeLimit+10*s.usual.Time)
		}
		return c, control, err
	}

	usual := s.usual.trace
	c.Args, c.Overdue = append(c.Args, "-test.failfast"), 2*s.timeOf(tests)
	c.Limits.Memory, c.Limits.Output = max(int64(r.MemoryMB)<<20, 4*usual.memory, s.memory), outputLimit+100*s.usual.Printed
	control = switches.Control{On: r.on, Usual: usual.turns, Gauge: r.gauge}
	patient := r.Patient || s.patient
	if !patient {
		control.Turns = turnLimit
	}
	if !patient && r.plain == "" {
		control.Stack = int(min(stackLimit+16*max(0, usual.memory-smallHeap), 1e9))
		c.Limits.CPU = switchCPU + 3*min(s.usual.CPU, time.Duration(runtime.NumCPU())*s.timeOf(tests))
		if r.Killers != nil {
			c.Limits.CPU -= switchCPU * 2 / 3
		}
	}
	return c, control, err
}

func sawPass(output string) bool { return strings.Contains(output, "PASS\n") }

// FailedTests returns the top-level tests that failed, by the output of their binary.
func FailedTests(output string) (names []string) {
	for line := range strings.Lines(output) {
		// The mark need not start its line, if a test has printed half of one.
		if before, rest, ok := strings.Cut(line, "--- FAIL: "); ok && (before == "" || strings.TrimSpace(before) != "") {
			name, _, _ := strings.Cut(rest, " ")
			if name, _, _ = strings.Cut(name, "/"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// culprits names the tests to blame for a failure. There are none if it was outside all tests.
func (o outcome) culprits() []string {
	names := slices.Clone(o.failed)
	if o.trace.live {
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(o.trace.tests, name) })
	}
	if n := len(o.trace.running); len(names) == 0 && n > 0 {
		return o.trace.running[n-1:]
	}
	return names
}

// suspects is killer, or all the tests that it could as well have been.
func (o outcome) suspects() []string {
	if len(o.failed) == 0 {
		return slices.Compact(slices.Sorted(slices.Values(o.trace.running)))
	}
	culprits := o.culprits()
	return culprits[:min(1, len(culprits))]
}

func (o outcome) killer() string { return cmp.Or(append(o.culprits(), "")...) }

func (o outcome) overflowed() bool { return strings.Contains(o.Output, "fatal error: stack overflow") }

func (o outcome) outOfMemory() bool {
	return o.Stop == sandbox.OutOfMemory || strings.Contains(o.Output, "fatal error: runtime: out of memory") || strings.Contains(o.Output, "fatal error: out of memory")
}

// limit describes the limit that a process ran into, if any.
func (o outcome) limit() string {
	switch {
	case o.Stop == sandbox.OutOfTime:
		return "ran into the time limit"
	case o.Stop == sandbox.OutOfOutput:
		return "ran into the output limit"
	case o.outOfMemory():
		return "ran into the memory limit"
	case o.Code == switches.ExitEarly && o.trace.endless != "":
		return "ran into the step limit, in the loop at " + o.trace.endless
	case o.overflowed():
		return "ran into the stack limit"
	}
	return ""
}

// cause describes a failure.
func (o outcome) cause() string {
	who := cmp.Or(o.killer(), "the test binary")
	if len(o.suspects()) > 1 {
		who = "a parallel test"
	}
	if limit := o.limit(); limit != "" {
		return who + " " + limit
	}
	for _, sign := range [][2]string{
		{"all goroutines are asleep", "deadlocked"},
		{"unexpected call to os.Exit(0)", "called os.Exit(0)"},
		{"WARNING: DATA RACE", "has a data race"},
		{"panic: ", "panicked"},
		{"fatal error: ", "crashed"},
	} {
		if strings.Contains(o.Output, sign[0]) {
			return who + " " + sign[1]
		}
	}
	if len(o.failed) == 0 {
		return fmt.Sprintf("%s exited with status %d", who, o.Code)
	}
	return who + " failed"
}
