//go:build go1.22

package search

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

const (
	// exploreFactor is how many times a mutant's effort goes into exploring a function.
	exploreFactor = 8
	// stepsPerInput turns effort into a budget of steps, for functions whose calls are long.
	stepsPerInput = 600
	// TaskTime ends a task whose calls are slow outside the package, where no steps are counted.
	TaskTime = 3 * time.Second
	maxPool  = 200
)

type searcher struct {
	Job
	funcs []function

	// The sites of the current call. Its goroutines may report them at the same time.
	reached  []int
	nReached atomic.Int32

	task     Task
	gen      generator
	spent    int64 // steps
	deadline time.Time
	unsteady bool
}

func newSearcher(job Job, funcs []Func) *searcher {
	s := &searcher{Job: job, reached: make([]int, 2*job.Sites)}
	for _, f := range funcs {
		s.funcs = append(s.funcs, newFunction(f))
	}
	switches.OnReach = func(site int) {
		if n := int(s.nReached.Add(1)); n <= len(s.reached) {
			s.reached[n-1] = site
		}
	}
	for site := range job.Sites {
		switches.Armed[site] = true
	}
	return s
}

func (s *searcher) begin(task Task) {
	s.task, s.spent, s.unsteady, s.deadline = task, 0, false, time.Now().Add(TaskTime)
	s.gen = generator{Literals: s.Literals, rand: rand.New(rand.NewPCG(task.Seed, 0)), tame: task.Tame}
}

// goesOn reports whether a task that has made some inputs may make another.
func (s *searcher) goesOn(made, effort int) bool {
	return made < effort && s.spent < int64(effort)*stepsPerInput && time.Now().Before(s.deadline)
}

// vary makes a new input from those in pool.
func (s *searcher) vary(pool []Call) Call {
	c, other := pool[s.gen.rand.IntN(len(pool))], pool[s.gen.rand.IntN(len(pool))]
	if other.Func != c.Func {
		other = c
	}
	return Call{Func: c.Func, Args: s.gen.vary(s.funcs[c.Func].params, c.Args, other.Args)}
}

func (s *searcher) explore() (r Report) {
	params := s.funcs[s.task.Func].params
	zero := Call{Func: s.task.Func}
	for _, t := range params {
		zero.Args = append(zero.Args, value.Zero(t))
	}
	seen, sites := coverage{}, map[int]bool{}
	try := func(c Call, keep bool) {
		result := s.original(c)
		if result.End == value.Endless || result.End == value.Huge {
			return
		}
		keep = seen.add() || keep
		for _, site := range result.sites {
			keep, sites[site] = keep || !sites[site], true
		}
		if keep {
			r.Calls = append(r.Calls, c.reaching(result))
		}
		r.Crashes = s.noteCrash(r.Crashes, c, result)
	}
	try(zero, true)
	for _, c := range s.task.Seeds {
		try(c, true)
	}
	for made := 0; len(params) > 0 && s.goesOn(made, exploreFactor*s.Effort); made++ {
		if len(r.Calls) == 0 {
			try(s.vary([]Call{zero}), true)
		} else {
			try(s.vary(r.Calls), made < 16)
		}
	}
	s.Corpus = append(s.Corpus, r.Calls...)
	return r
}

// noteCrash keeps one shrunk call for each line on which the original meets a run-time error.
// A caller who passes nil for a pointer, a map or a function has only themselves to blame.
func (s *searcher) noteCrash(crashes []Crash, c Call, first run) []Crash {
	unreasonable := func(t reflect.Type, v value.Value) bool { return v.Nil && t.Kind() != reflect.Slice || isWide(t, v) }
	params := s.funcs[c.Func].params
	known := func(old Crash) bool { return old.File == first.file && old.Line == first.line }
	if first.file == "" || slices.ContainsFunc(crashes, known) || exists(params, c.Args, unreasonable) {
		return crashes
	}
	c = s.shrink(c, func(c Call) bool {
		r := s.original(c)
		return r.file == first.file && r.line == first.line && !exists(params, c.Args, unreasonable)
	})
	return append(crashes, Crash{c, s.original(c).Panic, first.file, first.line})
}

func (s *searcher) attack() (r Report) {
	var pool []Call
	for _, c := range slices.Concat(s.Witnesses, s.Corpus) {
		if c.Reaches(s.task.Switch.Site) {
			pool = append(pool, c)
		}
	}
	var best Call
	evidence, seen := NoEvidence, coverage{}
	for made, given := 0, len(pool); given > 0 && evidence < Plain && s.goesOn(made, given+s.Effort); made++ {
		c := pool[min(made, given-1)]
		if made >= given {
			c = s.vary(pool)
		}
		e, original, mutant := s.judge(c)
		if mutant.steps == 0 {
			continue
		}
		r.Tried++
		if e > evidence && s.repeats(c) {
			best, evidence = c, e
		}
		// An input on which the mutant takes another path is closer to one on which it shows.
		odds := 32
		if mutant.steps != original.steps {
			odds = 2
		}
		switch keep := seen.add() || s.gen.rand.IntN(odds) == 0; {
		case !keep || made < given || e != NoEvidence:
		case len(pool) < given+maxPool:
			pool = append(pool, c)
		default:
			pool[given+s.gen.rand.IntN(maxPool)] = c
		}
	}
	if r.Unsteady = s.unsteady; evidence == NoEvidence {
		return r
	}
	small := s.shrink(best, func(c Call) bool {
		e, _, _ := s.judge(c)
		return e >= evidence
	})
	if s.repeats(small) {
		best = small
	}
	r.Calls = []Call{best.reaching(s.original(best))}
	s.Witnesses = AddCall(s.Witnesses, r.Calls[0])
	return r
}

// AddCall appends c unless calls has it.
func AddCall(calls []Call, c Call) []Call {
	if slices.ContainsFunc(calls, func(old Call) bool { return old.Func == c.Func && value.CompareAll(old.Args, c.Args) == 0 }) {
		return calls
	}
	return append(calls, c)
}

func (s *searcher) compare() (r Report) {
	r.Evidence = make([]Evidence, len(s.Witnesses))
	for i, c := range s.Witnesses {
		if c.Reaches(s.task.Switch.Site) && time.Now().Before(s.deadline) {
			if e, _, _ := s.judge(c); e != NoEvidence && s.repeats(c) {
				r.Evidence[i] = e
			}
		}
	}
	return r
}

func (s *searcher) replay() (r Report) {
	for _, c := range s.Witnesses {
		o := s.call(c, 30*callFuel).Outcome
		r.Outcomes, r.Evidence = append(r.Outcomes, o), append(r.Evidence, s.limit(c, o))
	}
	return r
}
