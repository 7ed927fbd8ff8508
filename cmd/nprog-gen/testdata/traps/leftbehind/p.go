package p

import "sync"

var (
	mu    sync.Mutex
	table []int
)

func fill() {
	mu.Lock()
	defer mu.Unlock()
	table = []int{0, 2}
}

func second() int {
	if table == nil {
		table = []int{1, 2}
	}
	return table[1]
}
