package suggest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/store"
)

// write puts checks above their declarations, in the user's files.
func (s *sieve) write(checks []*contract.Check) error {
	edits := map[string][]source.Edit{}
	for _, c := range checks {
		start, doc := c.Head()
		at := s.pkg.Loaded.Fset.PositionFor(start, false)
		src, err := s.Source(at.Filename)
		if err != nil {
			return err
		}
		first, _ := source.Lines(src, at.Offset, at.Offset)
		indent, text := string(src[first:at.Offset]), "//nprog:"+c.String()+"\n"
		if strings.TrimSpace(indent) != "" {
			indent, text = "", "\n"+text
		}
		if again := slices.ContainsFunc(edits[at.Filename], func(e source.Edit) bool { return e.Start == at.Offset }); !again && indent == "" {
			text = contract.Separator(doc) + text
		}
		edits[at.Filename] = append(edits[at.Filename], source.Edit{Start: at.Offset, End: at.Offset, Text: text + indent})
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		old, _ := s.Source(name) // it has just been read
		if err := store.Replace(s.Sandbox.Unmap(name), old, source.SpliceLines(old, edits[name]...)); err != nil {
			return err
		}
		s.Report.Written = append(s.Report.Written, finding.Written{File: filepath.ToSlash(s.Relative(name)), Cases: len(edits[name])})
	}
	return nil
}
