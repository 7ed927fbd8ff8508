//go:build go1.22

package search

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// callFuel is the number of steps after which the original is taken not to return.
const callFuel = 100_000

// callCost is the work of making a call, in steps.
const callCost = 20

// runTime is how long a sequence may compute outside the package, where no steps are counted, and nothing can stop it.
const runTime = 700 * time.Millisecond

var errStuck = errors.New("a call does not end")

// A machine runs sequences, on a goroutine that it can leave behind if a call blocks.
type machine struct {
	*catalog
	pkg      string
	trail    io.WriterAt
	careful  bool
	stuck    bool
	spent    int64 // steps
	banned   []int
	operands operands
	hasher   hasher
	oracle   oracle

	// The sites of the current run. Its goroutines may report them at the same time.
	reached  []int
	nReached atomic.Int32

	work  chan *execution
	done  chan bool // whether the goroutine lives on
	clock *time.Ticker
}

// An order says how to run a sequence.
type order struct {
	on   switches.Switch // none, if its Choice is 0
	fuel int64
	// against is the original's outcome. The run leaves out the same steps, and stops at the first that differs.
	against *value.Outcome

	observe bool   // take the views, and hash the state
	compare bool   // gather the operands of comparisons
	jitter  uint64 // if not 0, a seed for switching between goroutines
	locate  bool   // find out where it ends, if it does not return
}

// A run is an outcome, with how the sequence came to it.
type run struct {
	value.Outcome
	steps       int64
	trace, heap uint64
	wide        bool  // it held a number that needs 64 bits
	usedNil     bool  // it passed a variable that was nil
	ambient     int   // the mark of a statement that brought in the clock or the like
	failures    int   // how many calls returned an error
	sites       []int // valid until the next run
	fault       fault
	fired       []firing
}

func newMachine(c *catalog, pkg string, sites int) *machine {
	m := &machine{catalog: c, pkg: pkg, reached: make([]int, 2*sites), clock: time.NewTicker(2 * time.Millisecond)}
	switches.OnReach = func(site int) {
		if m.oracle.depth > 0 { // it is not the program that has come there
			switches.Armed[site] = true
		} else if n := int(m.nReached.Add(1)); n <= len(m.reached) {
			m.reached[n-1] = site
		}
	}
	switches.OnInts, switches.OnTexts = m.operands.ints, m.operands.texts
	for site := range sites {
		switches.Armed[site] = true
	}
	m.start()
	return m
}

func (m *machine) start() {
	work, done := make(chan *execution, 1), make(chan bool, 1)
	m.work, m.done = work, done
	go func() {
		defer close(done)
		growStack(false)
		for x := range work {
			x.takeSteps()
			done <- true
		}
	}()
}

// growStack gets a large stack in one go. A runaway recursion would have it copied many times over.
//
//go:noinline
func growStack(touch bool) byte {
	if touch {
		var a, b, c, d [120 << 10]byte // a larger variable would go to the heap
		i := time.Now().Second()
		a[i], b[i], c[i], d[i] = 1, 1, 1, 1
		return a[0] + b[0] + c[0] + d[0]
	}
	return 0
}

func (m *machine) stop() {
	close(m.work)
	m.clock.Stop()
}

func (m *machine) run(seq value.Sequence, o order) run {
	m.forget()
	if o.on.Choice != 0 {
		switches.Choice[o.on.Site] = uint16(o.on.Choice)
		defer func() { switches.Choice[o.on.Site] = 0 }()
	}
	switches.Fuel, switches.Trace, switches.Wide = o.fuel, 0, false
	switches.Passed, switches.Jitter, switches.Halting = 0, o.jitter, true
	switches.Watching, switches.Comparing = o.observe, o.compare
	if large := m.takingLarge(seq); len(large) > 0 && !m.careful && o.on.Choice == 0 {
		m.leave(Trail{Large: large})
		defer func() {
			if !m.stuck {
				m.leave(Trail{})
			}
		}()
	}
	x := &execution{machine: m, order: o, seq: seq}
	before := runtime.NumGoroutine()
	m.oracle.begin(x)
	m.work <- x
	ended := m.await(o.fuel)
	// What the goroutines that it has left behind do is this run's doing, and not the next one's.
	for turn := 0; turn < 4 && runtime.NumGoroutine() > before; turn++ {
		runtime.Gosched()
	}
	r := x.result
	if !ended {
		if r.End = value.Endless; switches.Fuel >= 0 && switches.Passed != switches.Halt {
			r.End = value.Blocked
			m.spent += callFuel // it has taken as long
		}
		close(m.work)
		m.start()
	}
	if r.ambient = switches.Passed; r.ambient == switches.Halt {
		r.End = value.Halted
	}
	m.oracle.end(&r)
	r.steps, r.trace, r.wide = o.fuel-switches.Fuel, switches.Trace, switches.Wide
	r.sites = m.reached[:min(int(m.nReached.Load()), len(m.reached))]
	m.spent += r.steps + callCost*int64(len(seq)) + m.hasher.work + m.oracle.spent
	m.hasher.work, m.oracle.spent = 0, 0
	switches.Fuel, switches.Watching, switches.Comparing = math.MaxInt64, false, false
	return r
}

// leave says what is about to be done.
func (m *machine) leave(t Trail) {
	if m.trail != nil {
		text, _ := json.Marshal(t)
		_, _ = m.trail.WriteAt(text, 0) // without it, a death is only less well explained
	}
}

// await waits for the end of an execution, and returns false if it has come to a stand, or its goroutine has ended.
func (m *machine) await(fuel int64) bool {
	const patience = 3
	var deadline time.Time
	for idle, left := 0, int64(-1); idle < patience; {
		select {
		case alive := <-m.done:
			return alive
		case <-m.clock.C:
		}
		// Yielding takes no time if nothing else can run.
		start := time.Now()
		for range 4 {
			runtime.Gosched()
		}
		if idle++; switches.Fuel != left || time.Since(start) > time.Millisecond || len(m.done) > 0 {
			idle, left = 0, switches.Fuel
		}
		if deadline.IsZero() {
			deadline = start.Add(runTime)
		} else if start.After(deadline) && fuel < LongFuel {
			m.stuck = true
			panic(errStuck)
		}
	}
	return false
}

// forget clears what the last run reached.
func (m *machine) forget() {
	for _, block := range switches.Visited[:switches.Blocks] {
		switches.Visits[block] = 0
	}
	switches.Blocks = 0
	for _, site := range m.reached[:min(int(m.nReached.Swap(0)), len(m.reached))] {
		switches.Armed[site] = true
	}
	m.operands.forget()
}

// tidy returns the steps that a run took, up to and including one.
func (r run) tidy(seq value.Sequence, through int) value.Sequence {
	return seq.Keep(func(i int) bool { return i <= through && (i == len(r.Steps) || i < len(r.Steps) && r.Steps[i] != nil) })
}

// cost weighs the size of a sequence together with the steps that it took.
func (r run) cost(seq value.Sequence) int { return seq.Size() + int(r.steps/4) }

// input returns a sequence with the sites of its run.
func (r run) input(seq value.Sequence) Input {
	in := Input{seq, slices.Clone(r.sites), r.cost(seq)}
	slices.Sort(in.Sites)
	return in
}
