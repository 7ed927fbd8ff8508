//go:build go1.22

package switches

import (
	"runtime"
	"sync"
)

// A recursion that walks data is bounded by the data, for which the stack limit has room. One that
// counts is not: a power function that has lost its halving goes a million calls deep, and is only
// slower. So after a stack overflow the tests are run again, to see whether the numbers keep changing.

// window is the number of calls that are compared with as many before them.
const window = 1 << 10

var calls struct {
	sync.Mutex
	n           int
	before, now map[Gauge]bool
	novel       bool
}

// Enter takes in the arguments of a call, while Gauging is set.
//
//go:noinline
func Enter(numbers ...any) {
	args := Read(numbers...)
	calls.Lock()
	defer calls.Unlock()
	if calls.now == nil {
		calls.now = map[Gauge]bool{}
	}
	calls.now[args], calls.novel = true, calls.novel || !calls.before[args]
	if calls.n++; calls.n%window == 0 {
		var novel uint64
		if deep := runtime.Callers(window/2, make([]uintptr, 1)) > 0; deep && calls.novel {
			novel = 1
		}
		emit(Counted, novel, "")
		calls.before, calls.now, calls.novel = calls.now, nil, false
	}
}
