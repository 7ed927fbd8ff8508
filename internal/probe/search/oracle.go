//go:build go1.22

package search

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/check"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/probe/watch"
)

// A Role is what the woven checks are to the search.
type Role int

// The roles. In each, a step that breaks a precondition of the user's is left out.
const (
	// Oracles end a run of the original that violates them. They are off in mutants, as in the tests that would be written.
	Oracles Role = iota
	// Graded checks end nothing, and are on in mutants too.
	Graded
	// Sifted checks end nothing, and each is off from its first violation.
	Sifted
)

// A Probe is a woven check.
type Probe struct {
	// Binds says that it is the user's precondition or invariant, which a caller has to meet.
	Binds bool `json:",omitempty"`
	// Silent says that no example is wanted of its violation in the original.
	Silent bool `json:",omitempty"`
	Off    bool `json:",omitempty"`
}

// A Catch is a check that a mutant violates, on steps on which the original does not.
type Catch struct {
	Probe int
	Steps value.Sequence
}

// A firing is a violation in a run.
type firing struct {
	watch.Event
	step int
}

// An oracle observes the checks for a machine.
type oracle struct {
	role    Role
	probes  []Probe
	current *execution // nil while the checks are off

	// A check leaves no mark on the measures of a run, or the original would differ from a mutant that has none on.
	depth  int
	before measures
	spent  int64

	evaluated []bool // in the current run
	counts    []int  // of evaluations in the original, in the current task
	violated  []bool // by the original, in the current task
}

type measures struct {
	fuel  int64
	trace uint64
	wide  bool
}

// refusal is the panic that ends a step which its caller should not have taken.
type refusal struct{}

func (o *oracle) Wants(probe int) bool {
	if o.current == nil || o.probes[probe].Off {
		return false
	}
	if o.evaluated[probe] = true; o.current.isOriginal() {
		o.counts[probe]++
	}
	if o.depth++; o.depth == 1 {
		o.before = measures{switches.Fuel, switches.Trace, switches.Wide}
	}
	return true
}

func (o *oracle) Done() {
	if o.depth--; o.depth == 0 {
		o.spent += o.before.fuel - switches.Fuel + 1
		switches.Fuel, switches.Trace, switches.Wide = o.before.fuel, o.before.trace, o.before.wide
	}
}

func (o *oracle) Violated(e watch.Event, frames []runtime.Frame) {
	x := o.current
	if x == nil {
		return
	}
	onEntry := !strings.HasPrefix(e.Function, check.After)
	if o.probes[e.Probe].Binds && onEntry && x.isOriginal() && isDirect(frames, x.pkg) {
		x.refused = true
		panic(refusal{})
	}
	if i := slices.IndexFunc(frames[min(1, len(frames)):], func(f runtime.Frame) bool { return isOwn(f, x.pkg) }); i >= 0 {
		e.Caller = fmt.Sprint(frames[i+1].File, ":", frames[i+1].Line)
	}
	if x.isOriginal() {
		o.violated[e.Probe], o.probes[e.Probe].Off = true, o.role == Sifted && !o.probes[e.Probe].Binds
	}
	if x.result.violation(e.Probe) == nil {
		x.result.fired = append(x.result.fired, firing{e, len(x.result.Steps)})
	}
}

// isDirect reports whether the first frame was called by a step, with no code of the package in between.
func isDirect(frames []runtime.Frame, pkg string) bool {
	for _, f := range frames[min(1, len(frames)):] {
		if strings.HasSuffix(f.Function, ".(*execution).take") {
			return true
		}
		if isOwn(f, pkg) {
			break
		}
	}
	return false
}

func (x *execution) isOriginal() bool { return x.on.Choice == 0 && x.against == nil }

func (r *run) violation(probe int) *firing {
	if i := slices.IndexFunc(r.fired, func(f firing) bool { return f.Probe == probe }); i >= 0 {
		return &r.fired[i]
	}
	return nil
}

func (o *oracle) beginTask() {
	o.evaluated, o.counts, o.violated = make([]bool, len(o.probes)), make([]int, len(o.probes)), make([]bool, len(o.probes))
}

func (o *oracle) begin(x *execution) {
	if o.depth = 0; x.isOriginal() || o.role == Graded {
		o.current = x
	}
	if o.role == Graded {
		clear(o.evaluated)
	}
}

