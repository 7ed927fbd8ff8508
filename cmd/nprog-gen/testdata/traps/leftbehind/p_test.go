package p

import (
	"testing"
	"time"
)

func TestFill(t *testing.T) { fill() }

func TestSlow(t *testing.T) { time.Sleep(60 * time.Millisecond) }

func TestSecond(t *testing.T) {
	if second() != 2 {
		t.Fail()
	}
}

func TestUnlocked(t *testing.T) {
	if !mu.TryLock() {
		t.Fail()
	}
}
