package analyzer_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/fixture"
)

func TestChecks(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), analyzer.Checks(), "badchecks", "soundchecks")
	analysistest.RunWithSuggestedFixes(t, analysistest.TestData(), analyzer.Checks(), "fixes")
}

func TestPairs(t *testing.T) {
	pass := analyzer.Checks()
	fixture.Must(t, pass.Flags.Set("pairs", "true"))
	analysistest.Run(t, analysistest.TestData(), pass, "pairs")
}
