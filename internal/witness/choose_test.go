package witness

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/project"
)

func TestCoverIsCompleteAndHasNothingToSpare(t *testing.T) {
	row := rapid.SliceOfN(rapid.SampledFrom([]search.Evidence{search.NoEvidence, search.NoEvidence, search.Unwritable, search.Plain}), 6, 6)
	fixture.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		var mutants []*project.Mutant
		evidence := matrix{}
		for i, r := range rapid.SliceOfN(row, 0, 12).Draw(t, "rows") {
			mutants = append(mutants, &project.Mutant{})
			evidence[mutants[i]] = r
		}
		shares := cover(mutants, evidence, rapid.SliceOfN(rapid.IntRange(1, 200), 6, 6).Draw(t, "sizes"))
		serves := func(s share, m *project.Mutant) bool { return evidence[m][s.witness] == slices.Max(evidence[m]) }
		for _, m := range mutants {
			var owners []share
			for _, s := range shares {
				if slices.Contains(s.mutants, m) {
					owners = append(owners, s)
				}
			}
			if want := min(1, int(slices.Max(evidence[m]))); len(owners) != want || want == 1 && !serves(owners[0], m) {
				t.Fatalf("a mutant with %v is in %v", evidence[m], owners)
			}
		}
		for i, s := range shares {
			others := slices.Delete(slices.Clone(shares), i, i+1)
			if !slices.ContainsFunc(s.mutants, func(m *project.Mutant) bool {
				return !slices.ContainsFunc(others, func(o share) bool { return serves(o, m) })
			}) {
				t.Fatalf("witness %d is needless", s.witness)
			}
		}
	})
}
