package variants

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/store"
	"github.com/nprog/nprog/internal/system"
)

// Show returns a report with the edits of one variant. If asked to, it also puts them into the user's source.
func Show(ctx context.Context, config project.Config, variant int, apply bool) (*finding.Report, error) {
	set, err := system.Open(ctx, config)
	if err != nil {
		return nil, project.Interpret(ctx, err)
	}
	defer set.Close()
	set.Systems = slices.DeleteFunc(set.Systems, func(s *system.System) bool { return s.Package.Imported })
	all := set.Variants()
	if variant < 0 || variant >= len(all) {
		return nil, &project.IDError{Message: fmt.Sprintf("there is no variant %s; these packages have %d", system.Name(variant), len(all))}
	}
	r := finding.NewReport()
	r.Notes = append(r.Notes, set.Notes()...)
	edits := slices.DeleteFunc(set.Edits(), func(m *project.Mutant) bool { return !slices.Contains(all[variant], m) })
	for _, m := range edits {
		d, err := set.Describe(m)
		if err != nil {
			return nil, err
		}
		r.Mutants = append(r.Mutants, d)
	}
	if !apply {
		return r, nil
	}
	if len(edits) == 0 {
		return nil, fmt.Errorf("%s has no edit left, since their functions have changed; run nprog-gen variants", system.Name(variant))
	}
	files, err := set.Apply(edits)
	if err != nil {
		return nil, set.Explain(err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		old, _ := set.Source(name) // it has just been read
		if err := store.Replace(set.Sandbox.Unmap(name), old, files[name]); err != nil {
			return nil, set.Explain(err)
		}
	}
	return r, nil
}
