//go:build go1.22

package check

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
)

// Returning reports whether its caller, a deferred function, runs for a return, and not for a panic or a Goexit.
// To ask recover would end the panic.
//
//go:noinline
func Returning() bool {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	name := runtime.FuncForPC(pc[0] - 1).Name()
	return name != "runtime.gopanic" && name != "runtime.Goexit"
}

// Try returns false if f does, or panics.
func Try(f func() bool) (ok bool) {
	defer func() { _ = recover() }()
	return f()
}

// Maybe shows an operand that the clause may not have come to. It returns "" if that panics.
func Maybe(show func() string) (text string) {
	defer func() { _ = recover() }()
	return show()
}

// running counts the calls of Apart in all goroutines. While it is 0, no stack needs to be read.
var running atomic.Int32

// insideApart is the address that a function called by apart returns to.
var insideApart = func() uintptr {
	var pc [1]uintptr
	apart(func() { runtime.Callers(2, pc[:]) })
	return pc[0]
}()

// Apart runs a check that may lead back to itself, unless this goroutine is in such a check already.
func Apart(check func()) {
	var pcs [32]uintptr
	for skip, n := 2, len(pcs); n == len(pcs) && running.Load() > 0; skip += n {
		if n = runtime.Callers(skip, pcs[:]); slices.Contains(pcs[:n], insideApart) {
			return
		}
	}
	apart(check)
}

//go:noinline
func apart(check func()) {
	running.Add(1)
	defer running.Add(-1)
	check()
}

// Nested reports whether the checked function was called, directly or not, by one that may break the invariant for
// a while. Names lists those of its package: a type's for all its methods, or a function's.
func Nested(names ...string) bool {
	frames, _ := Stack()
	return NestedIn(frames, names)
}

// NestedIn is Nested, for the frames that Stack returns.
func NestedIn(frames []runtime.Frame, names []string) bool {
	if len(frames) == 0 {
		return false
	}
	first := frames[0].Function
	base := baseName(first)
	pkg := first[:len(first)-len(base)+strings.IndexByte(base, '.')+1]
	passed := false // the checked function, which a deferred closure may come before
	for _, f := range frames {
		rest, own := strings.CutPrefix(f.Function, pkg)
		name, member, _ := strings.Cut(plainNames.Replace(rest), ".")
		if !own || strings.Contains(member, ".") || isClosure(member) {
			continue
		}
		if passed && slices.Contains(names, name) {
			return true
		}
		passed = true
	}
	return false
}

var plainNames = strings.NewReplacer("(*", "", ")", "", "[...]", "")

func isClosure(member string) bool {
	return strings.Contains(member, "-range") || strings.TrimRight(member, "0123456789") == "func"
}
