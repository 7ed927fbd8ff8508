//go:build go1.22

package check

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// The limits of what is shown of a value.
const shownParts, shownDepth, shownBytes = 16, 3, 200

// Show spells an operand. Unlike package fmt it lets nothing escape, which would cost an
// allocation wherever the check holds. So it calls no method, and only counts the entries of a map.
func Show(operand any) string { return show(reflect.ValueOf(operand), 0) }

// ShowText spells an error, a time or the like by its own method.
func ShowText(operand any) string {
	if operand == nil {
		return "nil"
	}
	if _, ok := operand.(error); ok {
		return "error(" + quote(fmt.Sprint(operand)) + ")"
	}
	return fmt.Sprint(operand)
}

// ShowMap spells a map with its entries.
func ShowMap[Map ~map[K]V, K comparable, V any](m Map) string {
	if m == nil {
		return "nil"
	}
	var parts []string
	for key, value := range m {
		parts = append(parts, Show(key)+": "+Show(value))
	}
	slices.Sort(parts)
	return "map" + braces(parts[:min(len(parts), shownParts)], len(parts))
}

func show(v reflect.Value, depth int) string {
	switch k := v.Kind(); {
	case k == reflect.Invalid:
		return "nil"
	case k == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case k == reflect.String:
		return quote(v.String())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	case k != reflect.Struct && k != reflect.Array && v.IsNil():
		return "nil"
	case k == reflect.Interface:
		return show(v.Elem(), depth)
	case k == reflect.Map:
		return "map" + braces(nil, v.Len())
	case k == reflect.Func || k == reflect.Chan || k == reflect.UnsafePointer:
		return k.String() + "(...)"
	case depth >= shownDepth || depth > 0 && k == reflect.Pointer: // what it leads to may be another goroutine's
		return "..."
	case k == reflect.Pointer:
		return "&" + show(v.Elem(), depth+1)
	}
	return showParts(v, depth+1)
}

func showParts(v reflect.Value, depth int) string {
	var parts []string
	t := v.Type()
	if v.Kind() == reflect.Struct {
		if strings.HasPrefix(t.PkgPath(), "sync") {
			return "..."
		}
		for i := range min(v.NumField(), shownParts) {
			parts = append(parts, t.Field(i).Name+": "+show(v.Field(i), depth))
		}
		return t.Name() + braces(parts, v.NumField())
	}
	if t.Elem().Kind() == reflect.Uint8 {
		text := make([]byte, min(v.Len(), shownBytes+1))
		for i := range text {
			text[i] = byte(v.Index(i).Uint())
		}
		return "[]byte(" + quote(string(text)) + ")"
	}
	for i := range min(v.Len(), shownParts) {
		parts = append(parts, show(v.Index(i), depth))
	}
	return braces(parts, v.Len())
}

func braces(parts []string, all int) string {
	if all > len(parts) {
		parts = append(parts, "... "+strconv.Itoa(all)+" in all")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func quote(text string) string {
	if len(text) > shownBytes {
		return strconv.Quote(text[:shownBytes]) + "..."
	}
	return strconv.Quote(text)
}
