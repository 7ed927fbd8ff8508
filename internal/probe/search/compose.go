//go:build go1.22

package search

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

const (
	maxSteps     = 20 // of an input
	maxInspected = 60 // of an input with the looks at its end
	maxTimes     = 70
	// maxNesting bounds the chain of operations that are called to make one argument.
	maxNesting = 4
)

// A generator makes inputs by changing others. It never writes to a Value that it is given.
type generator struct {
	*catalog
	Literals
	rand    *rand.Rand
	corpus  *corpus
	wild    bool // huge numbers and long texts are allowed
	careful bool // not even those in the source are

	// The sequence in the making. Steps that make an argument go in at index at, which then moves on.
	steps   value.Sequence
	at      int
	lastID  int
	nesting int
	// relatives are the parts of the inputs at hand: equal and nearly equal arguments find boundaries.
	relatives []typed
	scratch   []variable
}

type typed struct {
	t reflect.Type
	v value.Value
}

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func pick[T any](g *generator, from []T) T { return from[g.rand.IntN(len(from))] }

func (g *generator) open(seq value.Sequence) {
	g.steps, g.at, g.lastID, g.relatives = slices.Clone(seq), len(seq), len(seq), g.relatives[:0]
}

func (g *generator) close(most int) value.Sequence {
	return g.steps.Keep(func(i int) bool { return i < most })
}

// calling returns a new sequence that ends in a step. What its arguments lack is made up; they may be nil.
func (g *generator) calling(step value.Step) value.Sequence {
	g.open(nil)
	g.put(step.Op, g.arguments(step.Op, step.Args, port{index: -1}, 0))
	return g.close(maxSteps)
}

// vary returns seq with a few changes, some of them borrowed from other.
func (g *generator) vary(seq, other value.Sequence, hints []hint) value.Sequence {
	g.open(seq)
	g.anyArg(seq, g.relate)
	g.anyArg(other, g.relate)
	for first := true; first || g.oneIn(2); first = false {
		switch choice := g.rand.IntN(40); {
		case len(g.steps) == 0 || choice < 8:
			g.addStep()
		case choice < 10:
			g.repeatStep()
		case choice < 11:
			i := g.rand.IntN(len(g.steps))
			g.steps = slices.Delete(g.steps, i, i+1)
		case choice < 12:
			if step := &g.steps[g.rand.IntN(len(g.steps))]; len(g.ops[step.Op].twins) > 0 {
				step.Op = pick(g, g.ops[step.Op].twins)
			}
		case choice < 14:
			g.borrow(other)
		case choice < 20 && len(hints) > 0:
			g.follow(pick(g, hints))
		default:
			g.changeArg()
		}
	}
	if varied := g.close(maxSteps); varied.Size() <= max(maxSize, seq.Size()) || g.wild && varied.Size() < 2*maxText {
		return varied
	}
	return other
}

// largeMap is more entries than the runtime keeps in the order in which they came.
const largeMap = 10

// enlarge makes each map in a sequence a large one.
func (g *generator) enlarge(seq value.Sequence) value.Sequence {
	return g.mapArgs(seq, func(t reflect.Type, v value.Value) value.Value {
		if t.Kind() != reflect.Map || len(v.Elems) == 0 || !isInteger(t.Key()) && t.Key().Kind() != reflect.String {
			return v
		}
		var large value.Value
		for i := range largeMap {
			key := value.Value{Bytes: []byte{'a' + byte(i)}}
			if isInteger(t.Key()) {
				key = value.Int(int64(i))
			}
			large.Elems = append(large.Elems, key, v.Elems[1+2*i%len(v.Elems)])
		}
		return large
	})
}

func (g *generator) relate(t reflect.Type, v value.Value) bool {
	const most = 40
	if !v.HasRef() && !g.isOpaque(t) {
		g.relatives = append(g.relatives, typed{t, v})
	}
	return len(g.relatives)%most == most-1
}

// put inserts a step, and returns its ID.
func (g *generator) put(op int, args []value.Value) int {
	g.lastID++
	g.steps = slices.Insert(g.steps, g.at, value.Step{Op: op, ID: g.lastID, Args: args})
	g.at++
	return g.lastID
}

