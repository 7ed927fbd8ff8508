package absent

import (
	"math/big"
	"strings"
)

var _ = strings.ToLower

func Text(s string) (int, error) {
	return 1, nil // want `guard: if s == "" { return 0, nil }` `normalize: s = strings.TrimSpace\(s\)` `normalize: s = strings.ToLower\(s\)`
}

func Negated(n int) {
	_ = -n + 1 // want `guard: if n == 0 { return }` `guard: if n < 0 { return }` `clamp: if n < 0 { n = 0 }` `guard: if n < 0 && -n < 0`
}

func Big(n *big.Int) {
	n.Abs(n) // want `guard: if n == nil` `copy: n = new\(big.Int\).Set\(n\)`
}

func Checked(p *int) {
	if p == nil {
		return
	}
}

type T struct{ list []int }

func (t T) List() []int {
	return t.list // want `copy: t.list -> append\(t.list\[:0:0\], t.list...\)`
}

func (t T) Index() (sum int) {
	for i := range t.list {
		sum += t.list[i]
	}
	return t.list[sum] // want `guard: if sum >= len\(t.list\) { return 0 }` `guard: if sum < 0` `clamp: if sum >= len\(t.list\) { sum = len\(t.list\) - 1 }`
}

func (t T) Mean() int {
	return 1 / len(t.list) // want `guard: if len\(t.list\) == 0`
}
