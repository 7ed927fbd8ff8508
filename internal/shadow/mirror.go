package shadow

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/system"
)

const (
	queueLength = 256
	maxHistory  = 500 // requests that a fresh server is given, to bring it into the state of the others
)

// A mirror passes the exchanges of the proxy to the confined servers. The proxy never waits for it.
type mirror struct {
	*session
	*farm
	opts     HTTPOptions
	twin     *lane
	lanes    []*lane
	suspects chan suspect
	startup  time.Duration // that a confined server may take

	// intake guards what the proxy touches, and is never held for long.
	intake           sync.Mutex
	closed           bool
	numbered, passed int
	history          []*exchange

	cases // guarded by its own lock
}

// A lane is the queue of one confined server.
type lane struct {
	name    string
	variant int
	queue   chan *exchange

	dropped  int               // guarded by intake
	edits    []*project.Mutant // guarded by the lock of cases
	restarts int
}

func newMirror(s *session, opts HTTPOptions, f *farm) *mirror {
	m := &mirror{session: s, farm: f, opts: opts, suspects: make(chan suspect, queueLength), cases: newCases()}
	m.twin = &lane{name: "the second copy of the original", queue: make(chan *exchange, queueLength)}
	for i := range s.variants() {
		m.lanes = append(m.lanes, &lane{name: "variant " + system.Name(i), variant: i, queue: make(chan *exchange, queueLength)})
	}
	return m
}

func (m *mirror) allLanes() []*lane { return append([]*lane{m.twin}, m.lanes...) }

// wants reports whether a request is to be mirrored, and counts it.
func (m *mirror) wants(r *http.Request) bool {
	m.intake.Lock()
	defer m.intake.Unlock()
	m.passed++
	return (m.opts.Unsafe || isSafe(r.Method)) && r.Header.Get("Upgrade") == ""
}

// submit puts an exchange into every queue that has room.
func (m *mirror) submit(x *exchange) {
	m.intake.Lock()
	defer m.intake.Unlock()
	if m.closed {
		return
	}
	m.numbered++
	x.number, x.history = m.numbered, slices.Clip(m.history)
	if x.original.input = x.key(); !isSafe(x.method) && len(m.history) < maxHistory {
		m.history = append(m.history, x)
	}
	for _, l := range m.allLanes() {
		select {
		case l.queue <- x:
			continue
		default:
		}
		if l.dropped++; l.dropped == 1 {
			go m.opts.Say(l.name + " has fallen behind, and misses requests until it catches up")
		}
		if l == m.twin {
			return // without it, noise could not be told from news
		}
	}
}

func (m *mirror) close() {
	m.intake.Lock()
	defer m.intake.Unlock()
	for _, l := range m.allLanes() {
		if !m.closed {
			close(l.queue)
		}
	}
	m.closed = true
}

// run starts the confined servers, and works off the queues until they are closed.
func (m *mirror) run(ctx context.Context) (err error) {
	if m.build, err = m.buildVariants(ctx, m.pkg); err != nil {
		return err
	}
	for i, edits := range m.switched(m.build, m.pkg.Links) {
		m.lanes[i].edits = edits
	}
	if err := m.project.Sandbox.Hold(ctx, func(box *sandbox.Box) error { return m.tryTwin(ctx, box) }); err != nil {
		return err
	}
	all, ctx := errgroup.WithContext(ctx)
	var ready, working sync.WaitGroup
	for _, l := range m.allLanes() {
		ready.Add(1)
		working.Add(1)
		all.Go(func() error {
			started := sync.OnceFunc(ready.Done)
			defer started()
			defer working.Done()
			return m.project.Sandbox.Hold(ctx, func(box *sandbox.Box) error { return m.work(ctx, box, l, started) })
		})
	}
	all.Go(func() error {
		return m.project.Sandbox.Hold(ctx, func(box *sandbox.Box) error { return m.investigate(ctx, box) })
	})
	if ready.Wait(); ctx.Err() == nil {
		m.opts.Say(fmt.Sprintf("mirroring to the variants (%d)", len(m.lanes)))
	}
	working.Wait()
	close(m.suspects)
	return all.Wait()
}

// tryTwin sees whether the original starts when it is confined, and how long that takes.
func (m *mirror) tryTwin(ctx context.Context, box *sandbox.Box) error {
	start := time.Now()
	s, err := m.start(ctx, box, nil, m.opts.Startup)
	if err != nil {
		return err
	}
	m.startup = patience + 3*time.Since(start)
	if s.stop(); !s.listens {
		return fmt.Errorf("a confined copy of the original %s before it listened. It printed:\n%s\n"+
			"Copies write only inside the module and to $TMPDIR, connect to nothing, and cannot share a fixed port; see -writable and -allow", s.fate(), s.lastWords(m.project))
	}
	return nil
}

