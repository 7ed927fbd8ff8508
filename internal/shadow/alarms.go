package shadow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/system"
)

// A ledger gathers signals, and groups them into alarms.
type ledger struct {
	set     *system.Set
	entries []*entry
	byInput map[string]*entry
	fixes   map[*project.Mutant]bool
}

// An entry is one input, with all that is known to differ on it.
type entry struct {
	finding.Alarm // less what depends on the edit that is shown
	keys          map[string]bool
	causes        []cause
}

type cause struct {
	signal
	differences []finding.Difference
	suite       *suite // if it is about a call
}

func newLedger(set *system.Set) *ledger {
	return &ledger{set: set, byInput: map[string]*entry{}, fixes: map[*project.Mutant]bool{}}
}

// add takes in a signal. About describes its input, and signals with the same description are repeats.
func (l *ledger) add(about finding.Alarm, c cause) *entry {
	id := fmt.Sprint(about.Package, about.Call, about.Input, about.After, about.Failing)
	e := l.byInput[id]
	if e == nil {
		e = &entry{Alarm: about, keys: map[string]bool{}}
		l.byInput[id], l.entries = e, append(l.entries, e)
	}
	if name := system.Name(c.variant); !slices.Contains(e.Variants, name) {
		e.Variants = append(e.Variants, name)
	}
	if !slices.ContainsFunc(e.causes, func(old cause) bool { return slices.Equal(old.edits, c.edits) }) {
		e.causes = append(e.causes, c)
	}
	if about.Test != "" && !slices.Contains(e.Tests, about.Test) {
		e.Tests = append(e.Tests, about.Test)
	}
	if !e.keys[c.key] {
		e.keys[c.key], e.Repeats = true, e.Repeats+1
	}
	return e
}

// causeOf says how a signal differs. Clean, if set, is applied to each text before it is cut to size.
func (q *inquiry) causeOf(s signal, clean func(part, text string) string) cause {
	c := cause{signal: s}
	names := q.departures(s.key, s.got)
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, name := range names {
		if file, ok := strings.CutPrefix(name, modePart); ok && slices.Contains(names, file) {
			continue
		}
		a, b := q.originals[s.key].distinct[0].part(name), s.got.part(name)
		original, variant := cmp.Or(a.shown, a.text), cmp.Or(b.shown, b.text)
		if clean != nil {
			original, variant = clean(name, original), clean(name, variant)
		}
		original, variant = excerpts(original, variant)
		c.differences = append(c.differences, finding.Difference{Part: name, Original: original, Variant: variant})
	}
	return c
}

// maxExcerpt is how much of a long output an alarm keeps.
const maxExcerpt = 4 << 10

// excerpts cuts two texts down to the place where they first differ.
func excerpts(a, b string) (_, _ string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	start := 0
	if max(len(a), len(b)) > maxExcerpt && same > maxExcerpt/2 {
		start = same - maxExcerpt/4
	}
	cut := func(text string) string {
		if text = text[start:]; start > 0 {
			text = "..." + strings.ToValidUTF8(text[:min(len(text), 4)], "") + text[min(len(text), 4):]
		}
		return clip(text)
	}
	return cut(a), cut(b)
}

func clip(text string) string {
	if len(text) > maxExcerpt {
		return text[:maxExcerpt] + "..."
	}
	return text
}

// worth says how much a reader learns from a cause: most from a fix, least from a stray statement.
func (l *ledger) worth(c cause) int {
	m, n := c.edits[0], 8
	switch {
	case len(c.edits) > 1:
		return 1
	case l.fixes[m]:
		return 1 << 20
	case m.Operator == analyzer.Append:
		n = 2
	case m.Operator == analyzer.AddTerm:
		n = 4
	}
	if l.set.Of(m).Uncovered[m] {
		n--
	}
	return n
}

