// Package report shows findings and progress to people.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/finding"
)

// shownFindings is how many findings a report shows in full, unless it is verbose.
const shownFindings = 20

// Text returns the report of a run. Errors are left to the caller.
func Text(r *finding.Report, style Style) string {
	p := &page{Style: style}
	mutants := byID(r.Mutants)
	for _, c := range r.Crashes {
		p.crash(c)
	}
	for i, f := range r.Findings {
		if i == shownFindings && !p.Verbose {
			p.line("... and %s; -v shows them.\n", count(len(r.Findings)-i, "more finding"))
			break
		}
		p.finding(f, mutants)
	}
	p.withoutWitness(r.Mutants)
	p.undecided(r.Mutants)
	p.unsearched(r.Unsearched)
	p.notes(r.Notes)
	p.summary(r)
	return p.String()
}

func (p *page) notes(notes []string) {
	var lines []string
	for _, note := range notes {
		lines = append(lines, clean(note))
	}
	p.section("Notes:", lines)
}

func (p *page) written(files []finding.Written) {
	for _, w := range files {
		p.line("Added %s to %s. Read the expected values: they are today's, right or wrong.", count(w.Cases, "case"), clean(w.File))
	}
}

// action says what a mutant does, up to the name of its function.
func action(m *finding.Mutant) string {
	switch {
	case m.Operator == "delete":
		return "this is deleted from"
	case m.Operator == "append" || m.Diff[0][0] == '+':
		return "this is added to"
	}
	return "this is changed in"
}

// Mutant returns all that is known of one mutant.
func Mutant(m *finding.Mutant, style Style) string {
	p := &page{Style: style}
	p.Verbose = true
	p.line("%s %s in %s, package %s  %s", p.bold(place(m.Place)), m.Operator, m.Function, m.Package, p.faint("["+m.ID+"]"))
	p.diff(m.Diff)
	if m.Donor != nil {
		p.line("    The new statement is a copy of %s:%d.", clean(m.Donor.File), m.Donor.Line)
	}
	switch m.Status {
	case "":
	case finding.Survived:
		p.line("    It survives: tests run it, and pass.")
	case finding.Uncovered:
		p.line("    It is uncovered: no test runs it.")
	default:
		p.line("    It is %s: %s.", m.Status, clean(m.Reason))
	}
	if m.Witness != nil {
		p.witness(m.Witness, "", false)
	} else if m.Search != "" {
		p.line("    It has no witness: %s.", clean(m.Search))
	}
	return p.String()
}

func (p *page) crash(c finding.Crash) {
	if c.Violation != nil {
		p.line("%s %s", p.bold(fmt.Sprintf("%s:%d:", clean(c.File), c.Line)), p.bold("a check fails in "+c.Function+": "+clean(c.Violation.Check)))
		p.violation(c)
		p.line("    This is a bug, unless the check is wrong or a //nprog:requires is missing.\n")
		return
	}
	what, how := " crashes", "panics: "+clean(c.Panic)
	if c.Endless {
		what, how = " does not return", "was still running after 200 million steps, or ran out of memory on the way"
	}
	p.line("%s %s", p.bold(fmt.Sprintf("%s:%d:", clean(c.File), c.Line)), p.bold(c.Function+what))
	p.line("    %s %s", p.leadUp(c.Calls), how)
	p.line("    If callers may do that, this is a bug.\n")
}

// leadUp shows all the steps but the last, which it returns.
func (p *page) leadUp(calls finding.Calls) string {
	last := len(calls.Steps) - 1
	for _, step := range calls.Steps[:last] {
		p.line("    %s", clean(step))
	}
	return clean(calls.Steps[last])
}

func (p *page) finding(f *finding.Finding, byID map[string]*finding.Mutant) {
	m := byID[f.ID]
	p.line("%s  %s", p.bold(fmt.Sprint(place(m.Place), " no test notices when ", action(m), " ", m.Function)), p.faint("["+m.ID+"]"))
	p.diff(m.Diff)
	also := ""
	if n := len(f.Mutants) - 1; n > 0 {
		also = p.faint("  (also exposes " + count(n, "other mutant") + ")")
	}
	p.witness(m.Witness, also, f.Written)
	for _, id := range f.Mutants[1:] {
		if p.Verbose {
			p.line("      %s", p.brief(byID[id]))
		}
	}
	p.line("")
}

