//go:build go1.22

package search

import (
	"hash/crc32"
	"math"
	"reflect"
	"unsafe"

	"github.com/nprog/nprog/internal/probe/switches"
)

// maxHashed is the number of values after which a hash looks no further.
const maxHashed = 1500

// A hasher sums up all that can be reached from some variables, hidden fields too. Addresses do not count,
// but which pointers are equal does. The sum only steers the search: no caller could observe it.
type hasher struct {
	seen map[unsafe.Pointer]uint64
	room int
	work int64 // done so far, in steps
}

func (h *hasher) sum(vars [][]reflect.Value) (sum uint64) {
	if h.seen == nil || len(h.seen) > 64 {
		h.seen = map[unsafe.Pointer]uint64{}
	}
	clear(h.seen)
	h.room = maxHashed
	for _, results := range vars {
		for _, v := range results {
			sum = switches.Mix(sum, h.of(v))
		}
	}
	h.work += int64(maxHashed - h.room)
	return sum
}

func (h *hasher) of(v reflect.Value) (sum uint64) {
	if h.room--; h.room < 0 {
		return 0
	}
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			return 1
		}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return uint64(v.Int())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return v.Uint()
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(v.Float())
	case reflect.String:
		text := v.String()
		return checksum(unsafe.Slice(unsafe.StringData(text), len(text)))
	case reflect.Func, reflect.Chan:
		if !v.IsNil() {
			return 1
		}
	case reflect.Interface:
		return h.of(v.Elem())
	case reflect.Pointer:
		return h.ofPointer(v)
	case reflect.Struct:
		for i := range v.NumField() {
			sum = switches.Mix(sum, h.of(v.Field(i)))
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Len() > 0 {
			sum = h.sharing(v)
		}
		if v.Type().Elem().Kind() == reflect.Uint8 && (v.Kind() == reflect.Slice || v.CanAddr()) {
			h.work += int64(v.Len() / 64)
			return sum + checksum(v.Bytes())
		}
		for i := 0; i < v.Len() && h.room > 0; i++ {
			sum = switches.Mix(sum, h.of(v.Index(i)))
		}
	case reflect.Map:
		return h.sharing(v) + h.ofMap(v)
	}
	return sum
}

// sharing tells a slice or a map whose memory has been seen before from a copy.
func (h *hasher) sharing(v reflect.Value) uint64 {
	n := h.seen[v.UnsafePointer()]
	if n == 0 && !v.IsNil() {
		h.seen[v.UnsafePointer()] = uint64(len(h.seen) + 1)
	}
	return n
}

func checksum(text []byte) uint64 { return uint64(len(text))<<32 | uint64(crc32.ChecksumIEEE(text)) }

func (h *hasher) ofPointer(v reflect.Value) uint64 {
	// Other goroutines and the collector change what is behind a pool or a time zone.
	if path := v.Type().Elem().PkgPath(); v.IsNil() || path == "time" || path == "sync" || path == "reflect" || path == "os" {
		return 0
	}
	// A struct and its first field have one address.
	if n, ok := h.seen[v.UnsafePointer()]; ok {
		return n
	}
	h.seen[v.UnsafePointer()] = uint64(len(h.seen) + 1)
	return switches.Mix(1, h.of(v.Elem()))
}

// ofMap gives each entry a small hasher of its own, so that their order makes no difference.
func (h *hasher) ofMap(v reflect.Value) uint64 {
	const maxEntries, roomEach = 32, 24
	sum := uint64(v.Len())
	if v.Len() > maxEntries || h.room < roomEach {
		return sum
	}
	h.room -= v.Len()
	inner := hasher{seen: map[unsafe.Pointer]uint64{}}
	for entries := v.MapRange(); entries.Next(); {
		clear(inner.seen)
		inner.room = roomEach
		sum += switches.Mix(switches.Mix(1, inner.of(entries.Key())), inner.of(entries.Value()))
	}
	return sum
}
