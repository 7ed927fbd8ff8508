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
	"time"
)

// A loop is ended only if it has gone round far more often than in the original, and
// more often than the process has data to go through; if none of its comparisons is closing in;
// and if no other goroutine could end it. Whatever is spared here still meets the time limit.

const (
	// hopeless is more turns than any machine makes within the time limit.
	hopeless = 1e11
	// grace is given to every loop, since it costs little: millions of turns, if they are short.
	grace = 8 * time.Millisecond
	// emptyHeap is less than the runtime and package testing keep for themselves.
	emptyHeap = 128 << 10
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
	// At the first gauge:
	since time.Time
	heap  uint64
}

type test struct {
	name  string
	state interface{ Failed() bool }
}

var watched struct {
	sync.Mutex
	loops map[int]history
	tests []test
}

func remember(name string, t any) {
	if state, ok := t.(interface{ Failed() bool }); ok && len(control.On) > 0 && control.Log == 0 {
		watched.Lock()
		defer watched.Unlock()
		watched.tests = append(watched.tests, test{name, state})
	}
}

// allowance returns the turns that a loop may make whatever it does.
func allowance(loop int) Turns { return max(control.Turns, 32*control.Usual[loop]) }

func isSuspect(loop int, turns Turns) bool {
	if control.Watch > 0 && record(loop, turns) {
		emit(Spun, uint64(turns), strconv.Itoa(loop))
	}
	if control.Turns == 0 || turns <= 2*control.Usual[loop] {
		return false
	}
	watched.Lock()
	defer watched.Unlock()
	for _, t := range watched.tests {
		if t.state.Failed() { // whether the loop ends no longer matters
			exit(Failed, 0, t.name)
		}
	}
	return turns >= allowance(loop)/4 && onlyTestsRun()
}

// record reports whether a loop has never made so many turns before.
//
//go:norace
func record(loop int, turns Turns) bool {
	best := &records[loop%len(records)]
	if best.loop == loop && best.turns >= turns {
		return false
	}
	best.loop, best.turns = loop, turns
	return true
}

// records is not locked, since a lock would hide the user's races. A slip costs one more event.
var records [1 << 10]struct {
	loop  int
	turns Turns
}

func examine(loop int, turns Turns, gauge Gauge) {
	watched.Lock()
	defer watched.Unlock()
	h := watched.loops[loop]
	switch {
	case turns == 2*h.turns:
		h.gauges = append(h.gauges[max(0, len(h.gauges)-2):], gauge)
	case turns > h.turns || turns < allowance(loop)/2:
		h = history{gauges: []Gauge{gauge}, heap: liveHeap(), since: time.Now()}
	default:
		return // a parallel test that is behind in the same loop
	}
	h.turns = turns
	if watched.loops == nil {
		watched.loops = map[int]history{}
	}
	watched.loops[loop] = h

	if len(h.gauges) == 3 && time.Since(h.since) >= grace && !h.mayEnd() && !h.mayWalkData() {
		_, file, line, _ := runtime.Caller(2)
		exit(Endless, uint64(turns), file[strings.LastIndexByte(file, '/')+1:]+":"+strconv.Itoa(line))
	}
}

// exit ends the process. A panic could be recovered.
func exit(event Event, n uint64, text string) {
	emit(event, n, text)
	os.Exit(ExitEarly)
}

func liveHeap() uint64 {
	runtime.GC()
	return max(memory().HeapAlloc, emptyHeap) - emptyHeap
}

// mayWalkData reports whether there are more words of data than turns so far, and the loop did not make them itself.
func (h history) mayWalkData() bool { return uint64(h.turns) < h.heap/8 && liveHeap() < 2*h.heap }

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
	for size := 16 << 10; size <= 4<<20; size *= 4 {
		stacks := make([]byte, size)
		if n := runtime.Stack(stacks, true); n < size {
			text := string(stacks[:n])
			return strings.Count(text, "\ncreated by ") == strings.Count(text, "\ncreated by testing.")
		}
	}
	return false
}