func (p *page) witness(w *finding.Witness, also string, written bool) {
	call, original, mutant := p.leadUp(w.Calls), clean(w.Original), clean(w.Mutant)
	if len(call)+len(original)+len(mutant) < 80 {
		p.line("    %s = %s; the mutant gives %s%s", call, original, mutant, also)
	} else {
		p.line("    %s%s\n        the original gives %s\n        the mutant gives   %s", call, also, original, mutant)
	}
	if w.Unexported {
		p.line("    This calls unexported code, so the program may never get there.")
	}
	if len(original) > 24 || strings.HasPrefix(original, "no value") || strings.Contains(original, "{...}") {
		original = "the original"
	}
	switch {
	case written:
		p.line("    If %s is right, a test was missing, and has been added. If not, this is a bug, and that test pins it.", original)
	case w.Writable:
		p.line("    If %s is right, a test is missing: -write adds it. If not, this is a bug.", original)
	default:
		p.line("    If %s is right, a test is missing. If not, this is a bug. -write leaves it out: %s.", original, clean(w.Why))
	}
}

// shownLines is how much of one side of a diff is shown, unless the page is verbose.
const shownLines = 8

func (p *page) diff(lines []string) {
	for len(lines) > 0 {
		mark := lines[0][:1]
		n := slices.IndexFunc(lines, func(line string) bool { return line[:1] != mark })
		if n < 0 {
			n = len(lines)
		}
		side, most := lines[:n], shownLines
		if mark == " " {
			most = 3
		}
		if lines = lines[n:]; n > most && !p.Verbose {
			side = slices.Concat(side[:most-2], []string{mark + "\t..."}, side[n-1:])
		}
		for _, line := range side {
			p.line("    %s", p.paint(map[string]string{"-": red, "+": green}[mark], mark+" "+clean(strings.ReplaceAll(line[1:], "\t", "    "))))
		}
	}
}

// brief describes a mutant in a line.
func (p *page) brief(m *finding.Mutant) string {
	edit := short(m.Original) + " -> " + short(m.Replacement)
	switch m.Operator {
	case "delete":
		edit = "delete " + short(m.Original)
	case "append":
		edit = "append " + short(m.Diff[len(m.Diff)-1][1:])
	}
	if m.Diff[0][0] == '+' {
		edit = "insert " + short(m.Diff[0][1:])
	}
	if strings.HasPrefix(m.Operator, "int") || m.Operator == "boolean" || m.Operator == "return" || m.Operator == "constant" {
		edit += " in " + short(m.Diff[0][1:])
	}
	return fmt.Sprintf("%s %s: %s  %s", place(m.Place), m.Function, edit, p.faint("["+m.ID+"]"))
}

// miss says how far the search got: in a word or two, unless the page is verbose.
func (p *page) miss(m *finding.Mutant) string {
	words := map[finding.Miss]string{
		finding.Unreached: "never reached", finding.Inert: "never changed state", finding.Masked: "changed state, not the outcome",
		finding.Costly: "changes only cost", finding.Unsteady: "results vary", finding.NotSearched: "not searched",
	}[m.Miss]
	if p.Verbose {
		words = clean(m.Search)
	}
	if words == "" {
		return ""
	}
	return "  " + words
}

func (p *page) withoutWitness(mutants []*finding.Mutant) {
	type function struct{ file, name string }
	var survivors, uncovered []string
	var functions []function
	unrun, appends := map[function][]*finding.Mutant{}, 0
	for _, m := range mutants {
		switch f := (function{m.File, m.Function}); {
		case !m.Status.Unnoticed() || m.Witness != nil:
		case m.Operator == "append":
			appends++
		case m.Status == finding.Survived:
			survivors = append(survivors, p.brief(m)+p.faint(p.miss(m)))
		case p.Verbose:
			uncovered = append(uncovered, p.brief(m)+p.faint(p.miss(m)))
		default:
			if unrun[f] = append(unrun[f], m); len(unrun[f]) == 1 {
				functions = append(functions, f)
			}
		}
	}
	for _, f := range functions {
		uncovered = append(uncovered, fmt.Sprintf("%s %s: %s", place(unrun[f][0].Place), f.name, count(len(unrun[f]), "mutant")))
	}
	p.section("Survivors without a witness:", survivors)
	p.section("Not run by any test, and without a witness:", uncovered)
	if appends > 0 {
		p.line("Appended statements that went unnoticed and have no witness: %d. Most change nothing; -json lists them.\n", appends)
	}
}

