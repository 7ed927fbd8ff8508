package p

import (
	"testing"
	"time"
)

func TestNest(t *testing.T) {
	enter()
	leave()
}

func TestSlow(t *testing.T) {
	time.Sleep(60 * time.Millisecond)
	if config = 5; depth != 0 {
		t.Fail()
	}
}

func TestSet(t *testing.T) {
	if set(5); config != 5 {
		t.Fail()
	}
}
