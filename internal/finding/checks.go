package finding

// A Vetting is the result of linting checks.
type Vetting struct {
	Version     int          `json:"version"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Errors      []Error      `json:"errors"`
}

// A Diagnostic is something amiss with a directive.
type Diagnostic struct {
	Place
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Fix says what -fix would do, and Fixed that it has.
	Fix   string `json:"fix,omitempty"`
	Fixed bool   `json:"fixed,omitempty"`
}

// A Violation is a check that did not hold.
type Violation struct {
	Check    string    `json:"check"`
	Operands []Operand `json:"operands"`
	Blame    string    `json:"blame"`
}

// An Operand is a part of a check, with its value.
type Operand struct {
	Text  string `json:"text"`
	Value string `json:"value"`
}

// A Grading is the result of trying checks on mutants.
type Grading struct {
	Version int      `json:"version"`
	Checks  []*Grade `json:"checks"` // in the order of the source or, if they are suggestions, the best first
	Faults  Faults   `json:"faults"`
	// Candidates is set by suggest.
	Candidates *Candidates `json:"candidates,omitempty"`
	Written    []Written   `json:"written"`
	Errors     []Error     `json:"errors"`
	Notes      []string    `json:"notes"`
}

// NewGrading returns an empty report, whose lists are [] and not null in JSON.
func NewGrading() *Grading {
	return &Grading{Version: Version, Checks: []*Grade{}, Written: []Written{}, Errors: []Error{}, Notes: []string{}}
}

// Faults counts mutants by what has found them.
type Faults struct {
	ChecksOnly int `json:"checks_only"`
	OutputOnly int `json:"output_only"`
	Both       int `json:"both"`
	Neither    int `json:"neither"`
}

// Candidates counts the checks that were tried, and those that went at each stage.
type Candidates struct {
	Tried      int `json:"tried"`
	ByTests    int `json:"falsified_by_tests"`
	BySearch   int `json:"falsified_by_search"`
	Untried    int `json:"too_seldom_run"`
	Redundant  int `json:"redundant"` // or of no use
	BeyondMost int `json:"not_shown"`
}

// A Class says what a check is worth.
type Class string

// The classes.
const (
	Effective   Class = "effective"   // it catches a fault
	Ineffective Class = "ineffective" // it catches none, and misses some in the code that it checks
	FalseAlarm  Class = "false alarm" // it fails on the original
	Unjudged    Class = "unknown"     // no fault has put it to the test
)

// A Grade is what the mutants have shown of one check.
type Grade struct {
	Package string `json:"package"`
	Place
	Function string `json:"function"` // or the type
	Check    string `json:"check"`
	Class    Class  `json:"class"`
	Reason   string `json:"reason,omitempty"` // why it is unknown
	// Caught counts the faults on which it fails, and Unseen those of them that change no output.
	Caught int `json:"caught"`
	Unseen int `json:"unseen"`
	// Missed counts those in the code that it checks which change an output while it holds.
	Missed int `json:"missed"`

	Catch    *Fault   `json:"catch,omitempty"`
	Miss     *Fault   `json:"miss,omitempty"`
	Alarm    *Crash   `json:"alarm,omitempty"`
	Bypasses []Bypass `json:"bypasses,omitempty"`
}

// A Fault is an example of a mutant, with the calls or the line of a test on which a check fails.
type Fault struct {
	Mutant *Mutant `json:"mutant"`
	Call   string  `json:"call,omitempty"`
}

// A Bypass is a jump that passes an assertion by, and before which it would have caught more faults.
type Bypass struct {
	Line    int   `json:"line"`
	Faults  int   `json:"faults"`
	Example Fault `json:"example"`
}
