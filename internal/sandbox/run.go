package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// A Command is a process to run in a box.
type Command struct {
	Path string
	Args []string
	Dir  string   // in the snapshot
	Env  []string // added to ours

	Stdin io.Reader
	// Stdout, if set, gets the standard output, which is then not in the result.
	Stdout io.Writer

	Network Network
	Limits  Limits
	// Overdue, if not 0, is when a process that sleeps starts to lend its core. Before that it may
	// wake at any moment, and tests that watch the clock must not find the machine crowded.
	Overdue time.Duration
	// Progress, if set, is asked when the time is up. If it reports progress, the time starts anew.
	Progress func() bool
}

// A Network is what a process may do with sockets.
type Network struct {
	Access Access
	Ports  []uint16 // the TCP ports, on any host, that one with Listening may connect to
}

// An Access is a degree of freedom on the network.
type Access int

// The degrees.
const (
	Unrestricted Access = iota
	Offline             // no sockets
	Listening           // it may accept TCP connections
)

// Limits bound a process. A zero is no limit.
type Limits struct {
	// Time does not count what the process spends waiting for a core, where the system tells.
	Time time.Duration
	// CPU is enforced only where the system tells how much a running process has used.
	CPU    time.Duration
	Memory int64
	Output int64
	// Reserves says that the process maps far more memory than it uses, as the race detector does.
	Reserves bool
}

// A Stop is the limit that ended a process.
type Stop int

// The stops.
const (
	Exited Stop = iota // none did
	OutOfTime
	OutOfCPU
	OutOfMemory
	OutOfOutput
	Starved // it got too little of the processor to say whether it is slow
)

// A Result is what became of a process.
type Result struct {
	Stop      Stop
	Code      int    // the exit status; -1 after a signal
	Output    string // its start and its end, if it is long
	Printed   int64
	Time, CPU time.Duration
}

// OK reports whether the process exited by itself with status 0.
func (r Result) OK() bool { return r.Stop == Exited && r.Code == 0 }

const (
	pollEvery = 25 * time.Millisecond
	// soundAsleep is the number of polls after which an idle process lends its core.
	soundAsleep = 4
	// patience is how many times its limit a process may wait for a core.
	patience = 30
)

// Run runs a command, confined to the box. When it returns, the process and its children are gone.
func (b *Box) Run(ctx context.Context, c Command) (Result, error) {
	if err := b.Compute(ctx); err != nil {
		return Result{}, err
	}
	launch, err := b.launcher(c.Network)
	if err != nil {
		return Result{}, err
	}
	cmd := exec.Command(c.Path, c.Args...) //nolint:noctx // supervise ends the whole group
	cmd.Dir = b.Path(c.Dir)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+b.tmp, "TMP="+b.tmp, "TEMP="+b.tmp, "GOTMPDIR="+b.tmp, "GOCACHE="+testCache())
	cmd.Env = append(cmd.Env, c.Env...)

	r, w, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = r.Close() }()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Stdin, cmp.Or(c.Stdout, io.Writer(w)), w, time.Second
	start := time.Now()
	g, err := b.sandbox.guard.start(cmd, launch.start)
	if err := errors.Join(err, w.Close()); err != nil {
		return Result{}, err
	}
	limitResources(cmd.Process.Pid, c.Limits)

	out := &capture{limit: c.Limits.Output, full: make(chan struct{})}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(out, r) // it ends with the pipe
	}()
	stop := b.supervise(ctx, c, cmd, g, out.full)
	elapsed := time.Since(start)
	select {
	case <-drained:
	case <-time.After(time.Second): // a child that left the group holds the pipe
		_ = r.Close()
		<-drained
	}
	return Result{stop, cmd.ProcessState.ExitCode(), out.String(), out.total, elapsed, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, ctx.Err()
}

// Compute waits until the box has a core again, if it has lent its own.
func (b *Box) Compute(ctx context.Context) error {
	if !b.computing && !b.held {
		if err := acquire(ctx, b.sandbox.cores); err != nil {
			return err
		}
		b.computing = true
	}
	return ctx.Err()
}

func (b *Box) lend() {
	if b.computing {
		b.computing = false
		<-b.sandbox.cores
	}
}

