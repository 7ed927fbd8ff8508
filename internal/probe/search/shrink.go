//go:build go1.22

package search

import (
	"bytes"
	"reflect"
	"slices"
	"time"

	"github.com/nprog/nprog/internal/probe/value"
)

// maxShrinks bounds the candidates that are tried for one sequence.
const maxShrinks = 4000

// A shrinker simplifies a sequence for as long as it still holds.
type shrinker struct {
	*searcher
	seq value.Sequence
	// holds returns nil, or what of a candidate is needed.
	holds    func(value.Sequence) value.Sequence
	tries    int
	budget   int64
	deadline time.Time
}

func (s *searcher) shrink(seq value.Sequence, holds func(value.Sequence) value.Sequence) value.Sequence {
	k := &shrinker{s, seq, holds, 0, s.spent + 100*callFuel, time.Now().Add(TaskTime)}
	passes := []func() bool{k.dropSteps, k.joinCalls, k.reuseVariables, k.simplifyArgs, k.simplifyLoops, k.writeOut, k.simplifyOps, k.simplifyTogether}
	for shrunk := true; shrunk; {
		shrunk = false
		for _, pass := range passes {
			for !k.isSpent() && pass() {
				shrunk = true
			}
		}
	}
	k.polish()
	return k.seq
}

func (k *shrinker) isSpent() bool {
	return k.tries > maxShrinks || k.spent > k.budget || time.Now().After(k.deadline)
}

// accept takes a candidate if it holds. It returns true also when no more may be tried, to end the pass.
func (k *shrinker) accept(seq value.Sequence) bool {
	if k.tries++; k.isSpent() {
		return true
	}
	if seq = seq.Keep(func(int) bool { return true }); len(seq) > 0 {
		seq = k.holds(seq)
	}
	if len(seq) > 0 {
		k.seq = seq
	}
	return len(seq) > 0
}

func withArgs(seq value.Sequence, i int, args []value.Value) value.Sequence {
	seq = slices.Clone(seq)
	seq[i].Args = args
	return seq
}

func withArg(seq value.Sequence, i, j int, arg value.Value) value.Sequence {
	args := slices.Clone(seq[i].Args)
	args[j] = arg
	return withArgs(seq, i, args)
}

// dropSteps leaves out steps, and with them those that need their results.
func (k *shrinker) dropSteps() (dropped bool) {
	for n := max(1, len(k.seq)/4); n > 0; n /= 2 {
		for end := len(k.seq); end > 0; end -= n {
			if end <= len(k.seq) && k.accept(slices.Concat(k.seq[:max(0, end-n)], k.seq[end:])) {
				dropped = true
			}
		}
	}
	return dropped
}

// typeOf returns the type of a variable.
func (k *shrinker) typeOf(ref value.Ref) reflect.Type {
	return k.ops[k.seq[ref.Step()-1].Op].results[ref.Index()]
}

// A usage is a variable in an argument.
type usage struct {
	value.Value
	t        reflect.Type // that is wanted there
	receiver bool
	// fit says how a variable of some type could take its place.
	fit func(reflect.Type) (uint64, bool)
	// with returns the sequence with something else in its place, and any steps that make that.
	with func(other value.Value, before ...value.Step) value.Sequence
}

// eachUse calls replace for each use of a variable, until it returns true.
func (k *shrinker) eachUse(replace func(usage) bool) bool {
	for i, step := range k.seq {
		o := &k.ops[step.Op]
		for j, arg := range step.Args {
			var visit func(t reflect.Type, v value.Value, whole func(value.Value) value.Value) bool
			visit = func(t reflect.Type, v value.Value, whole func(value.Value) value.Value) bool {
				for n, part := range v.Elems {
					if visit(partType(t, n), part, func(part value.Value) value.Value { return whole(withPart(t, v, n, part)) }) {
						return true
					}
				}
				use := usage{Value: v, t: t, receiver: j == 0 && o.Traits.Has(Method)}
				use.fit = func(have reflect.Type) (uint64, bool) {
					if arg.Ref != 0 {
						return k.fitParam(have, o, j)
					}
					return k.fit(have, t)
				}
				use.with = func(other value.Value, before ...value.Step) value.Sequence {
					return slices.Insert(withArg(k.seq, i, j, whole(other)), i, before...)
				}
				return v.Ref > 0 && replace(use)
			}
			if visit(o.params[j], arg, func(v value.Value) value.Value { return v }) {
				return true
			}
		}
	}
	return false
}

