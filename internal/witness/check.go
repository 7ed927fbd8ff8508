package witness

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/verdict"
)

const flaky = "its test passes only sometimes"

// Check builds the tests that the witnesses would become. Those that fail on the original, or
// let one of their mutants live, become unwritable. Together says whether to run the package's
// other tests along with them, which is slower, but shows where they disturb each other.
func (f *Finder) Check(ctx context.Context, r *Result, opts verdict.Options, together bool) error {
	opts.Verify = 0
	for {
		files, testOf, err := f.writableTests(r)
		if err != nil {
			return err
		}
		job := verdict.Job{Options: opts, Suites: []*project.Package{r.Package}, Tests: files, Killers: map[*project.Mutant]string{}}
		for _, w := range r.Witnesses {
			for i, m := range w.Mutants {
				if testOf[w] != "" && r.proxy(w, i) == m {
					job.Mutants, job.Killers[m] = append(job.Mutants, m), testOf[w]
				}
			}
		}
		if len(files) == 0 {
			break
		}
		names := slices.Compact(slices.Sorted(maps.Values(testOf)))
		job.Flags = f.flagsFor(names, together)
		judged, err := verdict.Judge(ctx, f.project, job)
		if err != nil {
			return err
		}
		failure := judged.Failures[r.Package]
		if failure == nil && !blame(testOf, judged.Flaky, flaky) {
			proxies := map[*project.Mutant]*project.Mutant{}
			for _, w := range r.Witnesses {
				for i, m := range w.Mutants {
					proxies[m] = r.proxy(w, i)
				}
			}
			r.keep(func(w *Witness, i int) bool {
				// A test that is held up by another of its rows fails either way: in time, or by its time.
				v := judged.Verdicts[proxies[w.Mutants[i]]]
				return w.Unwritable != "" || v.Status == finding.Killed || v.Reason == verdict.LongRunning && !w.Not[i].Hangs()
			})
			break
		}
		if failed, ok := errors.AsType[*verdict.TestFailure](failure); failure == nil || ok && blame(testOf, failed.Tests, "its test fails among the others, so the result depends on more than the arguments") {
			continue
		}
		// Some test disturbs the user's, or does not compile. Halving finds those that are fine.
		if err := f.checkInHalves(ctx, r, testOf, names, opts, together, failure); err != nil {
			return err
		}
		r.halved = true // what is left has yet to pass as a whole
	}
	r.keep(func(w *Witness, _ int) bool { return w.Unwritable != flaky })
	// Only a test can tell a mutant that never returns from a slow one.
	r.keep(func(w *Witness, i int) bool { return w.Unwritable == "" || !w.Not[i].Hangs() })
	return nil
}

// proxy returns the mutant that a witness's test is run on, for its i-th. Those that have been seen to differ in
// the same value, whatever ran before them, meet the same line of the test, so the first stands for all.
func (r *Result) proxy(w *Witness, i int) *project.Mutant {
	markOf := func(i int) (value.Mark, bool) {
		mark, _ := value.Differ(w.Want, w.Not[i])
		return mark, w.Not[i].End == value.Returned && !r.concurrent && r.isSelfContained(w.Steps, w.Mutants[i])
	}
	if mark, ok := markOf(i); ok {
		for j := range i {
			if other, ok := markOf(j); ok && other == mark {
				return w.Mutants[j]
			}
		}
	}
	return w.Mutants[i]
}

// writableTests returns the files that the writable witnesses would become, and the test of each.
func (f *Finder) writableTests(r *Result) (texts map[string][]byte, testOf map[*Witness]string, _ error) {
	writable := slices.DeleteFunc(slices.Clone(r.Witnesses), func(w *Witness) bool { return w.Unwritable != "" })
	files, err := f.testFiles(r, writable)
	if err != nil {
		return nil, nil, err
	}
	texts, testOf = map[string][]byte{}, map[*Witness]string{}
	for _, file := range files {
		texts[file.Path] = file.New
		maps.Copy(testOf, file.Tests)
	}
	for _, w := range writable {
		if testOf[w] == "" {
			w.Unwritable = "the tests have this call already"
		}
	}
	return texts, testOf, nil
}

// flagsFor returns the user's flags, changed to run the tests named: alone, or together with those that the user chose.
func (f *Finder) flagsFor(names []string, together bool) *gotool.Flags {
	flags, ours := f.project.Flags, "^("+strings.Join(names, "|")+")$"
	skip, err := regexp.Compile(flags.Skip)
	switch skipped := flags.Skip != "" && (err != nil || slices.ContainsFunc(names, skip.MatchString)); {
	case !together || skipped:
		flags.Run, flags.Skip = ours, ""
	case flags.Run != "":
		flags.Run += "|" + ours
	}
	if len(f.Failing) > 0 {
		flags.Skip = strings.TrimSuffix("^("+strings.Join(f.Failing, "|")+")$|"+flags.Skip, "|")
	}
	return &flags
}

func (f *Finder) checkInHalves(ctx context.Context, r *Result, testOf map[*Witness]string, names []string, opts verdict.Options, together bool, failure error) error {
	if len(names) == 1 || r.halved {
		first, _, _ := strings.Cut(failure.Error(), "\n")
		blame(testOf, names, "with its test, "+strings.TrimSuffix(strings.TrimSuffix(first, ":"), " with no mutant"))
		return nil
	}
	for half := range slices.Chunk(names, (len(names)+1)/2) {
		part := *r
		part.Witnesses = slices.DeleteFunc(slices.Clone(r.Witnesses), func(w *Witness) bool { return !slices.Contains(half, testOf[w]) })
		if err := f.Check(ctx, &part, opts, together); err != nil {
			return err
		}
	}
	return nil
}

// blame makes the witnesses in some tests unwritable, and reports whether there were any.
func blame(testOf map[*Witness]string, tests []string, why string) (found bool) {
	for w, name := range testOf {
		if slices.Contains(tests, name) {
			w.Unwritable, found = why, true
		}
	}
	return found
}

// keep drops the mutants that do not satisfy ok from their witnesses, and then witnesses without any.
func (r *Result) keep(ok func(w *Witness, i int) bool) {
	r.Witnesses = slices.DeleteFunc(r.Witnesses, func(w *Witness) bool {
		for i := len(w.Mutants) - 1; i >= 0; i-- {
			if ok(w, i) {
				continue
			}
			r.Misses[w.Mutants[i]] = Miss{finding.Unsteady, "a call showed a difference, but a test of it did not"}
			if w.Unwritable == flaky {
				r.Misses[w.Mutants[i]] = Miss{finding.Unsteady, "where it differed, the original also differed from itself"}
			} else if w.Not[i].Hangs() {
				call := finding.NewCalls(r.API.Statements(w.StepsFor(i))).Call
				r.Misses[w.Mutants[i]] = Miss{finding.Costly, "it makes this far slower, and perhaps endless: " + call}
				if w.Not[i].End != value.Endless {
					r.Misses[w.Mutants[i]] = Miss{finding.Unsteady, "it makes this wait or exit, which no test has confirmed: " + call}
				}
			}
			w.Mutants, w.Not = slices.Delete(w.Mutants, i, i+1), slices.Delete(w.Not, i, i+1)
		}
		return len(w.Mutants) == 0
	})
}
