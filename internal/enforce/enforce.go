// Package enforce writes the code that evaluates checks, as edits of the source.
//
// No edit has a line break, so to splice them leaves every position true. Package instrument lays the same code
// out for people, and package weave puts it among the switches of mutants.
package enforce

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/source"
)

// The names under which woven files import packages check and watch of the run-time support.
const (
	Support = "nprogcheck"
	watch   = "nprogwatch"
)

// A Weaver weaves the packages of one build.
type Weaver struct {
	Support string // the import path of package check
	// Place returns the file:line by which a violation names a clause.
	Place func(token.Position) string
	// Panics says that a violation is known to be a panic, which makes for faster code.
	Panics bool

	// Watch, if set, is the import path of package watch, which then evaluates every check and decides what comes of it.
	// All edits are then insertions, and any return runs the postconditions, even one that a mutant adds.
	Watch string
	// Under Watch, Ghosts also tries each assertion at the jumps that pass it by, and Quiet leaves out the operands.
	Ghosts, Quiet bool
	// Probes has, by number, what package watch is asked to evaluate.
	Probes []Probe
}

// A Probe is a check at its own place or, as a ghost, at another.
type Probe struct {
	*contract.Check
	Set   *contract.Set
	Ghost token.Pos
}

// A File is what is woven into one.
type File struct {
	Edits   []Edit            // in the order in which they apply
	Imports map[string]string // paths, by name
	// Header is the offset at which imports can be added.
	Header int
}

// An Edit adds code to a file.
type Edit struct {
	source.Edit
	Rank Rank
}

// A Rank orders the edits at one offset.
type Rank int

// The ranks. Those up to AfterStatement belong to the code before them.
const (
	afterReturn Rank = iota
	AfterStatement
	prologue
	assertion
	beforeRelease
	epilogue
)

// ImportEdit returns the edit that adds the imports, on the line of the package clause.
func (f *File) ImportEdit() Edit {
	var code strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f.Imports)) {
		fmt.Fprintf(&code, "; import %s %q", name, f.Imports[name])
	}
	return Edit{source.Edit{Start: f.Header, End: f.Header, Text: code.String()}, AfterStatement}
}

// Splice returns the woven file, in which every line has kept its number.
func (f *File) Splice(src []byte) []byte {
	edits := []source.Edit{f.ImportEdit().Edit}
	for _, e := range f.Edits {
		edits = append(edits, e.Edit)
	}
	return source.Splice(src, edits...)
}

// A weaving is the work on one package.
type weaving struct {
	*Weaver
	*contract.Set
	read func(name string) ([]byte, error)
	err  error

	files  map[*ast.File]*file
	probes map[Probe]int
	groups map[*contract.Type][]group
	twins  map[*contract.Function]bool
	hidden map[string]bool
}

type file struct {
	*weaving
	File
	syntax *ast.File
	tok    *token.File
}

// Package returns, by name, what is woven into the files of a package. It reads those from which it has to copy code.
func (w *Weaver) Package(set *contract.Set, read func(name string) ([]byte, error)) (map[string]*File, error) {
	job := &weaving{
		Weaver: w, Set: set, read: read, files: map[*ast.File]*file{}, probes: map[Probe]int{},
		groups: map[*contract.Type][]group{}, twins: map[*contract.Function]bool{},
	}
	for _, fn := range set.Functions {
		if len(fn.Checks)+len(set.Invariants) > 0 {
			job.newFunction(fn.File, fn).weave()
		}
	}
	for _, syntax := range set.Files {
		inLiterals := slices.DeleteFunc(slices.Clone(set.Checks), func(c *contract.Check) bool { return c.File != syntax || c.Func != nil || c.Type != nil })
		job.newFunction(syntax, nil).weaveBody(inLiterals)
	}
	if h := set.Handler; h != nil && w.Watch == "" {
		job.file(h.File).declare(h.Decl.End(), "func init() { %s.Handle(%s) }", Support, h.Name)
	}
	woven := map[string]*File{}
	for _, f := range job.files {
		if len(f.Edits) > 0 {
			f.finish()
			woven[f.tok.Name()] = &f.File
		}
	}
	return woven, job.err
}

func (w *weaving) file(syntax *ast.File) *file {
	if w.files[syntax] == nil {
		tok := w.Fset.File(syntax.FileStart)
		w.files[syntax] = &file{w, File{Imports: map[string]string{}, Header: tok.Offset(syntax.Name.End())}, syntax, tok}
	}
	return w.files[syntax]
}

func (f *file) replace(start, end token.Pos, rank Rank, code string) {
	f.Edits = append(f.Edits, Edit{source.Edit{Start: f.tok.Offset(start), End: f.tok.Offset(end), Text: code}, rank})
}

func (f *file) insert(pos token.Pos, rank Rank, code string) { f.replace(pos, pos, rank, code) }

// before puts statements before the one at a position, and after puts them after the one that ends there.
func (f *file) before(pos token.Pos, rank Rank, code string) {
	if code != "" {
		f.insert(pos, rank, code+"; ")
	}
}

func (f *file) after(pos token.Pos, code string) {
	if code != "" {
		f.insert(pos, AfterStatement, "; "+code)
	}
}

func (f *file) declare(pos token.Pos, format string, args ...any) {
	f.after(pos, fmt.Sprintf(format, args...))
}

// hides reports whether the package gives a predeclared name another meaning anywhere.
func (w *weaving) hides(name string) bool {
	if w.hidden == nil {
		w.hidden = map[string]bool{}
		for id, obj := range w.Info.Defs {
			w.hidden[id.Name] = w.hidden[id.Name] || obj != nil && obj.Parent() != nil
		}
	}
	return w.hidden[name]
}

// text returns a node of the file on one line, after some edits.
func (f *file) text(start, end token.Pos, edits ...source.Edit) string {
	src, err := f.read(f.tok.Name())
	if err == nil && len(src) != f.tok.Size() {
		err = fmt.Errorf("%s changed while it was being read; try again", f.tok.Name())
	}
	if f.err = cmp.Or(f.err, err); err != nil {
		return ""
	}
	return source.OneLine(string(source.Splice(src[:f.tok.Offset(end)], edits...)[f.tok.Offset(start):]))
}

// finish orders the edits, and keeps the imports that they use.
func (f *file) finish() {
	slices.SortStableFunc(f.Edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End, int(a.Rank-b.Rank)) })
	f.Imports[Support], f.Imports[watch] = f.Support, f.Watch
	used := map[string]bool{}
	for _, e := range f.Edits {
		tokens := source.Tokens(e.Text)
		for i := 1; i < len(tokens); i++ {
			used[tokens[i-1]] = used[tokens[i-1]] || tokens[i] == "." && (i == 1 || tokens[i-2] != ".")
		}
	}
	maps.DeleteFunc(f.Imports, func(name, _ string) bool { return !used[name] })
}

// statements joins those that are not empty.
func statements(list ...string) string {
	return strings.Join(slices.DeleteFunc(list, func(code string) bool { return code == "" }), "; ")
}

// when returns code that runs only under some conditions.
func when(code string, conditions ...string) string {
	condition := strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " && ")
	if code == "" || condition == "" {
		return code
	}
	return "if " + condition + " { " + code + " }"
}
