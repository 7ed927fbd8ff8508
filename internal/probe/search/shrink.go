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
