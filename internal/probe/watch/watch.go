//go:build go1.22

// Package watch runs woven checks for the search and for grading, where a violation is noted and stops nothing.
//
// Its state is global because woven code has nothing to carry it in.
package watch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/nprog/nprog/internal/probe/check"
	"github.com/nprog/nprog/internal/probe/switches"
)

// MaxProbes is the number of checks that one build can have.
const MaxProbes = 1 << 16

// LogFile is in the home directory. It gets an Event as a line of JSON when tests first evaluate or violate a check.
const LogFile = "checks"

// An Event is the evaluation of a check.
type Event struct {
	Probe    int
	Violated bool     `json:",omitempty"`
	Function string   `json:",omitempty"` // as in a check.Violation
	Operands []string `json:",omitempty"`
	Caller   string   `json:",omitempty"` // file:line; under tests, the innermost line of one
}

// panicLabel is that of the one operand of a check that has panicked.
const panicLabel = "the panic of the check itself"

// IsFalse reports whether the check has come to an answer, and that was no.
func (e Event) IsFalse() bool {
	return e.Violated && (len(e.Operands) == 0 || e.Operands[0] != panicLabel)
}

// An Observer decides which checks run, and learns of those that fail.
type Observer interface {
	// Wants comes before an evaluation and, if it returns true, Done after it.
	Wants(probe int) bool
	Done()
	// Violated is given the frames from the checked function outward.
	Violated(e Event, frames []runtime.Frame)
}

// Current is set before any woven code runs that it is to observe.
var Current Observer = &logger{}

// Run evaluates a check, which returns nil if it holds and otherwise its operands. Apart is for one that
// may recurse, and insiders are as for [check.Nested].
func Run(probe int, function string, apart bool, evaluate func() []string, insiders ...string) {
	if !Current.Wants(probe) {
		return
	}
	var operands []string
	if apart {
		check.Apart(func() { operands = try(evaluate) })
	} else {
		operands = try(evaluate)
	}
	if Current.Done(); operands == nil {
		return
	}
	if frames, _ := check.Stack(); !check.NestedIn(frames, insiders) {
		Current.Violated(Event{Probe: probe, Violated: true, Function: function, Operands: operands}, frames)
	}
}

func try(evaluate func() []string) (operands []string) {
	defer func() {
		if p := recover(); p != nil {
			operands = []string{panicLabel, fmt.Sprint(p)}
		}
	}()
	return evaluate()
}

type logger struct{ evaluated, violated [MaxProbes]atomic.Bool }

func (l *logger) Wants(probe int) bool {
	if !l.evaluated[probe].Load() && !l.evaluated[probe].Swap(true) {
		l.write(Event{Probe: probe})
	}
	return !l.violated[probe].Load()
}

func (*logger) Done() {}

func (l *logger) Violated(e Event, frames []runtime.Frame) {
	for _, f := range frames {
		if e.Caller == "" && strings.HasSuffix(f.File, "_test.go") {
			e.Caller = fmt.Sprint(f.File, ":", f.Line)
		}
	}
	if !l.violated[e.Probe].Swap(true) {
		l.write(e)
	}
}

// write does nothing unless the file has been asked for.
func (l *logger) write(e Event) {
	if file, err := os.OpenFile(filepath.Join(switches.Home(), LogFile), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_ = json.NewEncoder(file).Encode(e) // a lost line shows as a check that was not run
		_ = file.Close()
	}
}