// testCache is the build cache of tests that run the go command. Mutants stay out of the user's.
func testCache() string { return filepath.Join(CacheDir(), "go-build") }

func (b *Box) launcher(network Network) (*launcher, error) {
	key := fmt.Sprint(network, b.held)
	if b.launchers[key] == nil {
		if err := os.MkdirAll(testCache(), 0o700); err != nil {
			return nil, err
		}
		l, err := newLauncher(rules{append([]string{b.dir, b.tmp, testCache()}, b.sandbox.config.Writable...), network, b.held})
		if err != nil {
			return nil, err
		}
		b.launchers[key] = l
	}
	return b.launchers[key], nil
}

// rules are what a launcher holds its processes to.
type rules struct {
	writable []string
	network  Network
	humble   bool // they get only the processor time that nothing else wants
}

// supervise waits for the process to end, or ends it.
func (b *Box) supervise(ctx context.Context, c Command, cmd *exec.Cmd, g group, flooded <-chan struct{}) Stop {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState has the news
	}()
	defer func() {
		select {
		case <-exited:
		default:
			killStrays(cmd.Process.Pid)
		}
		b.sandbox.guard.end(g)
		<-exited
	}()

	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	start, base, last, asleep := time.Now(), usage{}, usage{}, 0
	for {
		select {
		case <-exited:
			return Exited
		case <-ctx.Done():
			return Exited
		case <-flooded:
			return OutOfOutput
		case <-ticker.C:
		}
		now := usageOf(cmd.Process.Pid)
		if c.Limits.Memory > 0 && now.resident > c.Limits.Memory {
			return OutOfMemory
		}
		if c.Limits.CPU > 0 && now.running > c.Limits.CPU {
			return OutOfCPU
		}
		if asleep++; !now.known || now.active || now.running-last.running > pollEvery/10 {
			asleep = 0
		}
		last = now
		wall, limit := time.Since(start), c.Limits.Time
		if asleep >= soundAsleep && c.Overdue > 0 && wall > c.Overdue {
			ticker.Reset(8 * pollEvery) // many may be asleep at once
			b.lend()
		}
		if limit == 0 || wall < limit {
			continue
		}
		expired := wall-(now.waiting-base.waiting) >= limit || now.running-base.running >= limit
		switch {
		case expired && c.Progress != nil && c.Progress():
			start, base = time.Now(), now
		case expired:
			return OutOfTime
		case wall > patience*limit:
			return Starved
		}
	}
}

// usage is what a process and its children have had of the machine.
type usage struct {
	known, active    bool // active: some thread is running or wants to
	running, waiting time.Duration
	resident         int64
}

// A capture keeps the start and the end of an output.
type capture struct {
	head, tail   []byte
	total, limit int64
	full         chan struct{}
}

const kept = 64 << 10

func (c *capture) Write(p []byte) (int, error) {
	before := c.total
	if c.total += int64(len(p)); c.limit > 0 && before <= c.limit && c.total > c.limit {
		close(c.full)
	}
	n := min(len(p), kept-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-kept:]...)
	}
	return len(p), nil
}

func (c *capture) String() string {
	if c.total > int64(len(c.head)+len(c.tail)) {
		return string(c.head) + "\n...\n" + string(c.tail)
	}
	return string(c.head) + string(c.tail)
}

// Trusted runs a program of the user's toolchain, unconfined, so that it and its children end with us.
func (s *Sandbox) Trusted(ctx context.Context, cmd *exec.Cmd) error {
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+s.dir) // so that what an interrupted build leaves goes too
	return s.Attend(ctx, cmd, 0)
}

// Attend runs a program unconfined, so that it and its children end with us. When
// the context ends, it is asked to stop, and has some grace to do so.
func (s *Sandbox) Attend(ctx context.Context, cmd *exec.Cmd, grace time.Duration) error {
	cmd.WaitDelay = time.Second
	g, err := s.guard.start(cmd, (*exec.Cmd).Start)
	if err != nil {
		return err
	}
	defer s.guard.end(g)
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
	}
	if grace > 0 && cmd.Process.Signal(syscall.SIGTERM) == nil {
		defer time.AfterFunc(grace, g.kill).Stop()
	} else {
		g.kill()
	}
	<-exited //nolint:errcheck // its end is our doing
	return ctx.Err()
}