// reuseVariables puts earlier variables in the place of later ones, which may then not be needed.
func (k *shrinker) reuseVariables() bool {
	vars := k.variables(nil, k.seq)
	for _, late := range vars {
		for _, early := range vars {
			if early.ref < late.ref && early.t == late.t && k.acceptRenamed(late.ref, early.ref) {
				return true
			}
		}
	}
	return k.eachUse(func(use usage) bool {
		// One literal is as simple as another, and different ones are easier to tell apart.
		if k.ops[k.seq[use.Ref.Step()-1].Op].Traits.Has(Literal) {
			return false
		}
		return slices.ContainsFunc(vars, func(v variable) bool {
			mode, ok := use.fit(v.t)
			return ok && v.ref < use.Ref && k.accept(use.with(value.Value{Ref: v.ref, Bits: mode}))
		})
	})
}

func (k *shrinker) acceptRenamed(from, to value.Ref) bool {
	seq, uses := slices.Clone(k.seq), 0
	for i := range seq {
		seq[i].Args = value.MapRefs(seq[i].Args, func(use value.Value) value.Value {
			if use.Ref == from {
				use.Ref, uses = to, uses+1
			}
			return use
		})
	}
	return uses > 1 && k.accept(seq)
}

// writeOut puts the value of a variable in its place.
func (k *shrinker) writeOut() bool {
	outcome := k.original(k.seq).Outcome
	return k.eachUse(func(use usage) bool {
		if k.isOpaque(use.t) || use.receiver || use.Bits == value.Deref {
			return false
		}
		from := k.seq[use.Ref.Step()-1]
		v, maker := value.Value{Unknown: true}, &k.ops[from.Op]
		if maker.Traits.Has(Literal) {
			v = from.Args[0]
		} else if from.ID <= len(outcome.Steps) && maker.Views[use.Ref.Index()] == ValueView && outcome.Steps[from.ID-1] != nil {
			v = outcome.Steps[from.ID-1][use.Ref.Index()]
		}
		if use.Bits == value.Address {
			v = value.Value{Elems: []value.Value{v}, Unknown: v.Unknown}
		}
		// The call that makes a value may say more than the value does.
		short := maker.Traits.Has(Literal) || value.Size(v) < 20+value.Size(from.Args...) && !k.built[k.typeOf(use.Ref)]
		return !v.Unknown && short && k.accept(use.with(v))
	})
}

// simplifyOps prefers operations that come first: stubs are listed from the simplest, and functions as they are declared.
func (k *shrinker) simplifyOps() bool {
	for i, step := range k.seq {
		for _, twin := range k.ops[step.Op].twins {
			seq := slices.Clone(k.seq)
			if seq[i].Op = twin; twin < step.Op && k.accept(seq) {
				return true
			}
		}
	}
	return k.eachUse(func(use usage) bool {
		old, tried := k.seq[use.Ref.Step()-1], 0
		for i := range k.ops {
			o, was := &k.ops[i], &k.ops[old.Op]
			simple := o.objects == 0 && len(o.results) > 0 && !o.Traits.Has(Banned|Raw|Shared) && (!o.Traits.Has(Literal) || !k.built[o.results[0]])
			if !simple || i >= old.Op && was.objects == 0 && !was.Traits.Has(Raw) || tried == 3 {
				continue
			}
			if mode, ok := use.fit(o.results[0]); ok {
				tried++
				step := value.Step{Op: i, ID: len(k.seq) + 1, Args: k.argsLike(o, old)}
				seq := use.with(value.Value{Ref: value.Result(step.ID, 0), Bits: mode}, step).Keep(func(int) bool { return true })
				// Another kind of stub needs another look.
				if k.accept(seq) || k.task.Kind == Attack && (o.Traits&was.Traits).Has(Stub) && !use.receiver && k.accept(k.gen.inspect(seq, false)) {
					return true
				}
			}
		}
		return false
	})
}

