package witness

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/verdict"
	"github.com/nprog/nprog/testgen"
)

// A TestFile is a file of the snapshot as it would be with more cases.
type TestFile struct {
	Path     string
	Old, New []byte // Old is nil for a new file
	// Tests names the test function of each witness that was added.
	Tests map[*Witness]string
}

// TestFiles writes witnesses of a package as tests: a file beside each source file that declares their functions.
func (f *Finder) TestFiles(r *Result, witnesses []*Witness) ([]TestFile, error) {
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
		target := testgen.File{API: r.API, Name: file.Path, Source: file.Old, Constraint: expr, Taken: declaredByTests(f.project, pkg, written, file.Path)}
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
			if expr, err := constraint.Parse(c.Text); err == nil && c.Pos() < file.Package && constraint.IsGoBuild(c.Text) {
				return []string{"(" + expr.String() + ")"}
			}
		}
	}
	return nil
}

// declaredByTests returns a test of whether a name is declared in any test file of a
// package's directory but one, whatever its build constraints.
func declaredByTests(p *project.Project, pkg *project.Package, written map[string][]byte, except string) func(string) bool {
	files := map[string][]byte{}
	entries, _ := os.ReadDir(pkg.Dir) // a clash that is missed here shows when the tests are built
	for _, e := range entries {
		if path := filepath.Join(pkg.Dir, e.Name()); strings.HasSuffix(path, "_test.go") {
			files[path], _ = p.Source(path)
		}
	}
	maps.Copy(files, written)
	delete(files, except)
	names := map[string]bool{}
	for path, text := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for name, declared := range source.Declared(tree) {
			names[name] = names[name] || declared && (strings.HasSuffix(tree.Name.Name, "_test") || pkg.Name == "main" || strings.HasPrefix(name, "Test"))
		}
	}
	return func(name string) bool { return names[name] }
}

// Check builds the tests that the witnesses would become. Those that fail on the original, or
// let one of their mutants live, become unwritable. Together says whether to run the package's
// other tests along with them, which is slower, but shows where they disturb each other.
func (f *Finder) Check(ctx context.Context, r *Result, opts verdict.Options, together bool) error {
	opts.Verify = 0
	for {
		writable := slices.DeleteFunc(slices.Clone(r.Witnesses), func(w *Witness) bool { return w.Unwritable != "" })
		files, err := f.TestFiles(r, writable)
		if err != nil {
			return err
		}
		job := verdict.Job{Options: opts, Suites: []*project.Package{r.Package}, Tests: map[string][]byte{}, Killers: map[*project.Mutant]string{}}
		testOf := map[*Witness]string{}
		for _, file := range files {
			job.Tests[file.Path] = file.New
			maps.Copy(testOf, file.Tests)
		}
		for _, w := range writable {
			if testOf[w] == "" {
				w.Unwritable = "the tests have this call already"
				continue
			}
			for _, m := range w.Mutants {
				job.Mutants, job.Killers[m] = append(job.Mutants, m), testOf[w]
			}
		}
		if len(files) == 0 {
			break
		}
		names := slices.Compact(slices.Sorted(maps.Values(testOf)))
		job.Flags = f.flagsFor(names, together)
		judged, err := verdict.Judge(ctx, f.project, job)
		if err != nil {
			return err
		}
		failure := judged.Failures[r.Package]
		if failure == nil && !blame(testOf, judged.Flaky, "its test passes only sometimes") {
			r.keep(func(w *Witness, i int) bool {
				// A test that is held up by another of its rows fails either way: in time, or by its time.
				v := judged.Verdicts[w.Mutants[i]]
				return w.Unwritable != "" || v.Status == finding.Killed || v.Reason == verdict.LongRunning && !w.Not[i].Hangs()
			})
			break
		}
		if failed, ok := errors.AsType[*verdict.TestFailure](failure); failure == nil || ok && blame(testOf, failed.Tests, "its test fails among the others, so the result depends on more than the arguments") {
			continue
		}
		// Some test disturbs the user's, or does not compile. Halving finds those that are fine.
		if err := f.checkInHalves(ctx, r, testOf, names, opts, together, failure); err != nil {
			return err
		}
		r.halved = true // what is left has yet to pass as a whole
	}
	// Only a test can tell a mutant that never returns from a slow one.
	r.keep(func(w *Witness, i int) bool { return w.Unwritable == "" || !w.Not[i].Hangs() })
	return nil
}

// flagsFor returns the user's flags, changed to run the tests named: alone, or together with those that the user chose.
func (f *Finder) flagsFor(names []string, together bool) *gotool.Flags {
	flags, ours := f.project.Flags, "^("+strings.Join(names, "|")+")$"
	skip, err := regexp.Compile(flags.Skip)
	switch skipped := flags.Skip != "" && (err != nil || slices.ContainsFunc(names, skip.MatchString)); {
	case !together || skipped:
		flags.Run, flags.Skip = ours, ""
	case flags.Run != "":
		flags.Run += "|" + ours
	}
	return &flags
}

func (f *Finder) checkInHalves(ctx context.Context, r *Result, testOf map[*Witness]string, names []string, opts verdict.Options, together bool, failure error) error {
	if len(names) == 1 || r.halved {
		first, _, _ := strings.Cut(failure.Error(), "\n")
		blame(testOf, names, "with its test, "+strings.TrimSuffix(strings.TrimSuffix(first, ":"), " with no mutant"))
		return nil
	}
	for half := range slices.Chunk(names, (len(names)+1)/2) {
		part := *r
		part.Witnesses = slices.DeleteFunc(slices.Clone(r.Witnesses), func(w *Witness) bool { return !slices.Contains(half, testOf[w]) })
		if err := f.Check(ctx, &part, opts, together); err != nil {
			return err
		}
	}
	return nil
}

// blame makes the witnesses in some tests unwritable, and reports whether there were any.
func blame(testOf map[*Witness]string, tests []string, why string) (found bool) {
	for w, name := range testOf {
		if slices.Contains(tests, name) {
			w.Unwritable, found = why, true
		}
	}
	return found
}

// keep drops the mutants that do not satisfy ok from their witnesses, and then witnesses without any.
func (r *Result) keep(ok func(w *Witness, i int) bool) {
	r.Witnesses = slices.DeleteFunc(r.Witnesses, func(w *Witness) bool {
		for i := len(w.Mutants) - 1; i >= 0; i-- {
			if ok(w, i) {
				continue
			}
			r.Misses[w.Mutants[i]] = Miss{finding.Unsteady, "a call showed a difference, but a test of it did not"}
			if w.Not[i].Hangs() {
				call := finding.NewCalls(r.API.Statements(w.StepsFor(i))).Call
				r.Misses[w.Mutants[i]] = Miss{finding.Costly, "it makes this far slower, and perhaps endless: " + call}
			}
			w.Mutants, w.Not = slices.Delete(w.Mutants, i, i+1), slices.Delete(w.Not, i, i+1)
		}
		return len(w.Mutants) == 0
	})
}
