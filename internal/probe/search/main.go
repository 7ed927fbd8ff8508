//go:build go1.22

package search

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"sync"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// Prepare reads the job of this process, and starts recording if that is the job.
// The function that it returns does the tasks.
func Prepare(funcs ...Func) func() error {
	var job Job
	text, err := os.ReadFile(filepath.Join(switches.Home(), JobFile))
	if err == nil {
		err = json.Unmarshal(text, &job)
	}
	var out *os.File
	if err == nil {
		out, err = os.OpenFile(filepath.Join(switches.Home(), ReportFile), os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return func() error { return fmt.Errorf("reading the job: %w", err) }
	}
	reports := json.NewEncoder(out)
	if job.Record {
		switches.OnCall, switches.Recording = newRecorder(funcs, reports).record, true
	}
	return func() error {
		debug.SetGCPercent(800) // calls leave nothing but garbage
		return Run(job, funcs, func(r Report) error { return reports.Encode(r) })
	}
}

// Run does the tasks of a job, in order.
func Run(job Job, funcs []Func, report func(Report) error) error {
	s := newSearcher(job, funcs)
	for _, task := range job.Tasks {
		s.begin(task)
		var r Report
		switch task.Kind {
		case Explore:
			r = s.explore()
		case Attack:
			r = s.attack()
		case Compare:
			r = s.compare()
		case Replay:
			r = s.replay()
		}
		if err := report(r); err != nil {
			return err
		}
	}
	return nil
}

// A recorder reports the first distinct calls of each function.
type recorder struct {
	mu      sync.Mutex
	reports *json.Encoder
	index   map[string]int
	funcs   []Func
	looked  []int
	seen    []map[string]bool
}

const (
	maxLooked   = 20000
	maxRecorded = 2000
)

func newRecorder(funcs []Func, reports *json.Encoder) *recorder {
	r := &recorder{reports: reports, funcs: funcs, index: map[string]int{}, looked: make([]int, len(funcs))}
	for i, f := range funcs {
		r.index[f.Name] = i
		r.seen = append(r.seen, map[string]bool{})
	}
	return r
}

func (r *recorder) record(name string, args ...any) {
	i, ok := r.index[name]
	if !ok || len(args) != reflect.TypeOf(r.funcs[i].Observe).NumIn() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.looked[i]++; r.looked[i] > maxLooked || len(r.seen[i]) >= maxRecorded {
		return
	}
	live := make([]reflect.Value, len(args))
	for j, arg := range args {
		live[j] = reflect.ValueOf(arg)
	}
	copies, ok := value.Capture(live)
	if key := fmt.Sprint(copies); ok && !r.seen[i][key] {
		r.seen[i][key] = true
		_ = r.reports.Encode(Report{Calls: []Call{{Func: i, Args: copies}}}) // a lost seed only weakens the search
	}
}
