package p

import "testing"

func TestCount(t *testing.T) {
	for range 20 {
		if Count(false) != 1 {
			t.Fail()
		}
	}
}
