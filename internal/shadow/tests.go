package shadow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/calls"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/weave"
)

// TestOptions are those of a workload of tests.
type TestOptions struct {
	Options
	// Write asks for a test of each edit's first alarm; of those in Only, if that has any ids.
	Write bool
	Only  []string
}

// Test runs the tests of some packages on the original and on the variants.
func Test(ctx context.Context, opts TestOptions) *finding.Shadowing {
	return perform(ctx, opts.Options, func(s *session) error {
		var suites []*suite
		var menders []*project.Mutant
		err := s.eachSuite(ctx, func(w *suite, variants [][]*project.Mutant) error {
			signals, err := s.shadowSuite(ctx, w, variants)
			suites, menders = append(suites, w), w.addMenders(menders, signals)
			return err
		})
		if err == nil {
			err = s.findFixes(ctx, suites, menders)
		}
		if err == nil && len(s.report.Results)+len(s.report.Errors) == 0 {
			err = errors.New("no test links a package with variants, so nothing was compared; name packages that have tests")
		}
		alarms, causes := s.ledger.alarms()
		if s.report.Alarms = alarms; err == nil && opts.Write {
			err = s.write(ctx, causes, opts.Only)
		}
		return err
	})
}

// eachSuite builds the tests that link a package with variants, and runs each on the original before it is visited.
func (s *session) eachSuite(ctx context.Context, visit func(*suite, [][]*project.Mutant) error) error {
	plan := project.Plan{Mutants: s.set.Edits(), Meter: weave.Loops}
	for _, system := range s.set.Systems {
		plan.Logged = append(plan.Logged, system.Package)
	}
	for _, pkg := range s.set.Packages {
		if pkg.Err == nil && len(pkg.TestFiles) > 0 && slices.ContainsFunc(plan.Logged, func(logged *project.Package) bool { return pkg.Links[logged.Path] }) {
			plan.Suites = append(plan.Suites, pkg)
		}
	}
	if len(plan.Suites) == 0 {
		return nil
	}
	plan.Built = s.Progress.Stage("building the tests to log their calls", len(plan.Suites))
	build, err := s.set.Build(ctx, plan)
	if err != nil {
		return err
	}
	for _, pkg := range plan.Suites {
		if failure, failed := build.Failed[pkg]; failed {
			s.report.Fail(pkg.Path, cmp.Or(failure, errors.New("its tests do not build with the switches, which is a bug in nprog-gen; please report it")))
			continue
		}
		var w *suite
		s.Progress.Stage("running the tests of "+pkg.Path, 1)
		err := s.set.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) (err error) {
			w, err = newSuite(ctx, box, s.set.Project, pkg, verdict.NewRig(s.set.Project, build, pkg, s.Limits))
			return err
		})
		if err == nil {
			err = visit(w, s.switched(build, pkg.Links))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) shadowSuite(ctx context.Context, w *suite, variants [][]*project.Mutant) ([]signal, error) {
	if err := s.set.Sandbox.Once(ctx, func(ctx context.Context, box *sandbox.Box) error { return s.runPlainly(ctx, box, w) }); err != nil {
		return nil, err
	}
	s.countCalls(w)
	w.known = func(edits []*project.Mutant, key string) bool {
		c := w.calls[key]
		return c != nil && slices.ContainsFunc(edits, func(m *project.Mutant) bool { return c.isIn(s.set.Of(m).Known[m]) })
	}
	// Where a test fails, one edit may keep another from being tried, or from being seen as a fix.
	w.thorough = func(key string) bool { c := w.calls[key]; return c == nil || w.failed[c.Test] }
	signals, err := w.examineAll(ctx, s.set.Sandbox, variants, s.Progress.Stage("running the variants", len(variants)))
	if err != nil {
		return nil, err
	}
	s.enter(w, signals)
	return signals, nil
}

