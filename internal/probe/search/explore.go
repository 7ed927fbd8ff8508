//go:build go1.22

package search

import (
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

const (
	// An exploration ends when this many times a mutant's effort has brought nothing new, or at the latest after exploreFactor times.
	stallFactor   = 3
	exploreFactor = 16
	// handicap is added to the size of an input that a test had better not use, so that any other takes its place.
	handicap = 1 << 15
)

// An exploration is the state of a task that gathers inputs.
type exploration struct {
	*searcher
	faults map[place]int // how often each has been looked into; -1 once it is reported
	hangs  map[int]int   // by operation
}

func (s *searcher) newExploration() *exploration {
	x := &exploration{s, map[place]int{}, map[int]int{}}
	if !s.corpus.rated {
		for _, e := range s.corpus.entries {
			e.holds = 0
			s.corpus.rate(s.machine, e, s.run(e.Steps, order{fuel: callFuel, compare: true}), x.handicapOf(e.Steps, run{}))
		}
		s.corpus.sweep()
		s.corpus.rated = true
	}
	return x
}

// begin gets an operation called, and varies those calls for a while.
func (s *searcher) begin() {
	const fresh = 24
	if s.ops[s.task.Op].Traits.Has(Banned) {
		return
	}
	x := s.newExploration()
	var own []*entry
	try := func(seq value.Sequence, pin bool) bool {
		e, novel := x.try(seq, pin)
		if e != nil {
			own = append(own, e)
		}
		return novel
	}
	for _, step := range s.task.Seeds {
		try(s.gen.calling(step), true)
	}
	for made, last := 0, 0; s.goesOn(made, min(last+s.Effort/8, 2*s.Effort)+fresh); made++ {
		seq := s.gen.calling(value.Step{Op: s.task.Op})
		if made >= fresh && len(own) > 0 && !s.gen.oneIn(8) {
			parent := pickSmall(s.gen, own)
			seq = s.gen.vary(parent.Steps, pick(s.gen, own).Steps, s.hintsOf(parent))
		}
		if try(seq, false) {
			last = made
		}
	}
	x.finish()
}

// explore varies the whole corpus.
func (s *searcher) explore() {
	x := s.newExploration()
	for made, last := 0, 0; len(s.corpus.entries) > 0 && s.goesOn(made, min(last+stallFactor*s.Effort, exploreFactor*s.Effort)); made++ {
		parent := pickSmall(s.gen, s.corpus.entries)
		if recent := s.corpus.entries[len(s.corpus.entries)*7/8:]; s.gen.oneIn(4) {
			parent = pick(s.gen, recent)
		}
		if _, novel := x.try(s.gen.vary(parent.Steps, pick(s.gen, s.corpus.entries).Steps, s.hintsOf(parent)), false); novel {
			last = made
		}
		if made%256 == 0 {
			s.corpus.sweep()
		}
	}
	x.finish()
}

// try runs a sequence, and keeps it if it is pinned or the best at something.
func (x *exploration) try(seq value.Sequence, pin bool) (kept *entry, novel bool) {
	r := x.run(seq, order{fuel: callFuel, compare: true, locate: true})
	if r.End == value.Endless && x.Role == Oracles {
		x.noteHang(r.tidy(seq, len(seq)))
	}
	if r.Hangs() || len(x.banned) > 0 {
		x.noteViolations(seq, r)
		return nil, false
	}
	defer x.noteViolations(seq, r)
	if len(r.Steps) < len(seq)-1 || slices.ContainsFunc(r.Steps, func(views []value.Value) bool { return views == nil }) {
		seq = r.tidy(seq, len(seq))
	}
	e := &entry{Input: Input{Cost: r.cost(seq)}}
	// Near an input that has falsified a candidate, others are likely to fall too.
	falsifies := x.Role == Sifted && slices.ContainsFunc(r.fired, func(f firing) bool { return x.Probes[f.Probe].Off })
	if novel = x.corpus.rate(x.machine, e, r, x.handicapOf(seq, r)) || falsifies; pin || falsifies {
		e.holds++
	}
	if novel {
		x.report.Novel++
	}
	if e.holds > 0 {
		e.Input, e.hints, kept = r.input(seq), x.operands.hints(), e
		x.corpus.add(e)
	}
	if r.End == value.Crashed && x.Role == Oracles {
		x.noteCrash(seq, r)
	}
	return kept, novel
}

func (x *exploration) handicapOf(seq value.Sequence, r run) (n int) {
	if r.Panics() {
		n += handicap
	}
	if x.isContrived(seq, r) || x.uses(seq, Ambient) || r.ambient != 0 {
		n += handicap
	}
	return n
}

func (x *exploration) finish() {
	x.corpus.sweep()
	for _, e := range x.corpus.entries {
		if !e.given {
			e.given, x.report.Inputs = true, append(x.report.Inputs, e.Input)
		}
	}
}
