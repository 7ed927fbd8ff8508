package finding

// A Shadowing is the result of running variants beside the original.
type Shadowing struct {
	Version int      `json:"version"`
	Alarms  []*Alarm `json:"alarms"` // the most telling first; those of one edit stand together
	Fixes   []Fix    `json:"fixes"`
	// Edits describes the mutants that alarms and fixes name.
	Edits    []*Mutant `json:"edits"`
	Variants int       `json:"variants"`
	Compared int       `json:"compared"` // calls, runs or requests
	// Results are what the original came to.
	Results    []Result  `json:"results"`
	Written    []Written `json:"written"`
	Errors     []Error   `json:"errors"`
	Notes      []string  `json:"notes"`
	Protection string    `json:"protection"`
}

// NewShadowing returns an empty report, whose lists are [] and not null in JSON.
func NewShadowing() *Shadowing {
	return &Shadowing{
		Version: Version, Alarms: []*Alarm{}, Fixes: []Fix{}, Edits: []*Mutant{}, Results: []Result{},
		Written: []Written{}, Errors: []Error{}, Notes: []string{},
	}
}

// Fail adds work that could not be done.
func (s *Shadowing) Fail(pkg string, err error) { s.Errors = append(s.Errors, Error{pkg, err.Error()}) }

// An Alarm is an input on which a variant and the original differ.
type Alarm struct {
	// Edit is the id of the mutant that is responsible. With lists more, in the rare case that it takes them all.
	Edit string   `json:"edit"`
	With []string `json:"with,omitempty"`
	// Others are mutants that also raise it alone, as far as they were looked for.
	Others   []string `json:"others,omitempty"`
	Variants []string `json:"variants"`

	Package string `json:"package"`
	// Function is the one called; for a test, a command or a request, the one that is edited.
	Function string `json:"function"`
	Call     string `json:"call"`
	// Input is the standard input of a command, or the headers and body of a request.
	Input string `json:"input,omitempty"`
	// After lists the latest earlier calls on the receiver, or requests that may have changed the server.
	After  []string `json:"after,omitempty"`
	Test   string   `json:"test,omitempty"`
	Caller string   `json:"caller,omitempty"` // file:line
	// Tests lists Test and the others that make the same call.
	Tests []string `json:"tests,omitempty"`
	// Failing says that Test fails on the original.
	Failing bool `json:"failing,omitempty"`

	Differences []Difference `json:"differences"`
	Repeats     int          `json:"repeats"` // how often the input came

	// Written says that this run added it to the tests. If that was asked for in vain, Why says why.
	Written bool   `json:"written,omitempty"`
	Why     string `json:"why,omitempty"`
}

// A Difference is one part of an outcome, as the original and as the variant have it.
type Difference struct {
	Part     string `json:"part"`
	Original string `json:"original"`
	Variant  string `json:"variant"`
}

// ResultPart is the part of an outcome that a call returns.
const ResultPart = "result"

// A Fix is an edit with which tests pass that fail on the original.
type Fix struct {
	Edit  string   `json:"edit"`
	Tests []string `json:"tests"`
	// Failing are the tests that fail with it, still or newly.
	Failing []string `json:"failing"`
}

// A Result is what a package's tests, or a command, came to with no edit.
type Result struct {
	Package string   `json:"package"`
	Status  int      `json:"status"`
	Failed  []string `json:"failed,omitempty"` // tests
	Output  string   `json:"output"`
}

// A Composition is the result of building variants.
type Composition struct {
	Version int      `json:"version"`
	Systems []System `json:"systems"`
	// Gaps are the results that differ in a variant though the tests pass, and that were not known before.
	Gaps   []*Alarm  `json:"gaps"`
	Edits  []*Mutant `json:"edits"` // those that the gaps name
	Errors []Error   `json:"errors"`
	Notes  []string  `json:"notes"`
}

// A System sums up the variants of one package.
type System struct {
	Package  string    `json:"package"`
	File     string    `json:"file"`
	Variants []Variant `json:"variants"`
	// Of the mutants, so many were judged; passed the tests; were dropped since they changed nothing; and are in a variant.
	Judged    int `json:"judged"`
	Unnoticed int `json:"unnoticed"`
	Inert     int `json:"inert"`
	Used      int `json:"used"`
	Known     int `json:"known"` // edits with a known gap
}

// A Variant is a set of mutants that pass the tests together.
type Variant struct {
	ID    string   `json:"id"`
	Edits []string `json:"edits"`
}

// A Generation is the result of writing variants out.
type Generation struct {
	Version int         `json:"version"`
	Files   []Generated `json:"files"`
	Errors  []Error     `json:"errors"`
	Notes   []string    `json:"notes"`
}

// A Generated is a test file that compares functions with their variants.
type Generated struct {
	File      string   `json:"file"`
	Functions []string `json:"functions"`
	Edits     int      `json:"edits"`
	LeftOut   int      `json:"left_out"` // edits
}
