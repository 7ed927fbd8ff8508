//go:build go1.22

package switches

import (
	"math"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// A loop is ended only if it has gone round far more often than any loop of the original,
// none of its comparisons is closing in, and no other goroutine could end it.
// Whatever is spared here still meets the time limit.

const (
	// hopeless is more turns than any machine makes within the time limit.
	hopeless = 1e11
	// bloated is how far the heap may grow before a loop is judged early.
	bloated = 256 << 20
)

// Read gauges the sides of a loop's comparisons, left and right in turn.
func Read(sides ...any) (g Gauge) {
	for _, x := range sides[:min(len(sides), len(g.sides))] {
		switch v := reflect.ValueOf(x); {
		case v.CanInt():
			g.sides[g.n] = side{float64(v.Int()), v.Kind() == reflect.Int32}
		case v.CanUint():
			g.sides[g.n] = side{float64(v.Uint()), v.Kind() == reflect.Uint32}
		case v.CanFloat():
			g.sides[g.n].value = v.Float()
		case v.Kind() == reflect.String:
			g.sides[g.n].value = float64(v.Len())
		}
		g.n++
	}
	return g
}

// A history holds a loop's gauges at a quarter, half and all of its turns.
type history struct {
	turns  Turns
	gauges []Gauge
	heap   uint64 // at the first of its gauges
}

var histories struct {
	sync.Mutex
	byLoop map[int]history
}

func isSuspect(turns Turns) bool {
	return control.Turns > 0 && uint64(turns) > 4*control.Usual && onlyTestsRun()
}

func spin(loop int, turns Turns, gauge Gauge) {
	if control.Watch > 0 {
		emit(Spun, uint64(turns), "")
	}
	if !isSuspect(turns) {
		return
	}
	histories.Lock()
	defer histories.Unlock()
	h, heap := histories.byLoop[loop], memory().HeapAlloc
	switch {
	case turns == 2*h.turns:
		h.gauges = append(h.gauges[max(0, len(h.gauges)-2):], gauge)
	case turns > h.turns || turns <= SpinEvery || uint64(turns) <= 8*control.Usual:
		h = history{gauges: []Gauge{gauge}, heap: heap}
	default:
		return // a parallel test that is behind in the same loop
	}
	h.turns = turns
	if histories.byLoop == nil {
		histories.byLoop = map[int]history{}
	}
	histories.byLoop[loop] = h

	if len(h.gauges) == 3 && (uint64(turns) >= control.Turns || heap > h.heap+bloated) && !h.mayEnd() {
		_, file, line, _ := runtime.Caller(2)
		emit(Endless, uint64(turns), file[strings.LastIndexByte(file, '/')+1:]+":"+strconv.Itoa(line))
		os.Exit(ExitEndless) // a panic could be recovered
	}
}

// mayEnd reports whether some comparison is on its way to another result.
func (h history) mayEnd() bool {
	for i := 0; i+1 < h.gauges[2].n; i += 2 {
		var gaps [3]float64
		for j, g := range h.gauges {
			gaps[j] = g.sides[i].value - g.sides[i+1].value
		}
		earlier, lately := gaps[1]-gaps[0], gaps[2]-gaps[1]
		if earlier*lately <= 0 {
			continue // still, or going to and fro
		}
		closing := lately*gaps[2] <= 0 && math.Abs(gaps[2]/lately)*float64(h.turns/2) < hopeless
		if closing || h.gauges[2].sides[i].wraps || h.gauges[2].sides[i+1].wraps {
			return true
		}
	}
	return false
}

// onlyTestsRun reports whether every goroutine is the main one or belongs to package testing.
func onlyTestsRun() bool {
	stacks := make([]byte, 1<<20)
	n := runtime.Stack(stacks, true)
	text := string(stacks[:n])
	return n < len(stacks) && strings.Count(text, "\ncreated by ") == strings.Count(text, "\ncreated by testing.")
}
