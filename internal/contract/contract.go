// Package contract reads the checks of a package: it parses and type-checks each clause in its scope, and works out
// where and under which lock it has to run. It writes no code.
package contract

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/internal/directive"
	"github.com/nprog/nprog/internal/source"
)

// A Kind is the verb of a check.
type Kind string

// The kinds.
const (
	Requires  Kind = "requires"
	Ensures   Kind = "ensures"
	Inverse   Kind = "inverse"
	Invariant Kind = "invariant"
	Assert    Kind = "assert"
)

// A Package is type-checked source, with comments.
type Package struct {
	Fset  *token.FileSet
	Files []*ast.File
	Types *types.Package
	Info  *types.Info
	Sizes types.Sizes
	// GOROOT has the packages that a check names and the package does not import. Empty is that of go/build.
	GOROOT string
}

// Loaded returns a package of go/packages as a Package.
func Loaded(pkg *packages.Package, goroot string) Package {
	return Package{pkg.Fset, pkg.Syntax, pkg.Types, pkg.TypesInfo, pkg.TypesSizes, goroot}
}

// A Set is the checks of a package.
type Set struct {
	Package
	Checks     []*Check    // those without an error, in the order of the source
	Functions  []*Function // all that are declared with a body
	Invariants []*Type
	Handler    *Function
	// Errors are the directives that cannot be woven. Warnings are those that can, but should be written otherwise.
	Errors, Warnings []analysis.Diagnostic
	// Woven says that the source has its checks in it already, so that none was read.
	Woven bool

	functions map[*types.Func]*Function
	standard  map[string]*types.Package
	changing  map[*types.Var]bool
}

// A Check is one clause.
type Check struct {
	Kind Kind
	Text string // after the verb
	// Pos is that of its comment, or of the declaration that it is proposed for. TextPos is that of Text, if it has one.
	Pos, TextPos token.Pos
	File         *ast.File
	Proposal     *Proposal // nil if it is in the source

	Func *Function // that it is on or in, if any
	Type *Type     // that it is on, if any
	Loop ast.Stmt  // that it is on, if any
	// At is where an assertion runs: at the start of a statement or, if Trailing, at the end of a list.
	At       token.Pos
	Trailing bool

	*Formula
	// Locked says that it runs while its function holds the lock of the receiver.
	Locked bool
	// Unlocked has the methods that it calls on the receiver which take that lock, and so need a twin that does not.
	Unlocked map[*ast.Ident]*Function
	// Recursive says that to evaluate it may lead to evaluating it again.
	Recursive bool

	uses *uses
}

func (c *Check) String() string { return string(c.Kind) + " " + c.Text }

// OnExit reports whether it is checked when its function returns.
func (c *Check) OnExit() bool { return c.Kind == Ensures || c.Kind == Inverse }

// Subject names what it is on or in.
func (c *Check) Subject() string {
	switch {
	case c.Type != nil:
		return c.Type.Spec.Name.Name
	case c.Func != nil:
		return c.Func.Name
	}
	return "a function literal"
}

// Head returns where the declaration starts that a check is on, and its doc comment.
func (c *Check) Head() (token.Pos, *ast.CommentGroup) {
	if c.Type == nil {
		return c.Func.Decl.Pos(), c.Func.Decl.Doc
	}
	if decl := c.Type.Decl(); !decl.Lparen.IsValid() {
		return decl.Pos(), decl.Doc
	}
	return c.Type.Spec.Pos(), c.Type.Spec.Doc
}

// A Function is a declared function or method.
type Function struct {
	Name   string // F or T.M
	Decl   *ast.FuncDecl
	Object *types.Func
	File   *ast.File
	Checks []*Check
	Ops    []LockOp

	uses *uses
}

// A Proposal is a clause that is not in the source. Its target is a function declaration or a type specification.
type Proposal struct {
	Target ast.Node
	Kind   Kind
	Text   string
}

