package p

import "example.test/refused/other"

const most = 1<<64 - 1

func F(from uint64) (n int) {
	for i := from; i < most; i++ {
		n++
	}
	s := other.Size() + 1
	return n * int(s)
}
