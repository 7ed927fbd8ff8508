package shadow

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

func TestEachDifferenceIsNarrowedToItsCause(t *testing.T) {
	fixture.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		edits := make([]*project.Mutant, rapid.IntRange(1, 40).Draw(t, "edits"))
		for i := range edits {
			edits[i] = &project.Mutant{}
		}
		// Each input differs if all the edits of its cause are on. One more has only noise.
		causes := rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.IntRange(0, len(edits)-1), 1, 3, rapid.ID), 1, 5).Draw(t, "causes")
		clock := 0
		q := &inquiry{run: func(_ context.Context, _ *sandbox.Box, on []*project.Mutant, _ []string) (trial, error) {
			clock++
			seen := map[string]observation{"clock": {"clock", []part{{name: "time", text: fmt.Sprint(clock / 3)}}}}
			for i, cause := range causes {
				lacks := slices.ContainsFunc(cause, func(e int) bool { return !slices.Contains(on, edits[e]) })
				seen[fmt.Sprint(i)] = observation{fmt.Sprint(i), []part{{name: "result", text: fmt.Sprint(lacks)}}}
			}
			return trial{seen, everything}, nil
		}}
		for range 2 {
			_ = q.runOriginal(t.Context(), nil, nil) // this workload does not fail
		}
		signals, _ := q.examine(t.Context(), nil, 0, edits)
		signals, _ = q.settle(t.Context(), nil, signals)
		got, want := map[string][]int{}, map[string][]int{}
		for _, s := range signals {
			got[s.key] = nil
			for _, m := range s.edits {
				got[s.key] = append(got[s.key], slices.Index(edits, m))
			}
			slices.Sort(got[s.key])
		}
		for i, cause := range causes {
			want[fmt.Sprint(i)] = slices.Sorted(slices.Values(cause))
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
