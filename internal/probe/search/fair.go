//go:build go1.22

package search

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

// This file judges inputs: which a person would put into a test, and for which the package is to blame if it crashes.

// isContrived reports whether a sequence passes nil or an undeclared constant, or uses a value that it has not set up.
func (m *machine) isContrived(seq value.Sequence, r run) bool {
	var raw []int
	for _, step := range seq {
		o, early := &m.ops[step.Op], false
		for i, arg := range step.Args {
			if i == 0 && o.Traits.Has(Inits) {
				raw = slices.DeleteFunc(raw, func(id int) bool { return id == arg.Ref.Step() })
			} else if len(raw) > 0 && (i > 0 || !o.Traits.Has(Meddles)) {
				value.EachRef(step.Args[i:i+1], func(use value.Value) { early = early || slices.Contains(raw, use.Ref.Step()) })
			}
		}
		if early || o.getsNil(step) {
			return true
		}
		if o.Traits.Has(Raw) {
			raw = append(raw, step.ID)
		}
	}
	return r.usedNil || len(m.constants) > 0 && m.anyArg(seq, m.isUndeclared)
}

// getsNil reports whether a call is given nil for a pointer, an interface or a function.
func (o *op) getsNil(step value.Step) bool {
	for i, arg := range step.Args {
		if k := o.params[i].Kind(); arg.Nil && (k == reflect.Pointer || k == reflect.Interface || k == reflect.Func) {
			return !o.Traits.Has(Meddles)
		}
	}
	return false
}

// getsLarge reports whether a call is given a number that would be too much as a size or a number of turns.
func (o *op) getsLarge(step value.Step) bool {
	const limit = 1 << 21
	large := func(t reflect.Type, v value.Value) bool {
		switch k := t.Kind(); {
		case k == reflect.Float32 || k == reflect.Float64:
			return !(math.Abs(v.Float()) < limit)
		case k >= reflect.Uint && k <= reflect.Uintptr:
			return v.Bits > limit
		}
		return min(v.Bits, -v.Bits) > limit
	}
	for i, arg := range step.Args {
		if anyPart(o.params[i], arg, large) {
			return true
		}
	}
	return false
}

func (c *catalog) takingLarge(seq value.Sequence) (ops []int) {
	for _, step := range seq {
		if o := &c.ops[step.Op]; !o.Traits.Has(Greedy) && o.getsLarge(step) {
			ops = append(ops, step.Op)
		}
	}
	return ops
}

// isUndeclared reports whether a value of an enumeration is none of its constants, and no set of them as flags.
func (m *machine) isUndeclared(t reflect.Type, v value.Value) bool {
	constants, flags := m.constants[t], uint64(0)
	if len(constants) < 2 || t.PkgPath() == "time" && t.Name() == "Duration" {
		return false
	}
	for _, c := range constants {
		if value.Compare(c, v) == 0 {
			return false
		}
		if c.Bits&(c.Bits-1) == 0 {
			flags |= c.Bits
		}
	}
	counted := slices.ContainsFunc(constants, func(c value.Value) bool { return c.Bits == 3 }) || flags < 7
	return !isInteger(t) || counted || v.Bits&^flags != 0
}

