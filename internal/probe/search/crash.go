//go:build go1.22

package search

import (
	"bytes"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// noteCrash keeps one shrunk sequence for each line on which the original crashes through no fault of the caller.
func (x *exploration) noteCrash(seq value.Sequence, first run) {
	// An unfair sequence may shrink to a fair one, but seldom does.
	const unfairTries, fairTries = 3, 12
	at, fair := first.fault.place(), x.isFair(seq, first)
	if tries := x.faults[at]; at.file == "" || tries < 0 || tries >= fairTries || !fair && tries >= unfairTries {
		return
	}
	x.faults[at]++
	last := first
	seq = x.shrink(seq, func(seq value.Sequence) value.Sequence {
		r := x.run(seq, order{fuel: callFuel, locate: true})
		if r.End != value.Crashed || r.fault.place() != at {
			return nil
		}
		if seq = r.tidy(seq, len(seq)); fair && !x.isFair(seq, r) {
			return nil
		}
		last, fair = r, x.isFair(seq, r)
		return seq
	})
	if fair && !x.isCallersIndex(seq, last) && !x.isCallersBuffer(seq, last) {
		x.faults[at] = -1
		x.report.Crashes = append(x.report.Crashes, Crash{Steps: seq, Panic: last.Panic, File: path.Base(at.file), Line: at.line})
	}
}

// isCallersIndex reports whether a crash is that of an index or a size which goes straight from an argument to
// a slice. Such a function is meant to fail as a slice does, unless it has an error to return.
func (x *exploration) isCallersIndex(seq value.Sequence, crash run) bool {
	last := seq[len(seq)-1]
	o := &x.ops[last.Op]
	if o.fails() || !strings.Contains(crash.Panic, "out of range") {
		return false
	}
	for _, i := range o.Sizes {
		moved := 0
		for _, by := range []int64{1001, 20002} {
			args := slices.Clone(last.Args)
			args[i].Bits += uint64(by)
			if r := x.run(withArgs(seq, len(seq)-1, args), order{fuel: callFuel, locate: true}); r.End == value.Crashed && r.Panic != crash.Panic {
				moved++
			}
		}
		if moved == 2 {
			return true
		}
	}
	return false
}

// isCallersBuffer reports whether a crash comes from a slice that is too short to take the output,
// or shorter than another that it goes with. To see to that is the caller's job, as with binary.PutUvarint.
func (x *exploration) isCallersBuffer(seq value.Sequence, crash run) bool {
	if !strings.Contains(crash.Panic, "out of range") && !strings.Contains(crash.Panic, "cannot convert slice") {
		return false
	}
	at := len(seq) - 1
	o, args := &x.ops[seq[at].Op], seq[at].Args
	length := func(v value.Value) int { return len(v.Bytes) + len(v.Elems) }
	for view, i := range o.After {
		t := o.params[i]
		if t.Kind() != reflect.Slice {
			continue
		}
		for _, roomy := range []value.Value{x.filled(t, 200, 0), x.filled(t, 200, 'a')} {
			if r := x.original(withArg(seq, at, i, roomy)); r.End == value.Returned && len(r.Steps[at]) > 0 {
				if after := r.Steps[at][len(o.results)+view]; !after.Unknown && value.Compare(after, roomy) != 0 {
					return true
				}
			}
		}
		for j, other := range args {
			if o.params[j].Kind() == reflect.Slice && !o.fails() && length(other) > length(args[i]) &&
				x.original(withArg(seq, at, i, x.filled(t, length(other), 0))).End == value.Returned {
				return true
			}
		}
	}
	return false
}

// filled returns a slice of equal elements, which are zero unless they are integers.
func (c *catalog) filled(t reflect.Type, n int, filler byte) value.Value {
	if value.IsText(t) {
		return value.Value{Bytes: bytes.Repeat([]byte{filler}, n)}
	}
	v := value.Value{Elems: make([]value.Value, n)}
	for i := range v.Elems {
		if v.Elems[i] = c.zero(t.Elem()); isInteger(t.Elem()) {
			v.Elems[i].Bits = uint64(filler)
		}
	}
	return v
}

// noteHang keeps a sequence that uses up its steps, if it shrinks to one with nothing large in it.
func (x *exploration) noteHang(seq value.Sequence) {
	const tries, longest, tiny = 4, 80, 9
	beyond := func(limit float64) test {
		return func(t reflect.Type, v value.Value) bool {
			switch {
			case t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64:
				return math.Abs(v.Float()) > limit && !math.IsInf(v.Float(), 0)
			case t.Kind() == reflect.Uint8 || t.Kind() == reflect.Int32 && v.Bits < 0x80:
				return false // a character
			}
			return isInteger(t) && math.Abs(float64(int64(v.Bits))) > limit || t.Kind() >= reflect.Uint && int64(v.Bits) < 0 && isInteger(t)
		}
	}
	op := seq[len(seq)-1].Op
	if x.hangs[op] >= tries || seq.Size() > maxSize || x.anyArg(seq, beyond(300)) {
		return
	}
	x.hangs[op]++
	last := run{}
	seq = x.shrink(seq, func(seq value.Sequence) value.Sequence {
		r := x.run(seq, order{fuel: callFuel})
		if r.End != value.Endless {
			return nil
		}
		last = r
		return r.tidy(seq, len(seq))
	})
	if seq.Size() > longest || x.anyArg(seq, beyond(tiny)) || x.uses(seq, Tireless) || !x.isFair(seq, last) {
		return
	}
	if at := x.loopOf(seq); at.file != "" && x.faults[at] >= 0 {
		x.faults[at] = -1
		x.report.Crashes = append(x.report.Crashes, Crash{Steps: seq, Endless: true, File: path.Base(at.file), Line: at.line})
	}
}

// loopOf finds where a sequence goes round: the innermost function that it is in whenever
// it is stopped, at the first line that it is stopped on.
func (x *exploration) loopOf(seq value.Sequence) (at place) {
	var faults []fault
	depth := math.MaxInt
	for extra := range int64(24) {
		f := x.run(seq, order{fuel: callFuel/10 + extra, locate: true}).fault
		faults, depth = append(faults, f), min(depth, len(f.frames))
		for i := range depth {
			if f.frames[i].Function != faults[0].frames[i].Function {
				depth = i
				break
			}
		}
	}
	for _, f := range faults {
		if depth > 0 && (at.file == "" || f.frames[depth-1].Line < at.line) {
			at = place{f.frames[depth-1].File, f.frames[depth-1].Line}
		}
	}
	return at
}

// LongFuel is the number of steps after which a small input is reported as not returning.
const LongFuel = 200_000_000

func (s *searcher) outlast() {
	for _, in := range s.Witnesses {
		s.report.Outcomes = append(s.report.Outcomes, s.run(in.Steps, order{fuel: LongFuel}).Outcome)
	}
}
