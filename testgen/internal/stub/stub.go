// Package stub holds the stubs that the standard library lacks. Nothing imports it: a test that
// needs one of them gets a copy of its declarations. So they must compile at any language version that has a use for them.
package stub

import (
	"context"
	"errors"
	"io"
	"math"
	"reflect"
	"testing/fstest"
	"time"
)

// A failingWriter passes on room bytes, and fails from then on.
type failingWriter struct {
	to   io.Writer
	room int
}

func (w *failingWriter) Write(p []byte) (int, error) {
	if len(p) <= w.room {
		w.room -= len(p)
		return w.to.Write(p)
	}
	n, _ := w.to.Write(p[:w.room])
	w.room = 0
	return n, errors.New("write failed")
}

// A flakyWriter passes on room bytes, fails once, and then works again.
type flakyWriter struct {
	to     io.Writer
	room   int
	failed bool
}

func (w *flakyWriter) Write(p []byte) (int, error) {
	if w.failed || len(p) <= w.room {
		w.room -= len(p)
		return w.to.Write(p)
	}
	w.failed = true
	n, _ := w.to.Write(p[:w.room])
	return n, errors.New("write failed")
}

// A shortWriter passes on room bytes. After that its counts are short, and yet it reports no error.
type shortWriter struct {
	to   io.Writer
	room int
}

func (w *shortWriter) Write(p []byte) (int, error) {
	if len(p) > w.room {
		p = p[:w.room]
	}
	w.room -= len(p)
	return w.to.Write(p)
}

// A panickingWriter passes on room bytes, and panics when it is given more.
type panickingWriter struct {
	to   io.Writer
	room int
}

func (w *panickingWriter) Write(p []byte) (int, error) {
	if w.room -= len(p); w.room < 0 {
		panic("cannot write")
	}
	return w.to.Write(p)
}

// An eagerReader returns io.EOF together with the last of its text.
type eagerReader struct{ text string }

func (r *eagerReader) Read(p []byte) (int, error) {
	n := copy(p, r.text)
	if r.text = r.text[n:]; r.text == "" {
		return n, io.EOF
	}
	return n, nil
}

// A closableWriter marks in its output where it was closed.
type closableWriter struct{ io.Writer }

func (w closableWriter) Close() error {
	_, err := io.WriteString(w.Writer, "<closed>")
	return err
}

// An intHeap is a heap.Interface whose least element comes first.
type intHeap []int

func newIntHeap(elements []int) *intHeap { return (*intHeap)(&elements) }

func (h intHeap) Len() int            { return len(h) }
func (h intHeap) Less(i, j int) bool  { return h[i] < h[j] }
func (h intHeap) Swap(i, j int)       { h[i], h[j] = h[j], h[i] }
func (h *intHeap) Push(x interface{}) { *h = append(*h, x.(int)) }

func (h *intHeap) Pop() interface{} {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// firstValues ranges over an iterator, and breaks out after n values, unless n is 0.
func firstValues[V any](seq func(func(V) bool), n int) (values []V) {
	for v := range seq {
		if values = append(values, v); len(values) == n {
			break
		}
	}
	return values
}

// firstPairs ranges over an iterator, and breaks out after n pairs, unless n is 0.
func firstPairs[K, V any](seq func(func(K, V) bool), n int) (keys []K, values []V) {
	for k, v := range seq {
		if keys, values = append(keys, k), append(values, v); len(keys) == n {
			break
		}
	}
	return keys, values
}

// nearly is like reflect.DeepEqual, but lets floats differ by rounding, as they do between processors.
func nearly(got, want reflect.Value) bool {
	switch want.Kind() {
	case reflect.Float32, reflect.Float64:
		slack := map[int]float64{32: 1e-5, 64: 1e-9}[want.Type().Bits()]
		return got.Float() == want.Float() || math.Abs(got.Float()/want.Float()-1) <= slack
	case reflect.Pointer:
		return got.IsNil() == want.IsNil() && (want.IsNil() || nearly(got.Elem(), want.Elem()))
	case reflect.Struct:
		same := true
		for i := 0; same && i < want.NumField(); i++ {
			same = nearly(got.Field(i), want.Field(i))
		}
		return same
	case reflect.Slice, reflect.Array:
		same := got.Len() == want.Len()
		for i := 0; same && i < want.Len(); i++ {
			same = nearly(got.Index(i), want.Index(i))
		}
		return same && (want.Len() > 0 || got.IsZero() == want.IsZero())
	}
	return reflect.DeepEqual(got.Interface(), want.Interface())
}

func canceledContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func expiredContext() context.Context {
	ctx, cancel := context.WithDeadline(context.Background(), time.Unix(0, 0))
	cancel()
	return ctx
}

// fileSystem holds texts by their paths.
func fileSystem(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}
