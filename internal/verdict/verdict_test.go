package verdict

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The verdicts themselves are tested through the command, against plain go test.

func TestTraceCreditsSitesToTests(t *testing.T) {
	got := parseTrace("L0 \nR1 \nB0 TestA\nR2 \nE5 TestA\nR3 \nB0 TestParallel\nB0 TestB\nR2 \nR")
	want := map[int][]string{2: {"TestA", "TestParallel", "TestB"}, 3: {"TestA"}}
	if diff := cmp.Diff(want, got.reachedBy); diff != "" || !got.outside[1] || !got.live || !slices.Equal(got.running, []string{"TestParallel", "TestB"}) {
		t.Errorf("%+v (-want +got):\n%s", got, diff)
	}
}

func FuzzTrace(f *testing.F) {
	f.Add("L0 \nB0 TestA\nR2 \nS256 3\nE5 TestA\n\nX9 p.go:3")
	f.Fuzz(func(t *testing.T, text string) {
		tr := parseTrace(text)
		for _, name := range tr.running {
			if !slices.Contains(tr.tests, name) {
				t.Errorf("%q is running, but never began", name)
			}
		}
	})
}

func TestFailedTests(t *testing.T) {
	const output = "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/sub (0.00s)\n    x_test.go:3: child said:\n        --- FAIL: TestChild (0.00s)\nhalf a line--- FAIL: ExampleB (0.00s)\n"
	if got, want := FailedTests(output), []string{"TestA", "ExampleB"}; !slices.Equal(got, want) {
		t.Errorf("FailedTests = %q, want %q", got, want)
	}
}
