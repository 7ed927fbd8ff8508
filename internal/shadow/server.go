package shadow

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// A server is told its loopback port by the variable PORT, and by these marks in its arguments.
const (
	PortMark = "{port}"
	AddrMark = "{addr}"
)

const (
	// patience is how long a confined server may take over anything, plus three times what the original does.
	patience    = 2 * time.Second
	serverStack = 128 << 20
)

// A farm starts confined servers.
type farm struct {
	ProgramOptions
	project *project.Project
	pkg     *project.Package
	build   *project.Build
	ports   sync.Map // those in use, which the system would hand out again until their server listens
}

// An address is a loopback port that was free a moment ago.
type address int

func (a address) String() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(a))) }

func (a address) tell(args []string) (told, env []string) {
	port := strconv.Itoa(int(a))
	return substitute(args, PortMark, port, AddrMark, a.String()), []string{"PORT=" + port}
}

func (f *farm) reserve(ctx context.Context) (address, error) {
	for {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", address(0).String())
		if err != nil {
			return 0, err
		}
		a := address(l.Addr().(*net.TCPAddr).Port)
		if err := l.Close(); err != nil {
			return 0, err
		}
		if _, taken := f.ports.LoadOrStore(a, true); !taken {
			return a, nil
		}
	}
}

// await reports whether something listens at the address before gone is closed.
func (a address) await(ctx context.Context, gone <-chan struct{}) bool {
	for pause := time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", a.String()); err == nil {
			// A socket may be given the very port that it calls, and so answer itself.
			own := conn.LocalAddr().String() == a.String()
			if _ = conn.Close(); !own {
				return true
			}
		}
		select {
		case <-gone:
			return false
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
}

// A server is one confined process.
type server struct {
	address
	transport *http.Transport
	listens   bool // it got as far as that
	cancel    func()

	gone   chan struct{}
	result sandbox.Result // once it is gone
	err    error

	mu       sync.Mutex
	deadline time.Time // of what it is busy with; zero if it is idle
	checked  time.Time // the deadline at the latest check
}

// start runs a server in a box, and waits until it listens, has ended, or has used up its allowance.
func (f *farm) start(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, allowance time.Duration) (*server, error) {
	if err := project.Prepare(ctx, box, nil); err != nil {
		return nil, err
	}
	binary, err := box.Adopt(ctx, f.build.Binaries[f.pkg])
	if err != nil {
		return nil, err
	}
	s := &server{transport: &http.Transport{DisableCompression: true}, gone: make(chan struct{})}
	if s.address, err = f.reserve(ctx); err != nil {
		return nil, err
	}
	c := sandbox.Command{
		Path: binary, Dir: f.project.Sandbox.Map(f.project.Dir), Network: f.Network, Overdue: 1, Progress: s.isInTime,
		Limits: sandbox.Limits{Time: patience / 2, Memory: int64(f.Limits.MemoryMB) << 20},
	}
	c.Args, c.Env = s.tell(relocate(f.project, box, f.Args))
	control := switches.Control{Stack: serverStack}
	for _, m := range edits {
		control.On = append(control.On, f.build.Switches[m])
	}
	defer s.allow(allowance)()
	life, cancel := context.WithCancel(ctx)
	s.cancel = cancel
	go func() {
		defer close(s.gone)
		defer f.ports.Delete(s.address)
		s.result, s.err = f.project.RunTests(life, box, f.pkg, control, c)
	}()
	if s.listens = s.await(ctx, s.gone); !s.listens {
		<-s.gone
		cancel()
		return s, s.err
	}
	return s, nil
}

// allow gives the server time for something, until the function that it returns is called.
func (s *server) allow(d time.Duration) func() {
	set := func(deadline time.Time) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.deadline = deadline
	}
	set(time.Now().Add(d))
	return func() { set(time.Time{}) }
}

// isInTime is asked whenever the server has had the chance to run for a while. Waiting for a core does not count against it.
func (s *server) isInTime() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	same := s.checked.Equal(s.deadline)
	s.checked = s.deadline
	return s.deadline.IsZero() || !same || time.Now().Before(s.deadline)
}

func (s *server) stop() {
	s.cancel()
	<-s.gone
	s.transport.CloseIdleConnections()
}

func (s *server) isGone() bool {
	select {
	case <-s.gone:
		return true
	default:
		return false
	}
}

// fate says how a server that is gone has ended.
func (s *server) fate() string {
	switch s.result.Stop {
	case sandbox.OutOfTime, sandbox.Starved:
		return "ran into the time limit"
	case sandbox.OutOfMemory:
		return "ran into the memory limit"
	}
	if s.result.Code < 0 {
		return "was killed"
	}
	return fmt.Sprint("exited with status ", s.result.Code)
}

// ask sends a request. It reports false if the outcome says nothing about the server.
func (s *server) ask(ctx context.Context, x *exchange) (observation, bool) {
	defer s.allow(patience + 3*x.took)()
	o, err := x.send(ctx, s.transport, s.address)
	if err == nil {
		return o, true
	}
	why := "the connection was closed, as after a panic"
	select {
	case <-s.gone:
		if why = "the server " + s.fate(); s.result.Stop == sandbox.Starved {
			return o, false
		}
	case <-time.After(50 * time.Millisecond):
	}
	return observation{x.key(), []part{{statusPart, "none", "none: " + why}}}, ctx.Err() == nil
}

// lastWords returns the end of what a server that is gone has printed.
func (s *server) lastWords(p *project.Project) string {
	lines := strings.Split(strings.TrimSpace(p.Localize(s.result.Output)), "\n")
	return project.Indent(cmp.Or(strings.Join(lines[max(0, len(lines)-10):], "\n"), "(nothing)"))
}