// undecided lists unknown and skipped mutants, and counts those that share a reason with many.
func (p *page) undecided(mutants []*finding.Mutant) {
	const many = 5
	sharing := map[string]int{}
	mutants = slices.DeleteFunc(slices.Clone(mutants), func(m *finding.Mutant) bool {
		return m.Status != finding.Unknown && m.Status != finding.Skipped || m.Reason == finding.Equivalent
	})
	for _, m := range mutants {
		sharing[m.Reason]++
	}
	var lines []string
	for _, m := range mutants {
		switch n := sharing[m.Reason]; {
		case n == 0:
		case p.Verbose || n < many && m.Status == finding.Unknown:
			lines = append(lines, fmt.Sprintf("%s %s: %s", p.brief(m), m.Status, clean(m.Reason)))
		default:
			lines, sharing[m.Reason] = append(lines, fmt.Sprintf("%d %s: %s", n, m.Status, clean(m.Reason))), 0
		}
	}
	p.section("Not decided:", lines)
}

// unsearched gives a line to each reason in each package.
func (p *page) unsearched(list []finding.Unsearched) {
	const most = 6
	var keys []finding.Unsearched
	names := map[finding.Unsearched][]string{}
	for _, u := range list {
		key := finding.Unsearched{Package: u.Package, Reason: u.Reason}
		if !p.Verbose && strings.HasPrefix(u.Reason, "it takes ") {
			key.Reason = "the search cannot make the arguments"
		}
		if names[key] = append(names[key], u.Function); len(names[key]) == 1 {
			keys = append(keys, key)
		}
	}
	var lines []string
	for _, key := range keys {
		shown := strings.Join(names[key], ", ")
		if n := len(names[key]); n > most && !p.Verbose {
			shown = fmt.Sprintf("%s and %d more", strings.Join(names[key][:most-1], ", "), n-most+1)
		}
		reason := key.Reason
		if len(names[key]) > 1 {
			reason = strings.Replace(reason, "it ", "each ", 1)
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", key.Package, shown, clean(reason)))
	}
	p.section("Not called in the search for witnesses:", lines)
}

func (p *page) summary(r *finding.Report) {
	if len(r.Mutants) == 0 {
		return
	}
	by, equivalent := map[finding.Status]int{}, 0
	for _, m := range r.Mutants {
		if by[m.Status]++; m.Reason == finding.Equivalent {
			equivalent++
		}
	}
	text := fmt.Sprintf("%s: %d killed, %d survived, %d uncovered", count(len(r.Mutants), "mutant"), by[finding.Killed], by[finding.Survived], by[finding.Uncovered])
	for _, status := range []finding.Status{finding.Skipped, finding.Unknown} {
		if by[status] > 0 {
			text += fmt.Sprintf(", %d %s", by[status], status)
		}
		if status == finding.Skipped && equivalent > 0 {
			text += fmt.Sprintf(" (%d of them equivalent)", equivalent)
		}
	}
	writable := map[string]bool{}
	for _, m := range r.Mutants {
		writable[m.ID] = m.Witness != nil && m.Witness.Writable
	}
	cases, kills, wrote := 0, 0, len(r.Written) > 0
	for _, f := range r.Findings {
		if writable[f.ID] && f.Written == wrote {
			cases, kills = cases+1, kills+len(f.Mutants)
		}
	}
	if cases > 0 {
		verb := map[bool]string{false: "would kill", true: cmp.Or(map[int]string{1: "kills"}[cases], "kill")}[wrote]
		text += fmt.Sprintf(". %s %s %d of those %d", count(cases, "new test case"), verb, kills, by[finding.Survived]+by[finding.Uncovered])
	}
	p.line("%s", p.faint("Safety: "+r.Protection+"."))
	if r.Verified > 0 {
		p.line("Checked %s by plain builds.", count(r.Verified, "verdict"))
	}
	p.written(r.Written)
	p.line("%s", p.bold(text+"."))
}