func (g *generator) setArg(i int, arg value.Value) {
	step := &g.steps[g.at]
	step.Args = slices.Clone(step.Args)
	step.Args[i] = arg
}

// arguments makes the arguments of an operation, from those given or else those of a call in the corpus. One may be set to a variable.
func (g *generator) arguments(op int, given []value.Value, at port, ref value.Ref) []value.Value {
	o := &g.ops[op]
	if known := g.corpus.calls[op]; given == nil && len(known) > 0 && g.oneIn(2) {
		given = pick(g, known)
	}
	args := make([]value.Value, len(o.params))
	for i, t := range o.params {
		switch {
		case i == at.index:
			args[i] = value.Value{Ref: ref, Bits: at.mode}
		case i == 0 && o.Traits.Has(Method) || g.isOpaque(t):
			args[i] = g.argument(o, i)
		case given != nil && !given[i].HasRef():
			args[i] = given[i]
		default:
			args[i] = g.fresh(t, 0)
		}
	}
	return args
}

// argument finds or makes a variable for a parameter.
func (g *generator) argument(o *op, i int) value.Value {
	return g.object(o.params[i], func(have reflect.Type) (uint64, bool) { return g.fitParam(have, o, i) })
}

// object finds or makes a variable that fits a type. Failing that, it returns the zero value.
func (g *generator) object(t reflect.Type, fit func(have reflect.Type) (uint64, bool)) value.Value {
	reuse := !g.oneIn(5)
	if isAny(t) {
		reuse = g.oneIn(4)
	}
	if use, ok := g.existing(fit, !isAny(t)); ok && reuse {
		return use
	}
	maker, ok := g.pickMaker(t, fit)
	if !ok {
		return g.zero(t)
	}
	g.nesting++
	defer func() { g.nesting-- }()
	o := &g.ops[maker.op]
	ref := value.Result(g.put(maker.op, g.arguments(maker.op, nil, port{index: -1}, 0)), maker.index)
	if o.Traits.Has(Raw) && !g.oneIn(8) {
		g.use(variable{ref: ref, t: o.results[0]}, func(o *op) bool { return o.Traits.Has(Inits) })
	}
	if isAny(t) && g.oneIn(6) {
		maker.mode = value.Address // for functions that decode
	}
	return value.Value{Ref: ref, Bits: maker.mode}
}

// existing picks a variable that fits, which may be a stub only if that is asked for.
func (g *generator) existing(fit func(have reflect.Type) (uint64, bool), stubs bool) (use value.Value, found bool) {
	g.scratch = g.variables(g.scratch[:0], g.steps[:g.at])
	n := 0
	for _, v := range g.scratch {
		if mode, ok := fit(v.t); ok && (stubs || !v.stub) {
			if n++; g.oneIn(n) {
				use = value.Value{Ref: v.ref, Bits: mode}
			}
		}
	}
	return use, n > 0
}

// pickMaker favours the usual ways to a value: a function of the package, or the first stub, which behaves well.
func (g *generator) pickMaker(t reflect.Type, fit func(have reflect.Type) (uint64, bool)) (maker port, ok bool) {
	total, stubs := 0, 0
	for _, p := range g.makersOf(t) {
		o, weight := &g.ops[p.op], 8
		switch _, fits := fit(o.results[p.index]); {
		case !fits || g.nesting >= maxNesting && o.objects > 0 || g.nesting > 2*maxNesting:
			continue
		case o.Traits.Has(Stub | Literal):
			if stubs++; stubs == 1 {
				weight = 32
			}
		case o.Traits.Has(Method) || t.Kind() == reflect.Interface && !o.Traits.Has(Own):
			weight = 2
		case t.Kind() != reflect.Interface && o.Traits.Has(Own):
			weight = 24
		}
		if total += weight; g.rand.IntN(total) < weight {
			maker = p
		}
	}
	return maker, total > 0
}