// alarms picks few edits that between them explain every input, and gives each input to one of them.
func (l *ledger) alarms() (alarms []*finding.Alarm, causes map[*finding.Alarm]cause) {
	type group struct {
		edit    *project.Mutant
		entries []*entry
		worth   int
	}
	byEdit, taken := map[*project.Mutant]*group{}, map[*entry]bool{}
	for _, e := range l.entries {
		for _, c := range e.causes {
			g := cmp.Or(byEdit[c.edits[0]], &group{edit: c.edits[0]})
			if byEdit[g.edit], g.worth = g, max(g.worth, l.worth(c)); !slices.Contains(g.entries[max(0, len(g.entries)-1):], e) {
				g.entries = append(g.entries, e)
			}
		}
	}
	left := slices.SortedFunc(maps.Values(byEdit), func(a, b *group) int {
		return cmp.Or(len(a.edit.Replacement)+len(a.edit.Original)-len(b.edit.Replacement)-len(b.edit.Original), cmp.Compare(a.edit.ID, b.edit.ID))
	})
	var picked []*group
	for len(left) > 0 {
		best := slices.MaxFunc(left, func(a, b *group) int { return a.worth*len(a.entries) - b.worth*len(b.entries) })
		for _, e := range best.entries {
			taken[e] = true
		}
		picked = append(picked, &group{best.edit, slices.Clone(best.entries), best.worth})
		left = slices.DeleteFunc(left, func(g *group) bool {
			g.entries = slices.DeleteFunc(g.entries, func(e *entry) bool { return taken[e] })
			return len(g.entries) == 0
		})
	}
	failing := func(e *entry) int { return map[bool]int{true: 1}[e.Failing] }
	for _, g := range picked {
		slices.SortStableFunc(g.entries, func(a, b *entry) int {
			return cmp.Or(failing(b)-failing(a), len(a.After)-len(b.After), len(a.Call)+len(a.Input)-len(b.Call)-len(b.Input))
		})
	}
	slices.SortStableFunc(picked, func(a, b *group) int { return cmp.Or(failing(b.entries[0])-failing(a.entries[0]), b.worth-a.worth) })

	alarms, causes = []*finding.Alarm{}, map[*finding.Alarm]cause{}
	for _, g := range picked {
		for _, e := range g.entries {
			c := e.causes[slices.IndexFunc(e.causes, func(c cause) bool { return c.edits[0] == g.edit })]
			a := e.alarm(c)
			alarms, causes[a] = append(alarms, a), c
		}
	}
	return alarms, causes
}

// alarm shows an entry by one of its causes.
func (e *entry) alarm(shown cause) *finding.Alarm {
	a, m := e.Alarm, shown.edits[0]
	own := system.Name(shown.variant)
	a.Edit, a.Differences = m.ID, shown.differences
	a.Variants = append([]string{own}, slices.DeleteFunc(slices.Clone(e.Variants), func(name string) bool { return name == own })...)
	if a.Function == "" {
		a.Package, a.Function = m.Package.Path, m.Function
	}
	for _, other := range shown.edits[1:] {
		a.With = append(a.With, other.ID)
	}
	for _, c := range e.causes {
		if len(c.edits) == 1 && c.edits[0] != m {
			a.Others = append(a.Others, c.edits[0].ID)
		}
	}
	return &a
}

// describe gives a report the edits that its alarms and fixes name.
func describe(set *system.Set, r *finding.Shadowing) error {
	named := map[string]bool{}
	for _, a := range r.Alarms {
		for _, id := range slices.Concat([]string{a.Edit}, a.With, a.Others) {
			named[id] = true
		}
	}
	for _, fix := range r.Fixes {
		named[fix.Edit] = true
	}
	r.Edits = []*finding.Mutant{}
	for _, m := range set.Edits() {
		if named[m.ID] {
			d, err := set.Describe(m)
			if err != nil {
				return err
			}
			r.Edits = append(r.Edits, d)
		}
	}
	return nil
}
