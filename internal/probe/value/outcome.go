//go:build go1.22

package value

// An End says how a sequence ended.
type End uint8

// The ends of a sequence.
const (
	Returned End = iota
	Panicked     // by a call of panic
	Crashed      // by a run-time error
	Endless      // it used up its steps
	Blocked      // it waits, and nothing is left to wake it
	Halted       // it was about to end the process, or to sleep
	Unsteady     // it ends differently from run to run
	Died         // it took the process down
	Violated     // it broke a check, so nothing that follows is worth comparing
)

// An Outcome is all that is observed of a sequence.
type Outcome struct {
	// Steps holds the views of each step that returned: its results, and then the arguments that it may have changed.
	Steps [][]Value `json:"steps,omitempty"`
	End   End       `json:"end,omitempty"` // of the step after those
	Panic string    `json:"panic,omitempty"`
}

// Panics reports whether the sequence ended in a panic of either kind.
func (o Outcome) Panics() bool { return o.End == Panicked || o.End == Crashed }

// Hangs reports whether a step did not come back, or counts as if it had not.
func (o Outcome) Hangs() bool {
	return o.End == Endless || o.End == Blocked || o.End == Halted || o.End == Violated
}

// Through returns the outcome of the steps up to and including one.
func (o Outcome) Through(step int) Outcome {
	if step < len(o.Steps) {
		return Outcome{Steps: o.Steps[:step+1]}
	}
	return o
}

// A Mark is a place in an outcome.
type Mark struct{ Step, View int }

// Ending stands in a Mark, in the place of a view, for the way in which the step ended.
const Ending = -1

// Differ returns the first place at which a caller can tell other from original. What is not known
// of the original does not count, and nor do the words of a panic, since no test should depend on them.
func Differ(original, other Outcome) (Mark, bool) {
	for i, views := range original.Steps {
		if i == len(other.Steps) {
			return Mark{i, Ending}, true
		}
		if j := FirstUnlike(views, other.Steps[i]); j >= 0 {
			return Mark{i, j}, true
		}
	}
	n := len(original.Steps)
	return Mark{n, Ending}, original.Panics() && (len(other.Steps) > n || !other.Panics())
}

// FirstUnlike returns the index of the first known view of a step that is otherwise in another run, or -1.
func FirstUnlike(original, other []Value) int {
	for i, v := range original {
		if !v.Unknown && (i >= len(other) || !Alike(v, other[i])) {
			return i
		}
	}
	return -1
}

// Common returns what two runs of one program agree on, and whether that is all that a knows.
func Common(a, b Outcome) (_ Outcome, all bool) {
	if _, differ := Differ(a, b); !differ {
		return a, true
	}
	common := Outcome{End: Unsteady}
	for i, views := range a.Steps[:min(len(a.Steps), len(b.Steps))] {
		if len(views) != len(b.Steps[i]) {
			return common, false // only one of them could make the call
		}
		agreed := make([]Value, len(views))
		for j, v := range views {
			if agreed[j] = v; Compare(v, b.Steps[i][j]) != 0 {
				agreed[j] = Value{Unknown: true}
			}
		}
		common.Steps = append(common.Steps, agreed)
	}
	if len(a.Steps) == len(b.Steps) && a.End == b.End {
		common.End, common.Panic = a.End, a.Panic
	}
	return common, false
}
