package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/store"
	"github.com/nprog/nprog/internal/witness"
)

// write adds the chosen findings to the tests.
func (r *run) write(findings map[*witness.Witness]*finding.Finding) error {
	named := func(ids []string, f *finding.Finding) bool {
		return slices.ContainsFunc(ids, func(id string) bool {
			return slices.ContainsFunc(f.Mutants, func(own string) bool { return project.HasID(own, id) })
		})
	}
	for _, id := range slices.Concat(r.Only, r.Except) {
		if !slices.ContainsFunc(r.report.Findings, func(f *finding.Finding) bool { return named([]string{id}, f) }) {
			return &project.IDError{Message: fmt.Sprintf("no finding has the id %s, so nothing was written; take the ids from a run with the same flags", id)}
		}
	}
	for _, found := range r.found {
		chosen := slices.DeleteFunc(slices.Clone(found.Witnesses), func(w *witness.Witness) bool {
			return w.Unwritable != "" || len(r.Only) > 0 && !named(r.Only, findings[w]) || named(r.Except, findings[w])
		})
		files, err := r.finder.Write(found, chosen)
		for _, file := range files {
			r.report.Written = append(r.report.Written, file.Written)
			for w := range file.Tests {
				findings[w].Written = true
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Apply puts a mutant into the user's source.
func Apply(ctx context.Context, config project.Config, id string) (*finding.Mutant, error) {
	p, err := project.Open(ctx, config)
	if err != nil {
		return nil, project.Interpret(ctx, err)
	}
	defer p.Close()
	m, err := lookUp(p, id)
	if err != nil {
		return nil, err
	}
	src, err := p.Source(m.Position.Filename)
	if err != nil {
		return nil, err
	}
	mutated, err := instrument.Apply(src, m.Mutant)
	if err == nil {
		err = store.Replace(p.Sandbox.Unmap(m.Position.Filename), src, mutated)
	}
	if err != nil {
		return nil, p.Explain(err)
	}
	return p.Describe(m, false)
}

func lookUp(p *project.Project, id string) (*project.Mutant, error) {
	var matches []*project.Mutant
	for _, pkg := range p.Packages {
		for _, m := range pkg.Mutants {
			if project.HasID(m.ID, id) {
				matches = append(matches, m)
			}
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return nil, &project.IDError{Message: fmt.Sprintf("%d mutants have an id that starts with %s; give more of it", len(matches), id)}
	}
	for _, pkg := range p.Packages {
		if pkg.Err != nil {
			return nil, fmt.Errorf("no mutant has the id %s, but %s could not be searched: %w", id, pkg.Path, pkg.Err)
		}
	}
	return nil, &project.IDError{Message: fmt.Sprintf("no mutant has the id %s. Its function may have changed; if not, give the packages, -tags, -seed and -donors of the run that showed it", id)}
}
