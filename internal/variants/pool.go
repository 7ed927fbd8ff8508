package variants

import (
	"cmp"
	"context"
	"go/ast"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/internal/witness"
)

// A pool holds the mutants of a package that variants can be made of.
type pool struct {
	pkg     *project.Package
	mutants []*project.Mutant // the most wanted first
	witness map[*project.Mutant]*witness.Witness

	judged, unnoticed, inert int
}

// gather judges the mutants, and fills the pools.
func (b *builder) gather(ctx context.Context) (err error) {
	job := verdict.Job{Options: b.Verdict, Progress: b.Progress}
	if b.Paper {
		job.Covered = b.Mutants
	}
	for _, pkg := range b.project.Packages {
		if job.Mutants = append(job.Mutants, b.candidates(pkg)...); pkg.Err == nil && len(pkg.TestFiles) > 0 {
			job.Suites = append(job.Suites, pkg)
		}
	}
	if b.judged, err = verdict.Judge(ctx, b.project, job); err != nil {
		return err
	}
	b.report.Notes = append(b.report.Notes, b.judged.Notes...)
	total := 0
	for _, pkg := range b.project.Packages {
		if failure := cmp.Or(pkg.Err, b.judged.Failures[pkg]); failure != nil {
			b.fail(pkg.Path, failure)
			pkg.Err = failure
			continue
		}
		p := b.poolOf(pkg, job.Mutants)
		// A stored system is replaced even by an empty one, since the tests may have killed all its edits.
		if _, err := os.Stat(system.Path(pkg.Dir)); err == nil || len(p.mutants) > 0 {
			b.pools, total = append(b.pools, p), total+len(p.mutants)
		}
	}
	if b.Paper || b.Search.Effort == 0 {
		return nil
	}
	finder, step := witness.NewFinder(b.project, b.Search), b.Progress.Stage("searching for witnesses", total)
	for _, p := range b.pools {
		found, err := finder.Search(ctx, p.pkg, p.mutants, step)
		if err != nil {
			return err
		}
		p.rank(found)
	}
	return nil
}

// random gives each package numbers of its own, whatever else is built.
func (b *builder) random(pkg *project.Package) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(pkg.Path))
	return rand.New(rand.NewPCG(b.Verdict.Seed, hash.Sum64()))
}

// candidates returns the mutants to judge. A variant is a setting of switches, so they must have one.
func (b *builder) candidates(pkg *project.Package) []*project.Mutant {
	all := slices.DeleteFunc(slices.Clone(pkg.Mutants), func(m *project.Mutant) bool { return m.Equivalent || m.Host.Kind == analyzer.NoHost })
	if b.Mutants == 0 {
		return all
	}
	random := b.random(pkg)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if !b.Paper {
		return all[:min(len(all), b.Mutants)]
	}
	// A coin picks the operator, since there are far more appends.
	var kinds [2][]*project.Mutant
	for _, m := range all {
		kind := map[bool]int{true: 1}[m.Operator == analyzer.Append]
		kinds[kind] = append(kinds[kind], m)
	}
	all = all[:0]
	for len(kinds[0]) > 0 && len(kinds[1]) > 0 {
		kind := &kinds[random.IntN(2)]
		all, *kind = append(all, (*kind)[0]), (*kind)[1:]
	}
	return slices.Concat(all, kinds[0], kinds[1])
}

func (b *builder) poolOf(pkg *project.Package, mutants []*project.Mutant) *pool {
	p := &pool{pkg: pkg, witness: map[*project.Mutant]*witness.Witness{}}
	var inMain []*project.Mutant
	tested := false
	for _, m := range mutants {
		v, judged := b.judged.Verdicts[m]
		if m.Package != pkg || !judged {
			continue
		}
		p.judged++
		tested = tested || v.Status != finding.Uncovered
		switch {
		case !v.Status.Unnoticed():
			continue
		case v.Status == finding.Uncovered && startsProgram(m):
			inMain = append(inMain, m)
		case v.Status == finding.Uncovered || b.judged.Switched(m):
			p.mutants = append(p.mutants, m)
		}
		p.unnoticed++
	}
	if len(p.mutants) == 0 && !tested {
		p.mutants = inMain
	}
	if !tested && len(p.mutants) > 0 {
		b.note(pkg, "no test runs its code, so its variants will differ on most inputs")
	}
	return p
}

// startsProgram reports whether a mutant is in main itself, where an untested one would raise an alarm on every input.
func startsProgram(m *project.Mutant) bool {
	if m.Package.Name != "main" || m.Function != "main" {
		return false
	}
	path, _ := m.Package.Enclosing(m.Position)
	return !slices.ContainsFunc(path, func(n ast.Node) bool { _, closure := n.(*ast.FuncLit); return closure })
}

// rank drops the mutants that were reached and never changed state. Of the rest, one of
// each witness comes first, then another of each, and so on; those with none come third.
func (p *pool) rank(found *witness.Result) {
	round := map[*project.Mutant]int{}
	for _, w := range found.Witnesses {
		// A small edit leaves room for more around it.
		for i, m := range slices.SortedStableFunc(slices.Values(w.Mutants), func(a, b *project.Mutant) int { return span(a) - span(b) }) {
			p.witness[m], round[m] = w, i+min(i/2, 1)
		}
	}
	p.mutants = slices.DeleteFunc(p.mutants, func(m *project.Mutant) bool {
		kind := found.Misses[m].Kind
		if kind == finding.Inert {
			p.inert++
		} else if p.witness[m] == nil {
			round[m] = 2
		}
		return kind == finding.Inert
	})
	// Where one place has more mutants than there are variants, their ids make an even choice.
	slices.SortFunc(p.mutants, func(a, b *project.Mutant) int {
		return cmp.Or(round[a]-round[b], span(a)-span(b), cmp.Compare(a.ID, b.ID))
	})
}

func span(m *project.Mutant) int { return m.Host.End - m.Host.Start }
