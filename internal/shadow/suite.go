package shadow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/calls"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
)

// A suite is the workload of one test binary. Its inputs are the tests, and "" for what runs outside them. There
// is an observation for each call that a test makes into a package with variants, and one for how the test ends.
type suite struct {
	inquiry
	project *project.Project
	pkg     *project.Package
	rig     *verdict.Rig

	// From the first run of the original:
	calls     map[string]*call // by key
	order     []*call
	tests     []string
	failed    map[string]bool
	truncated []string // tests that made more calls than are compared

	first       [2]trial
	independent sync.Map // by test: whether it does alone what it does among the others
}

// A call is one that the original was seen to get.
type call struct {
	calls.Entry
	key    string
	result string // all that came of it; empty if it did not end
}

// The part in which the end of a test is observed, and its texts.
const testPart, passes, fails = "test", "passes", "fails"

func testKey(name string) string { return "test " + name }

// maxRestarts bounds how many tests may take the process down in one run of a suite.
const maxRestarts = 20

type launch func(context.Context, *sandbox.Box, verdict.Setup) (verdict.Run, error)

// newSuite runs the original twice.
func newSuite(ctx context.Context, box *sandbox.Box, p *project.Project, pkg *project.Package, rig *verdict.Rig) (_ *suite, err error) {
	s := &suite{project: p, pkg: pkg, rig: rig, calls: map[string]*call{}, failed: map[string]bool{}}
	s.run = s.runTests
	var fatal []string
	learn := func(ctx context.Context, box *sandbox.Box, setup verdict.Setup) (verdict.Run, error) {
		fatal = setup.Skip
		return rig.Learn(ctx, box, setup)
	}
	if s.first[0], err = s.observe(ctx, box, learn, switches.InDetail, nil, nil); err != nil {
		return nil, err
	}
	if err := rig.Fit(ctx, box, s.setup(switches.Briefly, nil, nil, fatal)); err != nil {
		return nil, err
	}
	if s.first[1], err = s.observe(ctx, box, rig.Run, switches.Briefly, nil, nil); err != nil {
		return nil, err
	}
	for _, t := range s.first {
		s.remember(t)
	}
	for key, o := range s.first[0].seen {
		if key == testKey(o.input) && o.input != "" {
			s.tests = append(s.tests, o.input)
		}
		if key == testKey(o.input) && o.part(testPart).text == fails {
			s.failed[o.input] = true
		}
	}
	return s, nil
}

func (s *suite) setup(level switches.Level, edits []*project.Mutant, tests, skip []string) verdict.Setup {
	return verdict.Setup{
		On: edits, Tests: tests, Skip: skip, Files: map[string][]byte{s.project.HomeFile(calls.LogFile): nil},
		Adjust: func(c *sandbox.Command, control *switches.Control) {
			c.Args, control.Log = slices.DeleteFunc(c.Args, func(arg string) bool { return arg == "-test.failfast" }), level
		},
	}
}

func (s *suite) runTests(ctx context.Context, box *sandbox.Box, edits []*project.Mutant, inputs []string) (trial, error) {
	tests := inputs
	for _, name := range inputs {
		if alone, err := s.standsAlone(ctx, box, name); err != nil {
			return trial{}, err
		} else if !alone {
			tests = nil
			break
		}
	}
	t, err := s.observe(ctx, box, s.rig.Run, switches.Briefly, edits, tests)
	maps.DeleteFunc(t.seen, func(_ string, o observation) bool { return inputs != nil && !slices.Contains(inputs, o.input) })
	return t, err
}

func (s *suite) standsAlone(ctx context.Context, box *sandbox.Box, test string) (bool, error) {
	if known, ok := s.independent.Load(test); ok || test == "" {
		return known == true, nil
	}
	t, err := s.observe(ctx, box, s.rig.Run, switches.Briefly, nil, []string{test})
	alone := true
	for key, o := range s.first[0].seen {
		if _, twice := s.first[1].seen[key]; twice && o.input == test {
			got, ok := t.seen[key]
			alone = alone && ok && len(s.departures(key, got)) == 0
		}
	}
	s.independent.Store(test, alone)
	return alone, err
}

