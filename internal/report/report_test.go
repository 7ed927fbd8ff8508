package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/report"
)

func TestUsersTextCannotActOnTheTerminal(t *testing.T) {
	const hostile = "x\x1b[2J\r\u202e"
	r, calls := finding.NewReport(), finding.NewCalls([]string{hostile, hostile})
	r.Mutants = []*finding.Mutant{
		{ID: "a", Operator: "delete", Status: finding.Survived, Diff: []string{"-" + hostile}, Witness: &finding.Witness{Calls: calls, Original: hostile, Mutant: hostile, Why: hostile}},
		{ID: "b", Operator: "negate", Status: finding.Unknown, Original: hostile, Diff: []string{"-" + hostile}, Reason: hostile, Place: finding.Place{File: hostile}},
	}
	r.Findings = []*finding.Finding{{ID: "a", Mutants: []string{"a"}}}
	r.Crashes = []finding.Crash{
		{Calls: calls, Panic: hostile, File: hostile},
		{Calls: calls, Violation: &finding.Violation{Check: hostile, Operands: []finding.Operand{{Text: hostile, Value: hostile}}, Blame: hostile}},
	}
	r.Notes = []string{hostile}
	text := report.Text(r, report.Style{}) + report.Error(finding.Error{Message: hostile})
	if strings.ContainsAny(text, "\x1b\r\u202e") {
		t.Errorf("the report is %q", text)
	}
	if !strings.Contains(report.Text(r, report.Style{Color: true}), "\x1b[31m- x") {
		t.Error("a deleted line is not red")
	}
}

func TestMeter(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "nprog-gen: judging: 0 of 4\nnprog-gen: judging: 2 of 4, about 40s left\n",
		true:  "\r\x1b[Kjudging: 0 of 4\r\x1b[Kjudging: 1 of 4, about 1m0s left\r\x1b[Kjudging: 2 of 4, about 40s left\r\x1b[K",
	} {
		var out strings.Builder
		var now time.Time
		m := report.Meter{Out: &out, Terminal: terminal, Now: func() time.Time { return now }}
		step := m.Stage("judging", 4)
		for range 2 {
			now = now.Add(20 * time.Second)
			step()
		}
		if m.Close(); out.String() != want {
			t.Errorf("terminal %v: %q, want %q", terminal, &out, want)
		}
	}
}
