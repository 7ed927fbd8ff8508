//go:build go1.22

package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

const (
	maxDepth = 5
	maxElems = 40
	// maxSize bounds an input, unless it comes from a larger one.
	maxSize = 600
)

// A generator makes inputs by changing others. It never writes to a Value that it is given.
type generator struct {
	Literals
	rand *rand.Rand
	tame bool

	// relatives are the parts of the inputs at hand: equal and nearly equal arguments find boundaries.
	relatives []typed
}

type typed struct {
	t reflect.Type
	v value.Value
}

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func pick[T any](g *generator, from []T) T { return from[g.rand.IntN(len(from))] }

// vary returns args with a few changes, some of them borrowed from other.
func (g *generator) vary(types []reflect.Type, args, other []value.Value) []value.Value {
	if len(args) == 0 {
		return args
	}
	g.relatives = g.relatives[:0]
	for i, t := range types {
		g.relate(t, args[i])
		g.relate(t, other[i])
	}
	out := slices.Clone(args)
	for first := true; first || g.oneIn(2); first = false {
		i := g.rand.IntN(len(out))
		out[i] = g.change(types[i], out[i], 0)
	}
	if size := value.Size(out...); size > maxSize && size > value.Size(args...) {
		return other
	}
	return out
}

func (g *generator) relate(t reflect.Type, v value.Value) {
	g.relatives = append(g.relatives, typed{t, v})
	for i, part := range v.Elems[:min(len(v.Elems), 8)] {
		g.relate(partType(t, i), part)
	}
}

func (g *generator) change(t reflect.Type, v value.Value, depth int) value.Value {
	if relative := pick(g, g.relatives); relative.t == t && g.oneIn(5) {
		if v = relative.v; g.oneIn(2) {
			return v
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return value.Value{Bits: v.Bits ^ 1}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		spare := 64 - t.Bits()
		return value.Int(g.integer(int64(v.Bits), t) << spare >> spare)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		spare := 64 - t.Bits()
		return value.Value{Bits: uint64(g.integer(int64(v.Bits), t)) << spare >> spare}
	case reflect.Float32:
		return value.Float(float64(float32(g.float(v.Float()))))
	case reflect.Float64:
		return value.Float(g.float(v.Float()))
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v
	}
	if value.IsText(t) {
		return value.Value{Bytes: g.text(v.Bytes)}
	}
	if depth >= maxDepth {
		return v
	}
	switch t.Kind() {
	case reflect.Pointer:
		if g.oneIn(30) {
			return value.Value{Nil: true}
		}
		if v.Nil {
			return value.Value{Elems: []value.Value{g.fresh(t.Elem(), depth)}}
		}
	case reflect.Slice, reflect.Map:
		if len(v.Elems) == 0 || g.oneIn(2) {
			v = g.resize(t, v, depth)
			return sorted(t, v)
		}
	}
	if len(v.Elems) == 0 {
		return v
	}
	i := g.rand.IntN(len(v.Elems))
	if t.Kind() == reflect.Struct && !t.Field(i).IsExported() {
		return v
	}
	return withPart(t, v, i, g.change(partType(t, i), v.Elems[i], depth+1))
}

func withPart(t reflect.Type, v value.Value, i int, part value.Value) value.Value {
	v.Elems = slices.Clone(v.Elems)
	v.Elems[i] = part
	return sorted(t, v)
}

func sorted(t reflect.Type, v value.Value) value.Value {
	if t.Kind() == reflect.Map {
		v.Elems = value.SortEntries(v.Elems)
	}
	return v
}

func (g *generator) fresh(t reflect.Type, depth int) value.Value {
	v := value.Zero(t)
	for range g.rand.IntN(3) {
		v = g.change(t, v, depth+1)
	}
	return v
}

// stride is the number of Elems that one element takes.
func stride(t reflect.Type) int {
	if t.Kind() == reflect.Map {
		return 2
	}
	return 1
}

func (g *generator) resize(t reflect.Type, v value.Value, depth int) value.Value {
	step := stride(t)
	n := len(v.Elems) / step
	at := step * g.rand.IntN(n+1)
	switch choice := g.rand.IntN(20); {
	case choice == 0:
		return value.Value{Nil: g.oneIn(2)}
	case choice < 6 && at < len(v.Elems):
		return value.Value{Elems: slices.Concat(v.Elems[:at], v.Elems[at+step:])}
	case choice < 8 && n < maxElems:
		return value.Value{Elems: slices.Concat(v.Elems[at:], v.Elems[:at], v.Elems[:at])}
	}
	count := 1
	if g.oneIn(10) {
		count = g.length(maxElems) - n
	}
	var added []value.Value
	for i := range step * max(0, min(count, maxElems-n)) {
		added = append(added, g.fresh(partType(t, i), depth))
	}
	return value.Value{Elems: slices.Concat(v.Elems[:at], added, v.Elems[at:])}
}

// length picks a length near a number in the source.
func (g *generator) length(most int) int {
	if len(g.Ints) > 0 {
		if n := pick(g, g.Ints) + g.rand.Int64N(3) - 1; n > 0 && n <= int64(most) {
			return int(n)
		}
	}
	return g.rand.IntN(12)
}

func (g *generator) integer(n int64, t reflect.Type) int64 {
	sized := t.Kind() != reflect.Int && t.Kind() != reflect.Uint
	switch choice := g.rand.IntN(32); {
	case choice < 8:
		n = g.rand.Int64N(14) - 3
	case choice < 15:
		n += g.rand.Int64N(5) - 2
	case choice < 23 && len(g.Ints) > 0:
		n = pick(g, g.Ints) + pick(g, []int64{0, 0, 1, -1})
	case choice < 24 && len(g.Ints) > 0:
		n = n*pick(g, g.Ints) + g.rand.Int64N(3) - 1
	case choice < 26:
		n = pick(g, []int64{-n, 2 * n, n / 2, 10 * n, n / 10, n + 10})
	case choice < 28:
		n = g.rand.Int64N(300)
	case choice < 30 && sized:
		n = g.rand.Int64() >> (64 - t.Bits() + g.rand.IntN(t.Bits()))
	case choice < 31:
		n = g.rand.Int64N(1 << g.rand.IntN(18))
	default:
		n = int64(1)<<(t.Bits()-1) - g.rand.Int64N(2)
	}
	// A huge int is refused as a size, but a merely large one is granted, and takes seconds.
	large := max(n, -n) > 1<<20 && max(n, -n) < 1<<48
	if g.tame || large && !sized && !slices.ContainsFunc(g.Ints, func(lit int64) bool { return n-1 <= lit && lit <= n+1 }) {
		return n % 1000
	}
	return n
}

func (g *generator) float(f float64) float64 {
	switch choice := g.rand.IntN(20); {
	case choice < 5:
		f = float64(g.rand.IntN(14) - 3)
	case choice < 8:
		f = float64(g.rand.IntN(4001)-2000) / pick(g, []float64{2, 4, 10, 100, 1000})
	case choice < 11 && len(g.Floats) > 0:
		f = pick(g, g.Floats) * pick(g, []float64{1, 1, -1})
	case choice < 13 && len(g.Ints) > 0:
		f = float64(pick(g, g.Ints))
	case choice < 18:
		f = pick(g, []float64{-f, f + 1, f - 1, f + 0.5, f - 0.25, 2 * f, f / 2, 10 * f, f / 10})
	case choice < 19:
		f = math.Pow10(g.rand.IntN(61) - 30)
	default:
		f = pick(g, []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64})
	}
	if g.tame {
		return math.Mod(f, 1000)
	}
	return f
}