// end cuts a run short at its first violation, if that is what violations do.
func (o *oracle) end(r *run) {
	if o.current = nil; o.role == Oracles && len(r.fired) > 0 {
		r.Outcome, r.fired = value.Outcome{Steps: r.Steps[:r.fired[0].step], End: value.Violated}, r.fired[:1]
	}
}

func members(set []bool) (list []int) {
	for i, in := range set {
		if in {
			list = append(list, i)
		}
	}
	return list
}

// noteViolations keeps one shrunk sequence for each check that the original violates through no fault of the caller.
func (s *searcher) noteViolations(seq value.Sequence, r run) {
	const unfairTries, fairTries = 3, 8
	for _, f := range r.fired {
		cut := r.tidy(seq, f.step)
		if tries := s.violations[f.Probe]; s.Role != Sifted && !s.Probes[f.Probe].Silent && tries < fairTries && (tries < unfairTries || s.isLicit(cut, r)) {
			s.violations[f.Probe]++
			// One with numbers that nobody would think of may hide a more common case.
			if c, fair := s.shrinkViolation(cut, r, f); fair {
				if s.report.Crashes = append(s.report.Crashes, c); !c.Extreme {
					s.violations[f.Probe] = fairTries
				}
			}
		}
	}
}

func (s *searcher) shrinkViolation(seq value.Sequence, first run, f firing) (Crash, bool) {
	fair, extreme := s.isLicit(seq, first), s.anyArg(seq, isExtreme)
	seq = s.shrink(seq, func(seq value.Sequence) value.Sequence {
		r := s.run(seq, order{fuel: callFuel})
		again := r.violation(f.Probe)
		if again == nil {
			return nil
		}
		if seq = r.tidy(seq, again.step); fair && !s.isLicit(seq, r) || !extreme && s.anyArg(seq, isExtreme) {
			return nil
		}
		f, fair, extreme = *again, s.isLicit(seq, r), s.anyArg(seq, isExtreme)
		return seq
	})
	return Crash{Steps: seq, Violation: &f.Event, Extreme: extreme}, fair
}

// isLicit is isFair for a violation. Names and doc comments have no say, since the preconditions are written down.
func (s *searcher) isLicit(seq value.Sequence, r run) bool {
	return !s.uses(seq, Unruly|Trusting) && !s.isContrived(seq, r) && (r.failures == 0 || !s.uses(seq, Raw)) &&
		!slices.ContainsFunc(seq, func(step value.Step) bool {
			o := &s.ops[step.Op]
			return o.Traits.Has(Meddles) && o.params[0].Kind() == reflect.Slice
		})
}

func isExtreme(t reflect.Type, v value.Value) bool {
	if k := t.Kind(); k == reflect.Float32 || k == reflect.Float64 {
		return !(math.Abs(v.Float()) < 1e15) || isWide(t, v)
	}
	return isInteger(t) && min(v.Bits, -v.Bits) > 1<<30
}

// gradeTrial notes what the checks made of a mutant's run, which must be the latest.
func (s *searcher) gradeTrial(t trial) {
	for _, f := range t.mutant.fired {
		known := slices.ContainsFunc(s.report.Catches, func(c Catch) bool { return c.Probe == f.Probe })
		if !known && f.IsFalse() && t.original.violation(f.Probe) == nil {
			s.report.Catches = append(s.report.Catches, Catch{f.Probe, t.original.tidy(t.seq, f.step)})
		}
	}
	for probe, evaluated := range s.oracle.evaluated {
		if evaluated && t.differs && !slices.Contains(s.report.Present, probe) {
			s.report.Present = append(s.report.Present, probe)
		}
	}
	if len(t.original.fired) > 0 && len(s.suspects) < maxPool {
		s.suspects = append(s.suspects, t)
	}
}

// survey tries a mutant on inputs whether or not one has exposed it, since each may bring out another check.
func (a *assault) survey(given []*entry) {
	const most, varied, slowest = 150, 100, 10
	n := min(len(given), most)
	for i, slow := 0, 0; i < n+varied && slow < slowest && a.goesOn(i, n+a.Effort); i++ {
		e := given[i%n*len(given)/n]
		if i >= n {
			e = &entry{Input: Input{Steps: a.gen.vary(e.Steps, pick(a.gen, given).Steps, a.hintsOf(e))}}
		}
		if a.try(e); a.evidence == Slow {
			slow++
		}
	}
	a.spent = 0
}
