// Package suggest proposes checks. It makes many candidates from the types of a package, keeps those that
// hold under its tests and on generated inputs, and ranks them by the mutants that they catch.
package suggest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/grade"
	"github.com/nprog/nprog/internal/lint"
	"github.com/nprog/nprog/internal/project"
)

// Options say how to suggest.
type Options struct {
	grade.Options
	Most  int // suggestions for each package; 0 for all
	Write bool
}

// leastRuns is how often the search must have evaluated a candidate for its holding to mean something.
const leastRuns = 100

// A sieve is the work on one package.
type sieve struct {
	*grade.Grader
	pkg        *project.Package
	counts     *finding.Candidates
	candidates []candidate
}

// Suggest proposes checks for some packages. Whatever goes wrong is in the report.
func Suggest(ctx context.Context, opts Options) *finding.Grading {
	counts := &finding.Candidates{}
	r := grade.Each(ctx, opts.Options, func(g *grade.Grader, pkg *project.Package) error {
		set := g.Checks(pkg)
		if err := set.Err(); err != nil {
			return err
		}
		s := &sieve{g, pkg, counts, candidatesOf(set)}
		if err := s.sift(ctx); err != nil || len(s.candidates) == 0 {
			return err
		}
		best, err := s.rank(ctx, opts.Most)
		if err != nil || !opts.Write {
			return err
		}
		return s.write(best)
	})
	r.Candidates = counts
	return r
}

// read returns the user's checks with the candidates, and drops the candidates that do not compile or that vet would object to.
func (s *sieve) read() (*contract.Set, map[contract.Proposal]*contract.Check) {
	var proposals []contract.Proposal
	for _, c := range s.candidates {
		proposals = append(proposals, c.Proposal)
	}
	set, checks := s.Checks(s.pkg, proposals...), map[contract.Proposal]*contract.Check{}
	set.Drop(func(c *contract.Check) bool {
		return c.Proposal != nil && !strings.HasSuffix(c.Text, canaryClaim) && len(lint.Checks(set, c)) > 0
	})
	for _, c := range set.Checks {
		if c.Proposal != nil {
			checks[*c.Proposal] = c
		}
	}
	s.drop(new(int), func(c candidate) bool { return checks[c.Proposal] == nil })
	return set, checks
}

// drop removes some candidates, and counts those that were meant as suggestions.
func (s *sieve) drop(count *int, unwanted func(candidate) bool) {
	s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool {
		drops := unwanted(c)
		if drops && !c.canary {
			*count++
		}
		return drops
	})
}

// sift keeps the candidates that hold, and not for want of a case.
func (s *sieve) sift(ctx context.Context) error {
	set, checks := s.read()
	if len(s.candidates) == 0 {
		return nil
	}
	watched, err := s.Watch(s.pkg, enforce.Weaver{Quiet: true}, set)
	if err != nil {
		return err
	}
	tests, err := s.Observe(ctx, s.pkg, watched, nil)
	if err != nil {
		return err
	}
	probes, failed := map[*contract.Check]int{}, map[int]bool{}
	for i, p := range watched.Probes {
		_, violated := tests.Violated[i]
		probes[p.Check], failed[i] = i, violated && p.Proposal != nil
	}
	s.Progress.Stage("looking for inputs that falsify the candidates", 1)
	survey, err := s.Finder.Sift(ctx, s.pkg, watched, failed)
	if err != nil {
		return err
	}
	s.Note(s.pkg, survey)
	s.drop(new(int), func(c candidate) bool { _, woven := probes[checks[c.Proposal]]; return !woven })
	probe := func(c candidate) int { return probes[checks[c.Proposal]] }
	met := map[situation]bool{}
	for _, c := range s.candidates {
		if !c.canary {
			s.counts.Tried++
		} else if failed[probe(c)] || survey.Violated[probe(c)] {
			met[c.situation] = true
		}
	}
	s.drop(&s.counts.ByTests, func(c candidate) bool { return c.canary || failed[probe(c)] })
	s.drop(&s.counts.BySearch, func(c candidate) bool { return survey.Violated[probe(c)] })
	s.drop(&s.counts.Untried, func(c candidate) bool {
		return survey.Evaluated[probe(c)] < leastRuns || c.condition != "" && !met[c.situation]
	})
	always := map[contract.Proposal]bool{}
	for _, c := range s.candidates {
		always[c.Proposal] = true
	}
	s.drop(&s.counts.Redundant, func(c candidate) bool {
		return c.condition != "" && always[contract.Proposal{Target: c.Target, Kind: c.Kind, Text: c.claim}]
	})
	return nil
}

