package shadow

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

const (
	batchSize       = 16 // suspects that fresh servers are asked about at once
	maxAlarmsOfEdit = 20
	maxRemembered   = 100_000
)

// A suspect is a request on which a variant has differed from both originals. It is an alarm once fresh servers do the same.
type suspect struct {
	lane  *lane
	edits int // how many the variant had then
	*exchange
	*file
}

// A file is what is known of one request on one variant, however often it has come.
type file struct {
	times int
	entry *entry // once it is an alarm
}

type fileKey struct {
	variant   int
	signature [sha256.Size]byte
}

// A reason is why an edit is switched off.
type reason int

const (
	unstartable reason = iota
	repetitive
)

// cases is the state of all suspects. Its lock guards the ledger, too.
type cases struct {
	mu       *sync.Mutex
	files    map[fileKey]*file
	alarmsOf map[*project.Mutant]int
	muted    map[reason]int
	shown    map[*project.Mutant]bool

	compared, unlike, dismissed, waiting int
}

func newCases() cases {
	return cases{mu: new(sync.Mutex), files: map[fileKey]*file{}, alarmsOf: map[*project.Mutant]int{}, muted: map[reason]int{}, shown: map[*project.Mutant]bool{}}
}

func (m *mirror) editsOf(l *lane) []*project.Mutant {
	m.mu.Lock()
	defer m.mu.Unlock()
	return l.edits
}

// mute takes an edit out of every variant, so that it neither drowns nor masks the others.
func (m *mirror) mute(edit *project.Mutant, why reason) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := false
	for _, l := range m.lanes {
		found = found || slices.Contains(l.edits, edit)
		l.edits = slices.DeleteFunc(slices.Clone(l.edits), func(other *project.Mutant) bool { return other == edit })
	}
	if found {
		m.muted[why]++
	}
}

func (m *mirror) setTwin(x *exchange, got observation, ok bool) {
	defer close(x.twinned)
	if !ok {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if x.twin, m.compared = &got, m.compared+1; got.part(statusPart).text != x.original.part(statusPart).text {
		m.unlike++
	}
}

// suspect queues a difference, unless it is noise or has been seen before.
func (m *mirror) suspect(ctx context.Context, s suspect, got observation) {
	x := s.exchange
	select {
	case <-x.twinned:
	case <-ctx.Done():
		return
	}
	if x.twin == nil || len(departures([]observation{x.original, *x.twin}, got)) == 0 {
		return
	}
	key := fileKey{s.lane.variant, x.signature()}
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.files[key]; f != nil {
		if f.times++; f.entry != nil {
			f.entry.Repeats = max(f.entry.Repeats, f.times)
		}
		return
	}
	if len(m.files) == maxRemembered {
		clear(m.files)
	}
	m.waiting++
	s.file = &file{times: 1}
	select {
	case m.suspects <- s:
		m.files[key] = s.file
	default:
	}
}

// investigate takes up suspects until there are no more.
func (m *mirror) investigate(ctx context.Context, box *sandbox.Box) error {
	for first := range m.suspects {
		pending := []suspect{first}
		for len(m.suspects) > 0 {
			pending = append(pending, <-m.suspects)
		}
		for len(pending) > 0 {
			var batch []suspect
			l := pending[0].lane
			pending = slices.DeleteFunc(pending, func(s suspect) bool {
				taken := s.lane == l && len(batch) < batchSize
				if taken {
					batch = append(batch, s)
				}
				return taken
			})
			if err := m.try(ctx, box, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// try gives the suspects of one variant to fresh servers, and raises an alarm for each that is narrowed down.
func (m *mirror) try(ctx context.Context, box *sandbox.Box, batch []suspect) error {
	l, q := batch[0].lane, &inquiry{run: m.replay(batch)}
	for range 2 {
		if err := q.runOriginal(ctx, box, nil); err != nil {
			return err
		}
	}
	edits := m.editsOf(l)
	signals, err := q.examine(ctx, box, l.variant, edits)
	if err == nil {
		signals, err = q.settle(ctx, box, signals)
	}
	if err != nil {
		return err
	}
	for _, s := range batch {
		i := slices.IndexFunc(signals, func(sig signal) bool { return sig.key == s.key() })
		if i >= 0 {
			err = errors.Join(err, m.raise(q, s, signals[i]))
		}
		m.mu.Lock()
		// An edit that has been switched off since may be the cause, and that is no news.
		if m.waiting--; i < 0 && s.edits == len(edits) {
			m.dismissed++
			delete(m.files, fileKey{l.variant, s.signature()}) // next time it may be true
		}
		m.mu.Unlock()
	}
	return err
}

// replay is the workload of some suspects. Each run has a server of its own, which first gets the requests that may have changed it.
func (m *mirror) replay(batch []suspect) workload {
	return func(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, inputs []string) (trial, error) {
		var requests []*exchange
		wanted := map[*exchange]bool{}
		for _, s := range batch {
			if wanted[s.exchange] = inputs == nil || slices.Contains(inputs, s.key()); wanted[s.exchange] {
				requests = append(append(requests, s.history...), s.exchange)
			}
		}
		slices.SortFunc(requests, func(a, b *exchange) int { return a.number - b.number })
		t := trial{map[string]observation{}, everything}
		for requests = slices.Compact(requests); len(requests) > 0; {
			s, err := m.start(ctx, box, edits, m.startup)
			if err != nil || !s.listens {
				return t, err
			}
			for first := true; len(requests) > 0 && (first || !s.isGone()); requests, first = requests[1:], false {
				if o, ok := s.ask(ctx, requests[0]); ok && wanted[requests[0]] {
					t.seen[o.input] = o
				}
			}
			s.stop()
		}
		return t, ctx.Err()
	}
}

func (m *mirror) raise(q *inquiry, s suspect, sig signal) error {
	hide := newRedactor(m.opts.Redact, append(slices.Clip(s.history), s.exchange)...)
	about := finding.Alarm{Call: hide.requestLine(s.exchange), Input: hide.input(s.exchange)}
	for _, earlier := range s.history[max(0, len(s.history)-shownSteps):] {
		about.After = append(about.After, hide.requestLine(earlier))
	}
	c, edit := q.causeOf(sig, hide.part), sig.edits[0]
	for i, d := range c.differences {
		if d.Original == d.Variant {
			c.differences[i].Variant += " (but for what is redacted)"
		}
	}
	c.got = observation{} // it is not kept

	m.mu.Lock()
	before := len(m.ledger.entries)
	s.entry = m.ledger.add(about, c)
	s.entry.Repeats = max(s.entry.Repeats, s.times)
	m.alarmsOf[edit]++
	enough, novel := m.alarmsOf[edit] >= maxAlarmsOfEdit, len(m.ledger.entries) > before
	var first *finding.Alarm
	so := *m.report
	if novel {
		so.Alarms, _ = m.ledger.alarms()
		if so.Compared = m.compared; !m.shown[edit] {
			first, m.shown[edit] = s.entry.alarm(c), true
		}
	}
	m.mu.Unlock()

	if enough {
		m.mute(edit, repetitive)
	}
	if !novel {
		return nil
	}
	if err := describe(m.set, &so); err != nil {
		return err
	}
	m.opts.Raised(&so, first)
	return nil
}
