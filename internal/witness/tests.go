package witness

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/store"
	"github.com/nprog/nprog/testgen"
)

// A TestFile is a file of the snapshot as it would be with more cases.
type TestFile struct {
	Path     string
	Old, New []byte // Old is nil for a new file
	// Tests names the test function of each witness that was added.
	Tests map[*Witness]string
	// Written is set once it is in the user's tree.
	Written finding.Written
}

// Write adds witnesses to the user's tests. It returns the files that it has written, also with an error.
func (f *Finder) Write(r *Result, witnesses []*Witness) ([]TestFile, error) {
	files, err := f.testFiles(r, witnesses)
	for i, file := range files {
		if err := store.Replace(f.project.Sandbox.Unmap(file.Path), file.Old, file.New); err != nil {
			return files[:i], err
		}
		files[i].Written = finding.Written{File: filepath.ToSlash(f.project.Relative(file.Path)), Cases: len(file.Tests)}
	}
	return files, err
}

// testFiles writes witnesses of a package as tests: a file beside each source file that declares their functions.
func (f *Finder) testFiles(r *Result, witnesses []*Witness) ([]TestFile, error) {
	var files []TestFile
	written := map[string][]byte{}
	sources, byFile := r.Package.Loaded.Syntax, map[int][]*Witness{}
	for _, w := range witnesses {
		pos := r.API.Subject(w.Steps).Pos
		at := slices.IndexFunc(sources, func(file *ast.File) bool { return file.FileStart <= pos && pos <= file.FileEnd })
		byFile[max(at, 0)] = append(byFile[max(at, 0)], w)
	}
	for _, at := range slices.Sorted(maps.Keys(byFile)) {
		file, err := f.testFile(r, sources[at], byFile[at], written)
		if err != nil {
			return nil, f.project.Explain(err)
		}
		if len(file.Tests) > 0 {
			files, written[file.Path] = append(files, file), file.New
		}
	}
	return files, nil
}

func (f *Finder) testFile(r *Result, syntax *ast.File, witnesses []*Witness, written map[string][]byte) (TestFile, error) {
	pkg, cases := r.Package, make([]testgen.Case, len(witnesses))
	for i, w := range witnesses {
		cases[i] = w.Case
	}
	name, tags := pkg.Loaded.Fset.File(syntax.FileStart).Name(), constraintsOf(syntax)
	if filepath.Dir(name) != pkg.Dir { // cgo's output, which names its source in a //line comment
		name, tags = pkg.Loaded.Fset.Position(syntax.Package).Filename, append(tags, "cgo")
	}
	base := strings.TrimSuffix(filepath.Base(name), ".go")
	for _, word := range []string{runtime.GOOS, runtime.GOARCH} {
		if strings.HasSuffix(strings.TrimSuffix(base, "_"+runtime.GOARCH), "_"+word) || strings.HasSuffix(base, "_"+word) {
			tags = append(tags, word)
		}
	}
	expr := strings.Join(tags, " && ")
	if parsed, err := constraint.Parse("//go:build " + expr); err == nil {
		expr = parsed.String()
	}

	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint(n) {
		file := TestFile{Path: filepath.Join(pkg.Dir, base+"_nprog"+suffix+"_test.go"), Tests: map[*Witness]string{}}
		var err error
		if file.Old, err = os.ReadFile(file.Path); errors.Is(err, fs.ErrNotExist) {
			file.Old = nil
		} else if err != nil {
			return file, err
		} else if !slices.Contains(pkg.TestFiles, file.Path) {
			continue // not part of this build
		}
		target := testgen.File{API: r.API, Name: file.Path, Source: file.Old, Constraint: expr, Taken: f.project.DeclaredByTests(pkg, written, file.Path, false)}
		var tests []string
		if file.New, tests, err = target.Add(cases); errors.Is(err, testgen.ErrNotOurs) {
			continue
		}
		for i, test := range tests {
			if test != "" {
				file.Tests[witnesses[i]] = test
			}
		}
		return file, err
	}
}

func constraintsOf(file *ast.File) []string {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if expr, err := constraint.Parse(c.Text); err == nil && c.Pos() < file.Package && constraint.IsGoBuild(c.Text) && contract.Untagged(expr) != nil {
				return []string{"(" + contract.Untagged(expr).String() + ")"}
			}
		}
	}
	return nil
}
