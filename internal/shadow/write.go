package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/witness"
	"github.com/nprog/nprog/testgen"
)

// maxSteps is the longest sequence of calls that is written as a test.
const maxSteps = 24

// write turns the first alarm of each edit into a test that expects what the original does.
func (s *session) write(ctx context.Context, causes map[*finding.Alarm]cause, only []string) error {
	for _, id := range only {
		if !slices.ContainsFunc(s.report.Alarms, func(a *finding.Alarm) bool { return project.HasID(a.Edit, id) }) {
			return fmt.Errorf("no alarm has the id %s, so nothing was written; take the ids from a run with the same flags", id)
		}
	}
	alarms, given := map[*project.Mutant]*finding.Alarm{}, map[*project.Package]map[*project.Mutant][][]testgen.Call{}
	for _, a := range s.report.Alarms {
		c := causes[a]
		m := c.edits[0]
		if alarms[m] != nil || len(only) > 0 && !slices.ContainsFunc(only, func(id string) bool { return project.HasID(a.Edit, id) }) {
			continue
		}
		switch alarms[m] = a; {
		case c.suite == nil:
			a.Why = "it is a test already"
		case a.Failing:
			a.Why = a.Test + " fails, so what the original gives may be wrong"
		case len(c.edits) > 1 || a.Package != m.Package.Path:
			a.Why = "it takes several edits, or one in another package"
		default:
			if given[m.Package] == nil {
				given[m.Package] = map[*project.Mutant][][]testgen.Call{}
			}
			last := c.suite.calls[c.key]
			given[m.Package][m] = [][]testgen.Call{c.suite.behind(last, false), c.suite.behind(last, true)}
		}
	}
	finder := witness.NewFinder(s.set.Project, witness.Options{Seed: 1})
	step := s.Progress.Stage("checking the tests to write", len(given))
	for _, pkg := range s.set.Packages {
		if given[pkg] == nil {
			continue
		}
		finder.Failing = nil
		if i := slices.IndexFunc(s.report.Results, func(r finding.Result) bool { return r.Package == pkg.Path }); i >= 0 {
			finder.Failing = s.report.Results[i].Failed
		}
		if err := s.writeIn(ctx, finder, pkg, given[pkg], alarms); err != nil {
			return err
		}
		step()
	}
	return nil
}

func (s *session) writeIn(ctx context.Context, finder *witness.Finder, pkg *project.Package, given map[*project.Mutant][][]testgen.Call, alarms map[*project.Mutant]*finding.Alarm) error {
	found, err := finder.Confirm(ctx, pkg, given)
	if err == nil {
		err = finder.Check(ctx, found, s.Limits, true)
	}
	if err == nil {
		err = finder.Shake(ctx, found)
	}
	if err != nil {
		return err
	}
	for m, miss := range found.Misses {
		alarms[m].Why = strings.TrimPrefix(miss.Text, "not searched: ")
	}
	files, err := finder.Write(found, slices.DeleteFunc(slices.Clone(found.Witnesses), func(w *witness.Witness) bool { return w.Unwritable != "" }))
	for _, file := range files {
		s.report.Written = append(s.report.Written, file.Written)
	}
	for _, w := range found.Witnesses {
		for _, m := range w.Mutants {
			alarms[m].Why, alarms[m].Written = w.Unwritable, slices.ContainsFunc(files, func(f witness.TestFile) bool { return f.Tests[w] != "" })
		}
	}
	return err
}

// behind returns a call after those that made its objects and, if asked, those that have used them since.
func (w *suite) behind(last *call, used bool) (list []testgen.Call) {
	needed, earlier := map[int]bool{last.ID: true}, w.order[:slices.Index(w.order, last)+1]
	for n := 0; n < len(needed) && len(needed) <= maxSteps; {
		n = len(needed)
		for _, c := range earlier {
			for _, arg := range c.Detail.Args {
				if arg.Call != 0 && (needed[c.ID] || used && needed[arg.Call]) {
					needed[c.ID], needed[arg.Call] = true, true
				}
			}
		}
	}
	for _, c := range earlier {
		if needed[c.ID] && len(needed) <= maxSteps {
			list = append(list, testgen.Call{ID: c.ID, Function: c.Detail.Function, Args: c.Detail.Args})
		}
	}
	return list
}
