package project

import (
	"go/ast"
	"go/token"
	"maps"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/source"
)

// A Mutant is one of a package's.
type Mutant struct {
	analyzer.Mutant
	Package *Package
}

// Enclosing returns the nodes around a position, from the innermost to the file.
func (pkg *Package) Enclosing(at token.Position) ([]ast.Node, token.Pos) {
	file := pkg.syntaxOf(at.Filename)
	if file == nil {
		return nil, token.NoPos
	}
	pos := pkg.Loaded.Fset.File(file.FileStart).Pos(at.Offset)
	path, _ := astutil.PathEnclosingInterval(file, pos, pos+1)
	return path, pos
}

// StatementAt returns the outermost node that starts at a position.
func (pkg *Package) StatementAt(at token.Position) (stmt ast.Node) {
	path, pos := pkg.Enclosing(at)
	for _, n := range path {
		if n.Pos() == pos {
			stmt = n
		}
	}
	return stmt
}

// Sources returns the files that a package is compiled from, by path.
func (p *Project) Sources(pkg *Package) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, name := range pkg.Loaded.CompiledGoFiles {
		if files[name], err = p.Source(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Apply returns, by path, the files that some mutants change, with all of them written in.
func (p *Project) Apply(mutants []*Mutant) (map[string][]byte, error) {
	changed := map[string][]byte{}
	for _, pkg := range p.Packages {
		var own []analyzer.Mutant
		for _, m := range mutants {
			if m.Package == pkg {
				own = append(own, m.Mutant)
			}
		}
		if len(own) == 0 {
			continue
		}
		files, err := p.Sources(pkg)
		if err != nil {
			return nil, err
		}
		applied, err := instrument.ApplyAll(pkg.Loaded.Types, files, own)
		if err != nil {
			return nil, err
		}
		maps.Copy(changed, applied)
	}
	return changed, nil
}

// Describe returns a mutant as reports have it, without a verdict.
func (p *Project) Describe(m *Mutant, patch bool) (*finding.Mutant, error) {
	place := func(pos token.Position) finding.Place {
		return finding.Place{File: filepath.ToSlash(p.Relative(pos.Filename)), Line: pos.Line, Column: pos.Column}
	}
	src, err := p.Source(m.Position.Filename)
	if err != nil {
		return nil, err
	}
	d := &finding.Mutant{
		ID: m.ID, Package: m.Package.Path, Place: place(m.Position), Function: m.Function,
		Operator: string(m.Operator), Original: m.Original, Replacement: m.Replacement, Diff: diff(src, m.Mutant),
	}
	if m.Donor.IsValid() {
		d.Donor = new(place(m.Donor))
	}
	if patch {
		d.Patch, err = instrument.Patch(d.File, src, m.Mutant)
	}
	return d, err
}

// diff shows an edit without its repairs and its indentation.
func diff(src []byte, m analyzer.Mutant) (lines []string) {
	first, last := source.Lines(src, m.Position.Offset, m.Position.Offset+len(m.Original))
	before := string(src[first:last])
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	add := func(mark, code string) {
		for line := range strings.Lines(code) {
			lines = append(lines, mark+strings.TrimRight(strings.TrimPrefix(line, indent), "\r\n"))
		}
	}
	switch {
	case m.Host.Kind == analyzer.BeforeHost:
		next, _, _ := strings.Cut(m.Original, "\n")
		add("+", strings.TrimSuffix(m.Edit.Text, "; "))
		add(" ", next)
	case m.Operator == analyzer.Delete:
		add("-", m.Original)
	case m.Operator == analyzer.Append:
		add(" ", m.Original)
		add("+", strings.TrimPrefix(m.Edit.Text, "; "))
	default:
		add("-", before)
		add("+", string(src[first:m.Edit.Start])+m.Edit.Text+string(src[m.Edit.End:last]))
	}
	return lines
}

// An IDError says that an id given by the user names nothing, or more than one thing.
type IDError struct{ Message string }

func (e *IDError) Error() string { return e.Message }

// shortestID is the length below which the start of an id is not taken for it.
const shortestID = 4

// HasID reports whether what a user has given names an id.
func HasID(id, given string) bool {
	return len(given) >= shortestID && strings.HasPrefix(id, strings.ToLower(given))
}
