package p

import "testing"

func TestAll(t *testing.T) {
	l := list{size: 300_000}
	for range l.size {
		l.head = &node{l.head}
	}
	pause()
	if Digit(200_000_000) != 7 || l.length() != l.size || Power(1, 2_000_000) != 1 {
		t.Fail()
	}
}
