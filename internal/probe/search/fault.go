//go:build go1.22

package search

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// A fault is where a panic began.
type fault struct {
	origin string          // the function that panicked
	frames []runtime.Frame // those of the package under test, from the outermost
}

// A place is a line of the package under test.
type place struct {
	file string
	line int
}

func (f fault) place() place {
	if len(f.frames) == 0 {
		return place{}
	}
	last := f.frames[len(f.frames)-1]
	return place{last.File, last.Line}
}

// classify tells a panic that the package means from one that happens to it.
// The standard library's count among the latter: nobody writes strings.Repeat(s, -1) in order to panic.
func classify(p any, pkg string, locate bool) (value.End, string, fault) {
	var runtimeError runtime.Error
	err, _ := p.(error)
	text, f := fmt.Sprint(p), fault{}
	crashed := errors.As(err, &runtimeError) || strings.Contains(text, "runtime error: ")
	if locate || !crashed {
		f = findFault(pkg)
	}
	if crashed || isStandard(f.origin, pkg) && !strings.Contains(f.origin, ".Must") {
		return value.Crashed, strings.TrimPrefix(text, "runtime error: "), f
	}
	return value.Panicked, text, f
}

func isStandard(function, pkg string) bool {
	root, _, _ := strings.Cut(pkg, "/")
	first, _, nested := strings.Cut(function, "/")
	return function != "" && !strings.HasPrefix(function, root) && (!nested || !strings.Contains(first, "."))
}

// findFault reads the stack during a panic, or as the fuel runs out.
func findFault(pkg string) (f fault) {
	pcs := make([]uintptr, 128)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for more, previous := true, ""; more; {
		var frame runtime.Frame
		// A deferred call may have panicked anew. The first panic is the one furthest out.
		if frame, more = frames.Next(); previous == "runtime.gopanic" || previous == "runtime.Goexit" {
			f = fault{origin: frame.Function}
		}
		if previous = frame.Function; isOwn(frame, pkg) {
			f.frames = append(f.frames, frame)
		}
	}
	slices.Reverse(f.frames)
	return f
}

// isOwn reports whether a frame belongs to the package under test. The linker escapes the dots in the last element of a path.
func isOwn(frame runtime.Frame, pkg string) bool {
	return strings.HasPrefix(strings.ReplaceAll(frame.Function, "%2e", "."), pkg+".") && !strings.HasSuffix(frame.File, "_test.go")
}
