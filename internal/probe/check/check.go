//go:build go1.22

// Package check is what woven checks call: it reports violations, and keeps checks from recursing.
//
// It stands alone, since nprog-gen also writes it into users' modules. Its state is global
// because woven code has nothing to carry it in.
package check

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
)

// The moments at which the invariant of a type is checked. The name of the function follows.
const (
	Before = "before "
	After  = "after "
)

// A Violation is a check that did not hold.
type Violation struct {
	Place  string // of the clause, as file:line
	Clause string // as written, from its verb on
	// Function is the one that was running, after Before or After if the clause is on a type.
	Function string
	Operands []string // labels and values in turn
	Caller   string   // who called Function, and where
}

// Blame says who is at fault.
func (v *Violation) Blame() string {
	switch {
	case strings.HasPrefix(v.Clause, "requires "):
		return strings.TrimSuffix("the caller of "+v.Function+", "+v.Caller, ", ")
	case strings.HasPrefix(v.Function, Before):
		return strings.TrimSuffix("whatever made or changed the value "+v.Function+" was called by "+v.Caller, " by ")
	case strings.HasPrefix(v.Clause, "inverse "):
		return v.Function + ", or its inverse"
	}
	return strings.TrimPrefix(v.Function, After)
}

func (v *Violation) Error() string {
	text := v.Place + ": check failed: " + v.Clause
	for i := 0; i+1 < len(v.Operands); i += 2 {
		if v.Operands[i+1] != "" {
			text += "\n    " + v.Operands[i] + " = " + v.Operands[i+1]
		}
	}
	return text + "\n    blame: " + v.Blame()
}

// Logs says whether a program with no handler logs its violations. Otherwise it panics.
var Logs bool

var handler atomic.Pointer[func(error)]

// Handle has a function called with each violation.
func Handle(f func(error)) { handler.Store(&f) }

// Fail reports a violation. It returns unless that is to be a panic.
func Fail(place, clause, function string, operands ...string) {
	frames, handling := Stack()
	v := describe(place, clause, function, operands, frames)
	switch h := handler.Load(); {
	case failTest(v, frames):
	case h != nil && !handling:
		(*h)(v)
	case Logs || handling:
		log.Print(v)
	default:
		panic(v)
	}
}

// New returns a violation to panic with, in a program that is known to do so. The compiler then moves the report out of the way.
func New(place, clause, function string, operands ...string) error {
	frames, _ := Stack()
	return describe(place, clause, function, operands, frames)
}

func describe(place, clause, function string, operands []string, frames []runtime.Frame) *Violation {
	// A copy, so that the caller's list stays on its stack.
	v := &Violation{Place: place, Clause: clause, Function: function, Operands: append([]string(nil), operands...)}
	if len(frames) > 1 {
		v.Caller = fmt.Sprintf("%s at %s:%d", baseName(frames[1].Function), frames[1].File, frames[1].Line)
	}
	return v
}

// Stack returns the frames from the checked function outward, without what was woven in. It also
// tells whether the handler is running. Its caller must be the function that the woven code called.
func Stack() (frames []runtime.Frame, handling bool) {
	pcs := make([]uintptr, 256)
	all := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	own, more := all.Next()
	prefix := strings.TrimSuffix(own.Function, "Stack")
	_, _ = all.Next()
	for more {
		var f runtime.Frame
		switch f, more = all.Next(); {
		case f.Function == prefix+"Fail":
			handling = true
		case f.Function == prefix+"apart":
			frames = frames[:max(0, len(frames)-1)] // the closure that it ran
		case !strings.HasPrefix(f.Function, prefix) && !strings.Contains(baseName(f.Function), ".nprog"):
			frames = append(frames, f)
		}
	}
	return frames, handling
}

func baseName(function string) string { return function[strings.LastIndexByte(function, '/')+1:] }

// Fresh ends the program if the source of a woven copy has changed.
func Fresh(name, source, sum string) {
	if Sum(source) != sum {
		fmt.Fprintf(os.Stderr, "%s has changed since its checks were woven; run nprog-gen instrument -commit\n", name)
		os.Exit(2)
	}
}

// Sum identifies a source file, whatever its line ends.
func Sum(source string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.ReplaceAll(source, "\r", ""))))
}
