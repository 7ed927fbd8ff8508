package grade

import (
	"cmp"
	"errors"
	"go/token"
	"maps"
	"path/filepath"
	"slices"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
)

// probeOf returns -1 for a check that was woven nowhere.
func (t *Trial) probeOf(c *contract.Check) int {
	return slices.IndexFunc(t.watched.Probes, func(p enforce.Probe) bool { return p.Check == c && !p.Ghost.IsValid() })
}

// Violated reports whether the original has violated a check, on any input at all.
func (t *Trial) Violated(c *contract.Check) bool { return t.violated[t.probeOf(c)] }

// Caught lists the mutants on which a check fails.
func (t *Trial) Caught(c *contract.Check) []*project.Mutant { return t.caughtBy(t.probeOf(c)) }

func (t *Trial) caughtBy(probe int) []*project.Mutant {
	return t.where(func(m *project.Mutant) bool { _, caught := t.faults[m].Caught[probe]; return caught })
}

func (t *Trial) where(holds func(*project.Mutant) bool) []*project.Mutant {
	return slices.DeleteFunc(slices.Clone(t.mutants), func(m *project.Mutant) bool { return !holds(m) })
}

// scope names the functions whose faults a check is there to catch.
func (t *Trial) scope(c *contract.Check) map[string]bool {
	functions := map[*contract.Function]bool{}
	for _, fn := range t.set.Functions {
		switch {
		case c.Type != nil:
			if duty := c.Type.DutyOf(fn); duty.After || len(duty.Results) > 0 {
				maps.Copy(functions, t.set.Callees(fn))
			}
		case c.Kind == contract.Requires:
			functions[fn] = t.set.Calls(fn, c.Func)
		case fn == c.Func:
			functions = t.set.Callees(fn)
		}
	}
	names := map[string]bool{}
	for fn, in := range functions {
		names[fn.Name] = in
	}
	return names
}

// Grade classes a check.
func (t *Trial) Grade(c *contract.Check) (g *finding.Grade, err error) {
	at, probe, scope := t.set.Position(c.Pos), t.probeOf(c), t.scope(c)
	g = &finding.Grade{
		Package: t.pkg.Path, Place: finding.Place{File: filepath.ToSlash(t.Relative(at.Filename)), Line: at.Line, Column: at.Column},
		Function: c.Subject(), Check: c.String(),
	}
	if alarm, ok := t.alarms[probe]; ok {
		g.Class, g.Alarm = finding.FalseAlarm, &alarm
		return g, nil
	}
	example := func(mutants []*project.Mutant, probe int) *finding.Fault {
		if len(mutants) == 0 {
			return nil
		}
		m := slices.MinFunc(mutants, func(a, b *project.Mutant) int {
			return cmp.Or(t.obscurity(a, scope)-t.obscurity(b, scope), len(t.faults[a].Caught[probe])-len(t.faults[b].Caught[probe]))
		})
		d, failure := t.Describe(m, false)
		err = errors.Join(err, failure)
		return &finding.Fault{Mutant: d, Call: t.faults[m].Caught[probe]}
	}
	caught := t.caughtBy(probe)
	missed := t.where(func(m *project.Mutant) bool {
		return scope[m.Function] && t.faults[m].Differs && slices.Contains(t.faults[m].Present, probe) && !slices.Contains(caught, m)
	})
	g.Caught, g.Missed, g.Catch, g.Miss = len(caught), len(missed), example(caught, probe), example(missed, probe)
	g.Unseen = len(slices.DeleteFunc(slices.Clone(caught), func(m *project.Mutant) bool { return t.faults[m].Differs }))
	for ghost, p := range t.watched.Probes {
		// A ghost that fails on the original stands where the assertion does not belong.
		if p.Check != c || p.Ghost == token.NoPos || t.violated[ghost] {
			continue
		}
		if more := slices.DeleteFunc(t.caughtBy(ghost), func(m *project.Mutant) bool { return slices.Contains(caught, m) }); len(more) > 0 {
			g.Bypasses = append(g.Bypasses, finding.Bypass{Line: t.set.Position(p.Ghost).Line, Faults: len(more), Example: *example(more, ghost)})
		}
	}
	switch g.Class = finding.Unjudged; {
	case g.Caught > 0:
		g.Class = finding.Effective
	case g.Missed+len(g.Bypasses) > 0:
		g.Class = finding.Ineffective
	case !t.evaluated[probe]:
		g.Reason = "no test or generated input came to it"
	case !slices.Contains(slices.Collect(maps.Values(scope)), true):
		g.Reason = "it checks callers, and the package has none"
	default:
		g.Reason = "no fault in the code that it checks showed while it ran"
	}
	return g, err
}

// obscurity ranks examples. One that only a check can see says the most, and a stray statement the least.
func (t *Trial) obscurity(m *project.Mutant, scope map[string]bool) (n int) {
	for weight, holds := range map[int]bool{1: t.faults[m].Differs, 2: !scope[m.Function], 4: m.Operator == analyzer.Append} {
		if holds {
			n += weight
		}
	}
	return n
}

// tabulate counts the faults by what has found them. A check that fails on the original finds none.
func (t *Trial) tabulate(table *finding.Faults) {
	for _, f := range t.faults {
		caught := false
		for probe := range f.Caught {
			_, alarms := t.alarms[probe]
			caught = caught || !alarms && !t.watched.Probes[probe].Ghost.IsValid()
		}
		switch {
		case caught && f.Differs:
			table.Both++
		case caught:
			table.ChecksOnly++
		case f.Differs:
			table.OutputOnly++
		default:
			table.Neither++
		}
	}
}
