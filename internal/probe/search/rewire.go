//go:build go1.22

package search

import (
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

// This file has the passes of the shrinker that change where an argument comes from.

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
