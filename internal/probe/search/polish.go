//go:build go1.22

package search

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

// This file has the changes to a sequence that are less about its size than about what a person would have written.

// joinCalls makes one call of two that follow each other and differ only in a text, as two calls of Write do.
func (k *shrinker) joinCalls() bool {
	for i, step := range k.seq {
		o := &k.ops[step.Op]
		j := slices.IndexFunc(o.params, value.IsText)
		if j < 0 || !o.Traits.Has(Method) || step.Args[j].Ref != 0 {
			continue
		}
		text := step.Args[j].Bytes
		if step.Times > 0 && step.Times*len(text) <= maxElems {
			seq := withArg(k.seq, i, j, value.Value{Bytes: bytes.Repeat(text, step.Times)})
			if seq[i].Times = 0; k.accept(seq) {
				return true
			}
		}
		if next := i + 1; next < len(k.seq) && k.seq[next].Op == step.Op && k.seq[next].Args[j].Ref == 0 && step.Times == 0 {
			seq := withArg(k.seq, next, j, value.Value{Bytes: slices.Concat(text, k.seq[next].Args[j].Bytes)})
			if k.accept(slices.Delete(seq, i, next)) {
				return true
			}
		}
	}
	return false
}

// lastTurn returns the sequence with a loop cut down to its last turn, or nil.
func (k *shrinker) lastTurn(i int) value.Sequence {
	integer, seq := reflect.TypeFor[int](), slices.Clone(k.seq)
	last := value.Int(int64(seq[i].Times - 1))
	seq[i].Times = 0
	for j, arg := range seq[i].Args {
		switch t := k.ops[seq[i].Op].params[j]; {
		case arg.Ref != value.Counter:
		case t == integer:
			seq = withArg(seq, i, j, last)
		default:
			op := slices.IndexFunc(k.ops, func(o op) bool { return o.Traits.Has(Literal) && o.results[0] == integer })
			if op < 0 {
				return nil
			}
			literal := value.Step{Op: op, ID: len(seq) + 1, Args: []value.Value{last}}
			seq, i = slices.Insert(withArg(seq, i, j, value.Value{Ref: value.Result(literal.ID, 0)}), i, literal), i+1
		}
	}
	return seq
}

// polish writes out loops of two turns, and prefers a visible character to a zero.
func (k *shrinker) polish() {
	k.tries, k.budget = 0, k.spent+10*callFuel
	for i := 0; i < len(k.seq); i++ {
		counts := slices.ContainsFunc(k.seq[i].Args, func(arg value.Value) bool { return arg.Ref == value.Counter })
		if first := k.seq[i]; first.Times == 2 && !counts {
			first.Times = 0
			second := value.Step{Op: first.Op, ID: len(k.seq) + 1, Args: first.Args}
			k.accept(slices.Concat(k.seq[:i], value.Sequence{first, second}, k.seq[i+1:]))
		}
	}
	for i := 0; i < len(k.seq); i++ {
		steps := len(k.seq)
		for _, j := range k.ops[k.seq[i].Op].Chars {
			for _, char := range " a." {
				if len(k.seq) != steps || k.seq[i].Args[j].Bits != 0 || k.seq[i].Args[j].Ref != 0 {
					break
				}
				k.accept(withArg(k.seq, i, j, value.Int(int64(char))))
			}
		}
	}
}
