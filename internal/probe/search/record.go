//go:build go1.22

package search

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/nprog/nprog/internal/probe/value"
)

// A recorder reports the first distinct arguments of each function and method, without the objects among them.
type recorder struct {
	*catalog
	mu      sync.Mutex
	reports *json.Encoder
	index   map[string][]int // the instantiations of a generic function share its name
	looked  map[int]int
	seen    map[int]map[string]bool
}

const (
	maxLooked   = 5000
	maxRecorded = 1000
)

func newRecorder(c *catalog, reports *json.Encoder) *recorder {
	r := &recorder{catalog: c, reports: reports, index: map[string][]int{}, looked: map[int]int{}, seen: map[int]map[string]bool{}}
	for _, i := range c.own {
		r.index[c.ops[i].Name], r.seen[i] = append(r.index[c.ops[i].Name], i), map[string]bool{}
	}
	return r
}

func (r *recorder) record(name string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, i := range r.index[name] {
		if r.looked[i]++; r.looked[i] > maxLooked || len(r.seen[i]) >= maxRecorded {
			continue
		}
		copies, ok := r.copyArgs(&r.ops[i], args)
		if key := fmt.Sprint(copies); ok && !r.seen[i][key] {
			r.seen[i][key] = true
			_ = r.reports.Encode(Report{Recorded: []value.Step{{Op: i, Args: copies}}}) // a lost seed only weakens the search
		}
	}
}

func (r *recorder) copyArgs(o *op, args []any) (copies []value.Value, ok bool) {
	if o.Traits.Has(Method) {
		copies = []value.Value{{Nil: true}}
	}
	if len(copies)+len(args) != len(o.params) {
		return nil, false
	}
	for _, arg := range args {
		t, v := o.params[len(copies)], value.Value{Nil: true}
		if !r.isOpaque(t) {
			if v = value.Capture(reflect.ValueOf(arg)); v.Unknown || reflect.TypeOf(arg) != t {
				return nil, false
			}
		}
		copies = append(copies, r.withoutObjects(t, v))
	}
	return copies, true
}
