// Package soundchecks has no diagnostic.
//
// nprog requires nothing of this sentence, or of an example:
//
//	//nprog:require n > 0
package soundchecks

import (
	"sort"
	"sync"
	"time"
)

func median(s []int) int {
	s = append([]int(nil), s...)
	sort.Ints(s)
	return s[len(s)/2]
}

func distinct(s []int) bool {
	seen, own := map[int]bool{}, make([]int, len(s))
	for i, x := range s {
		seen[x], own[i] = true, x
	}
	sort.Ints(own)
	return len(seen) == len(s)
}

//nprog:requires len(s) > 0 && distinct(s) // a remark
//nprog:ensures result == median(s)
//nprog:ensures exists _, x := range s: x == result
//nprog:ensures slices.Contains(s, result) && (forall i := range s: s[i] == old(s)[i])
func Middle(s []int) int { return s[0] }

//nprog:requires x == x
//nprog:ensures result == x || result == y
//nprog:ensures x*2 == y ==> result == y
func Larger(x, y float64) float64 {
	if x > y {
		return x
	}
	return y
}

//nprog:ensures result == math.Floor(result) && result >= 0
//nprog:ensures x == 0 ==> result == 0
func Whole(x float64) float64 { return float64(int(x * x)) }

//nprog:ensures result == old+strings.ToUpper(new)
func Join(old, new string) string { return old + new }

//nprog:invariant self.Len() >= 0 && !self.at.After(time.Now().Add(time.Hour))
//nprog:invariant valid(self)
type Log[T any] struct {
	mu    sync.Mutex
	items []T
	at    time.Time
}

func valid[T any](l *Log[T]) bool { return l.items != nil }

func (l *Log[T]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.items)
}

func (l *Log[T]) Add(x T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, x)
}

func reversed(s []int) bool { s[0], s[1] = s[1], s[0]; return true }

//nprog:ensures reversed(old(s))
func cases(s []int) {
	switch len(s) {
	case 2:
		s[0]++
	//nprog:assert s[0] > 0
		s[1]++
	default:
		//nprog:assert false
	}
}

func jumps(n int) {
	goto end
end:
	for n > 0 {
		if n--; n == 3 {
			continue
		}
		//nprog:assert n != 3
	}
	//nprog:assert n <= 0
}
