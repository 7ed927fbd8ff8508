//go:build go1.22

// Package search looks for calls on which a mutant and the original differ.
//
// It runs inside a test binary of the package under test, where a call takes about a
// microsecond. A mutant may take that process down, so work comes as a list of tasks, each
// answered by one report as soon as it is done, and a new process can take over at any task.
package search

import (
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// The files in the home directory.
const (
	JobFile    = "job"     // a Job, as JSON
	ReportFile = "reports" // a Report for each task, as lines of JSON
)

// A Func is a function to search.
type Func struct {
	Name string
	// Observe takes the function's arguments, calls it, and returns what a test would compare.
	Observe any
}

// A Call is one input.
type Call struct {
	Func  int // an index into the arguments of Main
	Args  []value.Value
	Sites []int `json:",omitempty"` // the switches that the original reaches, in order
}

// Literals are the constants of the source, from which inputs are made.
type Literals struct {
	Ints   []int64
	Floats []float64
	Texts  [][]byte
}

// A Job is the work of one process.
type Job struct {
	// Record, instead of any task, reports the arguments with which the package's own tests call.
	Record bool

	Package  string // the import path of the package under test
	Sites    int
	Effort   int // inputs for each mutant
	Literals Literals
	Corpus   []Call
	// Witnesses holds those found so far. They are tried first, and Compare and Replay refer to them.
	Witnesses []Call
	Tasks     []Task
}

// A Kind is a kind of task.
type Kind int

// The kinds of task.
const (
	Explore Kind = iota // gather inputs of Func that between them reach as much as possible
	Attack              // find a witness for Switch
	Compare             // list the witnesses that expose Switch
	Replay              // run the witnesses with the switches as the process started
)

// A Task is a piece of work with one report.
type Task struct {
	Kind   Kind
	Func   int
	Seeds  []Call `json:",omitempty"` // to start exploring from
	Switch switches.Switch
	Seed   uint64
	Tame   bool // keep numbers small, because a first attempt ended the process
}

// A Report answers a task.
type Report struct {
	Calls    []Call          `json:",omitempty"` // recorded; or explored; or the one witness
	Crashes  []Crash         `json:",omitempty"`
	Tried    int             `json:",omitempty"` // inputs that reached the mutant
	Unsteady bool            `json:",omitempty"` // the original differed from itself
	Evidence []Evidence      `json:",omitempty"` // for each witness; after a Replay, the best that it could be
	Outcomes []value.Outcome `json:",omitempty"` // for each witness
}

// A Crash is a run-time error of the original.
type Crash struct {
	Call  Call
	Panic string
	File  string
	Line  int
}

// Evidence ranks the ways in which two outcomes can differ.
type Evidence int

// The ranks, from the weakest.
const (
	NoEvidence Evidence = iota
	Unwritable          // the original crashes, or the result may depend on the platform
	Slow                // the mutant ran out of steps, and may only be slower
	Plain
)
