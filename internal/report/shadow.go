package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/nprog/nprog/internal/finding"
)

// How many of each a report shows, unless it is verbose.
const shownRepeats, shownFixes, shownGaps = 3, 3, 5

func byID(mutants []*finding.Mutant) map[string]*finding.Mutant {
	index := map[string]*finding.Mutant{}
	for _, m := range mutants {
		index[m.ID] = m
	}
	return index
}

// groups splits alarms by their edit.
func groups(alarms []*finding.Alarm) (list [][]*finding.Alarm) {
	for i, a := range alarms {
		if i == 0 || alarms[i-1].Edit != a.Edit {
			list = append(list, nil)
		}
		list[len(list)-1] = append(list[len(list)-1], a)
	}
	return list
}

// Shadowing returns the report of a shadow run, whose inputs are named by a noun. Errors are left to the caller.
func Shadowing(r *finding.Shadowing, noun string, style Style) string {
	p, edits := &page{Style: style}, byID(r.Edits)
	all := p.alarms(r.Alarms, edits, shownFindings, "alarm")
	for i, fix := range r.Fixes {
		if i == shownFixes && !p.Verbose {
			p.line("... and %d more; -v shows them.\n", len(r.Fixes)-i)
			break
		}
		p.fix(fix, edits[fix.Edit])
	}
	p.notes(r.Notes)
	if r.Variants == 0 || r.Compared+len(r.Alarms) == 0 && len(r.Errors) > 0 {
		return p.String()
	}
	p.line("%s", p.faint("Safety: "+r.Protection+"."))
	p.written(r.Written)
	verdict := "no alarm."
	if all > 0 {
		p.line("Where the original is right, a test is missing. Where it is not, this is a bug.")
		verdict = fmt.Sprintf("alarms on %s, explained by %s.", count(len(r.Alarms), "distinct input"), count(all, "edit"))
	}
	p.line("%s", p.bold(fmt.Sprintf("%s beside the original on %s: %s", count(r.Variants, "variant"), count(r.Compared, noun), verdict)))
	return p.String()
}

// Results returns what the tests of the original came to, much as go test prints it.
func Results(results []finding.Result) string {
	var text strings.Builder
	for _, r := range results {
		if r.Status == 0 {
			fmt.Fprintf(&text, "ok  \t%s\n", r.Package)
		} else {
			fmt.Fprintf(&text, "%s\nFAIL\t%s\n", Error(finding.Error{Message: strings.TrimSuffix(strings.TrimSpace(r.Output), "\nFAIL")}), r.Package)
		}
	}
	if len(results) > 0 {
		text.WriteString("\n")
	}
	return text.String()
}

// Alarm returns one alarm, as it is raised. Edits must describe those that it names.
func Alarm(a *finding.Alarm, edits []*finding.Mutant, style Style) string {
	p := &page{Style: style}
	p.alarm([]*finding.Alarm{a}, byID(edits))
	return p.String()
}

// alarms shows the first few groups, and returns how many there are.
func (p *page) alarms(alarms []*finding.Alarm, edits map[string]*finding.Mutant, most int, noun string) int {
	all := groups(alarms)
	for i, group := range all {
		if i == most && !p.Verbose {
			p.line("... and %s; -v shows them.\n", count(len(all)-i, "more "+noun))
			break
		}
		p.alarm(group, edits)
	}
	return len(all)
}

func (p *page) alarm(group []*finding.Alarm, edits map[string]*finding.Mutant) {
	a := group[0]
	m := edits[a.Edit]
	p.line("%s  %s", p.bold(fmt.Sprint(place(m.Place), " a variant differs when ", action(m), " ", m.Function)), p.faint("["+m.ID+"]"))
	p.diff(m.Diff)
	for _, id := range a.With {
		p.line("    together with %s", p.brief(edits[id]))
	}
	p.input(a)
	from := []string{"variant " + a.Variants[0]}
	if n := len(a.Others); n > 0 {
		from[0] += ", and " + count(n, "other edit") + " on this input"
	}
	if a.Test != "" && a.Test != a.Call {
		from = append(from, strings.TrimSuffix("in "+a.Test+" at "+clean(a.Caller), " at "))
	}
	if a.Failing {
		from = append(from, "a test that fails")
	}
	if a.Repeats > 1 {
		from = append(from, fmt.Sprint(a.Repeats, " times"))
	}
	if m.Status == finding.Uncovered {
		from = append(from, "no test ran this code when the variants were built")
	}
	p.line("    %s", p.faint("("+strings.Join(from, "; ")+")"))
	for i, other := range group[1:] {
		if i == shownRepeats && !p.Verbose {
			p.line("      ... and %s", count(len(group)-1-i, "more input"))
			break
		}
		switch {
		case p.Verbose:
			p.input(other)
		case other.Call == a.Call && other.Input != a.Input:
			p.line("      also with %s", p.cut(strconv.Quote(other.Input), 100))
		default:
			p.line("      also on %s", p.cut(other.Call, 100))
		}
	}
	if a.Written {
		p.line("    A test now expects what the original gives.")
	} else if a.Why != "" {
		p.line("    -write leaves it out: %s.", clean(a.Why))
	}
	p.line("")
}