// work keeps one server running, and gives it the requests of its queue.
func (m *mirror) work(ctx context.Context, box *sandbox.Box, l *lane, started func()) error {
	var s *server
	var edits []*project.Mutant
	defer func() {
		if s != nil {
			s.stop()
		}
	}()
	renew := func(history []*exchange) (err error) {
		if s != nil {
			if s.isGone() {
				if l.restarts++; l.restarts == 1 {
					m.opts.Say(fmt.Sprintf("%s %s, and is started again", l.name, s.fate()))
				}
			}
			s.stop()
		}
		if s, edits, err = m.startLane(ctx, box, l); err != nil {
			return err
		}
		for _, earlier := range history {
			if !s.isGone() {
				s.ask(ctx, earlier)
			}
		}
		return nil
	}
	if err := renew(nil); err != nil {
		return err
	}
	started()
	for {
		var x *exchange
		select {
		case x = <-l.queue:
		case <-ctx.Done():
		}
		if x == nil {
			return ctx.Err()
		}
		if s.isGone() || len(m.editsOf(l)) != len(edits) {
			if err := renew(x.history); err != nil {
				return err
			}
		}
		if got, ok := s.ask(ctx, x); l == m.twin {
			m.setTwin(x, got, ok)
		} else if ok && !got.equal(x.original) {
			m.suspect(ctx, suspect{lane: l, edits: len(edits), exchange: x}, got)
		}
	}
}

// startLane starts a server with the edits of a lane. Those that keep it from listening are switched off for good.
func (m *mirror) startLane(ctx context.Context, box *sandbox.Box, l *lane) (s *server, edits []*project.Mutant, err error) {
	const attempts = 5
	for range attempts {
		edits = m.editsOf(l)
		if s, err = m.start(ctx, box, edits, m.startup); err != nil || s.listens {
			return s, edits, err
		}
		q := &inquiry{thorough: func(string) bool { return true }, run: func(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, _ []string) (trial, error) {
			s, err := m.start(ctx, box, edits, m.startup)
			if err != nil {
				return trial{}, err
			}
			s.stop()
			return trial{map[string]observation{"": {parts: []part{{name: "listens", text: fmt.Sprint(s.listens)}}}}, everything}, nil
		}}
		if err := errors.Join(q.runOriginal(ctx, box, nil), q.runOriginal(ctx, box, nil)); err != nil {
			return nil, nil, err
		}
		signals, err := q.examine(ctx, box, l.variant, edits)
		if err != nil {
			return nil, nil, err
		}
		for _, sig := range signals {
			m.mute(sig.edits[0], unstartable)
		}
	}
	return s, edits, nil // it is gone, so the next request tries again
}

func everything(*project.Mutant) bool { return true }

// sumUp tells of all that did not become an alarm, once nothing runs any more.
func (m *mirror) sumUp() {
	count := func(n int, what string) {
		if n > 0 {
			m.note(fmt.Sprintf("%s: %d", what, n))
		}
	}
	why := "a stream or a large body"
	if !m.opts.Unsafe {
		why = "a method other than GET, HEAD and OPTIONS (see -unsafe), " + why
	}
	count(m.passed-m.numbered, "requests that were not mirrored, for "+why)
	var behind, restarted []string
	for _, l := range m.allLanes() {
		name := strings.TrimPrefix(l.name, "variant ")
		if missed := l.dropped + len(l.queue); missed > 0 {
			behind = append(behind, fmt.Sprintf("%s (%d)", name, missed))
		}
		if l.restarts > 0 {
			restarted = append(restarted, fmt.Sprintf("%s (%d)", name, l.restarts))
		}
	}
	if len(behind) > 0 {
		m.note("fell behind, and missed so many requests: " + strings.Join(behind, ", "))
	}
	if len(restarted) > 0 {
		m.note("died, and were started again so many times: " + strings.Join(restarted, ", "))
	}
	count(m.unlike, "requests on which a confined copy of the original gave another status than the original (see -allow, -writable and -unsafe)")
	count(m.dismissed, "differences that did not repeat on fresh servers")
	count(m.waiting, "differences that there was no time to look into")
	count(m.muted[unstartable], "edits that were switched off since the server does not start with them")
	count(m.muted[repetitive], fmt.Sprintf("edits that were switched off after alarms on %d distinct requests", maxAlarmsOfEdit))
	if len(m.history) == maxHistory {
		m.note(fmt.Sprintf("fresh servers are given only the first %d unsafe requests, so differences that depend on later ones were not confirmed", maxHistory))
	}
}
