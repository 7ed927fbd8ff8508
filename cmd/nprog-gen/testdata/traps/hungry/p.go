package p

import (
	"context"
	"runtime"
	"time"
)

type node struct{ next *node }

var calls int

func length(l *node) int {
	calls++
	if l == nil {
		return 0
	}
	return 1 + length(l.next)
}

type worker struct{ ctx context.Context }

func (worker) work() { time.Sleep(time.Millisecond) }

func (w worker) run() {
	for w.ctx.Err() == nil {
		w.work()
	}
}

func here() int {
	_, _, line, _ := runtime.Caller(1)
	return line
}

func where(n int) (bool, int) {
	return n < 10,
		here()
}
