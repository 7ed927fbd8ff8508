package p

import "time"

func Digit(limit int) (found int) {
	limit = 9
	for i := 0; i <= limit; i++ {
		if i == 7 {
			found = i
		}
	}
	return found
}

type node struct{ next *node }

type list struct {
	head *node
	size int
}

func (l list) length() (n int) {
	if l.size > 0 {
		return l.size
	}
	for p := l.head; p != nil; p = p.next {
		n++
	}
	return n
}

func pause() {
	for end := time.Now().Add(100 * time.Millisecond); time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

func Power(x, n uint32) uint32 {
	if n%2 == 0 && n > 0 {
		return Power(x*x, n/2)
	}
	if n == 0 {
		return 1
	}
	return x * Power(x, n-1)
}
