//go:build go1.22

package value

import (
	"cmp"
	"slices"
)

// A Step is one operation on a package, such as a call. Its results are variables, which later steps can use.
type Step struct {
	Op   int     `json:"op"` // an index into the operations of the package
	ID   int     `json:"id"` // its position, counted from 1, except while a sequence is being changed
	Args []Value `json:"args,omitempty"`
	// Times, if not 0, makes it the body of a loop, whose results are dropped.
	Times int `json:"times,omitempty"`
}

// A Sequence is one input: steps that are taken in order.
type Sequence []Step

// MaxResults is the most results that a step can have.
const MaxResults = 8

// A Ref names a variable: a result of a step.
type Ref int

// Counter is the variable that counts the turns of a step with Times.
const Counter Ref = -1

// Result names a result of the step with an ID.
func Result(id, i int) Ref { return Ref(id*MaxResults + i) }

// Step returns the ID of the step that sets the variable.
func (r Ref) Step() int { return int(r) / MaxResults }

// Index returns which of its results the variable is.
func (r Ref) Index() int { return int(r) % MaxResults }

// The ways to use a variable. One of them is in the Bits of a Value with a Ref.
const (
	Direct  = iota // x
	Address        // &x
	Deref          // *x
)

// HasRef reports whether any part of the value is a variable.
func (v Value) HasRef() bool { return v.Ref != 0 || slices.ContainsFunc(v.Elems, Value.HasRef) }

// EachRef calls visit for each use of a variable, in the order of the source.
func EachRef(values []Value, visit func(use Value)) {
	for _, v := range values {
		if v.Ref != 0 {
			visit(v)
		}
		EachRef(v.Elems, visit)
	}
}

// MapRefs returns values with each use of a variable replaced.
func MapRefs(values []Value, replace func(use Value) Value) []Value {
	if !slices.ContainsFunc(values, Value.HasRef) {
		return values
	}
	out := slices.Clone(values)
	for i, v := range out {
		if v.Ref != 0 {
			out[i] = replace(v)
		} else {
			out[i].Elems = MapRefs(v.Elems, replace)
		}
	}
	return out
}

// Keep returns the steps for which keep holds, numbered anew, less those that use a variable which is not set by then.
func (s Sequence) Keep(keep func(i int) bool) Sequence {
	out := make(Sequence, 0, len(s))
	ids := make([]int, 0, len(s))
	for i, step := range s {
		whole := keep(i)
		step.Args = MapRefs(step.Args, func(use Value) Value {
			if use.Ref != Counter {
				at := slices.Index(ids, use.Ref.Step())
				use.Ref, whole = Result(at+1, use.Ref.Index()), whole && at >= 0 && out[at].Times == 0
			}
			whole = whole && (use.Ref != Counter || step.Times > 0)
			return use
		})
		if whole {
			ids, step.ID = append(ids, step.ID), len(out)+1
			out = append(out, step)
		}
	}
	return out
}

// Behind returns a step with the earlier ones that share variables with it, directly or not.
func (s Sequence) Behind(last int) Sequence {
	linked := map[int]bool{s[last].ID: true}
	for n := 0; n < len(linked); {
		n = len(linked)
		for _, step := range s[:last+1] {
			EachRef(step.Args, func(use Value) {
				if use.Ref > 0 && (linked[step.ID] || linked[use.Ref.Step()]) {
					linked[step.ID], linked[use.Ref.Step()] = true, true
				}
			})
		}
	}
	return s.Keep(func(i int) bool { return linked[s[i].ID] })
}

// Size is roughly the length of the sequence as Go source.
func (s Sequence) Size() (size int) {
	for _, step := range s {
		size += 6 + Size(step.Args...)
		if step.Times > 0 {
			size += 4 + Size(Int(int64(step.Times)))
		}
	}
	return size
}

// Compare orders sequences, the smaller first, and returns 0 for equal ones.
func (s Sequence) Compare(other Sequence) int {
	if c := s.Size() - other.Size(); c != 0 {
		return c
	}
	return slices.CompareFunc(s, other, func(a, b Step) int {
		return cmp.Or(a.Op-b.Op, a.Times-b.Times, CompareAll(a.Args, b.Args))
	})
}

// An Argument is one that a running program has given to a call.
type Argument struct {
	Type string `json:",omitempty"` // as package reflect spells it; empty for a nil interface
	// Value is a copy; of a reader or a buffer, the text in it.
	Value Value
	// Call, if not 0, is the id of the earlier call that returned it, as its Result.
	Call, Result int `json:",omitempty"`
}
