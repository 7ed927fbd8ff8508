//go:build go1.22

// Package value holds Go values, sequences of calls and their outcomes as plain trees, which can be
// compared, changed and sent to another process. A tree means something only together with its type.
package value

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"slices"
)

// A Value is a copy of a Go value. Every NaN is the same Value, and so are 0 and -0.
type Value struct {
	Bits  uint64  `json:"b,omitempty"` // a boolean, an integer, or a float64
	Bytes []byte  `json:"s,omitempty"` // a string, or a slice of bytes
	Elems []Value `json:"e,omitempty"` // elements; fields; what a pointer points to; keys and values in turn; real and imaginary part
	Real  bool    `json:"f,omitempty"` // Bits is a float64 other than 0
	Nil   bool    `json:"n,omitempty"` // also the zero value of a type that no tree can hold

	Ref     Ref  `json:"r,omitempty"` // in an argument: it is this variable
	Unknown bool `json:"u,omitempty"` // in an outcome: it is too large, or not the same in every run
}

// Int returns the Value of an integer.
func Int(n int64) Value { return Value{Bits: uint64(n)} }

// Float returns the Value of a floating-point number.
func Float(f float64) Value {
	switch {
	case f == 0:
		return Value{}
	case math.IsNaN(f):
		f = math.NaN()
	}
	return Value{Bits: math.Float64bits(f), Real: true}
}

// Float returns the number that a floating-point Value holds.
func (v Value) Float() float64 { return math.Float64frombits(v.Bits) }

// Compare orders the values of one type, and returns 0 for equal ones.
func Compare(a, b Value) int {
	if a.Nil != b.Nil || a.Unknown != b.Unknown {
		if a.Nil || b.Unknown {
			return -1
		}
		return 1
	}
	if c := cmp.Or(int(a.Ref-b.Ref), cmp.Compare(int64(a.Bits), int64(b.Bits)), bytes.Compare(a.Bytes, b.Bytes)); c != 0 {
		return c
	}
	return CompareAll(a.Elems, b.Elems)
}

// Alike is whether two values are equal but for rounding, which differs between processors.
// It allows ten times as much as a written test does.
func Alike(a, b Value) bool {
	if x, y := a.Float(), b.Float(); a.Real && b.Real && !math.IsInf(x, 0) {
		slack := 1e-8
		if float64(float32(x)) == x && float64(float32(y)) == y && x != math.Trunc(x) {
			slack = 1e-4
		}
		return a.Bits == b.Bits || math.Abs(x-y) <= slack*math.Abs(x)
	}
	parts, others := a.Elems, b.Elems
	a.Elems, b.Elems = nil, nil
	return Compare(a, b) == 0 && slices.EqualFunc(parts, others, Alike)
}

// CompareAll orders lists of values.
func CompareAll(a, b []Value) int { return slices.CompareFunc(a, b, Compare) }

// Size is roughly the length of the values as Go source.
func Size(values ...Value) int {
	size := 0
	for _, v := range values {
		size += 1 + len(v.Bytes) + Size(v.Elems...)
		for n := min(v.Bits, -v.Bits); n > 0; n /= 10 {
			size++
		}
	}
	return size
}

// IsText reports whether the values of a type are held in Bytes.
func IsText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// The limits of Capture. An element counts as elemCost bytes.
const (
	maxBytes = 32 << 10
	elemCost = 32
	maxDepth = 64
)

// Capture copies a value. One that is too large, as all with a cycle are, is Unknown.
// Unexported fields, and kinds that a tree cannot hold, are taken as zero.
func Capture(v reflect.Value) Value {
	room := maxBytes
	if copied := capture(v, &room, 0); room >= 0 {
		return copied
	}
	return Value{Unknown: true}
}

