package check_test

import (
	"math"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe/check"
)

type node struct {
	name string
	next *node
	data []byte
}

func TestShow(t *testing.T) {
	ring := &node{name: "a\n", data: []byte("x")}
	ring.next = ring
	for want, got := range map[string]string{
		`&node{name: "a\n", next: ..., data: []byte("x")}`:                check.Show(ring),
		"{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ... 20 in all}": check.Show([20]int{}),
		`map{"a": 1.5, "b": NaN}`:                                         check.ShowMap(map[string]float64{"b": math.NaN(), "a": 1.5}),
		"nil":                                                             check.Show([]int(nil)),
		"1s":                                                              check.ShowText(time.Second),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSameIsDeepEqualityWithoutTolerance(t *testing.T) {
	values := rapid.MapOfN(rapid.IntRange(0, 1), rapid.SliceOfN(rapid.Int64Range(-1, 0), 1, 2), 1, 2)
	fixture.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		a, b := values.Draw(t, "a"), values.Draw(t, "b")
		if check.Same(a, b, 0) != reflect.DeepEqual(a, b) || !check.Same(a, a, 0) {
			t.Fail()
		}
	})
}

func TestSame(t *testing.T) {
	a, b, now := &node{}, &node{}, time.Now()
	a.next, b.next = a, b
	for name, holds := range map[string]bool{
		"cycle":     check.Same(a, b, 0),
		"empty":     check.Same([]int(nil), []int{}, 0),
		"NaN":       check.Same([]float64{math.NaN()}, []float64{math.NaN()}, 0),
		"instant":   check.Same(now, now.UTC(), 0),
		"near":      check.Same([2]float64{1, 2}, [2]float64{1.1, 2}, 0.2) && !check.Same([2]float64{1, 2}, [2]float64{1.3, 2}, 0.2),
		"far apart": !check.Same(int64(math.MinInt64), int64(math.MaxInt64), 1) && !check.Near(math.Inf(1), math.Inf(-1), 1),
	} {
		if !holds {
			t.Error(name)
		}
	}
}

func TestReturning(t *testing.T) {
	for name, end := range map[string]func(){"return": func() {}, "panic": func() { panic(1) }, "Goexit": runtime.Goexit} {
		returning := make(chan bool, 1)
		go func() {
			defer func() { _ = recover() }()
			defer func() { returning <- check.Returning() }()
			end()
		}()
		if got := <-returning; got != (name == "return") {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestApartSkipsOnlyOnItsOwnGoroutine(t *testing.T) {
	var deep func(n int, f func())
	deep = func(n int, f func()) {
		if n == 0 {
			check.Apart(f)
		} else {
			deep(n-1, f)
		}
	}
	ran := false
	check.Apart(func() {
		deep(100, func() { t.Error("it has recursed") })
		var wg sync.WaitGroup
		wg.Go(func() { deep(100, func() { ran = true }) })
		wg.Wait()
	})
	if !ran {
		t.Error("another goroutine's check was skipped")
	}
}
