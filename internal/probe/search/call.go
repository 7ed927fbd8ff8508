//go:build go1.22

package search

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// callFuel is the number of steps after which the original is taken not to return.
const callFuel = 100_000

// A function is a Func with its types.
type function struct {
	observe         reflect.Value
	params, results []reflect.Type
}

func newFunction(f Func) function {
	fn := function{observe: reflect.ValueOf(f.Observe)}
	t := fn.observe.Type()
	for i := range t.NumIn() {
		fn.params = append(fn.params, t.In(i))
	}
	for i := range t.NumOut() {
		fn.results = append(fn.results, t.Out(i))
	}
	return fn
}

// A run is an outcome, with how the call came to it.
type run struct {
	value.Outcome
	steps int64
	sites []int // valid until the next call
	file  string
	line  int
}

// call makes a call with the switches as they are.
func (s *searcher) call(c Call, fuel int64) (r run) {
	fn := s.funcs[c.Func]
	args := make([]reflect.Value, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.Build(fn.params[i])
	}
	s.forget()
	switches.Fuel = fuel
	defer func() {
		p := recover()
		r.steps, r.sites = fuel-switches.Fuel, s.reached[:min(int(s.nReached.Load()), len(s.reached))]
		s.spent += r.steps
		exhausted := switches.Fuel < 0
		switches.Fuel = math.MaxInt64
		var fault runtime.Error
		switch err, _ := p.(error); {
		case exhausted:
			r.Outcome = value.Outcome{End: value.Endless}
		case errors.As(err, &fault):
			r.Outcome = value.Outcome{End: value.Crashed, Panic: strings.TrimPrefix(fault.Error(), "runtime error: ")}
			if s.task.Kind == Explore {
				r.file, r.line = s.faultSite()
			}
		case p != nil:
			r.Outcome = value.Outcome{End: value.Panicked, Panic: fmt.Sprint(p)}
		}
	}()
	r.End = value.Panicked // stays, if an old module panics with nil
	values, ok := value.Capture(fn.observe.Call(args))
	if !ok {
		return run{Outcome: value.Outcome{End: value.Huge}}
	}
	return run{Outcome: value.Outcome{Values: values}}
}

// forget clears what the last call reached.
func (s *searcher) forget() {
	for _, block := range switches.Visited[:switches.Blocks] {
		switches.Visits[block] = 0
	}
	switches.Blocks = 0
	for _, site := range s.reached[:min(int(s.nReached.Swap(0)), len(s.reached))] {
		switches.Armed[site] = true
	}
}

// faultSite finds, during a panic, the innermost line of the package under test.
func (s *searcher) faultSite() (file string, line int) {
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for more := true; more; {
		var f runtime.Frame
		// The linker escapes the dots in the last element of a path.
		if f, more = frames.Next(); strings.HasPrefix(strings.ReplaceAll(f.Function, "%2e", "."), s.Package+".") {
			return f.File, f.Line
		}
	}
	return "", 0
}

func (s *searcher) original(c Call) run { return s.call(c, callFuel) }

// mutant makes a call with the task's switch on, and with ample fuel for the steps that the original took.
func (s *searcher) mutant(c Call, original run) run {
	on := s.task.Switch
	switches.Choice[on.Site] = uint16(on.Choice)
	defer func() { switches.Choice[on.Site] = 0 }()
	return s.call(c, 20_000+20*original.steps)
}

// reaching returns the call with the sites of its run.
func (c Call) reaching(r run) Call {
	c.Sites = slices.Clone(r.sites)
	slices.Sort(c.Sites)
	return c
}

// Reaches reports whether the original visits a site.
func (c Call) Reaches(site int) bool {
	_, found := slices.BinarySearch(c.Sites, site)
	return found
}

// coverage holds, for each block, the magnitudes of the numbers of visits seen so far.
type coverage map[uint16]uint16

// add takes in the last call, and reports whether it did anything new.
func (c coverage) add() (novel bool) {
	for _, block := range switches.Visited[:switches.Blocks] {
		if magnitude := uint16(1) << bits.Len8(switches.Visits[block]); c[block]&magnitude == 0 {
			c[block] |= magnitude
			novel = true
		}
	}
	return novel
}

// Weigh ranks the difference between two outcomes, leaving portability aside.
func Weigh(original, mutant value.Outcome) Evidence {
	switch {
	case original.End == value.Endless || original.End == value.Huge || original.End == value.Died || value.Same(original, mutant):
		return NoEvidence
	case original.End == value.Crashed:
		return Unwritable
	case mutant.End == value.Endless:
		return Slow
	}
	return Plain
}

// judge runs a call both ways.
func (s *searcher) judge(c Call) (e Evidence, original, mutant run) {
	original = s.original(c)
	if original.End == value.Endless || !slices.Contains(original.sites, s.task.Switch.Site) {
		return NoEvidence, original, run{}
	}
	mutant = s.mutant(c, original)
	if e = Weigh(original.Outcome, mutant.Outcome); e != NoEvidence {
		e = min(e, s.limit(c, original.Outcome))
	}
	return e, original, mutant
}

// limit returns the best evidence that a call with this outcome can be.
func (s *searcher) limit(c Call, original value.Outcome) Evidence {
	if fn := s.funcs[c.Func]; exists(fn.params, c.Args, isWide) || exists(fn.results, original.Values, isWide) {
		return Unwritable
	}
	return Plain
}

// repeats reports whether a difference comes out the same time after time. It takes
// many runs to be sure: a map of two entries keeps its order seven times in eight.
func (s *searcher) repeats(c Call) bool {
	_, original, mutant := s.judge(c)
	for range min(128, 2+2_000_000/(1+original.steps+mutant.steps)) {
		e, again, _ := s.judge(c)
		if !value.Same(original.Outcome, again.Outcome) {
			s.unsteady = true
			return false
		}
		if e == NoEvidence {
			return false
		}
	}
	return true
}

// isWide reports whether a number may behave differently on another platform: an int that needs
// more than 32 bits, or a float beyond every integer, whose conversion the language leaves open.
func isWide(t reflect.Type, v value.Value) bool {
	switch t.Kind() {
	case reflect.Int:
		return int64(v.Bits) != int64(int32(v.Bits))
	case reflect.Uint, reflect.Uintptr:
		return v.Bits > math.MaxUint32
	case reflect.Float32, reflect.Float64:
		return math.Abs(v.Float()) >= 1<<63 && !math.IsInf(v.Float(), 0)
	}
	return false
}

// exists reports whether any part of the values satisfies holds.
func exists(types []reflect.Type, values []value.Value, holds func(reflect.Type, value.Value) bool) bool {
	var visit func(reflect.Type, value.Value) bool
	visit = func(t reflect.Type, v value.Value) bool {
		for i, part := range v.Elems {
			if visit(partType(t, i), part) {
				return true
			}
		}
		return holds(t, v)
	}
	for i, v := range values {
		if visit(types[i], v) {
			return true
		}
	}
	return false
}

// partType returns the type of the i-th of a value's Elems.
func partType(t reflect.Type, i int) reflect.Type {
	switch t.Kind() {
	case reflect.Struct:
		return t.Field(i).Type
	case reflect.Complex64:
		return reflect.TypeFor[float32]()
	case reflect.Complex128:
		return reflect.TypeFor[float64]()
	case reflect.Map:
		if i%2 == 0 {
			return t.Key()
		}
	}
	return t.Elem()
}
