package stub

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestWriters(t *testing.T) {
	for want, wrap := range map[string]func(io.Writer) io.Writer{
		"2 <nil>, 1 write failed, 0 write failed, abc": func(to io.Writer) io.Writer { return &failingWriter{to: to, room: 3} },
		"2 <nil>, 1 write failed, 2 <nil>, abcef":      func(to io.Writer) io.Writer { return &flakyWriter{to: to, room: 3} },
		"2 <nil>, 1 <nil>, 0 <nil>, abc":               func(to io.Writer) io.Writer { return &shortWriter{to: to, room: 3} },
		"2 <nil>, cannot write, cannot write, ab":      func(to io.Writer) io.Writer { return &panickingWriter{to: to, room: 3} },
	} {
		var out, got strings.Builder
		w := wrap(&out)
		for _, text := range []string{"ab", "cd", "ef"} {
			func() {
				defer func() {
					if p := recover(); p != nil {
						fmt.Fprint(&got, p, ", ")
					}
				}()
				n, err := io.WriteString(w, text)
				fmt.Fprintf(&got, "%d %v, ", n, err)
			}()
		}
		if got.String()+out.String() != want {
			t.Errorf("%T: %s%s, want %s", w, &got, &out, want)
		}
	}
	var out strings.Builder
	if err := (closableWriter{&out}).Close(); err != nil || out.String() != "<closed>" {
		t.Errorf("Close: %q, %v", &out, err)
	}
}

func TestNearly(t *testing.T) {
	type point struct {
		Name string
		At   []float64
	}
	want := &point{"a", []float64{0.3, 0}}
	for got, same := range map[*point]bool{
		{"a", []float64{math.Nextafter(0.3, 1), 0}}: true,
		{"a", []float64{0.30000001, 0}}:             false,
		{"a", []float64{0.3, 1e-20}}:                false,
		{"a", []float64{0.3}}:                       false,
		{"b", []float64{0.3, 0}}:                    false,
		nil:                                         false,
	} {
		if nearly(reflect.ValueOf(got), reflect.ValueOf(want)) != same {
			t.Errorf("%v: want %v", got, same)
		}
	}
}

func TestOtherStubs(t *testing.T) {
	if !errors.Is(canceledContext().Err(), context.Canceled) || !errors.Is(expiredContext().Err(), context.DeadlineExceeded) {
		t.Errorf("the contexts end with %v and %v", canceledContext().Err(), expiredContext().Err())
	}
	if text, err := fs.ReadFile(fileSystem(map[string]string{"a/b": "c"}), "a/b"); string(text) != "c" {
		t.Errorf("a/b holds %q, %v", text, err)
	}
	r, p := &eagerReader{"abc"}, make([]byte, 2)
	if got := fmt.Sprint(r.Read(p)) + ", " + fmt.Sprint(r.Read(p)); got != "2 <nil>, 1 EOF" {
		t.Errorf("the eager reader gives %s", got)
	}
	keys, values := firstPairs(slices.All([]int{7, 8}), 1)
	if got := fmt.Sprint(firstValues(slices.Values([]int{7, 8}), 0), keys, values); got != "[7 8] [0] [7]" {
		t.Errorf("the iterators give %s", got)
	}
	h := newIntHeap([]int{2, 3})
	if heap.Push(h, 1); heap.Pop(h) != 1 || h.Len() != 2 {
		t.Errorf("the heap is %v", *h)
	}
}
