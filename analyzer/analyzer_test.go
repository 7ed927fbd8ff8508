package analyzer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/fixture"
)

func TestExpressionOperators(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), reporterOf(analyzer.DefaultOperators()[2:]...), "operators", "skipped")
}

func TestOperatorsForAbsentCode(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), reporterOf(analyzer.Guard, analyzer.Clamp, analyzer.Normalize, analyzer.Copy), "absent")
	analysistest.Run(t, analysistest.TestData(), reporterOf(analyzer.DropTerm, analyzer.AddTerm), "terms")
	analysistest.Run(t, analysistest.TestData(), reporterOf(analyzer.String, analyzer.Regexp), "texts")
}

func reporterOf(operators ...analyzer.Operator) *analysis.Analyzer {
	mutants := analyzer.Mutants(analyzer.Options{Operators: operators})
	return &analysis.Analyzer{
		Name: "report", Doc: "report mutants", Requires: []*analysis.Analyzer{mutants},
		Run: func(pass *analysis.Pass) (any, error) {
			for _, m := range pass.ResultOf[mutants].(*analyzer.Result).Mutants {
				for _, file := range pass.Files {
					if tok := pass.Fset.File(file.Pos()); tok.Name() == m.Position.Filename {
						change := m.Original + " -> " + m.Replacement
						if m.Host.Kind == analyzer.BeforeHost {
							change = m.Edit.Text
						}
						pass.Reportf(tok.Pos(m.Position.Offset), "%s: %s", m.Operator, change)
					}
				}
			}
			return nil, nil
		},
	}
}

func find(t *testing.T, src string, opts analyzer.Options) *analyzer.Result {
	t.Helper()
	return fixture.Analyze[*analyzer.Result](t, analyzer.Mutants(opts), fixture.Load(t, fixture.Module(t, "-- p.go --\n"+src)))
}

func TestDonorsAreThoseValidAtTheSite(t *testing.T) {
	t.Parallel()
	const src = `package p
var total = count()
func count() int { println(); return 1 }
func other() int { return 2 }
func site(n int) { n++ }
func others(n int, s string) int {
	n *= 2
	s += "x"
	for range s { break }
	total = n
	return n
}
func otherType(n string) { n += "y" }
`
	got := map[string][]string{}
	for _, m := range find(t, src, analyzer.Options{Operators: []analyzer.Operator{analyzer.Append}, Donors: 100}).Mutants {
		got[m.Function] = append(got[m.Function], strings.TrimPrefix(m.Edit.Text, "; "))
	}
	slices.Sort(got["site"])
	if diff := cmp.Diff([]string{"n *= 2", "println()", "total = n"}, got["site"]); diff != "" {
		t.Errorf("donors of site (-want +got):\n%s", diff)
	}
	if want := []string{"return 2"}; !slices.Equal(got["count"], want) {
		t.Errorf("donors of count = %q, want %q", got["count"], want)
	}
}

const sample = `package p
func F(a, b int) int {
	a++
	b += a
	if a < b { a = b }
	b--
	a++
	return a * b
}
`

func idsOfF(r *analyzer.Result) (list []string) {
	for _, m := range r.Mutants {
		if m.Function == "F" {
			list = append(list, m.ID)
		}
	}
	return list
}

func TestIDsOutliveOtherEdits(t *testing.T) {
	t.Parallel()
	opts := analyzer.Options{Donors: 2}
	before := idsOfF(find(t, sample, opts))
	edited := strings.Replace(sample, "func F", "func G(s string) string {\n\ts += s\n\treturn s\n}\n\n// F is F.\nfunc F", 1)
	if diff := cmp.Diff(before, idsOfF(find(t, strings.ReplaceAll(edited, "\n", "\r\n"), opts))); diff != "" {
		t.Errorf("ids changed (-before +after):\n%s", diff)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(before))); len(distinct) != len(before) {
		t.Errorf("%d mutants have %d ids", len(before), len(distinct))
	}

	more := idsOfF(find(t, sample, analyzer.Options{Donors: 4}))
	if len(more) <= len(before) || slices.ContainsFunc(before, func(id string) bool { return !slices.Contains(more, id) }) {
		t.Errorf("more donors give %v, which should add to %v", more, before)
	}
	if slices.Equal(before, idsOfF(find(t, sample, analyzer.Options{Donors: 2, Seed: 7}))) {
		t.Error("the seed makes no difference")
	}
}

func TestKeptAppendOutlivesItsDonor(t *testing.T) {
	t.Parallel()
	const donor = "func G(a int) { a <<= 3 }\n"
	var kept []analyzer.Kept
	var want []string
	for _, m := range find(t, sample+donor, analyzer.Options{Donors: 100}).Mutants {
		if m.Function == "F" && m.Edit.Text == "; a <<= 3" {
			kept, want = append(kept, analyzer.Kept{ID: m.ID, Function: "F", Donor: "a <<= 3"}), append(want, m.ID)
		}
	}
	if len(kept) < 4 {
		t.Fatalf("only %d appends of the donor", len(kept))
	}
	// The last but one is at the second of two equal statements.
	kept, want = kept[1:], want[1:]
	for src, hasDonor := range map[string]bool{sample: false, sample + donor: true} {
		r := find(t, src, analyzer.Options{Operators: []analyzer.Operator{analyzer.Append}, Kept: kept})
		if got := idsOfF(r); !slices.Equal(got, want) || r.Mutants[0].Donor.IsValid() != hasDonor {
			t.Errorf("with donor %v: ids %v, want %v; donor at %v", hasDonor, got, want, r.Mutants[0].Donor)
		}
	}
}

func TestPointlessMutantsOnRequest(t *testing.T) {
	t.Parallel()
	const src = "package p\nimport \"log\"\nfunc F() { log.Print() }\n"
	for pointless, want := range map[bool]int{false: 0, true: 1} {
		if got := len(find(t, src, analyzer.Options{Pointless: pointless}).Mutants); got != want {
			t.Errorf("with Pointless %v there are %d mutants, want %d", pointless, got, want)
		}
	}
}

func TestStraySkipIsNoted(t *testing.T) {
	t.Parallel()
	notes := find(t, "package p\n\n//nprog:skip lost\n\nfunc F() {}\n", analyzer.Options{}).Notes
	if len(notes) != 1 || notes[0].Position.Line != 3 || !strings.Contains(notes[0].Message, "no effect") {
		t.Errorf("notes = %v", notes)
	}
}
