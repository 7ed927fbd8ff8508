//go:build go1.22

// Package switches is what instrumented code calls: it says which mutants are on,
// records what is reached, and ends loops that will not end by themselves.
//
// Its state is global because instrumented code has nothing to carry it in. The functions on
// the hot path are hidden from the race detector: they must neither cause a report nor, by
// synchronizing, prevent one. This file imports nothing, so that any package can use it.
package switches

// MaxSites is the number of switches that one build can have.
const MaxSites = 1 << 22

// Choice holds the mutant that is on at each site; 0 is the original.
var Choice [MaxSites]uint16

// Armed marks the sites whose next visit is passed to OnReach.
var Armed [MaxSites]bool

// Recording says whether functions pass their arguments to OnCall.
var Recording bool

// A Level says how much of each call is logged.
type Level int

// The levels above 0, at which nothing is.
const (
	Briefly Level = iota + 1
	InDetail
)

// Logging is the level at which functions report to package calls.
var Logging Level

// Gauging says whether functions pass their numbers to Enter.
var Gauging bool

// Hooks. Each is set before any instrumented code runs.
var (
	OnReach func(site int)
	OnCall  func(function string, args ...any)

	onTest func(name string, t []any) func()
	// onSpin returns whether it wants the loop gauged, and onGauge is then given the result.
	onSpin  func(loop int, turns Turns) bool
	onGauge func(loop int, turns Turns, gauge Gauge)
)

// At visits a site and returns its choice.
//
//go:norace
func At(site int) uint16 {
	if Armed[site] {
		reach(site)
	}
	return Choice[site]
}

//go:norace
//go:noinline
func reach(site int) {
	Armed[site] = false
	OnReach(site)
}

// Test marks the start of a test function, whose parameter is t if it has one. It returns what marks the end.
func Test(name string, t ...any) func() {
	if onTest == nil {
		return func() {}
	}
	return onTest(name, t)
}

// Turns counts how often a loop has gone round since it was entered.
type Turns uint64

// SpinEvery is how many turns a loop makes between two calls of Spin.
const SpinEvery = 1 << 8

// A Gauge holds the two sides of each comparison in a loop, as numbers.
type Gauge struct {
	sides [2 * MaxGauged]side
	n     int
}

// MaxGauged is the number of comparisons that a Gauge has room for.
const MaxGauged = 8

type side struct {
	value float64
	wraps bool // within seconds, if it keeps moving
}

// Spin reports a loop that has made many turns. Calling read gauges its comparisons.
func Spin(loop int, turns Turns, read func() Gauge) {
	if onSpin != nil && turns&(turns-1) == 0 && onSpin(loop, turns) {
		onGauge(loop, turns, tryRead(read))
	}
}

// tryRead survives a comparison that is guarded where it stands, and so panics out of its place.
func tryRead(read func() Gauge) Gauge {
	defer func() { _ = recover() }()
	return read()
}
