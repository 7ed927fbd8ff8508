package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nprog/nprog/internal/project"
)

// A suite is the test binary of one package, with what its baseline showed.
type suite struct {
	*project.Package
	binary string // empty if only plain builds of it behave

	usual outcome // the run with no mutant

	// The original itself runs into the usual limits on a mutant:
	patient bool  // those on steps and stack
	memory  int64 // what it needs, if more than its trace shows

	// What switches cannot show:
	disturbed   []string                  // tests that pass only in a plain build
	felt        map[function]bool         // the functions that those run; nil if not known
	readsSource map[*project.Package]bool // packages whose source the tests read, embed or build

	// Tests that want the same port cannot run side by side.
	serial atomic.Bool
	turn   sync.RWMutex

	mu          sync.Mutex
	flaky       map[string]bool
	passes      map[string]int  // with no mutant, by the name of a test run alone; "" for all together
	independent map[string]bool // whether a test does alone just what it does among the others
}

type function struct {
	pkg  *project.Package
	name string
}

// quickSuite is the time below which choosing tests saves less than checking the choice costs.
const quickSuite = 4 * time.Millisecond

func (s *suite) isQuick() bool { return s.usual.trace.testTime() < quickSuite }

func (s *suite) reaches(site int) bool {
	return s.usual.trace.outside[site] || len(s.usual.trace.reachedBy[site]) > 0
}

func (s *suite) needsPlainBuild(m *project.Mutant) bool {
	disturbed := s.binary == "" || len(s.disturbed) > 0
	return s.readsSource[m.Package] || disturbed && (s.felt == nil || s.felt[function{m.Package, m.Function}])
}

// selections returns the sets of tests to try a site's mutants on, the cheapest first. Nil stands for all tests.
func (s *suite) selections(site int) [][]string {
	t := &s.usual.trace
	if s.isQuick() {
		return [][]string{nil}
	}
	names := t.reachedBy[site]
	if t.outside[site] {
		names = t.tests
	}
	names = slices.DeleteFunc(slices.Clone(names), s.isFlaky)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(t.times[a], t.times[b]) })

	// Each set may take eight times as long as all before it.
	var sets [][]string
	var spent time.Duration
	for budget := quickSuite; len(names) > 0; budget = 8 * spent {
		n := 0
		for n < len(names) && (n == 0 || spent+t.times[names[n]] <= budget) {
			spent += t.times[names[n]]
			n++
		}
		sets, names = append(sets, names[:n]), names[n:]
	}
	if len(sets) == 0 || t.outside[site] || 2*spent > t.testTime() {
		// Running the rest as well costs little, and settles the matter.
		sets = append(sets[:max(0, len(sets)-1)], nil)
	}
	return sets
}

// timeOf returns how long some tests usually take, with the start of the process.
func (s *suite) timeOf(tests []string) time.Duration {
	if tests == nil {
		return s.usual.Time
	}
	total := max(0, s.usual.Time-s.usual.trace.testTime())
	for _, name := range tests {
		total += s.usual.trace.times[name]
	}
	return total
}

func (s *suite) isFlaky(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flaky[name]
}

func (s *suite) flakyTests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.flaky))
}

// flakyAt returns the flaky tests that reach a site.
func (s *suite) flakyAt(site int) []string {
	return slices.DeleteFunc(s.flakyTests(), func(name string) bool {
		return !s.usual.trace.outside[site] && !slices.Contains(s.usual.trace.reachedBy[site], name)
	})
}

// markFlaky sets a test aside. The others may depend on it, so they have to prove themselves again.
func (s *suite) markFlaky(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.flaky[name] {
		s.flaky[name], s.passes[""] = true, 0
	}
}

// countPass adds n to the passes of a test, and returns their number.
func (s *suite) countPass(name string, n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passes[name] += n
	return s.passes[name]
}

func (s *suite) notes() (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, s.Path+": "+fmt.Sprintf(format, args...)) }
	for _, name := range s.flakyTests() {
		note("%s is flaky: it sometimes fails with no mutant, so it killed none", name)
	}
	if s.binary == "" {
		note("its tests work only without the switches, so each mutant got a build of its own")
	}
	if len(s.disturbed) > 0 {
		note("the switches disturb %s (by allocating, say), so the mutants there got a build each; -skip '^(%s)$' is faster",
			strings.Join(s.disturbed, ", "), strings.Join(s.disturbed, "|"))
	}
	var read []string
	for pkg := range s.readsSource {
		read = append(read, pkg.Path)
	}
	if slices.Sort(read); len(read) > 0 {
		note("its tests read or build the source of %s, so the surviving mutants there got a build each; -skip those tests to go faster", strings.Join(read, ", "))
	}
	if s.serial.Load() {
		note("its tests use a fixed port, so they ran one mutant at a time")
	}
	return notes
}
