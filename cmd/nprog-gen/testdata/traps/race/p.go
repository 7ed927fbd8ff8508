package p

import "sync"

func Count(locked bool) (n int) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	locked = true
	for range 2 {
		wg.Add(1)
		go func(spare int) {
			defer wg.Done()
			for i := 0; i < 1000; i++ {
				spare++
			}
			if locked {
				mu.Lock()
				defer mu.Unlock()
			}
			n = 1
		}(0)
	}
	wg.Wait()
	return n
}
