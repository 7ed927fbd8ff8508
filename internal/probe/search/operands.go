//go:build go1.22

package search

import (
	"bytes"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

// A hint is a pair of operands that a run compared and found unequal.
type hint struct {
	text       bool
	have, want int64
	haveText   string
	wantText   string
}

// A comparison is what one run did at one place in the source.
type comparison struct {
	orders  uint8 // a bit each for: far below, one below, equal, one above, far above
	gap     uint8 // how close the closest unequal operands were; 0 if there were none
	closest hint
}

const (
	orders     = 5
	equalOrder = 2
)

// operands gathers the comparisons of one run.
type operands struct {
	at   []comparison
	made []uint16
}

func (o *operands) forget() {
	for _, id := range o.made {
		o.at[id] = comparison{}
	}
	o.made = o.made[:0]
}

func (o *operands) note(id uint16, order int, gap uint8, h hint) {
	if int(id) >= len(o.at) {
		o.at = append(o.at, make([]comparison, int(id)+1-len(o.at))...)
	}
	c := &o.at[id]
	if c.orders == 0 {
		o.made = append(o.made, id)
	}
	if c.orders |= 1 << order; gap > 0 && (c.gap == 0 || gap < c.gap) {
		c.gap, c.closest = gap, h
	}
}

func (o *operands) ints(id uint16, a, b int64) {
	distance := uint64(max(a, b) - min(a, b))
	order := equalOrder + int(min(distance, 2))
	if a < b {
		order = equalOrder - int(min(distance, 2))
	}
	gap := uint8(2 * bits.Len64(distance))
	if gap > 0 && a != 0 && b != 0 {
		gap-- // an operand that is not zero is more likely to come from the input
	}
	o.note(id, order, gap, hint{have: a, want: b})
}

func (o *operands) texts(id uint16, a, b string) {
	const longest = 80
	common := 0
	for common < min(len(a), len(b), longest) && a[common] == b[common] {
		common++
	}
	switch {
	case a == b:
		o.note(id, equalOrder, 0, hint{})
	case len(b) <= longest:
		o.note(id, 0, uint8(2+len(b)-common-min(1, len(a))), hint{text: true, haveText: a, wantText: b})
	}
}

func (o *operands) hints() []hint {
	hints := []hint{}
	for _, id := range o.made {
		if o.at[id].gap > 0 {
			hints = append(hints, o.at[id].closest)
		}
	}
	return hints
}

// follow changes one part of the arguments so that a comparison may come out the other way.
// Best is a part that is one of the operands. Any other may be what the operand was computed from.
func (g *generator) follow(h hint) {
	if g.oneIn(4) {
		h.have, h.want, h.haveText, h.wantText = h.want, h.have, h.wantText, h.haveText
	}
	h.want += pick(g, []int64{0, 0, 0, 0, 1, -1})
	direct := func(t reflect.Type, v value.Value) bool {
		switch {
		case h.text:
			return value.IsText(t) && bytes.Contains(v.Bytes, []byte(h.haveText))
		case value.IsText(t):
			return int64(len(v.Bytes)) == h.have || bytes.Contains(v.Bytes, character(h.have)) || bytes.Contains(v.Bytes, digits(h.have))
		case t.Kind() == reflect.Slice:
			return int64(len(v.Elems)) == h.have
		}
		return isInteger(t) && int64(v.Bits) == h.have
	}
	loose := func(t reflect.Type, _ value.Value) bool { return value.IsText(t) || !h.text && isInteger(t) }
	apply := func(t reflect.Type, v value.Value) value.Value {
		switch {
		case value.IsText(t):
			return value.Value{Bytes: g.followInText(h, v.Bytes)}
		case t.Kind() == reflect.Slice:
			return g.withLength(t, v, int(min(max(h.want, 0), maxElems)))
		case int64(v.Bits) == h.have:
			return g.number(t, h.want)
		}
		return g.number(t, int64(v.Bits)+(h.want-h.have)/pick(g, []int64{1, 1, -1, 2, 3, 4, 8, -2, 16, 100}))
	}
	if g.oneIn(6) || !g.changePart(direct, apply) {
		g.changePart(loose, apply)
	}
}

func digits(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

// character spells a number as the character that it may stand for.
func character(n int64) []byte {
	if n >= 0 && n <= 0xff {
		return []byte{byte(n)}
	}
	return utf8.AppendRune(nil, rune(n))
}

func (g *generator) followInText(h hint, text []byte) []byte {
	have, want := []byte(h.haveText), []byte(h.wantText)
	if !h.text {
		have, want = character(h.have), character(h.want)
		if bytes.Contains(text, digits(h.have)) && (!bytes.Contains(text, have) || g.oneIn(2)) && !g.oneIn(4) {
			have, want = digits(h.have), digits(h.want)
		} else if by := h.want - h.have; (!bytes.Contains(text, have) || g.oneIn(8)) && (by > 0x100 || g.oneIn(2)) {
			return g.lengthen(text, int(min(max(by, -maxText), maxText)))
		}
	}
	from := g.rand.IntN(len(text) + 1)
	at := bytes.Index(text[from:], have)
	if at < 0 {
		from, at = 0, bytes.Index(text, have)
	}
	if at < 0 || len(have) == 0 || g.oneIn(4) {
		at = pick(g, []int{0, len(text), len(text), max(0, from+at)})
		return slices.Concat(text[:at], want, text[at:])
	}
	return slices.Concat(text[:from+at], want, text[from+at+len(have):])
}

// changePart changes one of the parts of the arguments that pass a test, and reports whether there was one.
func (g *generator) changePart(passes test, change func(reflect.Type, value.Value) value.Value) bool {
	count := 0
	g.anyArg(g.steps, func(t reflect.Type, v value.Value) bool {
		if !g.isOpaque(t) && passes(t, v) {
			count++
		}
		return false
	})
	if count == 0 {
		return false
	}
	left := g.rand.IntN(count)
	var visit func(t reflect.Type, v value.Value) value.Value
	visit = func(t reflect.Type, v value.Value) value.Value {
		for i := 0; i < len(v.Elems) && left >= 0; i++ {
			if part := visit(partType(t, i), v.Elems[i]); left < 0 {
				return withPart(t, v, i, part)
			}
		}
		if v.Ref == 0 && !g.isOpaque(t) && passes(t, v) {
			if left--; left < 0 {
				return change(t, v)
			}
		}
		return v
	}
	for i, step := range g.steps {
		for j, arg := range step.Args {
			g.at = i
			if arg = visit(g.ops[step.Op].params[j], arg); left < 0 {
				g.setArg(j, arg)
				return true
			}
		}
	}
	return false
}
