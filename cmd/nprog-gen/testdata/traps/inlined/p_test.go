package p

import "testing"

func TestNoAllocation(t *testing.T) {
	if n := testing.AllocsPerRun(5, func() { First(1) }); n != 0 {
		t.Fatal(n)
	}
	if Double(2) != 4 {
		t.Error("Double")
	}
}
