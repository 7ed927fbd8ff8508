// Package instrument writes mutants into Go source: as a patch that keeps every
// line's number, or as formatted source that people can keep. It runs nothing.
package instrument

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// Splice returns src, the file that m was found in, with m in it. Every line keeps its
// number, so a test that checks positions notices the mutant and nothing else.
func Splice(src []byte, m analyzer.Mutant) ([]byte, error) {
	edits, err := editsOf(src, m)
	if err != nil {
		return nil, err
	}
	return source.Splice(src, edits...), nil
}

// Patch returns what [Splice] does as a unified diff of the named file, for git apply.
func Patch(name string, src []byte, m analyzer.Mutant) (string, error) {
	edits, err := editsOf(src, m)
	if err != nil {
		return "", err
	}
	diff := make([]udiff.Edit, len(edits))
	for i, e := range edits {
		diff[i] = udiff.Edit{Start: e.Start, End: e.End, New: e.Text}
	}
	name = filepath.ToSlash(name)
	return udiff.ToUnified("a/"+name, "b/"+name, string(src), diff, udiff.DefaultContextLines)
}

func editsOf(src []byte, m analyzer.Mutant) ([]source.Edit, error) {
	if err := matches(src, m); err != nil {
		return nil, err
	}
	edits := source.Sorted(append(slices.Clone(m.Repairs), m.Edit))
	for i, e := range edits {
		// A removal takes its indentation along, unless a repair stands there.
		first, _ := source.Lines(src, e.Start, e.End)
		if e.Start < e.End && e.Text == source.Breaks(e.Text) && source.Alone(src, e.Start, e.End) && (i == 0 || edits[i-1].End < first) {
			edits[i].Start = first
		}
	}
	return edits, nil
}

var errStale = errors.New("the file is not the one that the mutant was found in")

func matches(src []byte, m analyzer.Mutant) error {
	start, end := m.Position.Offset, m.Position.Offset+len(m.Original)
	beyond := func(e source.Edit) bool { return e.End > len(src) }
	if end > len(src) || string(src[start:end]) != m.Original || beyond(m.Edit) || slices.ContainsFunc(m.Repairs, beyond) {
		return fmt.Errorf("%s: %w", m.Position, errStale)
	}
	return nil
}
