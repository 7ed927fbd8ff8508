//go:build go1.22

package check

import (
	"math"
	"reflect"
)

// Copy replaces the map or the slice that p points to by a copy.
func Copy(p any) {
	m := reflect.ValueOf(p).Elem()
	if m.IsNil() {
		return
	}
	if m.Kind() == reflect.Slice {
		m.Set(reflect.AppendSlice(m.Slice3(0, 0, 0), m))
		return
	}
	c := reflect.MakeMapWithSize(m.Type(), m.Len())
	for entries := m.MapRange(); entries.Next(); {
		c.SetMapIndex(entries.Key(), entries.Value())
	}
	m.Set(c)
}

// Near reports whether two numbers differ by no more than a tolerance, or are both NaN.
func Near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b)
}

// Same reports whether two values are deeply equal, with numbers that are Near. Empty is the same as nil.
func Same(a, b any, tolerance float64) bool {
	c := comparison{tolerance: tolerance}
	return c.same(reflect.ValueOf(a), reflect.ValueOf(b), 0)
}

type comparison struct {
	tolerance float64
	seen      map[[2]uintptr]bool
}

func (c *comparison) same(a, b reflect.Value, depth int) bool {
	if !a.IsValid() || !b.IsValid() || !a.Type().AssignableTo(b.Type()) {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch k := a.Kind(); {
	case a.CanFloat():
		return Near(a.Float(), b.Float(), c.tolerance)
	case a.CanComplex():
		return Near(real(a.Complex()), real(b.Complex()), c.tolerance) && Near(imag(a.Complex()), imag(b.Complex()), c.tolerance)
	case a.CanInt():
		return float64(uint64(max(a.Int(), b.Int())-min(a.Int(), b.Int()))) <= c.tolerance
	case a.CanUint():
		return float64(max(a.Uint(), b.Uint())-min(a.Uint(), b.Uint())) <= c.tolerance
	case k == reflect.Func:
		return a.IsNil() == b.IsNil()
	case k == reflect.Interface:
		return c.same(a.Elem(), b.Elem(), depth)
	case k == reflect.Pointer:
		return c.isCycle(a, b, depth) || c.same(a.Elem(), b.Elem(), depth+1)
	case k == reflect.Struct:
		return c.sameFields(a, b, depth)
	case k != reflect.Slice && k != reflect.Array && k != reflect.Map:
		return a.Equal(b)
	case a.Len() != b.Len():
		return false
	case k != reflect.Array && c.isCycle(a, b, depth):
	case k == reflect.Map:
		for entries := a.MapRange(); entries.Next(); {
			if !c.same(entries.Value(), b.MapIndex(entries.Key()), depth+1) {
				return false
			}
		}
	default:
		for i := range a.Len() {
			if !c.same(a.Index(i), b.Index(i), depth+1) {
				return false
			}
		}
	}
	return true
}

func (c *comparison) sameFields(a, b reflect.Value, depth int) bool {
	// One instant has many representations.
	if t := a.Type(); t.PkgPath() == "time" && t.Name() == "Time" && a.CanInterface() {
		type instant interface {
			Unix() int64
			Nanosecond() int
		}
		x, y := a.Interface().(instant), b.Interface().(instant)
		return x.Unix() == y.Unix() && x.Nanosecond() == y.Nanosecond()
	}
	for i := range a.NumField() {
		if !c.same(a.Field(i), b.Field(i), depth) {
			return false
		}
	}
	return true
}

// isCycle reports whether two references have been met before. Shallow values are not worth remembering.
func (c *comparison) isCycle(a, b reflect.Value, depth int) bool {
	if depth < 8 {
		return false
	}
	if c.seen == nil {
		c.seen = map[[2]uintptr]bool{}
	}
	pair := [2]uintptr{a.Pointer(), b.Pointer()}
	met := c.seen[pair]
	c.seen[pair] = true
	return met
}
