package checked

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/store"
)

// Vet runs a pass on some packages and their tests, and applies its fixes if asked. Whatever goes wrong is in the report.
func Vet(ctx context.Context, config Config, pass *analysis.Analyzer, fix bool) *finding.Vetting {
	r := &finding.Vetting{Version: finding.Version, Diagnostics: []finding.Diagnostic{}, Errors: []finding.Error{}}
	if err := vet(ctx, config, pass, fix, r); err != nil {
		r.Errors = append(r.Errors, finding.Error{Message: err.Error()})
	}
	return r
}

func vet(ctx context.Context, config Config, pass *analysis.Analyzer, fix bool, r *finding.Vetting) error {
	t, err := open(ctx, config)
	if err != nil {
		return err
	}
	loaded, err := t.tool.LoadTests(ctx, t.patterns)
	if err != nil || len(loaded) == 0 {
		_, unmatched := t.named(ctx)
		return cmp.Or(err, unmatched)
	}
	loaded = slices.DeleteFunc(loaded, func(pkg *packages.Package) bool {
		broken := pkg.IllTyped || len(pkg.Errors) > 0
		if broken {
			r.Errors = append(r.Errors, finding.Error{Message: t.explain(t.doesNotBuild(pkg)).Error()})
		}
		return broken
	})
	graph, err := gotool.Analyze(ctx, pass, loaded)
	if err != nil {
		return err
	}
	for _, action := range graph.Roots {
		u, edits := unit{Set: &contract.Set{Package: contract.Loaded(action.Package, "")}}, map[string][]source.Edit{}
		for _, d := range action.Diagnostics {
			at := u.Fset.Position(d.Pos)
			found := finding.Diagnostic{Place: finding.Place{File: t.relative(at.Filename), Line: at.Line, Column: at.Column}, Rule: cmp.Or(d.Category, "directive"), Message: d.Message}
			if len(d.SuggestedFixes) > 0 {
				e, name := d.SuggestedFixes[0].TextEdits[0], u.Position(d.Pos).Filename
				edit := source.Edit{Start: u.Position(e.Pos).Offset, End: u.Position(e.End).Offset, Text: string(e.NewText)}
				clashes := slices.ContainsFunc(edits[name], func(other source.Edit) bool { return other.Start < edit.End && edit.Start < other.End })
				found.Fix, found.Fixed = d.SuggestedFixes[0].Message, fix && !clashes && slices.Contains(action.Package.GoFiles, name)
				if found.Fixed {
					edits[name] = append(edits[name], edit)
				}
			}
			r.Diagnostics = append(r.Diagnostics, found)
		}
		for name, list := range edits {
			if err := u.apply(name, list); err != nil {
				return t.explain(err)
			}
		}
	}
	slices.SortStableFunc(r.Diagnostics, func(a, b finding.Diagnostic) int { return cmp.Compare(a.File, b.File) })
	return nil
}

func (u unit) apply(name string, edits []source.Edit) error {
	old, err := u.source(name)
	if err != nil {
		return err
	}
	return store.Replace(name, old, source.SpliceLines(old, edits...))
}
