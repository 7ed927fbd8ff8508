//go:build go1.22

package search

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

// plainer lists the characters that a person would sooner type than r.
func plainer(r rune) []byte {
	const plain = "abcA012 "
	if i := bytes.IndexRune([]byte(plain), r); i >= 0 {
		return []byte(plain[:i])
	}
	return []byte(plain)
}

// simpler offers simpler values until one is accepted, and reports whether one was.
func (c *catalog) simpler(t reflect.Type, v value.Value, accept func(value.Value) bool) bool {
	if zero := c.zero(t); value.Compare(v, zero) == 0 {
		return false
	} else if accept(zero) {
		return true
	}
	if v.Ref != 0 {
		return (t.Kind() == reflect.String || t.Kind() == reflect.Slice) && !c.isOpaque(t) && !c.built[t] && accept(c.filled(t, 1, map[bool]byte{true: 'a'}[value.IsText(t)]))
	}
	for _, constant := range c.constants[t] {
		if constant.Bits < v.Bits && accept(constant) {
			return true
		}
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
		for rest := v.Bits; rest&(rest-1) != 0 || rest != 0 && rest != v.Bits; rest &= rest - 1 {
			if accept(value.Value{Bits: v.Bits &^ (rest & -rest)}) { // it may hold flags
				return true
			}
		}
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
		if c.simpler(partType(t, i), part, func(p value.Value) bool { return accept(withPart(t, v, i, p)) }) {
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
	runs := value.Runs(text)
	if shorter(runs, 1, func(runs []value.Run) bool { return accept(value.Join(runs)) }) {
		return true
	}
	for i, run := range runs {
		with := func(run value.Run) bool {
			return accept(value.Join(slices.Concat(runs[:i], []value.Run{run}, runs[i+1:])))
		}
		r, _ := utf8.DecodeRune(run.Text)
		if slices.ContainsFunc(smaller(uint64(run.Times)), func(n uint64) bool { return with(value.Run{Text: run.Text, Times: int(n)}) }) ||
			slices.ContainsFunc(plainer(r), func(b byte) bool { return with(value.Run{Text: []byte{b}, Times: run.Times}) }) {
			return true
		}
	}
	return false
}