// rank reports the best candidates that a last search, with only them in place, does not falsify.
func (s *sieve) rank(ctx context.Context, most int) (best []*contract.Check, _ error) {
	const rounds = 4
	set, checks := s.read()
	t, err := s.Try(ctx, s.pkg, set)
	if err != nil {
		return nil, err
	}
	s.drop(&s.counts.BySearch, func(c candidate) bool { return t.Violated(checks[c.Proposal]) })
	caught, covered := map[contract.Proposal][]*project.Mutant{}, map[*project.Mutant]bool{}
	for _, c := range s.candidates {
		caught[c.Proposal] = t.Caught(checks[c.Proposal])
	}
	for _, c := range set.Checks {
		if c.Proposal == nil && !t.Violated(c) {
			cover(covered, t.Caught(c))
		}
	}
	slices.SortStableFunc(s.candidates, func(a, b candidate) int {
		return cmp.Or(len(caught[b.Proposal])-len(caught[a.Proposal]), len(a.Text)-len(b.Text))
	})
	var useful, chosen []candidate
	for round, settled := 0, false; round < rounds && !settled; round++ {
		// Each has to catch a mutant that no check before it does.
		sofar := maps.Clone(covered)
		useful = slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return !cover(sofar, caught[c.Proposal]) })
		chosen = slices.Clone(useful[:min(len(useful), cmp.Or(most, len(useful)))])
		falsified, err := s.falsify(ctx, chosen)
		if err != nil {
			return nil, err
		}
		falls := func(c candidate) bool { return falsified[c.Proposal] }
		s.drop(&s.counts.BySearch, falls)
		useful, chosen, settled = slices.DeleteFunc(useful, falls), slices.DeleteFunc(chosen, falls), len(falsified) == 0
	}
	s.counts.Redundant, s.counts.BeyondMost = s.counts.Redundant+len(s.candidates)-len(useful), s.counts.BeyondMost+len(useful)-len(chosen)
	for _, c := range chosen {
		g, err := t.Grade(checks[c.Proposal])
		if err != nil {
			return nil, err
		}
		g.Unseen, g.Missed, g.Miss = 0, 0, nil // the tests have not been asked
		best, s.Report.Checks = append(best, checks[c.Proposal]), append(s.Report.Checks, g)
	}
	return best, nil
}

// cover adds mutants to a set, and reports whether any was new.
func cover(covered map[*project.Mutant]bool, mutants []*project.Mutant) bool {
	before := len(covered)
	for _, m := range mutants {
		covered[m] = true
	}
	return len(covered) > before
}

// falsify searches as grade would once some candidates are written. With few checks to evaluate, it gets further than before.
func (s *sieve) falsify(ctx context.Context, chosen []candidate) (map[contract.Proposal]bool, error) {
	if len(chosen) == 0 {
		return nil, nil
	}
	set, _ := (&sieve{s.Grader, s.pkg, s.counts, slices.Clone(chosen)}).read()
	violated, err := s.Violations(ctx, s.pkg, set)
	falsified := map[contract.Proposal]bool{}
	for _, c := range violated {
		if c.Proposal != nil {
			falsified[*c.Proposal] = true
		}
	}
	return falsified, err
}
