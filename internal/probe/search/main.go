//go:build go1.22

package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/watch"
)

// Prepare reads the job of this process, and starts recording if that is the job.
// The function that it returns does the tasks.
func Prepare(api API) func() error {
	var job Job
	text, err := os.ReadFile(filepath.Join(switches.Home(), JobFile))
	if err == nil {
		err = json.Unmarshal(text, &job)
	}
	out, outErr := os.OpenFile(filepath.Join(switches.Home(), ReportFile), os.O_WRONLY|os.O_APPEND, 0)
	trail, trailErr := os.OpenFile(filepath.Join(switches.Home(), TrailFile), os.O_WRONLY, 0)
	if err := errors.Join(err, outErr, trailErr); err != nil {
		return func() error { return fmt.Errorf("reading the job: %w", err) }
	}
	reports := json.NewEncoder(out)
	if job.Record {
		switches.OnCall, switches.Recording = newRecorder(newCatalog(api, job.Traits), reports).record, true
		return func() error { return nil }
	}
	return func() error {
		debug.SetGCPercent(800) // calls leave nothing but garbage
		debug.SetMemoryLimit(400 << 20)
		if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
			defer func(out, err *os.File) { os.Stdout, os.Stderr = out, err }(os.Stdout, os.Stderr)
			os.Stdout, os.Stderr = null, null
		}
		return Run(job, api, trail, func(r Report) error { return reports.Encode(r) })
	}
}

// TaskTime ends a task whose calls are slow outside the package, where no steps are counted.
const TaskTime = 3 * time.Second

// stepsPerInput turns effort into a budget of steps, for calls that are long.
const stepsPerInput = 250

// maxGoroutines is how many the calls may leave behind before the process is replaced.
const maxGoroutines = 5000

type searcher struct {
	Job
	*machine

	task     Task
	report   Report
	gen      *generator
	deadline time.Time
	spare    int64

	corpus *corpus
	steady map[int]*run // the original's runs of the witnesses

	violations map[int]int // how often each check's has been looked into
	suspects   []trial     // in which the original violates one
}

// Run does the tasks of a job in order, until one has spoiled the process.
func Run(job Job, api API, trail io.WriterAt, report func(Report) error) error {
	// The machine can tell that a call is blocked only if all goroutines share one processor.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s := &searcher{Job: job, machine: newMachine(newCatalog(api, job.Traits), job.Package, job.Sites), steady: map[int]*run{}, spare: usualSpare}
	defer s.stop()
	s.corpus, s.violations = newCorpus(job.Corpus), map[int]int{}
	s.oracle.role, s.oracle.probes, watch.Current = job.Role, job.Probes, &s.oracle
	for _, task := range job.Tasks {
		s.oracle.beginTask()
		s.task, s.report, s.spent, s.deadline = task, Report{}, 0, time.Now().Add(TaskTime)
		s.gen = &generator{catalog: s.catalog, Literals: s.Literals, rand: rand.New(rand.NewPCG(task.Seed, 0)), corpus: s.corpus, careful: task.Careful}
		s.trail, s.careful = trail, task.Careful
		if err := s.do(); err != nil {
			return err
		}
		if s.report.Violated = members(s.oracle.violated); s.Role != Oracles {
			s.report.Evaluated = s.oracle.counts
		}
		s.report.Ban, s.report.Spoiled = s.banned, s.report.Spoiled || s.isSpoiled()
		if err := report(s.report); err != nil || s.report.Spoiled {
			return err
		}
	}
	return nil
}

func (s *searcher) do() (err error) {
	defer func() {
		// The package's code runs on another goroutine.
		if p := recover(); p == any(errStuck) {
			err = errStuck
		} else if p != nil {
			s.report = Report{Bug: fmt.Sprintf("%v\n%s", p, debug.Stack()), Spoiled: true}
		}
	}()
	switch s.task.Kind {
	case Begin:
		s.begin()
	case Explore:
		s.explore()
	case Attack:
		s.attack()
	case Compare:
		s.compare()
	case Replay:
		s.replay()
	case Inspect:
		s.inspectAll()
	case Outlast:
		s.outlast()
	}
	return nil
}

func (s *searcher) isSpoiled() bool {
	return len(s.banned) > 0 || runtime.NumGoroutine() > maxGoroutines
}

// goesOn reports whether a task that has made some inputs may make another. It also tells
// the generator whether the task can afford an input that may take very many steps.
func (s *searcher) goesOn(made, effort int) bool {
	s.gen.wild = !s.task.Careful && s.spent < int64(made)*stepsPerInput/3
	return made < effort && s.spent < int64(effort)*stepsPerInput+callFuel && !s.isSpoiled() && time.Now().Before(s.deadline)
}
