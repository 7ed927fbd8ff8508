//go:build go1.22

package calls

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/nprog/nprog/internal/probe/value"
)

// An object is a value with hidden fields that a call has returned. What is hidden may differ between a variant
// and the original and do no harm, so an object is known by the call that made it, and not by its content.
type object struct {
	text         string // an expression for it
	state        string // what could be seen of it after the latest call
	call, result int    // call is 0 for a part of a result
	sinks        []sink
	kept         reflect.Value // so that its addresses are not used again
}

// objects are found by their address or, if they are passed by value, by their bits.
type objects map[identity]*object

type identity struct {
	typ  reflect.Type
	bits string
}

func (all objects) find(v reflect.Value) *object {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !isObject(v) {
		return nil
	}
	o := all[identify(v)]
	if o == nil && v.Kind() == reflect.Pointer && isObject(v.Elem()) && !hasLock(v.Type().Elem()) {
		// A method is called on a variable that holds a result.
		if o = all[identify(v.Elem())]; o != nil && o.kept.Kind() != reflect.Pointer {
			return all.add(v, *o)
		}
		return nil
	}
	return o
}

func (all objects) add(v reflect.Value, o object) *object {
	o.kept, all[identify(v)] = v, &o
	if v.Kind() == reflect.Pointer && !hasLock(v.Type().Elem()) {
		if id := identify(v.Elem()); all[id] == nil || all[id].kept.Kind() == reflect.Pointer {
			all[id] = &o // for methods that take a copy
		}
	}
	return &o
}

// isObject reports whether a value is, points to or lists structs with hidden fields, and has no spelling of its own.
func isObject(v reflect.Value) bool {
	if !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil() {
		return false
	}
	t := v.Type()
	if t.Kind() == reflect.Slice && t.Name() != "" {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return hasHiddenField(t) && !isStandard(t)
}

func hasHiddenField(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if !t.Field(i).IsExported() {
			return true
		}
	}
	return false
}

// hasLock reports whether other goroutines may be changing the fields of a struct.
func hasLock(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		field := t.Field(i).Type
		if field.Kind() == reflect.Pointer {
			field = field.Elem()
		} else if hasLock(field) {
			return true
		}
		if strings.HasPrefix(field.PkgPath()+"/", "sync/") {
			return true
		}
	}
	return false
}

func identify(v reflect.Value) identity { return identity{v.Type(), string(appendBits(nil, v))} }

// appendBits follows no pointer.
func appendBits(bits []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return fmt.Append(bits, v.Pointer(), ";")
	case reflect.Slice:
		return fmt.Append(bits, v.Pointer(), v.Len(), ";")
	case reflect.Interface:
		return appendBits(bits, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			bits = appendBits(bits, v.Field(i))
		}
	case reflect.Array:
		for i := range min(v.Len(), 64) {
			bits = appendBits(bits, v.Index(i))
		}
	case reflect.Invalid:
	default:
		return fmt.Appendf(bits, "%#.256v;", v)
	}
	return bits
}

// argument records a value so that a test can give it again.
func (all objects) argument(v reflect.Value) value.Argument {
	if !v.IsValid() {
		return value.Argument{Value: value.Value{Nil: true}}
	}
	arg := value.Argument{Type: v.Type().String(), Value: value.Value{Unknown: true}}
	if o := all.find(v); o != nil {
		arg.Call, arg.Result = o.call, o.result
	} else if text, ok := contentOf(v); ok {
		arg.Value = value.Capture(reflect.ValueOf(text))
	} else if !isObject(v) {
		arg.Value = value.Capture(v)
	}
	return arg
}

// A sink is a buffer that an object may write to during any later call.
type sink interface{ Len() int }

const maxSinks = 4

func sinkOf(v reflect.Value) sink {
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		switch s := v.Interface().(type) {
		case *bytes.Buffer:
			return s
		case *strings.Builder:
			return s
		}
	}
	return nil
}

func tail(s sink, from int) string {
	if buffer, ok := s.(*bytes.Buffer); ok {
		return string(buffer.Bytes()[from:])
	}
	return s.(*strings.Builder).String()[from:]
}

// contentOf returns what is left in a reader or a buffer of the standard library, and leaves it there.
func contentOf(v reflect.Value) (string, bool) {
	if v.Kind() != reflect.Pointer || v.IsNil() || !v.CanInterface() {
		return "", false
	}
	var rest io.Reader
	switch r := v.Interface().(type) {
	case *strings.Reader:
		copied := *r
		rest = &copied
	case *bytes.Reader:
		copied := *r
		rest = &copied
	case *bytes.Buffer, *strings.Builder:
		return tail(r.(sink), 0), true
	default:
		return "", false
	}
	text, _ := io.ReadAll(rest) // these readers do not fail
	return string(text), true
}