// use adds a step that takes a variable, and reports whether there was a suitable one.
func (g *generator) use(v variable, suits func(*op) bool) bool {
	n, taker := 0, port{}
	for _, p := range g.takersOf(v.t) {
		if suits(&g.ops[p.op]) {
			if n++; g.oneIn(n) {
				taker = p
			}
		}
	}
	if n > 0 {
		g.put(taker.op, g.arguments(taker.op, nil, taker, v.ref))
	}
	return n > 0
}

func (g *generator) addStep() {
	if g.at = len(g.steps); g.oneIn(2) {
		g.at = g.rand.IntN(len(g.steps) + 1)
	}
	looks := g.oneIn(4)
	vars := g.variables(nil, g.steps[:g.at])
	for try := 0; try < 4 && len(vars) > 0; try++ {
		if g.use(pick(g, vars), func(o *op) bool { return looks || !o.Traits.Has(Look) }) {
			return
		}
	}
	if len(g.steps) > 0 && !g.oneIn(6) {
		g.changeArg() // calls that share nothing are better made apart
	} else if len(g.own) > 0 {
		op := pick(g, g.own)
		g.put(op, g.arguments(op, nil, port{index: -1}, 0))
	}
}

// repeatStep copies a call of a method, or puts the copy into a loop.
func (g *generator) repeatStep() {
	i := g.rand.IntN(len(g.steps))
	step := g.steps[i]
	o := &g.ops[step.Op]
	if o.Traits&(Own|Method) != Own|Method {
		g.changeArg()
		return
	}
	if step.Times == 0 || g.oneIn(4) {
		g.at = pick(g, []int{i, i + 1, len(g.steps)})
		g.put(step.Op, step.Args)
		if i = g.at - 1; step.Times == 0 && !g.oneIn(3) {
			return
		}
	}
	g.at, g.steps[i].Times = i, max(2, g.length(maxTimes))
	for j, t := range o.params {
		if _, ok := g.fit(reflect.TypeFor[int](), t); ok && t.Kind() != reflect.Pointer && !g.oneIn(3) {
			g.setArg(j, value.Value{Ref: value.Counter})
		}
	}
}

// borrow appends the last steps of another sequence, with the variables of this one.
func (g *generator) borrow(other value.Sequence) {
	if len(other) == 0 {
		return
	}
	for _, step := range other[max(0, len(other)-1-g.rand.IntN(3)):] {
		o := &g.ops[step.Op]
		g.at = len(g.steps)
		if o.Traits.Has(Method) {
			if use, ok := g.existing(func(have reflect.Type) (uint64, bool) { return g.fitParam(have, o, 0) }, true); ok {
				g.put(step.Op, g.arguments(step.Op, step.Args, port{mode: use.Bits}, use.Ref))
			}
		}
	}
}

// prepare adds a step that may change a variable.
func (g *generator) prepare(ref value.Ref) bool {
	vars := g.variables(nil, g.steps[:g.at])
	at := slices.IndexFunc(vars, func(v variable) bool { return v.ref == ref })
	return at >= 0 && g.use(vars[at], func(o *op) bool { return o.Traits&(Method|Look) == Method })
}

// changeArg changes one argument. Large ones have more to change, and which variable is used matters least.
func (g *generator) changeArg() {
	total, arg := 0, 0
	for i, step := range g.steps {
		for j, v := range step.Args {
			weight := 4
			if v.Ref != 0 {
				weight = 2
			} else if t := g.ops[step.Op].params[j]; t.Kind() == reflect.String || t.Kind() == reflect.Slice || len(v.Elems) > 0 {
				weight = 12
			}
			if total += weight; g.rand.IntN(total) < weight {
				g.at, arg = i, j
			}
		}
	}
	if total == 0 {
		return
	}
	step := g.steps[g.at]
	if ref := step.Args[arg].Ref; ref > 0 && g.oneIn(2) && g.prepare(ref) {
		return
	}
	if o := &g.ops[step.Op]; arg == 0 && o.Traits.Has(Method) {
		g.setArg(0, g.argument(o, 0))
	} else {
		g.setArg(arg, g.change(o.params[arg], step.Args[arg], 0))
	}
}