// argsLike returns arguments for an operation: those of another step where they fit, and else small ones.
func (k *shrinker) argsLike(o *op, other value.Step) (args []value.Value) {
	for _, t := range o.params {
		arg := k.zero(t)
		if isInteger(t) {
			arg = value.Int(int64(other.ID))
		}
		for j, have := range k.ops[other.Op].params {
			if !other.Args[j].HasRef() && (have == t || value.IsText(have) && value.IsText(t) && !other.Args[j].Nil) {
				arg = other.Args[j]
			}
		}
		args = append(args, arg)
	}
	return args
}

func (k *shrinker) simplifyLoops() bool {
	for i, step := range k.seq {
		if step.Times == 0 {
			continue
		}
		for _, times := range append([]uint64{0}, smaller(uint64(step.Times))...) {
			seq := slices.Clone(k.seq)
			if seq[i].Times = int(times); times != 1 && k.accept(seq) {
				return true
			}
		}
		if k.accept(k.lastTurn(i)) {
			return true
		}
	}
	return false
}

func (k *shrinker) simplifyArgs() (shrunk bool) {
	for i := 0; i < len(k.seq); i++ {
		for j := 0; i < len(k.seq) && j < len(k.seq[i].Args); j++ {
			step, steps := k.seq[i], len(k.seq)
			o := &k.ops[step.Op]
			if j == 0 && o.Traits.Has(Method) || k.isSpent() {
				continue
			}
			if k.simpler(o.params[j], step.Args[j], func(v value.Value) bool { return k.accept(withArg(k.seq, i, j, v)) }) {
				if shrunk, j = true, j-1; len(k.seq) != steps {
					return true
				}
			}
		}
	}
	return shrunk
}

// simplifyTogether shrinks arguments that must match each other.
func (k *shrinker) simplifyTogether() bool {
	var all []typed
	k.anyArg(k.seq, func(t reflect.Type, v value.Value) bool {
		if !v.HasRef() {
			all = append(all, typed{t, v})
		}
		return len(all) > maxElems
	})
	everywhere := func(change func(t reflect.Type, v value.Value) value.Value) bool {
		seq := k.mapArgs(k.seq, change)
		return seq.Compare(k.seq) != 0 && k.accept(seq)
	}
	for i, arg := range all {
		same := func(other typed) bool { return other.t == arg.t && value.Compare(other.v, arg.v) == 0 }
		if slices.ContainsFunc(all[i+1:], same) && k.simpler(arg.t, arg.v, func(simple value.Value) bool {
			return everywhere(func(t reflect.Type, v value.Value) value.Value {
				if same(typed{t, v}) {
					return simple
				}
				return v
			})
		}) {
			return true
		}
		for _, r := range distinctRunes(arg.v.Bytes) {
			replace := func(with []byte, n int) bool {
				return everywhere(func(_ reflect.Type, v value.Value) value.Value {
					v.Bytes = bytes.Replace(v.Bytes, []byte(string(r)), with, n)
					return v
				})
			}
			shared := slices.ContainsFunc(all[i+1:], func(other typed) bool { return bytes.ContainsRune(other.v.Bytes, r) })
			if shared && replace(nil, 1) || (shared || bytes.Count(arg.v.Bytes, []byte(string(r))) > 1) &&
				slices.ContainsFunc(plainer(r), func(b byte) bool { return replace([]byte{b}, -1) }) {
				return true
			}
		}
	}
	return false
}

// distinctRunes leaves out the bytes that are no characters.
func distinctRunes(text []byte) []rune {
	runes := slices.DeleteFunc([]rune(string(text)), func(r rune) bool { return !bytes.Contains(text, []byte(string(r))) })
	slices.Sort(runes)
	return slices.Compact(runes)
}
