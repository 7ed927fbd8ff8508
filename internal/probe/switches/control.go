//go:build go1.22

package switches

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The files in the home directory.
const (
	ControlFile = "control"
	TraceFile   = "trace"
)

// A Switch turns one mutant on.
type Switch struct{ Site, Choice int }

// Control is what a process is told to do.
type Control struct {
	Watch int           // report, for each test, which of the first Watch sites it reaches
	Stack int           // in bytes; 0 for Go's own limit
	Gauge bool          // report whether the arguments of calls keep changing
	Turns Turns         // a loop that is getting nowhere may be ended after this many; 0 for never
	Usual map[int]Turns // what the longer loops make in the original, rounded down to a power of two
	Log   Level         // of calls; the tests then run to their end, even after a failure
	On    []Switch
}

// String gives the content of the control file.
func (c Control) String() string {
	text := fmt.Append(nil, c.Watch, c.Stack, c.Turns, len(c.On), 2*int(c.Log)+map[bool]int{true: 1}[c.Gauge])
	for _, s := range c.On {
		text = fmt.Append(text, " ", s.Site, s.Choice)
	}
	for loop, turns := range c.Usual {
		text = fmt.Append(text, " ", loop, turns)
	}
	return string(text)
}

// ParseControl is the inverse of Control.String.
func ParseControl(text string) (Control, error) {
	var n []int64
	for _, field := range strings.Fields(text) {
		v, err := strconv.ParseUint(field, 10, 63)
		if err != nil {
			return Control{}, err
		}
		n = append(n, int64(v))
	}
	if len(n) < 5 || len(n)%2 != 1 {
		return Control{}, fmt.Errorf("malformed control %q", text)
	}
	c := Control{Watch: int(n[0]), Stack: int(n[1]), Turns: Turns(n[2]), Gauge: n[4]%2 != 0, Log: Level(n[4] / 2), Usual: map[int]Turns{}}
	for i := 5; i < len(n); i += 2 {
		if int64(len(c.On)) < n[3] {
			c.On = append(c.On, Switch{int(n[i]), int(n[i+1])})
		} else {
			c.Usual[int(n[i])] = Turns(n[i+1])
		}
	}
	return c, nil
}

// An Event starts a line of the trace file. A number follows, then a space and a text.
// Each line is written at once, so the trace survives any end of the process.
type Event byte

// The events.
const (
	Live    Event = 'L' // the switches are set
	Reached Event = 'R' // the site
	Began   Event = 'B' // the test's name
	Ended   Event = 'E' // nanoseconds, and the test's name
	Spun    Event = 'S' // turns, and the loop's number
	Holds   Event = 'M' // bytes of memory
	Endless Event = 'X' // turns, and the loop's place
	Counted Event = 'C' // 1 if the latest calls were deep and had new arguments, else 0
	Failed  Event = 'F' // the name of a test that had failed, and then ran into a long loop
)

// ExitEarly is the exit status after an Endless or Failed event.
const ExitEarly = 86

var (
	home    string
	control Control
	trace   *os.File
)

// Home returns the directory that was given to Start.
func Home() string { return home }

// Start sets the switches as the control file in dir says. Every instrumented package
// imports this one, so that happens before any of their variables is initialized.
func Start(dir string) {
	home = dir
	text, err := os.ReadFile(filepath.Join(dir, ControlFile))
	if err == nil {
		control, err = ParseControl(string(text))
	}
	if err == nil {
		trace, err = os.OpenFile(filepath.Join(dir, TraceFile), os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		panic("nprog-gen cannot set the switches: " + err.Error())
	}
	if control.Stack > 0 {
		debug.SetMaxStack(control.Stack)
	}
	for _, s := range control.On {
		Choice[s.Site], Armed[s.Site] = uint16(s.Choice), true
	}
	OnReach = func(site int) { emit(Reached, uint64(site), "") }
	Gauging, Logging = control.Gauge, control.Log
	onTest, onSpin, onGauge = beginTest, isSuspect, examine
	rearm()
	emit(Live, 0, "")
}

//go:norace
func rearm() {
	for site := range control.Watch {
		Armed[site] = true
	}
}

func beginTest(name string, t []any) func() {
	// A test that another test calls is part of that one.
	if pc, _, _, _ := runtime.Caller(3); !strings.HasPrefix(runtime.FuncForPC(pc).Name(), "testing.") {
		return func() {}
	}
	emit(Began, 0, name)
	if Logging != 0 {
		begun.Store(name, true)
		latest.Store(name)
	}
	if len(t) == 1 {
		remember(name, t[0])
	}
	rearm()
	start := time.Now()
	return func() {
		emit(Ended, uint64(time.Since(start)), name)
		if control.Watch > 0 {
			m := memory()
			emit(Holds, m.HeapSys+m.StackSys, "")
			rearm()
		}
	}
}

// While calls are logged:
var (
	begun  sync.Map
	latest atomic.Value
)

// HasBegun reports whether there has been a test of that name.
func HasBegun(name string) bool {
	_, ok := begun.Load(name)
	return ok
}

// LatestTest returns the test that began last, if any has.
func LatestTest() string {
	name, _ := latest.Load().(string)
	return name
}

func memory() (m runtime.MemStats) {
	runtime.ReadMemStats(&m)
	return m
}

func emit(event Event, n uint64, text string) {
	var room [96]byte
	line := strconv.AppendUint(append(room[:0], byte(event)), n, 10)
	line = append(append(append(line, ' '), text...), '\n')
	if _, err := trace.Write(line); err != nil {
		panic("nprog-gen cannot write its trace: " + err.Error())
	}
}
