//go:build go1.22

// Package search looks for sequences of calls on which a mutant and the original differ, or the original crashes.
//
// It runs inside a test binary of the package under test, where a call takes about a
// microsecond. A mutant may take that process down, so work comes as a list of tasks, each
// answered by one report as soon as it is done, and a new process can take over at any task.
package search

import (
	"slices"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/probe/watch"
)

// The files in the home directory.
const (
	JobFile    = "job"     // a Job, as JSON
	ReportFile = "reports" // a Report for each task, as lines of JSON
	TrailFile  = "trail"   // starts with the latest Trail, as JSON
)

// An Input is a sequence, with what it reaches.
type Input struct {
	Steps value.Sequence
	Sites []int `json:",omitempty"` // the switches that the original reaches, in order
	Cost  int   `json:",omitempty"` // its size, and the work that it makes
}

// Reaches reports whether the original visits a site.
func (in Input) Reaches(site int) bool {
	_, found := slices.BinarySearch(in.Sites, site)
	return found
}

// AddInput appends in unless the list has it.
func AddInput(list []Input, in Input) []Input {
	if slices.ContainsFunc(list, func(old Input) bool { return len(old.Steps) == len(in.Steps) && old.Steps.Compare(in.Steps) == 0 }) {
		return list
	}
	return append(list, in)
}

// Literals are what inputs are made from.
type Literals struct {
	Ints    []int64
	Floats  []float64
	Texts   [][]byte // pieces: the constants of the source
	Samples [][]byte // whole texts, from tests and fuzz corpora
}

// A Job is the work of one process.
type Job struct {
	// Record, instead of any task, reports the arguments with which the package's own tests call.
	Record bool

	Package string  // the import path of the package under test
	Traits  []Trait // of each operation, beside those that the harness gives
	Sites   int
	Probes  []Probe
	Role    Role
	// Concurrent says that calls may start goroutines.
	Concurrent bool
	Effort     int // inputs for each mutant
	Literals   Literals
	Corpus     []Input
	// Witnesses holds those found so far. They are tried first, and Compare, Replay and Inspect refer to them.
	Witnesses []Input
	Tasks     []Task
}

// A Kind is a kind of task.
type Kind int

// The kinds of task.
const (
	Begin   Kind = iota // gather first inputs that call Op
	Explore             // gather inputs that reach more than the corpus does
	Attack              // find a witness for Switch
	Compare             // list the witnesses that expose Switch
	Replay              // run the witnesses with the switches as the process started, and Switch
	Inspect             // add to each witness a look at all that it has made
	Outlast             // run the witnesses once, with far more steps than usual
)

// A Task is a piece of work with one report.
type Task struct {
	Kind   Kind
	Op     int
	Seeds  []value.Step `json:",omitempty"` // recorded calls of Op
	Switch switches.Switch
	Seed   uint64
	// Minor says that a mutant is of a kind that seldom changes anything, and deserves less effort.
	Minor bool `json:",omitempty"`
	// Against, in a Replay of a mutant, has the original's outcome for each witness.
	Against []value.Outcome `json:",omitempty"`
	// Careful keeps numbers small and leaves a Trail, because a first attempt ended the process.
	Careful bool
}

// A Report answers a task.
type Report struct {
	Recorded []value.Step    `json:",omitempty"`
	Inputs   []Input         `json:",omitempty"` // explored; or inspected; or the one witness
	Novel    int             `json:",omitempty"` // how many of the explored did something new
	Crashes  []Crash         `json:",omitempty"`
	Tally    Tally           // of an Attack
	Evidence []Evidence      `json:",omitempty"` // for each witness, or for the one found; after a Replay of the original, the best that it could be
	Outcomes []value.Outcome `json:",omitempty"` // for each witness
	// Loose, after a Replay with a Switch, says that the first witness would show the mutant with a step less.
	Loose bool  `json:",omitempty"`
	Marks []int `json:",omitempty"` // for each witness, after a Replay of the original: one that it passed, or 0

	// Of the checks in the original: how often each was evaluated, and which were violated.
	Evaluated, Violated []int `json:",omitempty"`
	// Of Graded checks in a mutant: those that it violates, and those that were evaluated where it differed.
	Catches []Catch `json:",omitempty"`
	Present []int   `json:",omitempty"`

	// Ban lists the operations that proved to change a package-level variable.
	Ban []int `json:",omitempty"`
	// Bug is a panic of the search itself.
	Bug string `json:",omitempty"`
	// Spoiled says that the state of the process can no longer be trusted, so that this is its last report.
	Spoiled bool `json:",omitempty"`
}

// A Tally says how far the inputs got with a mutant.
type Tally struct {
	Reached  int
	Infected int // it made a variable differ, or left an object in another state
	Slower   int // the same state in more steps
	Faster   int // in fewer
	Chancy   int // the mutant differed only now and then, from an original that was steady
	Unsteady int // the original differed from itself
}

// A Trail says what a process was about to do.
type Trail struct {
	Steps  value.Sequence
	Mutant bool
	// Large is set instead of those, even if the task is not careful. It lists the operations that were given large numbers.
	Large []int `json:",omitempty"`
}

// A Crash is a run-time error of the original, a call that has not returned, or a violation of a check.
type Crash struct {
	Steps   value.Sequence // the last is to blame
	Panic   string
	Endless bool
	File    string // without its directory
	Line    int

	Violation *watch.Event `json:",omitempty"`
	Extreme   bool         `json:",omitempty"` // it takes a huge number, or NaN
}

// Evidence ranks the ways in which two outcomes can differ.
type Evidence int

// The ranks, from the weakest.
const (
	NoEvidence Evidence = iota
	Unwritable          // the original crashes, or the result may depend on the platform or the surroundings
	Slow                // the mutant did not come back, and may only be slower
	Contrived           // it takes a nil, an undeclared constant, or a value that was not set up
	Plain
)
