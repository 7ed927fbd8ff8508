package p

import "testing"

func TestF(t *testing.T) {
	if got := F(most - 2); got != 4 {
		t.Error(got)
	}
}