// runPlainly gets the original's result from a plain build. A test that only the logging makes fail does not count as failing.
func (s *session) runPlainly(ctx context.Context, box *sandbox.Box, w *suite) error {
	p := s.set.Project
	binary, err := p.BuildPlain(ctx, box, w.pkg, "original", nil)
	if err != nil {
		return err
	}
	run := func(tests []string) (sandbox.Result, error) {
		if err := project.Prepare(ctx, box, nil); err != nil {
			return sandbox.Result{}, err
		}
		c := sandbox.Command{Path: binary, Args: p.Flags.TestArgs(w.tests, tests, nil), Limits: sandbox.Limits{Time: p.Flags.Timeout}}
		return p.RunTests(ctx, box, w.pkg, switches.Control{}, c)
	}
	all, err := run(nil)
	if err != nil {
		return err
	}
	result := finding.Result{Package: w.pkg.Path, Failed: verdict.FailedTests(all.Output), Output: p.Localize(all.Output)}
	if !all.OK() {
		result.Status = 1
	}
	if all.Stop == sandbox.OutOfTime {
		result.Output += fmt.Sprintf("The tests took more than %v.\n", p.Flags.Timeout)
	}
	for _, name := range slices.Sorted(maps.Keys(w.failed)) {
		if slices.Contains(result.Failed, name) || name == "" {
			continue
		}
		if w.failed[name] = false; !all.OK() { // it may not have got that far
			alone, err := run([]string{name})
			if err != nil {
				return err
			}
			if w.failed[name] = !alone.OK(); w.failed[name] {
				result.Failed = append(result.Failed, name)
			}
		}
	}
	s.report.Results = append(s.report.Results, result)
	return nil
}

// countCalls tells how many calls are compared, and which are not.
func (s *session) countCalls(w *suite) {
	varying := map[string]bool{}
	for key, c := range w.calls {
		if _, twice := w.first[1].seen[key]; twice {
			s.report.Compared++
		} else if c.result != "" {
			varying[c.Test] = true
		}
	}
	if len(varying) > 0 {
		s.note(fmt.Sprintf("%s: some calls of %s are not compared, since their arguments differ from run to run", w.pkg.Path, few(slices.Sorted(maps.Keys(varying)))))
	}
	if len(w.truncated) > 0 {
		s.note(fmt.Sprintf("%s: only the first calls of %s are compared: %d, or fewer if their values are large", w.pkg.Path, few(w.truncated), calls.MaxCalls))
	}
	if len(w.tests) == 0 {
		s.note(w.pkg.Path + ": no test was run")
	}
}

func few(names []string) string {
	names = slices.Clone(names)
	if i := slices.Index(names, ""); i >= 0 {
		names[i] = "the code outside tests"
	}
	if n := len(names); n > 4 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), n-3)
	}
	return strings.Join(names, ", ")
}

// enter puts signals into the ledger. That a test ends otherwise is an alarm only if none of its calls says why.
func (s *session) enter(w *suite, signals []signal) {
	type culprit struct {
		edit *project.Mutant
		test string
	}
	byCall := map[culprit]bool{}
	for _, sig := range signals {
		if c := w.calls[sig.key]; c != nil {
			byCall[culprit{sig.edits[0], c.Test}] = true
			cause := w.causeOf(sig, func(_, text string) string { return s.set.Localize(text) })
			cause.suite = w
			s.ledger.add(finding.Alarm{
				Package: c.Detail.Package, Function: c.Detail.Function, Call: s.set.Localize(c.Detail.Text), After: w.leadUp(c),
				Test: c.Test, Caller: s.set.Localize(c.Detail.Place), Failing: w.failed[c.Test],
			}, cause)
		}
	}
	for _, sig := range signals {
		if test := sig.got.input; sig.key == testKey(test) && !byCall[culprit{sig.edits[0], test}] {
			if sig.got.part(testPart).text == fails || w.failed[test] {
				s.ledger.add(finding.Alarm{Call: cmp.Or(test, "the code outside tests"), Test: test, Failing: w.failed[test]}, w.causeOf(sig, nil))
			}
		}
	}
}

// shownSteps is how many earlier steps an alarm lists.
const shownSteps = 3

// leadUp lists the latest methods called on the receiver of a call that are likely to have changed it.
func (w *suite) leadUp(c *call) (texts []string) {
	if !strings.Contains(c.Detail.Function, ".") || c.Detail.Args[0].Call == 0 {
		return nil
	}
	receiver := c.Detail.Args[0]
	for _, earlier := range w.order[:slices.Index(w.order, c)] {
		d := earlier.Detail
		if strings.Contains(d.Function, ".") && d.Args[0].Call == receiver.Call && d.Args[0].Result == receiver.Result {
			_, name, _ := strings.Cut(d.Function, ".")
			texts = append(texts, w.project.Localize(d.Text[max(0, strings.LastIndex(d.Text, "."+name+"(")):]))
		}
	}
	if n := len(texts); n > shownSteps {
		texts = append([]string{fmt.Sprintf("(%d calls)", n-shownSteps)}, texts[n-shownSteps:]...)
	}
	return texts
}