// observe runs some tests, or all if tests is nil. If one takes the process down, the others run again without it.
func (s *suite) observe(ctx context.Context, box *sandbox.Box, start launch, level switches.Level, edits []*project.Mutant, tests []string) (trial, error) {
	var runs []verdict.Run
	var skip []string
	t := trial{seen: map[string]observation{}, reached: func(m *project.Mutant) bool {
		return slices.ContainsFunc(runs, func(r verdict.Run) bool { return s.rig.Reached(r, m) })
	}}
	for {
		r, err := start(ctx, box, s.setup(level, edits, tests, skip))
		if runs = append(runs, r); err != nil || r.Doubt != "" {
			return t, err
		}
		// A run that was cut short says something only about the test that did it.
		concerned, ended := append([]string{""}, r.Began...), r.OK() || r.Code == 1 && regexp.MustCompile(`(?m)FAIL$`).MatchString(r.Output)
		if !ended {
			if r.Failed = append(r.Failed, r.Unfinished[max(0, len(r.Unfinished)-1):]...); len(r.Failed) > 0 {
				concerned = r.Failed[len(r.Failed)-1:]
			}
		}
		log, _ := os.ReadFile(box.Path(s.project.HomeFile(calls.LogFile))) // a variant may have removed it
		s.readCalls(t, log, concerned, r)
		for _, name := range concerned {
			end := part{name: testPart, text: passes}
			if slices.Contains(r.Failed, name) || name == "" && !r.OK() && len(r.Failed) == 0 {
				end.text, end.shown = fails, strings.TrimSuffix(fails+": "+cmp.Or(r.Limit, s.complaint(r.Output, name)), ": ")
			}
			t.seen[testKey(name)] = observation{name, []part{end}}
		}
		if ended || len(r.Failed) == 0 || slices.Contains(skip, concerned[0]) || len(skip) == maxRestarts || len(tests) == len(skip)+1 {
			return t, nil
		}
		skip = append(skip, concerned[0])
	}
}

// complaint returns the first thing that a failing test has said.
func (s *suite) complaint(output, test string) string {
	if _, rest, ok := strings.Cut(output, "--- FAIL: "+test+" "); ok {
		_, output, _ = strings.Cut(rest, "\n")
	}
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && line != "FAIL" && !strings.HasPrefix(line, "--- FAIL") {
			return s.project.Localize(line)
		}
	}
	return ""
}

// readCalls adds the calls of some tests to a trial. A call's key is its test, its input, and how often that came before.
func (s *suite) readCalls(t trial, log []byte, tests []string, r verdict.Run) {
	counts, pending := map[string]int{}, map[int]*call{}
	var last *call
	finish := func(c *call, parts []part) {
		t.seen[c.key] = observation{c.Test, parts}
		if c.Detail != nil {
			for _, p := range parts {
				c.result += p.text + ";"
			}
		}
	}
	for line := range bytes.Lines(log) {
		var e calls.Entry
		switch err := json.Unmarshal(line, &e); {
		case err != nil: // cut short by a kill
		case e.Ended:
			if c := pending[e.ID]; c != nil && len(e.Views) > 0 {
				finish(c, partsOf(e.Views))
			}
			delete(pending, e.ID)
		case !slices.Contains(tests, e.Test):
		case e.ID == 0 && s.first[0].seen == nil:
			s.truncated = append(s.truncated, e.Test)
		case e.ID != 0:
			base := e.Test + " " + e.Input + " "
			counts[base]++
			last = &call{Entry: e, key: base + strconv.Itoa(counts[base])}
			if pending[e.ID] = last; e.Detail != nil {
				s.calls[last.key], s.order = last, append(s.order, last)
			}
		}
	}
	if last != nil && pending[last.ID] != nil && !r.OK() && slices.Contains(r.Unfinished, last.Test) {
		finish(last, []part{{finding.ResultPart, "none", "no result: it " + cmp.Or(r.Limit, "blocks, or ends the process")}})
	}
}

func partsOf(views []calls.View) (parts []part) {
	for _, v := range views {
		switch v.Name {
		case calls.Panic: // no caller should depend on its words
			parts = append(parts, part{finding.ResultPart, "panic", v.Text})
		case calls.Result:
			parts = append(parts, part{name: finding.ResultPart, text: v.Text})
		case calls.Written:
			parts = append(parts, part{name: "output", text: v.Text})
		default:
			parts = append(parts, part{name: v.Name + " afterwards", text: v.Text})
		}
	}
	return parts
}
