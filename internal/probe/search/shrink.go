//go:build go1.22

package search

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

// maxShrinks bounds the candidates that are tried for one call.
const maxShrinks = 4000

// shrink simplifies a call for as long as it still holds.
func (s *searcher) shrink(c Call, holds func(Call) bool) Call {
	types, tries := s.funcs[c.Func].params, 0
	budget, deadline := s.spent+200*callFuel, time.Now().Add(TaskTime)
	for shrunk := true; shrunk; {
		shrunk = false
		simplerArgs(types, c.Args, func(args []value.Value) bool {
			if tries++; tries > maxShrinks || s.spent > budget || time.Now().After(deadline) {
				return true
			}
			if next := (Call{Func: c.Func, Args: args}); holds(next) {
				c, shrunk = next, true
			}
			return shrunk
		})
	}
	return c
}

// simplerArgs offers simpler arguments, the boldest first, until one is accepted.
func simplerArgs(types []reflect.Type, args []value.Value, accept func([]value.Value) bool) {
	for i, t := range types {
		if simpler(t, args[i], func(v value.Value) bool { return accept(slices.Concat(args[:i], []value.Value{v}, args[i+1:])) }) {
			return
		}
	}
	// Arguments that must match each other can only shrink together.
	for i, t := range types {
		if slices.ContainsFunc(args[i+1:], func(v value.Value) bool { return value.Compare(v, args[i]) == 0 }) && simpler(t, args[i], func(v value.Value) bool {
			next := slices.Clone(args)
			for j := range next {
				if types[j] == t && value.Compare(args[j], args[i]) == 0 {
					next[j] = v
				}
			}
			return accept(next)
		}) {
			return
		}
		for _, r := range string(args[i].Bytes) {
			old := []byte(string(r))
			if !bytes.Contains(args[i].Bytes, old) {
				continue
			}
			if accept(replaced(args, old, nil, 1)) || slices.ContainsFunc(plainer(r), func(b byte) bool { return accept(replaced(args, old, []byte{b}, -1)) }) {
				return
			}
		}
	}
}

func replaced(args []value.Value, old, with []byte, n int) []value.Value {
	next := slices.Clone(args)
	for i := range next {
		next[i].Bytes = bytes.Replace(next[i].Bytes, old, with, n)
	}
	return next
}

// plainer lists the characters that a person would sooner type than r.
func plainer(r rune) []byte {
	const plain = "abcA012 "
	if i := bytes.IndexRune([]byte(plain), r); i >= 0 {
		return []byte(plain[:i])
	}
	return []byte(plain)
}

// simpler offers simpler values until one is accepted, and reports whether one was.
func simpler(t reflect.Type, v value.Value, accept func(value.Value) bool) bool {
	if zero := value.Zero(t); value.Compare(v, zero) == 0 {
		return false
	} else if accept(zero) {
		return true
	}
	switch probe := reflect.Zero(t); {
	case probe.CanInt():
		n := int64(v.Bits)
		if n >= 0 {
			return slices.ContainsFunc(smaller(v.Bits), func(m uint64) bool { return accept(value.Value{Bits: m}) })
		}
		return !probe.OverflowInt(-n) && -n > 0 && accept(value.Int(-n)) ||
			slices.ContainsFunc(smaller(-v.Bits), func(m uint64) bool { return accept(value.Value{Bits: -m}) })
	case probe.CanUint():
		return slices.ContainsFunc(smaller(v.Bits), func(m uint64) bool { return accept(value.Value{Bits: m}) })
	case probe.CanFloat():
		return slices.ContainsFunc(rounder(v.Float(), t.Bits()), func(f float64) bool { return accept(value.Float(f)) })
	case value.IsText(t):
		return simplerText(v.Bytes, func(text []byte) bool { return accept(value.Value{Bytes: text}) })
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		if shorter(v.Elems, stride(t), func(elems []value.Value) bool { return accept(value.Value{Elems: elems}) }) {
			return true
		}
	}
	for i, part := range v.Elems {
		if simpler(partType(t, i), part, func(p value.Value) bool { return accept(withPart(t, v, i, p)) }) {
			return true
		}
	}
	return false
}

// smaller lists positive numbers below n: tiny ones, round ones, then ever closer ones.
func smaller(n uint64) []uint64 {
	list := []uint64{1, 2, 3, 10, 100, 1000, n / 10}
	for by := n / 2; by > 0; by /= 2 {
		list = append(list, n-by)
	}
	return slices.DeleteFunc(list, func(m uint64) bool { return m == 0 || m >= n })
}

// rounder lists numbers that are shorter to write than f, or as short and smaller.
func rounder(f float64, size int) []float64 {
	list := []float64{1, 2, -1, 0.5, 10, -f, math.Trunc(f), math.Trunc(f / 2), math.Trunc(f / 10), math.Trunc(f) - 1}
	for digits := 1; digits < 8; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', digits, size), size)
		list = append(list, rounded)
	}
	length := func(f float64) int {
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return math.MaxInt
		}
		return len(strconv.FormatFloat(f, 'f', -1, size))
	}
	return slices.DeleteFunc(list, func(g float64) bool {
		inexact := size == 32 && float64(float32(g)) != g
		return inexact || length(g) > length(f) || length(g) == length(f) && !(math.Abs(g) < math.Abs(f))
	})
}

// shorter offers a list with ever smaller runs of elements cut out.
func shorter[T any](list []T, step int, accept func([]T) bool) bool {
	for n := len(list) / step; n > 0; n = min(n-1, max(n/2, 3)) {
		advance := n * step
		if n <= 3 {
			advance = step
		}
		for at := 0; at+n*step <= len(list); at += advance {
			if accept(slices.Concat(list[:at], list[at+n*step:])) {
				return true
			}
		}
	}
	return false
}

func simplerText(text []byte, accept func([]byte) bool) bool {
	var chars [][]byte
	for rest := text; len(rest) > 0; {
		_, n := utf8.DecodeRune(rest)
		chars, rest = append(chars, rest[:n]), rest[n:]
	}
	if shorter(chars, 1, func(chars [][]byte) bool { return accept(slices.Concat(chars...)) }) {
		return true
	}
	at := 0
	for _, char := range chars {
		r, _ := utf8.DecodeRune(char)
		for _, b := range plainer(r) {
			if accept(slices.Concat(text[:at], []byte{b}, text[at+len(char):])) {
				return true
			}
		}
		at += len(char)
	}
	return false
}