func capture(v reflect.Value, room *int, depth int) Value {
	if *room -= elemCost; *room < 0 || depth > maxDepth {
		*room = -1
		return Value{}
	}
	switch v.Kind() {
	case reflect.Invalid, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return Value{Nil: true}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return Value{Nil: true}
		}
	}
	switch {
	case v.CanInt():
		return Int(v.Int())
	case v.CanUint():
		return Value{Bits: v.Uint()}
	case v.CanFloat():
		return Float(v.Float())
	case v.CanComplex():
		return Value{Elems: []Value{Float(real(v.Complex())), Float(imag(v.Complex()))}}
	case v.Kind() == reflect.Bool && v.Bool():
		return Int(1)
	case IsText(v.Type()):
		if *room -= v.Len(); *room < 0 {
			return Value{}
		}
		if v.Kind() == reflect.String {
			return Value{Bytes: []byte(v.String())}
		}
		return Value{Bytes: slices.Clone(v.Bytes())}
	}
	return Value{Elems: captureParts(v, room, depth+1)}
}

func captureParts(v reflect.Value, room *int, depth int) (parts []Value) {
	switch v.Kind() {
	case reflect.Pointer:
		parts = []Value{capture(v.Elem(), room, depth)}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && *room >= 0; i++ {
			parts = append(parts, capture(v.Index(i), room, depth))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				parts = append(parts, capture(field, room, depth))
			} else {
				parts = append(parts, Zero(field.Type()))
			}
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next() && *room >= 0; {
			parts = append(parts, capture(entries.Key(), room, depth), capture(entries.Value(), room, depth))
		}
		parts = SortEntries(parts)
	}
	return parts
}

// SortEntries puts the keys and values of a map in order, and drops repeated keys.
func SortEntries(elems []Value) []Value {
	var entries [][]Value
	for i := 0; i < len(elems); i += 2 {
		entries = append(entries, elems[i:i+2])
	}
	slices.SortFunc(entries, CompareAll)
	return slices.Concat(slices.CompactFunc(entries, func(a, b []Value) bool { return Compare(a[0], b[0]) == 0 })...)
}

// Zero returns the zero value of a type.
func Zero(t reflect.Type) Value {
	room := math.MaxInt
	return capture(reflect.Zero(t), &room, 0)
}

// Build makes a Go value whose slices have no spare capacity, and which shares
// memory only through its variables. Those it gets from lookUp.
func (v Value) Build(t reflect.Type, lookUp func(use Value) reflect.Value) reflect.Value {
	out := reflect.New(t).Elem()
	v.store(out, lookUp)
	return out
}

func (v Value) store(out reflect.Value, lookUp func(Value) reflect.Value) {
	if v.Nil || !out.CanSet() {
		return
	}
	switch t := out.Type(); {
	case v.Ref != 0:
		out.Set(lookUp(v))
	case out.CanInt():
		out.SetInt(int64(v.Bits))
	case out.CanUint():
		out.SetUint(v.Bits)
	case out.CanFloat():
		out.SetFloat(v.Float())
	case out.CanComplex():
		out.SetComplex(complex(v.Elems[0].Float(), v.Elems[1].Float()))
	case t.Kind() == reflect.Bool:
		out.SetBool(v.Bits != 0)
	case t.Kind() == reflect.String:
		out.SetString(string(v.Bytes))
	case IsText(t):
		out.SetBytes(append(make([]byte, 0, len(v.Bytes)), v.Bytes...))
	case t.Kind() == reflect.Pointer:
		out.Set(reflect.New(t.Elem()))
		v.Elems[0].store(out.Elem(), lookUp)
	case t.Kind() == reflect.Struct:
		for i, field := range v.Elems {
			field.store(out.Field(i), lookUp)
		}
	case t.Kind() == reflect.Map:
		out.Set(reflect.MakeMap(t))
		for i := 0; i < len(v.Elems); i += 2 {
			out.SetMapIndex(v.Elems[i].Build(t.Key(), lookUp), v.Elems[i+1].Build(t.Elem(), lookUp))
		}
	default:
		if t.Kind() == reflect.Slice {
			out.Set(reflect.MakeSlice(t, len(v.Elems), len(v.Elems)))
		}
		for i, elem := range v.Elems {
			elem.store(out.Index(i), lookUp)
		}
	}
}
