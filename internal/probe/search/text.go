//go:build go1.22

package search

import (
	"bytes"
	"slices"
)

// maxText is the length of the longest text that is made up: more than the buffers of package bufio hold.
const maxText = 9000

func (g *generator) text(s []byte) []byte {
	if len(g.Samples) > 0 && (g.oneIn(16) || len(s) == 0 && g.oneIn(3)) {
		return pick(g, g.Samples)
	}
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
	case choice < 22 && g.wild && g.oneIn(8):
		// Buffers have such sizes, and what lies across their end is of interest.
		size := pick(g, []int{64, 256, 512, 1024, 4096, g.length(maxText), g.length(maxText)})
		return g.lengthen(s, size-g.rand.IntN(len(s)%max(1, size)+2))
	case choice < 22:
		return g.lengthen(s, max(1, g.length(maxElems*2)-len(s)))
	}
	var other []byte
	if len(g.relatives) > 0 {
		other = pick(g, g.relatives).v.Bytes
	}
	if len(other) == 0 && len(g.Samples) > 0 {
		other = pick(g, g.Samples)
	}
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

// lengthen repeats a character of a text, or cuts some out.
func (g *generator) lengthen(s []byte, by int) []byte {
	at := pick(g, []int{0, len(s), g.rand.IntN(len(s) + 1)})
	if by < 0 {
		at = min(at, max(0, len(s)+by))
		return slices.Concat(s[:at], s[min(len(s), at-by):])
	}
	filler := pick(g, []byte("aa0 "))
	if at < len(s) && g.oneIn(2) {
		filler = s[at]
	}
	return slices.Concat(s[:at], bytes.Repeat([]byte{filler}, max(0, min(by, maxText-len(s)))), s[at:])
}