// isFair reports whether a caller could reasonably have made a sequence, whose last step has crashed or hung.
func (m *machine) isFair(seq value.Sequence, r run) bool {
	if len(seq) == 0 || m.ops[seq[len(seq)-1].Op].Traits.Has(Excused) || m.uses(seq, Unruly|Meddles|Trusting) || m.slightsDemands(seq) || m.isContrived(seq, r) {
		return false
	}
	if r.failures > 0 && m.uses(seq, Failing|Raw) {
		return false // it has gone on with a broken stream, or with a value that was not set up after all
	}
	// Package reflect panics on a value of the wrong kind, and so does a failed assertion: both are how Go says "not for this type".
	if strings.HasPrefix(r.fault.origin, "reflect.") || m.passesInterface(seq) && (strings.Contains(r.Panic, "interface conversion") || strings.Contains(r.Panic, "uncomparable") || strings.Contains(r.Panic, "unhashable")) {
		return false
	}
	foreign := func(step value.Step) bool { return m.ops[step.Op].Traits&(Stub|Demanding) == Stub|Demanding }
	if isStandard(r.fault.origin, m.pkg) && !strings.HasPrefix(r.fault.origin, "runtime.") && slices.ContainsFunc(seq, foreign) {
		return false // another package objects, perhaps to the way in which its own value was made
	}
	aboutNil := strings.Contains(r.Panic, "nil ")
	if aboutNil && m.uses(seq, Raw) || r.End != value.Endless && m.passesNegative(seq) {
		return false
	}
	return !m.anyArg(seq, func(t reflect.Type, v value.Value) bool {
		composite := t.Kind() == reflect.Struct || t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Array
		return isWide(t, v) || isHuge(t, v) || v.Nil && t.Kind() != reflect.Slice && aboutNil || composite && m.built[t]
	})
}

// slightsDemands reports whether a function whose documentation makes demands gets the kind of value that they usually rule out.
func (m *machine) slightsDemands(seq value.Sequence) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool {
		return m.ops[step.Op].Traits.Has(Demanding) && slices.ContainsFunc(step.Args, func(v value.Value) bool {
			return v.Ref == 0 && int64(v.Bits) <= 0 && len(v.Bytes)+len(v.Elems) == 0
		})
	})
}

func (m *machine) passesInterface(seq value.Sequence) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool {
		return m.ops[step.Op].Traits.Has(Own) && slices.ContainsFunc(m.ops[step.Op].params, func(t reflect.Type) bool {
			if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
				t = t.Elem()
			}
			return t.Kind() == reflect.Interface && (isAny(t) || !isStandard(t.PkgPath()+".", m.pkg))
		})
	})
}

// passesNegative reports whether a negative size or position goes to a function that has no error to refuse it with, or any gets an invalid rune.
func (m *machine) passesNegative(seq value.Sequence) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool {
		o := &m.ops[step.Op]
		noRune := func(i int) bool {
			return o.params[i].Kind() == reflect.Int32 && !utf8.ValidRune(rune(step.Args[i].Bits))
		}
		return slices.ContainsFunc(o.Chars, noRune) || !o.fails() && slices.ContainsFunc(o.Sizes, func(i int) bool { return step.Args[i].Ref != 0 || int64(step.Args[i].Bits) < 0 })
	})
}

func isHuge(t reflect.Type, v value.Value) bool {
	return (t.Kind() == reflect.Int || t.Kind() == reflect.Uint) && max(int64(v.Bits), -int64(v.Bits)) > 1<<24
}

// isWide reports whether a number may behave differently on another platform: an int that needs
// more than 32 bits, or a float that is next to nothing or beyond every integer.
func isWide(t reflect.Type, v value.Value) bool {
	switch t.Kind() {
	case reflect.Int:
		return int64(v.Bits) != int64(int32(v.Bits))
	case reflect.Uint, reflect.Uintptr:
		return v.Bits > math.MaxUint32
	case reflect.Float32, reflect.Float64:
		size := math.Abs(v.Float())
		return size >= 1<<63 && !math.IsInf(size, 0) || size > 0 && size < 1e-300
	}
	return false
}

// limit returns the best evidence that a sequence with this run of the original can be.
func (m *machine) limit(seq value.Sequence, original run) Evidence {
	wide := original.wide || m.anyArg(seq, isWide)
	for i, views := range original.Steps {
		o := &m.ops[seq[i].Op]
		for j, v := range views {
			if j >= len(o.results) {
				wide = wide || anyPart(o.params[o.After[j-len(o.results)]], v, isWide)
			} else if o.Views[j] == ValueView {
				wide = wide || anyPart(o.results[j], v, isWide)
			}
		}
	}
	switch {
	case wide || original.ambient != 0 || m.uses(seq, Ambient):
		return Unwritable
	case m.isContrived(seq, original):
		return Contrived
	}
	return Plain
}
