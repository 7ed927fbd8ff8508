//go:build go1.22

package search

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// This file judges inputs: which a person would put into a test, and for which the package is to blame if it crashes.

// isContrived reports whether a sequence passes nil or an undeclared constant, or uses a value that it has not set up.
func (m *machine) isContrived(seq value.Sequence, r run) bool {
	var raw []int
	for _, step := range seq {
		o, early := &m.ops[step.Op], false
		for i, arg := range step.Args {
			if k := o.params[i].Kind(); arg.Nil && (k == reflect.Pointer || k == reflect.Interface || k == reflect.Func) && !o.Traits.Has(Meddles) {
				return true
			}
			if i == 0 && o.Traits.Has(Inits) {
				raw = slices.DeleteFunc(raw, func(id int) bool { return id == arg.Ref.Step() })
			} else if len(raw) > 0 && o.Traits.Has(Own) {
				value.EachRef(step.Args[i:i+1], func(use value.Value) { early = early || slices.Contains(raw, use.Ref.Step()) })
			}
		}
		if early {
			return true
		}
		if o.Traits.Has(Raw) {
			raw = append(raw, step.ID)
		}
	}
	return r.usedNil || len(m.constants) > 0 && m.anyArg(seq, m.isUndeclared)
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
	if len(seq) == 0 || m.ops[seq[len(seq)-1].Op].Traits.Has(Excused) || m.uses(seq, Unruly|Meddles) || m.isContrived(seq, r) {
		return false
	}
	// Package reflect panics on a value of the wrong kind, and so does a failed assertion: both are how Go says "not for this type".
	if strings.HasPrefix(r.fault.origin, "reflect.") || m.passesAny(seq) && (strings.Contains(r.Panic, "interface conversion") || strings.Contains(r.Panic, "uncomparable") || strings.Contains(r.Panic, "unhashable")) {
		return false
	}
	aboutNil := strings.Contains(r.Panic, "nil ")
	if aboutNil && m.uses(seq, Raw) || m.passesNegative(seq) {
		return false
	}
	return !m.anyArg(seq, func(t reflect.Type, v value.Value) bool {
		composite := t.Kind() == reflect.Struct || t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Array
		return isWide(t, v) || isHuge(t, v) || v.Nil && t.Kind() != reflect.Slice && aboutNil || composite && m.built[t]
	})
}

func (m *machine) passesAny(seq value.Sequence) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool {
		return slices.ContainsFunc(m.ops[step.Op].params, func(t reflect.Type) bool { return isAny(t) || t.Kind() == reflect.Slice && isAny(t.Elem()) })
	})
}

// passesNegative reports whether a negative size or position goes to a function that has no error to refuse it with.
func (m *machine) passesNegative(seq value.Sequence) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool {
		o := &m.ops[step.Op]
		return !o.fails() && slices.ContainsFunc(o.Sizes, func(i int) bool { return step.Args[i].Ref != 0 || int64(step.Args[i].Bits) < 0 })
	})
}

func isHuge(t reflect.Type, v value.Value) bool {
	return (t.Kind() == reflect.Int || t.Kind() == reflect.Uint) && max(int64(v.Bits), -int64(v.Bits)) > 1<<24
}

// isWide reports whether a number may behave differently on another platform: an int that needs
// more than 32 bits, or a float beyond every integer, whose conversion the language leaves open.
func isWide(t reflect.Type, v value.Value) bool {
	switch t.Kind() {
	case reflect.Int:
		return int64(v.Bits) != int64(int32(v.Bits))
	case reflect.Uint, reflect.Uintptr:
		return v.Bits > math.MaxUint32
	case reflect.Float32, reflect.Float64:
		return math.Abs(v.Float()) >= 1<<63 && !math.IsInf(v.Float(), 0)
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
	case wide || m.uses(seq, Ambient):
		return Unwritable
	case m.isContrived(seq, original):
		return Contrived
	}
	return Plain
}
