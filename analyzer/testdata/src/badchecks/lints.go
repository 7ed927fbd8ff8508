package badchecks

import (
	"bytes"
	"sort"
)

var calls int

type Stack struct{ items []int }

func (s *Stack) pop() int {
	items := s.items
	items[0] = 0
	return 0
}

func counted() bool { calls++; return true }

func sorted(s []int) bool { sort.Ints(s); return true }

//nprog:requires s.pop() == 0 // want `side effect.*s.pop changes s`
//nprog:requires counted() // want `side effect.*counted changes calls`
//nprog:requires sorted(list) // want `sorted changes list`
//nprog:requires <-c > 0 // want `it changes c`
//nprog:requires copy(list, s.items) > 0 // want `copy changes list`
//nprog:requires len(b.Bytes()) > 0 && b.WriteByte(0) == nil // want `b.WriteByte changes b`
//nprog:requires func() bool { list[0]++; return true }() // want `it changes list`
//nprog:requires len(append(list[:0], 1)) > 0 // want `append changes list`
func effects(s *Stack, list []int, c chan int, b *bytes.Buffer) {}

//nprog:ensures result == twice(n) // want `calls twice, so a fault there`
//nprog:ensures result*2 == fourTimes(n) // want `calls twice through fourTimes`
func twice(n int) int { return 2 * n }

func fourTimes(n int) int { return twice(twice(n)) }

//nprog:requires true // want `always true`
//nprog:requires 1 > 2 // want `always false`
//nprog:requires len(s) >= 0 // want `always true`
//nprog:requires u < 0 // want `always false`
//nprog:requires n == n // want `always true`
//nprog:requires n > 0 || n <= 0 // want `always true`
//nprog:requires n > 0 ==> n > 0 // want `always true`
//nprog:requires forall i := range s: i == i // want `always true`
func constants(s []int, u uint, n int) {}

//nprog:ensures n > 0 // want `never returns`
func never(n int) {
	for {
	}
}

func dead(n int) int {
	if n > 0 {
		panic(n)
		//nprog:assert n > 1 // want `can never run`
	}
	return n
	//nprog:assert n > 2 // want `can never run`
}

//nprog:invariant self.n > 0 // want `no constructor or exported method`
type idle struct{ n int }

//nprog:ensures result == 1 // want `computed floats`
func total(shares []float64) (sum float64) {
	for _, share := range shares {
		sum += share
	}
	return sum
}