// Read returns the checks of a package, and those proposed.
func Read(pkg Package, proposals ...Proposal) *Set {
	s := &Set{Package: pkg, functions: map[*types.Func]*Function{}, standard: map[string]*types.Package{}}
	if s.Woven = IsWoven(pkg.Types); s.Woven {
		return s
	}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !usesCgo(file) {
				if obj, ok := pkg.Info.Defs[fn.Name].(*types.Func); ok {
					s.functions[obj] = &Function{Name: source.FuncName(fn), Decl: fn, Object: obj, File: file}
					s.Functions = append(s.Functions, s.functions[obj])
				}
			}
		}
	}
	for _, file := range pkg.Files {
		s.checkSpelling(file)
		for _, d := range directive.Find(pkg.Fset, file) {
			s.readDirective(file, d)
		}
	}
	for _, p := range proposals {
		c := &Check{Kind: p.Kind, Text: p.Text, Pos: p.Target.Pos(), File: s.fileAt(p.Target.Pos()), Proposal: &p}
		if s.attach(c, p.Target) {
			s.add(c)
		}
	}
	if len(s.Checks) > 0 {
		s.schedule()
	}
	slices.SortStableFunc(s.Errors, func(a, b analysis.Diagnostic) int { return cmp.Compare(a.Pos, b.Pos) })
	return s
}

// usesCgo reports whether a file is what cgo has made of the user's.
func usesCgo(file *ast.File) bool {
	return ast.IsGenerated(file) && strings.Contains(file.Comments[0].Text(), "by cmd/cgo;")
}

func (s *Set) fileAt(pos token.Pos) *ast.File {
	return s.Files[slices.IndexFunc(s.Files, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })]
}

// FunctionOf returns the declaration of a function, or of the generic one that it is an instance of; or nil.
func (s *Set) FunctionOf(obj types.Object) *Function {
	if fn, ok := obj.(*types.Func); ok {
		return s.functions[fn.Origin()]
	}
	return nil
}

func (s *Set) errorf(pos token.Pos, format string, args ...any) *analysis.Diagnostic {
	s.Errors = append(s.Errors, analysis.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)})
	return &s.Errors[len(s.Errors)-1]
}

// Fix returns the suggestion to replace some source.
func Fix(message string, start, end token.Pos, text string) []analysis.SuggestedFix {
	return []analysis.SuggestedFix{{Message: message, TextEdits: []analysis.TextEdit{{Pos: start, End: end, NewText: []byte(text)}}}}
}

// PosOf returns the position of an offset in the text of a check.
func (c *Check) PosOf(offset int) token.Pos {
	if !c.TextPos.IsValid() {
		return c.Pos
	}
	return c.TextPos + token.Pos(offset)
}

// add type-checks a clause, and keeps it unless that fails.
func (s *Set) add(c *Check) {
	var err *Error
	if c.Formula, err = s.compile(c); err != nil {
		s.errorf(c.PosOf(err.Offset), "%s: %s", c.Kind, err.Message)
		return
	}
	if s.Checks = append(s.Checks, c); c.Func != nil {
		c.Func.Checks = append(c.Func.Checks, c)
	}
	if c.Type != nil {
		if c.Type.Checks = append(c.Type.Checks, c); len(c.Type.Checks) == 1 {
			s.Invariants = append(s.Invariants, c.Type)
		}
	}
}

// Drop removes some checks.
func (s *Set) Drop(unwanted func(*Check) bool) {
	s.Checks = slices.DeleteFunc(s.Checks, unwanted)
	for _, fn := range s.Functions {
		fn.Checks = slices.DeleteFunc(fn.Checks, unwanted)
	}
	for _, t := range s.Invariants {
		t.Checks = slices.DeleteFunc(t.Checks, unwanted)
	}
	s.Invariants = slices.DeleteFunc(s.Invariants, func(t *Type) bool { return len(t.Checks) == 0 })
}

// Position returns where a position is in its file, whatever //line comments say.
func (s *Set) Position(pos token.Pos) token.Position { return s.Fset.PositionFor(pos, false) }

// Err returns the errors as one, or nil.
func (s *Set) Err() error {
	if len(s.Errors) == 0 {
		return nil
	}
	var lines []string
	for _, d := range s.Errors {
		lines = append(lines, fmt.Sprint(s.Fset.Position(d.Pos), ": ", d.Message))
	}
	return fmt.Errorf("%s", strings.Join(lines, "\n"))
}
