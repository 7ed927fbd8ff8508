package run

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/witness"
	"github.com/nprog/nprog/testgen"
)

// describe fills in the report, and returns the finding of each witness.
func (r *run) describe() (map[*witness.Witness]*finding.Finding, error) {
	described := map[*project.Mutant]*finding.Mutant{}
	for _, m := range r.mutants {
		v, ok := r.judged.Verdicts[m]
		if !ok {
			continue
		}
		d, err := r.project.Describe(m, r.Patches)
		if err != nil {
			return nil, err
		}
		d.Status, d.Reason = v.Status, v.Reason
		described[m], r.report.Mutants = d, append(r.report.Mutants, d)
	}

	findings, weights := map[*witness.Witness]*finding.Finding{}, map[*finding.Finding]int{}
	for _, found := range r.found {
		for m, miss := range found.Misses {
			described[m].Miss, described[m].Search = miss.Kind, miss.Text
		}
		for _, w := range found.Witnesses {
			f, weight := describeWitness(found.API, w, described)
			findings[w], weights[f], r.report.Findings = f, weight, append(r.report.Findings, f)
		}
		for _, c := range found.Crashes {
			// Another package's search may have come upon the same check.
			if c.Violation == nil || !slices.ContainsFunc(r.report.Crashes, func(old finding.Crash) bool { return old.File == c.File && old.Line == c.Line }) {
				r.report.Crashes = append(r.report.Crashes, c)
			}
		}
		if r.report.Notes = append(r.report.Notes, found.Notes...); found.CheckErr != nil {
			r.fail(found.Package.Path, r.project.Explain(fmt.Errorf("the search went without these checks:\n%s", project.Indent(found.CheckErr.Error()))))
		}
		r.report.Unsearched = append(r.report.Unsearched, found.Unsearched...)
	}
	slices.SortStableFunc(r.report.Findings, func(a, b *finding.Finding) int { return weights[b] - weights[a] })

	r.report.Notes, r.report.Verified = slices.Concat(r.notes(), r.judged.Notes, r.report.Notes), r.judged.Verified
	return findings, nil
}

// notes tells of the files and packages that were passed over.
func (r *run) notes() []string {
	notes := []string{}
	for _, note := range r.project.Notes {
		note.Position.Filename = r.project.Relative(note.Position.Filename)
		notes = append(notes, fmt.Sprint(note.Position, ": ", note.Message))
	}
	var empty, untested []string
	for _, pkg := range r.project.Packages {
		switch {
		case pkg.Err != nil || r.ID != "":
		case len(pkg.Mutants) == 0:
			empty = append(empty, pkg.Path)
		case len(pkg.TestFiles) == 0:
			untested = append(untested, pkg.Path)
		}
	}
	if n := len(empty); n > 3 {
		empty = append(empty[:2], fmt.Sprintf("and %d more packages", n-2))
	}
	if len(empty) > 0 {
		notes = append(notes, strings.Join(empty, ", ")+": nothing to mutate")
	}
	for _, path := range untested {
		notes = append(notes, path+": no test files")
	}
	return notes
}

// describeWitness gives the witness to its mutants. It returns the finding, and how telling that is.
func describeWitness(api *testgen.API, w *witness.Witness, described map[*project.Mutant]*finding.Mutant) (f *finding.Finding, weight int) {
	f = &finding.Finding{}
	scores, ops := map[*project.Mutant]int{}, api.Ops()
	for i, m := range w.Mutants {
		d, steps := described[m], w.StepsFor(i)
		d.Witness = &finding.Witness{
			Calls: finding.NewCalls(api.Statements(steps)), Original: api.Describe(steps, w.Want), Mutant: api.Describe(steps, w.Not[i]),
			Writable: w.Unwritable == "", Why: w.Unwritable,
			Unexported: api.Inside() && slices.ContainsFunc(steps, func(step testgen.Step) bool { return isUnexported(ops[step.Op].Name) }),
		}
		if scores[m] = score(d, w.Not[i]); api.InWordsOnly(steps, w.Want, w.Not[i]) {
			scores[m] = min(scores[m], 2)
		}
		if weight += scores[m]; w.Loose[m] {
			scores[m] = min(scores[m], 3) // the steps that it does not need would puzzle a reader
		}
	}
	for _, m := range slices.SortedStableFunc(slices.Values(w.Mutants), func(a, b *project.Mutant) int {
		return cmp.Or(scores[b]-scores[a], len(b.Original)-len(a.Original))
	}) {
		f.Mutants = append(f.Mutants, m.ID)
	}
	f.ID = f.Mutants[0]
	f.Call = described[w.Mutants[slices.IndexFunc(w.Mutants, func(m *project.Mutant) bool { return m.ID == f.ID })]].Witness.Call
	if w.Want.End == value.Crashed {
		weight = 0 // the crash itself is reported
	}
	return f, weight
}

// isUnexported reports whether a name of the form F or T.M has a part that is not exported.
func isUnexported(name string) bool {
	return name != "" && slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !token.IsExported(part) })
}

// score says how much a reader learns from a mutant. Code that can go unnoticed says the most, and a
// stray statement the least. Coverage tools show what no test runs, so what tests run and miss is more of a surprise.
func score(m *finding.Mutant, outcome value.Outcome) int {
	n := 4
	switch analyzer.Operator(m.Operator) {
	case analyzer.Delete:
		n = 8
	case analyzer.Append:
		return 1
	}
	if m.Status == finding.Survived {
		n += 2
	}
	if outcome.End == value.Returned {
		n++
	}
	return n
}