func (g *generator) text(s []byte) []byte {
	from := g.rand.IntN(len(s) + 1)
	to := from + g.rand.IntN(min(len(s)-from, 4)+1)
	switch choice := g.rand.IntN(24); {
	case choice < 7:
		return slices.Concat(s[:from], g.piece(), s[from:])
	case choice < 10:
		return slices.Concat(s, g.piece())
	case choice < 13:
		return slices.Concat(s[:from], g.piece(), s[to:])
	case choice < 16:
		return slices.Concat(s[:from], s[to:])
	case choice < 17:
		return slices.Concat(s[:to], s[from:])
	case choice < 19:
		return pick(g, [][]byte{s[:from], s[from:]})
	case choice < 20:
		return g.piece()
	case choice < 21 && from < len(s):
		return slices.Concat(s[:from], []byte{s[from] + pick(g, []byte{1, 255, 32, 224})}, s[from+1:])
	case choice < 22:
		out, filler := slices.Clone(s), pick(g, []byte("a0 "))
		for n := g.length(maxSize / 2); len(out) < n; {
			out = append(out, filler)
		}
		return out
	}
	other := pick(g, g.relatives).v.Bytes
	return slices.Concat(s[:from], other[g.rand.IntN(len(other)+1):])
}

func (g *generator) piece() []byte {
	switch choice := g.rand.IntN(20); {
	case choice < 11 && len(g.Texts) > 0:
		return pick(g, g.Texts)
	case choice < 15:
		return []byte{pick(g, []byte("aabbcAZz0019 "))}
	case choice < 19:
		return []byte{byte(' ' + g.rand.IntN(95))}
	}
	return []byte(pick(g, []string{"\n", "\t", "\r", "\x00", "\x7f", "\xff", "\x80", "é", "É", "世", "😀", "\ufffd"}))
}
