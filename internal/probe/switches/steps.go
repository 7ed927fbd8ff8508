//go:build go1.22

package switches

import (
	"math"
	"reflect"
	"runtime"
)

// What Step counts.
var (
	Fuel    int64           = 1 << 62
	Visits  [1 << 16]uint8  // by block, up to 255
	Visited [1 << 16]uint16 // the first Blocks entries list the blocks visited
	Blocks  uint16
	// Trace is a hash of the blocks entered and of the values given to Saw, in order.
	Trace uint64
	// Jitter, if not 0, is a seed by which steps give way to other goroutines.
	Jitter uint64
	// Passed is the latest mark given to Pass.
	Passed int
)

// Mix adds a number to a hash.
func Mix(hash, n uint64) uint64 {
	hash = (hash ^ n) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29 + 1
}

// lastSteps is how many steps deferred calls get, once the fuel is gone.
const lastSteps = 1 << 10

// Step enters a block. When the fuel is gone it ends the goroutine, since a panic could be recovered.
//
//go:norace
//go:noinline
func Step(block uint16) {
	if Visits[block] == 0 {
		Visited[Blocks] = block
		Blocks++
	}
	if Visits[block] < 255 {
		Visits[block]++
	}
	Trace = Mix(Trace, uint64(block))
	if Jitter != 0 {
		if Jitter = Mix(Jitter, 0); Jitter%3 == 0 {
			runtime.Gosched()
		}
	}
	if Fuel--; Fuel < 0 && -Fuel%lastSteps == 1 {
		runtime.Goexit()
	}
}

// Halt is the mark of a statement that would end the process, or sleep.
const Halt = -1

// Halting says whether Pass ends a goroutine at a Halt.
var Halting bool

// Pass comes before a marked statement.
//
//go:norace
func Pass(mark int) {
	if Passed != Halt {
		Passed = mark
	}
	if mark == Halt && Halting {
		runtime.Goexit()
	}
}

var (
	// Watching says whether code passes its parameters, and what it assigns, to Saw.
	Watching bool
	// Wide says that Saw was given an int or a uint that a 32-bit platform cannot hold.
	Wide bool
)

// Saw adds values to the Trace, without following pointers.
//
//go:norace
//go:noinline
func Saw(values ...any) {
	for _, x := range values {
		var n uint64
		switch x := x.(type) {
		case int:
			n, Wide = uint64(x), Wide || isWide(int64(x))
		case int32:
			n = uint64(x)
		case string:
			n = uint64(len(x))
			for i := range min(len(x), 32) {
				n = n*31 + uint64(x[i])
			}
		default:
			n = glance(reflect.ValueOf(x))
		}
		Trace = Mix(Trace, n)
	}
}

// Product notes whether an int is Wide, and returns it.
//
//go:norace
func Product(n int) int {
	if n != int(int32(n)) {
		Wide = true
	}
	return n
}

// isWide spares the numbers at the ends of the range, which stand for "none" on any platform.
func isWide(n int64) bool {
	return n != int64(int32(n)) && n < math.MaxInt64-1 && n > math.MinInt64+1
}

//go:norace
func glance(v reflect.Value) (n uint64) {
	switch v.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		Wide = Wide || v.Kind() == reflect.Int && isWide(v.Int())
		return uint64(v.Int())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		Wide = Wide || v.Kind() == reflect.Uint && v.Uint() > math.MaxUint32 && isWide(int64(v.Uint()))
		return v.Uint()
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(v.Float())
	case reflect.Bool:
		if v.Bool() {
			return 1
		}
	case reflect.String, reflect.Slice:
		return uint64(v.Len())
	case reflect.Pointer, reflect.Map, reflect.Func, reflect.Chan, reflect.Interface:
		if !v.IsNil() {
			return 1
		}
	case reflect.Struct:
		for i := range v.NumField() {
			n = Mix(n, glance(v.Field(i)))
		}
	}
	return n
}
