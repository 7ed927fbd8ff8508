//go:build go1.22

package value

// An End says how a call ended.
type End uint8

// The ends of a call.
const (
	Returned End = iota
	Panicked     // by a call of panic
	Crashed      // by a run-time error
	Endless      // it used up its steps
	Huge         // it returned more than Limit
	Died         // it took the process down
)

// An Outcome is all that is observed of a call.
type Outcome struct {
	End    End     `json:"end,omitempty"`
	Values []Value `json:"values,omitempty"` // if it returned: its results, and its arguments afterwards
	Panic  string  `json:"panic,omitempty"`
}

// Same reports whether two outcomes are the same to a caller.
// The words of a panic do not count, since no test should depend on them.
func Same(a, b Outcome) bool {
	if a.panics() && b.panics() {
		return true
	}
	return a.End == b.End && CompareAll(a.Values, b.Values) == 0
}

func (o Outcome) panics() bool { return o.End == Panicked || o.End == Crashed }
