//go:build go1.22

package calls

import (
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/nprog/nprog/internal/probe/switches"
)

// A frame is what is kept of a return address.
type frame struct {
	dir, function, place string
	inTests              bool
}

var frames sync.Map // by address

func frameAt(pc uintptr) *frame {
	if f, ok := frames.Load(pc); ok {
		return f.(*frame)
	}
	at, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	f := &frame{path.Dir(at.File), at.Function, at.File + ":" + strconv.Itoa(at.Line), strings.HasSuffix(at.File, "_test.go")}
	frames.Store(pc, f)
	return f
}

// caller looks at the stack above the function that has called Begin. The call is outermost if no frame
// there belongs to that function's package, or to this one, which calls the Error methods of results.
func caller() (test, place string, outermost bool) {
	var room [64]uintptr
	n := runtime.Callers(2, room[:4]) // most calls come straight from the package
	own, callee := frameAt(room[0]).dir, frameAt(room[1]).dir
	for skip, pcs := 2+n, room[2:n]; len(pcs) > 0; skip += len(pcs) {
		for _, pc := range pcs {
			f := frameAt(pc)
			if !f.inTests && (f.dir == callee || f.dir == own) {
				return "", "", false
			}
			if f.inTests && place == "" {
				place = f.place
			}
			if name := testOf(f); name != "" {
				test = name
			}
		}
		pcs = room[:runtime.Callers(skip, room[:])]
	}
	if test == "" {
		test = switches.LatestTest()
	}
	return test, place, true
}

// testOf returns the test that a frame is in, directly or by a closure.
func testOf(f *frame) string {
	if !f.inTests {
		return ""
	}
	_, name, _ := strings.Cut(f.function[strings.LastIndexByte(f.function, '/')+1:], ".")
	if name, _, _ = strings.Cut(name, "."); switches.HasBegun(name) {
		return name
	}
	return ""
}

// deferredBy names the function that is running its caller, a deferred function.
func deferredBy() string {
	var pcs [2]uintptr
	for _, pc := range pcs[:runtime.Callers(3, pcs[:])] {
		if name := frameAt(pc).function; !strings.Contains(name, ".deferwrap") {
			return name
		}
	}
	return ""
}
