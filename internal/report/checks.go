package report

import (
	"fmt"

	"github.com/nprog/nprog/internal/finding"
)

// Vetting returns the diagnostics, a line each. Errors are left to the caller.
func Vetting(r *finding.Vetting, style Style) string {
	p := &page{Style: style}
	for _, d := range r.Diagnostics {
		fix := ""
		if d.Fixed {
			fix = " (fixed)"
		} else if d.Fix != "" {
			fix = " (-fix mends it)"
		}
		p.line("%s %s%s", p.bold(place(d.Place)), clean(d.Message), p.faint(fix))
	}
	return p.String()
}

// violation shows how a check came to fail.
func (p *page) violation(c finding.Crash) {
	p.line("    %s", p.leadUp(c.Calls))
	for _, o := range c.Violation.Operands {
		p.line("        %s = %s", clean(o.Text), p.cut(o.Value, 200))
	}
	p.line("        blame: %s", clean(c.Violation.Blame))
}

// Grading returns the report of grade or suggest. Errors are left to the caller.
func Grading(r *finding.Grading, style Style) string {
	p := &page{Style: style}
	if r.Candidates != nil {
		p.suggestions(r)
		return p.String()
	}
	classes := map[finding.Class]int{}
	for _, g := range r.Checks {
		classes[g.Class]++
		p.grade(g)
	}
	if p.notes(r.Notes); len(r.Checks) == 0 {
		return p.String()
	}
	f := r.Faults
	p.line("%s, by what found them:", p.bold(count(f.ChecksOnly+f.OutputOnly+f.Both+f.Neither, "fault")))
	p.line("  %6d  checks only\n  %6d  output comparison only\n  %6d  both\n  %6d  neither, which includes those that change nothing\n", f.ChecksOnly, f.OutputOnly, f.Both, f.Neither)
	p.line("%s", p.bold(fmt.Sprintf("%s: %d effective, %d ineffective, %s, %d unknown.", count(len(r.Checks), "check"),
		classes[finding.Effective], classes[finding.Ineffective], count(classes[finding.FalseAlarm], "false alarm"), classes[finding.Unjudged])))
	return p.String()
}

func (p *page) grade(g *finding.Grade) {
	p.line("%s %s", p.bold(fmt.Sprintf("%s:%d: %s:", clean(g.File), g.Line, g.Class)), clean(g.Check))
	switch g.Class {
	case finding.FalseAlarm:
		p.violation(*g.Alarm)
		p.line("    It fails with no mutant: the check is wrong, a //nprog:requires is missing, or this is a bug.")
	case finding.Unjudged:
		p.line("    It was not put to the test: %s.", g.Reason)
	}
	if g.Catch != nil {
		p.line("    It catches %s, of which no output shows %d. One is:", count(g.Caught, "fault"), g.Unseen)
		p.fault(*g.Catch)
	}
	if g.Miss != nil {
		p.line("    It misses %s in the code that it checks, each of which changes an output. One is:", count(g.Missed, "fault"))
		p.fault(*g.Miss)
	}
	for _, b := range g.Bypasses {
		p.line("    The path that leaves at line %d bypasses it. There it would catch %s. One is:", b.Line, count(b.Faults, "more fault"))
		p.fault(b.Example)
	}
	p.line("")
}

func (p *page) fault(f finding.Fault) {
	if p.line("        %s", p.brief(f.Mutant)); f.Call != "" {
		p.line("        on %s", p.cut(f.Call, 200))
	}
}

func (p *page) suggestions(r *finding.Grading) {
	for _, g := range r.Checks {
		p.line("%s catches %s", p.bold(fmt.Sprintf("%s:%d: on %s:", clean(g.File), g.Line, g.Function)), count(g.Caught, "mutant"))
		if p.line("    //nprog:%s", clean(g.Check)); p.Verbose {
			p.fault(*g.Catch)
		}
	}
	if len(r.Checks) > 0 {
		p.line("")
	}
	p.notes(r.Notes)
	c := r.Candidates
	if c.Tried == 0 && len(r.Errors) > 0 {
		return
	}
	p.line("Of %s, the tests falsify %d and generated inputs %d; %d were run too seldom, and %d catch nothing new.",
		count(c.Tried, "candidate"), c.ByTests, c.BySearch, c.Untried, c.Redundant)
	for _, w := range r.Written {
		p.line("Added %s to %s.", count(w.Cases, "check"), clean(w.File))
	}
	text := count(len(r.Checks), "suggestion") + "."
	if c.BeyondMost > 0 {
		text += fmt.Sprintf(" -top 0 shows %d more.", c.BeyondMost)
	}
	if len(r.Checks) > 0 {
		text += " Each says what the code does today, right or wrong" + map[bool]string{true: "; -write inserts them"}[len(r.Written) == 0] + "."
	}
	p.line("%s", p.bold(text))
}
