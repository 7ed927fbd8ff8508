package shadow

import (
	"cmp"
	"context"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// addMenders adds the edits that have made a failing test pass.
func (w *suite) addMenders(edits []*project.Mutant, signals []signal) []*project.Mutant {
	for _, sig := range signals {
		if w.failed[sig.got.input] && sig.got.part(testPart).text == passes && len(sig.edits) == 1 && !slices.Contains(edits, sig.edits[0]) {
			edits = append(edits, sig.edits[0])
		}
	}
	return edits
}

// findFixes runs the tests of all suites with each of some edits.
func (s *session) findFixes(ctx context.Context, suites []*suite, edits []*project.Mutant) error {
	fixes := make([]finding.Fix, len(edits))
	err := s.set.Sandbox.Each(ctx, len(edits), func(ctx context.Context, box *sandbox.Box, i int) error {
		fixes[i] = finding.Fix{Edit: edits[i].ID, Failing: []string{}}
		for _, w := range suites {
			if err := w.tryFix(ctx, box, edits[i], &fixes[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	worth := map[string]int{}
	for i, fix := range fixes {
		if len(fix.Tests) > 0 {
			worth[fix.Edit] = s.ledger.worth(cause{signal: signal{edits: edits[i : i+1]}})
			s.report.Fixes, s.ledger.fixes[edits[i]] = append(s.report.Fixes, fix), len(fix.Failing) == 0
		}
	}
	slices.SortStableFunc(s.report.Fixes, func(a, b finding.Fix) int {
		return cmp.Or(len(a.Failing)-len(b.Failing), worth[b.Edit]-worth[a.Edit])
	})
	return nil
}

func (w *suite) tryFix(ctx context.Context, box *sandbox.Box, edit *project.Mutant, fix *finding.Fix) (err error) {
	t := w.first[0]
	if w.pkg.Links[edit.Package.Path] {
		t, err = w.run(ctx, box, []*project.Mutant{edit}, nil)
	}
	for _, name := range slices.Sorted(slices.Values(w.tests)) {
		_, disturbed := w.failed[name]
		switch ok := t.seen[testKey(name)].part(testPart).text == passes; {
		case ok && w.failed[name]:
			fix.Tests = append(fix.Tests, name)
		case !ok && (w.failed[name] || !disturbed):
			fix.Failing = append(fix.Failing, name)
		}
	}
	return err
}
