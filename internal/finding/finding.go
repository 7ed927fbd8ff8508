// Package finding holds the results of a run as plain data. Their JSON is the output of -json.
package finding

import "strings"

// Version is the version of the JSON format.
const Version = 1

// A Status says what the tests make of a mutant.
type Status string

// The statuses.
const (
	Killed    Status = "killed"    // a test fails
	Survived  Status = "survived"  // tests run it, and pass
	Uncovered Status = "uncovered" // no test runs it
	Skipped   Status = "skipped"   // it was not tried
	Unknown   Status = "unknown"   // it was tried, and could not be decided
)

// Unnoticed reports whether the tests pass with the mutant.
func (s Status) Unnoticed() bool { return s == Survived || s == Uncovered }

// A Place is a position in a file whose name is relative to the current directory.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// A Report is the result of a run.
type Report struct {
	Version  int        `json:"version"`
	Mutants  []*Mutant  `json:"mutants"`
	Findings []*Finding `json:"findings"` // the most telling first
	Crashes  []Crash    `json:"crashes"`
	// Unsearched lists the exported functions that the search for witnesses did not call.
	Unsearched []Unsearched `json:"unsearched"`
	Written    []Written    `json:"written"`
	Errors     []Error      `json:"errors"`
	Notes      []string     `json:"notes"`
	Protection string       `json:"protection"`
	Verified   int          `json:"verified"` // how many verdicts a plain build has checked
}

// Equivalent is the reason of a skipped mutant that provably changes nothing.
const Equivalent = "equivalent"

// A Mutant is an edit with its verdict.
type Mutant struct {
	ID      string `json:"id"`
	Package string `json:"package"`
	Place
	Function    string   `json:"function"`
	Operator    string   `json:"operator"`
	Original    string   `json:"original"`
	Replacement string   `json:"replacement"`
	Status      Status   `json:"status"`
	Reason      string   `json:"reason"`
	Patch       string   `json:"patch"`
	Witness     *Witness `json:"witness,omitempty"`
	// Miss says why an unnoticed mutant has no witness, and Search says so in words.
	Miss   Miss   `json:"miss,omitempty"`
	Search string `json:"search,omitempty"`
	// Diff is the edit alone, for people: lines that start with a space, - or +.
	Diff []string `json:"-"`
	// Donor is where an appended statement was copied from.
	Donor *Place `json:"donor,omitempty"`
}

// A Miss says how far the search got with a mutant for which it has no witness.
type Miss string

// The misses.
const (
	Unreached   Miss = "unreached" // no input reached it
	Inert       Miss = "inert"     // it never changed state
	Masked      Miss = "masked"    // it changed state, but no outcome
	Costly      Miss = "cost"      // it changed only the number of steps
	Unsteady    Miss = "unsteady"  // a difference did not repeat, or the original differs from itself
	NotSearched Miss = "unsearched"
)

// Calls are a sequence of calls as Go source.
type Calls struct {
	Call  string   `json:"call"`  // all of it on one line
	Steps []string `json:"steps"` // its statements, of which the last is the expression that is observed
}

// NewCalls returns the Calls of some statements.
func NewCalls(steps []string) Calls { return Calls{strings.Join(steps, "; "), steps} }

// A Witness is a sequence of calls on which a mutant and the original differ.
type Witness struct {
	Calls
	Original string `json:"original"`
	Mutant   string `json:"mutant"`
	Writable bool   `json:"writable"`
	// Why says why it is not writable.
	Why string `json:"why,omitempty"`
	// Unexported says that it uses unexported names, so that the program may never get into this state.
	Unexported bool `json:"unexported,omitempty"`
}

// A Finding is one sequence of calls that no test pins down, with the mutants that it exposes.
type Finding struct {
	// ID is that of the first of Mutants, which is the one shown.
	ID      string   `json:"id"`
	Call    string   `json:"call"`
	Mutants []string `json:"mutants"`
	// Written says that this run added it to the tests.
	Written bool `json:"written"`
}

// A Crash is a sequence of calls on which the original meets a run-time error, does not return, or violates a check.
type Crash struct {
	Function string `json:"function"`
	Calls
	Panic   string `json:"panic"`
	Endless bool   `json:"endless,omitempty"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	// Violation is set if it is about a check. File and Line are then those of the clause.
	Violation *Violation `json:"violation,omitempty"`
}

// An Unsearched is a function that was left out of the search, and why.
type Unsearched struct {
	Package  string `json:"package"`
	Function string `json:"function"`
	Reason   string `json:"reason"`
}

// A Written is a test file that the run created or added to.
type Written struct {
	File  string `json:"file"`
	Cases int    `json:"cases"`
}

// An Error is work that could not be done, with the remedy.
type Error struct {
	Package string `json:"package,omitempty"`
	Message string `json:"message"`
}

// Progress is told when a stage of work begins. It returns what to call, from any goroutine, after each part.
type Progress func(stage string, parts int) func()

// Stage begins a stage, unless it is empty or nobody listens.
func (p Progress) Stage(stage string, parts int) func() {
	if p == nil || parts == 0 {
		return func() {}
	}
	return p(stage, parts)
}

// NewReport returns an empty report, whose lists are [] and not null in JSON.
func NewReport() *Report {
	return &Report{
		Version: Version, Mutants: []*Mutant{}, Findings: []*Finding{}, Crashes: []Crash{},
		Unsearched: []Unsearched{}, Written: []Written{}, Errors: []Error{}, Notes: []string{},
	}
}
