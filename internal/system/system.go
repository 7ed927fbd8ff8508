// Package system stores the variants of a package, and finds their edits again in source that may have changed since.
package system

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/store"
)

// A System is the variants of one package.
type System struct {
	Package   *project.Package
	Algorithm string
	Variants  [][]*project.Mutant
	Uncovered map[*project.Mutant]bool
	Known     map[*project.Mutant]Known
	// Retired counts, by function, the stored edits that no longer apply.
	Retired map[string]int
}

// Known are the gaps of an edit: where it changes a result, and the tests that validated it let that pass.
type Known struct {
	Calls []string `json:"known,omitempty"`       // hashes
	Tests []string `json:"known_tests,omitempty"` // with too many calls to list
}

// New returns a system with no variants.
func New(pkg *project.Package, algorithm string) *System {
	return &System{pkg, algorithm, nil, map[*project.Mutant]bool{}, map[*project.Mutant]Known{}, map[string]int{}}
}

// Path returns the file that holds the system of the package in a directory.
func Path(dir string) string { return filepath.Join(dir, "testdata", "nprog", "variants.json") }

// Edits lists the mutants of all variants, in the order of the source.
func (s *System) Edits() []*project.Mutant {
	used := map[*project.Mutant]bool{}
	for _, m := range slices.Concat(s.Variants...) {
		used[m] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Package.Mutants), func(m *project.Mutant) bool { return !used[m] })
}

// Save writes the system into the user's tree.
func (s *System) Save(p *project.Project) error {
	_, old, err := read(Path(s.Package.Dir), p.Relative(Path(s.Package.Dir)))
	if err != nil && (old == nil || errors.Is(err, errLater)) {
		return err
	}
	file, hashes, numbers := stored{Algorithm: s.Algorithm, Variants: len(s.Variants)}, hasher{p, map[ast.Node]string{}}, map[*project.Mutant][]int{}
	for i, variant := range s.Variants {
		for _, m := range variant {
			numbers[m] = append(numbers[m], i+1)
		}
	}
	for _, m := range s.Edits() {
		if n := len(file.Functions); n == 0 || file.Functions[n-1].Hash != hashes.of(m) {
			file.Functions = append(file.Functions, storedFunction{Name: m.Function, Hash: hashes.of(m)})
		}
		e := storedEdit{ID: m.ID, Operator: m.Operator, Variants: numbers[m], Uncovered: s.Uncovered[m], Known: s.Known[m]}
		if m.Operator == analyzer.Append {
			e.Donor = strings.TrimPrefix(m.Edit.Text, "; ")
		}
		last := &file.Functions[len(file.Functions)-1]
		last.Edits = append(last.Edits, e)
	}
	path := Path(p.Sandbox.Unmap(s.Package.Dir))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return store.Replace(path, old, file.encode())
}

// Earlier returns the gaps that a package's stored system knows, by the id of the edit. Its error
// is that of a file which [System.Save] would refuse to replace.
func Earlier(p *project.Project, pkg *project.Package) (map[string]Known, error) {
	file, text, err := read(Path(pkg.Dir), p.Relative(Path(pkg.Dir)))
	if err != nil && (text == nil || errors.Is(err, errLater)) {
		return nil, err
	}
	known := map[string]Known{}
	for i := 0; file != nil && i < len(file.Functions); i++ {
		for _, e := range file.Functions[i].Edits {
			known[e.ID] = e.Known
		}
	}
	return known, nil
}

// resolve keeps the stored edits whose function is as it was.
func (file *stored) resolve(p *project.Project, pkg *project.Package) *System {
	s, hashes, byID := New(pkg, file.Algorithm), hasher{p, map[ast.Node]string{}}, map[string]*project.Mutant{}
	s.Variants = make([][]*project.Mutant, file.Variants)
	for _, m := range pkg.Mutants {
		byID[m.ID] = m
	}
	for _, fn := range file.Functions {
		for _, e := range fn.Edits {
			m := byID[e.ID]
			if m == nil || hashes.of(m) != fn.Hash {
				s.Retired[fn.Name]++
				continue
			}
			s.Uncovered[m], s.Known[m] = e.Uncovered, e.Known
			for _, n := range e.Variants {
				if Fits(s.Variants[n-1], m) { // a merge may have brought two together
					s.Variants[n-1] = append(s.Variants[n-1], m)
				}
			}
		}
	}
	return s
}

// Fits reports whether a mutant overlaps none of a variant's.
func Fits(variant []*project.Mutant, m *project.Mutant) bool {
	return !slices.ContainsFunc(variant, func(other *project.Mutant) bool {
		return other.Function == m.Function && instrument.Overlap(other.Mutant, m.Mutant)
	})
}

// A hasher sums up the declarations that mutants are in. Comments and layout do not count.
type hasher struct {
	project *project.Project
	sums    map[ast.Node]string
}

func (h hasher) of(m *project.Mutant) string {
	path, _ := m.Package.Enclosing(m.Position)
	decl := path[len(path)-2]
	if _, group := decl.(*ast.GenDecl); group {
		decl = path[len(path)-3]
	}
	if h.sums[decl] == "" {
		src, _ := h.project.Source(m.Position.Filename) // the mutant was found in it
		tok := m.Package.Loaded.Fset.File(decl.Pos())
		tokens := source.Tokens(string(src[tok.Offset(decl.Pos()):tok.Offset(decl.End())]))
		sum := sha256.Sum256([]byte(strings.ReplaceAll(strings.Join(tokens, " "), "\r", "")))
		h.sums[decl] = fmt.Sprintf("%x", sum[:5])
	}
	return h.sums[decl]
}