// input shows what was given, and both outcomes.
func (p *page) input(a *finding.Alarm) {
	const width = 300
	call, first := p.cut(a.Call, width), a.Differences[0]
	if len(a.After) > 0 {
		call += p.faint("  after " + p.cut(strings.Join(a.After, ", "), width))
	}
	if len(a.Differences) == 1 && len(a.After) == 0 && first.Part == finding.ResultPart && len(call)+len(first.Original)+len(first.Variant) < 80 {
		p.line("    %s = %s; the variant gives %s", call, clean(first.Original), clean(first.Variant))
		return
	}
	p.line("    %s", call)
	if a.Input != "" {
		var lines []string
		for line := range strings.Lines(a.Input) {
			lines = append(lines, "<"+p.cut(strings.TrimRight(line, "\r\n"), width))
		}
		p.diff(lines)
	}
	for _, d := range a.Differences {
		p.difference(d, width)
	}
}

func (p *page) difference(d finding.Difference, width int) {
	a, b := strings.TrimSuffix(d.Original, "\n"), strings.TrimSuffix(d.Variant, "\n")
	if a == b || !utf8.ValidString(a+b) || strings.ContainsRune(a+b, 0) || strings.TrimSpace(a) == strings.TrimSpace(b) {
		a, b = strconv.Quote(d.Original), strconv.Quote(d.Variant)
	}
	if strings.Contains(a+b, "\n") {
		p.line("      %s, from the original (-) to the variant (+):", clean(d.Part))
		var lines []string
		for line := range strings.Lines(udiff.Unified("", "", a+"\n", b+"\n")) {
			lines = append(lines, p.cut(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "), width))
		}
		lines = slices.DeleteFunc(lines[2:], func(line string) bool { return line == "" || line[0] == '@' })
		if most := 3 * shownLines; len(lines) > most && !p.Verbose {
			lines = append(lines[:most], " ...")
		}
		p.diff(lines)
		return
	}
	// Long texts are shown from shortly before they part.
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if start := same - width/3; !p.Verbose && start > 0 && max(len(a), len(b)) > width {
		a, b = "..."+strings.ToValidUTF8(a[start:], ""), "..."+strings.ToValidUTF8(b[start:], "")
	}
	absent := "(nothing)"
	if strings.HasSuffix(d.Part, " afterwards") {
		absent = "(unchanged)"
	}
	p.line("      %s\n        in the original: %s\n        in the variant:  %s", clean(d.Part), p.cut(cmp.Or(a, absent), width), p.cut(cmp.Or(b, absent), width))
}

// cut cleans a text, and shortens it unless the page is verbose.
func (p *page) cut(text string, most int) string {
	if runes := []rune(text); len(runes) > most && !p.Verbose {
		text = string(runes[:most-3]) + "..."
	}
	return clean(strings.ReplaceAll(text, "\t", "    "))
}

func (p *page) fix(fix finding.Fix, m *finding.Mutant) {
	verb := map[bool]string{false: " pass", true: " passes"}[len(fix.Tests) == 1]
	p.line("%s  %s", p.bold(fmt.Sprint(place(m.Place), " candidate fix: ", p.cut(strings.Join(fix.Tests, ", "), 60), verb, " when ", action(m), " ", m.Function)), p.faint("["+m.ID+"]"))
	p.diff(m.Diff)
	if len(fix.Failing) > 0 {
		p.line("    With it, these fail: %s.\n", p.cut(strings.Join(fix.Failing, ", "), 100))
	} else {
		p.line("    With it, all tests of this run pass. If it is right as well: nprog-gen apply %s\n", m.ID)
	}
}

// Composition returns the report of building variants. Errors are left to the caller.
func Composition(r *finding.Composition, style Style) string {
	p := &page{Style: style}
	if gaps := p.alarms(r.Gaps, byID(r.Edits), shownGaps, "gap"); gaps > 0 {
		p.line("%s: the tests make these calls, and let the other result pass. They are stored as known, and raise no alarm.\n", count(gaps, "new gap"))
	}
	p.notes(r.Notes)
	for _, s := range r.Systems {
		inert := ""
		if s.Inert > 0 {
			inert = fmt.Sprintf(", of which %d never changed state", s.Inert)
		}
		p.line("%s: %d of %s pass the tests%s.", s.Package, s.Unnoticed, count(s.Judged, "mutant"), inert)
		p.line("%s", p.bold(fmt.Sprintf("Stored %s with %s in %s.", count(len(s.Variants), "variant"), count(s.Used, "edit"), clean(s.File))))
	}
	return p.String()
}

// Generation returns the report of writing variants out. Errors are left to the caller.
func Generation(r *finding.Generation, style Style) string {
	p := &page{Style: style}
	p.notes(r.Notes)
	for _, f := range r.Files {
		p.line("Wrote %s: %s, with %d of the %s.", clean(f.File), count(len(f.Functions), "function"), f.Edits, count(f.Edits+f.LeftOut, "edit"))
	}
	return p.String()
}

// Variant lists the edits of a variant.
func Variant(edits []*finding.Mutant, notes []string, style Style) string {
	p := &page{Style: style}
	for _, m := range edits {
		p.line("%s %s in %s  %s", p.bold(place(m.Place)), m.Operator, m.Function, p.faint("["+m.ID+"]"))
		p.diff(m.Diff)
		p.line("")
	}
	p.notes(notes)
	return p.String()
}
