//go:build go1.22

package search

import (
	"math"
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

const (
	maxDepth = 5
	maxElems = 40
	// maxSize bounds a usual input, unless it comes from a larger one.
	maxSize = 600
)

func isInteger(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uintptr }

// change returns a value that is a little different from v, or a variable.
func (g *generator) change(t reflect.Type, v value.Value, depth int) value.Value {
	fit := func(have reflect.Type) (uint64, bool) { return g.fit(have, t) }
	switch {
	case g.isOpaque(t) && g.oneIn(20):
		return value.Value{Nil: true}
	case g.isOpaque(t) || depth < maxDepth && g.takesVariable(t):
		return g.object(t, fit)
	case v.Ref != 0:
		return g.fresh(t, depth)
	}
	if len(g.relatives) > 0 {
		if relative := pick(g, g.relatives); relative.t == t && g.oneIn(5) {
			if v = relative.v; g.oneIn(2) {
				return v
			}
		}
	}
	if constants := g.constants[t]; len(constants) > 0 && !g.oneIn(3) {
		c := pick(g, constants)
		if c.Bits&(c.Bits-1) == 0 && isInteger(t) && g.oneIn(3) {
			c.Bits ^= v.Bits // it may be a flag
		}
		return c
	}
	switch {
	case t.Kind() == reflect.Bool:
		return value.Value{Bits: v.Bits ^ 1}
	case isInteger(t):
		return g.number(t, g.integer(int64(v.Bits), t))
	case t.Kind() == reflect.Float32:
		return value.Float(float64(float32(g.float(v.Float()))))
	case t.Kind() == reflect.Float64:
		return value.Float(g.float(v.Float()))
	case value.IsText(t):
		return value.Value{Bytes: g.text(v.Bytes)}
	case depth >= maxDepth:
		return v
	}
	return g.changeParts(t, v, depth)
}

// takesVariable decides whether a value that could be written out is to come from another step: as
// the result of a call, or as a variable whose memory can be shared, and looked at later.
func (g *generator) takesVariable(t reflect.Type) bool {
	odds := 100
	switch {
	case g.built[t] || t.Kind() == reflect.Pointer && g.built[t.Elem()]:
		odds = 3
	case t.Kind() == reflect.Pointer:
		odds = 10
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		odds = 30
	}
	return g.oneIn(odds) && len(g.makersOf(t)) > 0
}

func (g *generator) changeParts(t reflect.Type, v value.Value, depth int) value.Value {
	switch t.Kind() {
	case reflect.Pointer:
		if g.oneIn(30) {
			return value.Value{Nil: true}
		}
		if v.Nil {
			return value.Value{Elems: []value.Value{g.fresh(t.Elem(), depth+1)}}
		}
	case reflect.Slice, reflect.Map:
		if len(v.Elems) == 0 || g.oneIn(2) {
			return sorted(t, g.resize(t, v, depth))
		}
	}
	if len(v.Elems) == 0 {
		return v
	}
	i := g.rand.IntN(len(v.Elems))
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
	v, changes := g.zero(t), g.rand.IntN(3)
	switch {
	case g.isOpaque(t):
		changes = 1
	case t.Kind() == reflect.String && len(g.Texts) > 0 && g.oneIn(3):
		return value.Value{Bytes: pick(g, g.Texts)} // a key or a name is of use only if it is exact
	case t.Kind() == reflect.Struct:
		changes = g.rand.IntN(min(t.NumField(), 6) + 2)
	case depth == 0 && (v.Nil || t.Kind() == reflect.String):
		changes++
	}
	for ; changes > 0 && v.Ref == 0; changes-- {
		v = g.change(t, v, depth)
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
		added = append(added, g.fresh(partType(t, i), depth+1))
	}
	return value.Value{Elems: slices.Concat(v.Elems[:at], added, v.Elems[at:])}
}

// withLength cuts a slice, or adds to it.
func (g *generator) withLength(t reflect.Type, v value.Value, n int) value.Value {
	elems := slices.Clone(v.Elems[:min(n, len(v.Elems))])
	for len(elems) < n {
		elems = append(elems, g.fresh(t.Elem(), maxDepth-1))
	}
	return value.Value{Elems: elems}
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

// number fits n into an integer type.
func (g *generator) number(t reflect.Type, n int64) value.Value {
	spare := 64 - t.Bits()
	if t.Kind() >= reflect.Uint {
		return value.Value{Bits: uint64(n) << spare >> spare}
	}
	return value.Int(n << spare >> spare)
}

func (g *generator) integer(n int64, t reflect.Type) int64 {
	if t.Kind() >= reflect.Uint && g.oneIn(4) {
		return n ^ 1<<g.rand.IntN(min(12, t.Bits())) // it may hold flags
	}
	if (t.Kind() == reflect.Int32 || t.Kind() == reflect.Uint8) && g.oneIn(3) {
		if piece := []rune(string(g.piece())); len(piece) > 0 {
			return int64(piece[0])
		}
	}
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
	if t.Kind() == reflect.Uint && n < 0 && !g.oneIn(8) {
		n = -n
	}
	// A huge int is refused as a size, but a merely large one is granted, and takes seconds.
	size := max(n, -n)
	large := size > 1<<20 && size < 1<<48 || size > 1<<10 && !g.wild
	if large && (!sized || g.careful || !g.wild && t.PkgPath() == "" && g.oneIn(2)) && !slices.ContainsFunc(g.Ints, func(lit int64) bool { return n-1 <= lit && lit <= n+1 && !g.careful }) {
		return n % 100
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
	if g.careful {
		return math.Mod(f, 1000)
	}
	return f
}
