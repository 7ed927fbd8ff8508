package verdict

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nprog/nprog/internal/probe/switches"
)

// A trace is what a woven binary and its children have reported.
type trace struct {
	live      bool
	tests     []string // in the order in which they began
	running   []string // those that had not ended
	times     map[string]time.Duration
	reachedBy map[int][]string
	outside   map[int]bool           // sites reached before the first test
	turns     map[int]switches.Turns // by loop
	memory    int64
	endless   string // the place of a loop that was ended
	failed    []string
	counting  bool // the arguments of the last calls were still changing
}

func parseTrace(text string) trace {
	t := trace{times: map[string]time.Duration{}, reachedBy: map[int][]string{}, outside: map[int]bool{}, turns: map[int]switches.Turns{}}
	// A test whose subtests are parallel returns before they run, so a site is
	// credited to the tests that have ended since the last one began, too.
	var lingering []string
	for line := range strings.Lines(text) {
		number, rest, _ := strings.Cut(strings.TrimSuffix(line[1:], "\n"), " ")
		n, err := strconv.ParseUint(number, 10, 63)
		if err != nil {
			continue // cut short by a kill
		}
		switch switches.Event(line[0]) {
		case switches.Live:
			t.live = true
		case switches.Began:
			if _, known := t.times[rest]; !known {
				t.tests, t.times[rest] = append(t.tests, rest), 0
			}
			t.running, lingering = append(t.running, rest), nil
		case switches.Ended:
			if i := slices.Index(t.running, rest); i >= 0 {
				t.running = slices.Delete(t.running, i, i+1)
			}
			t.times[rest], lingering = max(t.times[rest], time.Duration(n)), append(lingering, rest)
		case switches.Reached:
			t.reach(int(n), slices.Concat(t.running, lingering))
		case switches.Spun:
			loop, _ := strconv.Atoi(rest)
			t.turns[loop] = max(t.turns[loop], switches.Turns(n))
		case switches.Holds:
			t.memory = max(t.memory, int64(n))
		case switches.Endless:
			t.endless = rest
		case switches.Counted:
			t.counting = n != 0
		case switches.Failed:
			t.failed = append(t.failed, rest)
		}
	}
	return t
}

func (t *trace) reach(site int, tests []string) {
	if len(tests) == 0 {
		t.outside[site] = true
	}
	for _, name := range tests {
		if !slices.Contains(t.reachedBy[site], name) {
			t.reachedBy[site] = append(t.reachedBy[site], name)
		}
	}
}

func (t *trace) testTime() (total time.Duration) {
	for _, d := range t.times {
		total += d
	}
	return total
}

// merge adds what another run has reached.
func (t *trace) merge(other trace) {
	for site := range other.outside {
		t.outside[site] = true
	}
	for site, tests := range other.reachedBy {
		t.reach(site, tests)
	}
	for loop, turns := range other.turns {
		t.turns[loop] = max(t.turns[loop], turns)
	}
}
