//go:build go1.22

package search

import (
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

// This file walks values by their types.

// zero returns the zero value of a type.
func (c *catalog) zero(t reflect.Type) value.Value {
	if k := t.Kind(); k != reflect.Struct && k != reflect.Array && !c.isOpaque(t) {
		return value.Zero(t)
	} else if c.isOpaque(t) {
		return value.Value{Nil: true}
	}
	return c.withoutObjects(t, value.Zero(t))
}

// withoutObjects blanks the parts of a captured value that only an operation can make.
func (c *catalog) withoutObjects(t reflect.Type, v value.Value) value.Value {
	if c.isOpaque(t) {
		return value.Value{Nil: true}
	}
	v.Elems = slices.Clone(v.Elems)
	for i, part := range v.Elems {
		v.Elems[i] = c.withoutObjects(partType(t, i), part)
	}
	return v
}

// partType returns the type of the i-th of a value's Elems.
func partType(t reflect.Type, i int) reflect.Type {
	switch t.Kind() {
	case reflect.Struct:
		return t.Field(i).Type
	case reflect.Complex64:
		return reflect.TypeFor[float32]()
	case reflect.Complex128:
		return reflect.TypeFor[float64]()
	case reflect.Map:
		if i%2 == 0 {
			return t.Key()
		}
	}
	return t.Elem()
}

// A test is a question about a value.
type test func(reflect.Type, value.Value) bool

// anyPart reports whether a value or a part of it passes a test. Variables are not looked at.
func anyPart(t reflect.Type, v value.Value, passes test) bool {
	for i, part := range v.Elems {
		if anyPart(partType(t, i), part, passes) {
			return true
		}
	}
	return v.Ref == 0 && passes(t, v)
}

// anyArg is anyPart for all the arguments in a sequence.
func (c *catalog) anyArg(seq value.Sequence, passes test) bool {
	for _, step := range seq {
		for i, arg := range step.Args {
			if anyPart(c.ops[step.Op].params[i], arg, passes) {
				return true
			}
		}
	}
	return false
}

// mapArgs returns a sequence with each argument, and each part of one, changed.
func (c *catalog) mapArgs(seq value.Sequence, change func(reflect.Type, value.Value) value.Value) value.Sequence {
	var deeply func(t reflect.Type, v value.Value) value.Value
	deeply = func(t reflect.Type, v value.Value) value.Value {
		v = change(t, v)
		v.Elems = slices.Clone(v.Elems)
		for i, part := range v.Elems {
			v.Elems[i] = deeply(partType(t, i), part)
		}
		return sorted(t, v)
	}
	for i, step := range seq {
		for j, arg := range step.Args {
			seq = withArg(seq, i, j, deeply(c.ops[step.Op].params[j], arg))
		}
	}
	return seq
}
