//go:build go1.22

package check

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Test is a *testing.T, B or F.
type Test interface {
	Cleanup(func())
	Log(args ...any)
	Fail()
	FailNow()
}

type watched struct {
	Test
	goroutine string
	reported  []string // places
}

var tests struct {
	sync.Mutex
	running []*watched
	seen    bool
}

// Watch makes violations fail a test for as long as it runs.
func Watch(t Test) {
	// Helpers come here too. They must not take the lock, which would hide races between the goroutines of a test.
	var pcs [1]uintptr
	runtime.Callers(3, pcs[:])
	if caller := runtime.FuncForPC(pcs[0] - 1).Name(); !strings.HasPrefix(caller, "testing.") && !strings.HasPrefix(caller, "reflect.") {
		return
	}
	id, _ := goroutine()
	w := &watched{Test: t, goroutine: id}
	tests.Lock()
	defer tests.Unlock()
	tests.running, tests.seen = append(tests.running, w), true
	t.Cleanup(func() {
		tests.Lock()
		defer tests.Unlock()
		tests.running = slices.DeleteFunc(tests.running, func(other *watched) bool { return other == w })
	})
}

// goroutine returns the number of this goroutine, and of the one that started it.
func goroutine() (id, parent string) {
	text := make([]byte, 16<<10)
	stack := string(text[:runtime.Stack(text, false)])
	id, _, _ = strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
	_, parent, _ = strings.Cut(stack, " in goroutine ")
	parent, _, _ = strings.Cut(parent, "\n")
	return id, parent
}

// failTest fails the test that is running, in a way that no recover can undo. It returns false outside a test binary.
func failTest(v *Violation, frames []runtime.Frame) bool {
	tests.Lock()
	defer tests.Unlock()
	if len(tests.running) == 0 {
		if !tests.seen && !isTestBinary() {
			return false
		}
		fmt.Fprint(os.Stderr, withTrace(v, frames))
		os.Exit(1) //nolint:gocritic // the lock may as well stay held
	}
	id, parent := goroutine()
	w := tests.running[len(tests.running)-1]
	for _, wanted := range []string{parent, id} {
		if i := slices.IndexFunc(tests.running, func(w *watched) bool { return w.goroutine == wanted }); i >= 0 {
			w = tests.running[i]
		}
	}
	if !slices.Contains(w.reported, v.Place) {
		w.reported = append(w.reported, v.Place)
		if t, ok := w.Test.(interface{ Output() io.Writer }); ok {
			_, _ = io.WriteString(t.Output(), withTrace(v, frames)) // it cannot fail
		} else {
			w.Log(withTrace(v, frames))
		}
		w.Fail()
	}
	// Past a broken precondition, the function may do anything.
	if w.goroutine == id && strings.HasPrefix(v.Clause, "requires ") {
		w.FailNow()
	}
	return true
}

func isTestBinary() bool {
	return slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.") }) ||
		len(os.Args) > 0 && strings.HasSuffix(strings.TrimSuffix(os.Args[0], ".exe"), ".test")
}

func withTrace(v *Violation, frames []runtime.Frame) string {
	const most = 12
	text := v.Error() + "\n"
	for _, f := range frames[:min(len(frames), most)] {
		if pkg, _, _ := strings.Cut(f.Function, "."); pkg != "runtime" && pkg != "testing" && pkg != "reflect" {
			text += fmt.Sprintf("    in %s at %s:%d\n", baseName(f.Function), f.File, f.Line)
		}
	}
	return text
}
