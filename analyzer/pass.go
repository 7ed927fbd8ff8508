package analyzer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/nprog/nprog/internal/directive"
	"github.com/nprog/nprog/internal/source"
)

// Options choose the mutants.
type Options struct {
	Operators []Operator // nil means [DefaultOperators]
	Donors    int        // how many statements to append after each one
	Seed      uint64     // picks the donors
	Pointless bool       // also mutate logging calls, capacity hints, and zeros returned beside an error
	Kept      []Kept
}

// A Kept is an [Append] that was found before. It is made again for as long as
// it compiles, even if its donor has been changed or is no longer among the chosen.
type Kept struct {
	ID, Function string
	Donor        string // the appended statement
}

// Mutants returns a pass whose result, a *[Result], lists the mutants of a package.
// Each of them compiles, and no two give the same file.
func Mutants(opts Options) *analysis.Analyzer {
	if opts.Operators == nil {
		opts.Operators = DefaultOperators()
	}
	return &analysis.Analyzer{
		Name:       "mutants",
		Doc:        "find the places where a package can be mutated",
		Requires:   []*analysis.Analyzer{inspect.Analyzer},
		ResultType: reflect.TypeFor[*Result](),
		Run: func(pass *analysis.Pass) (any, error) {
			f := &finder{pass: pass, info: pass.TypesInfo, opts: opts, ordinals: map[string]int{}}
			return f.run()
		},
	}
}

// A finder holds what is known about one package.
type finder struct {
	pass *analysis.Pass
	info *types.Info
	opts Options

	donors   []*donor
	kept     map[string][]Kept // by function
	inits    *initGraph
	ordinals map[string]int // tells apart equal edits in one function
	result   Result

	// For the mutants of constants; nil until needed.
	mentions   map[types.Object][]mention
	declaredBy map[ast.Decl][]types.Object
}

// A file is a source file that may be mutated.
type file struct {
	*finder
	cursor  inspector.Cursor
	syntax  *ast.File
	tok     *token.File
	src     []byte
	skipped map[ast.Node]bool
	uses    map[types.Object]usage
	made    map[Edit]bool
}

// A site is a node, with the declaration that it is part of.
type site struct {
	*file
	inspector.Cursor
	decl *declaration
}

// A declaration is a function, or a package-level variable or constant.
type declaration struct {
	name   string
	key    string // name, made unique in the package
	object types.Object
	node   ast.Node
	donors []*donor // those whose local names it has; nil until needed

	functions map[*ast.BlockStmt]*function // it and its closures, as far as they were needed
}

func (f *finder) run() (*Result, error) {
	f.kept = map[string][]Kept{}
	for _, k := range f.opts.Kept {
		f.kept[k.Function] = append(f.kept[k.Function], k)
	}
	var files []*file
	for cursor := range f.pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root().Children() {
		file, err := f.open(cursor)
		if err != nil {
			return nil, err
		}
		if file != nil {
			files = append(files, file)
		}
	}
	if f.wants(Append) && (f.opts.Donors > 0 || len(f.opts.Kept) > 0) {
		f.collectDonors(files)
	}
	for _, file := range files {
		first := len(f.result.Mutants)
		file.walk(site.mutate)
		slices.SortStableFunc(f.result.Mutants[first:], func(a, b Mutant) int {
			return a.Position.Offset - b.Position.Offset
		})
	}
	// A copy, so that the result does not keep the syntax trees alive.
	return new(f.result), nil
}

// open reads a file, or returns nil if it is not to be mutated.
func (f *finder) open(cursor inspector.Cursor) (*file, error) {
	syntax := cursor.Node().(*ast.File)
	tok := f.pass.Fset.File(syntax.FileStart)
	if strings.HasSuffix(tok.Name(), "_test.go") {
		return nil, nil
	}
	if ast.IsGenerated(syntax) {
		f.noteGenerated(syntax, tok)
		return nil, nil
	}
	src, err := f.pass.ReadFile(tok.Name())
	if err != nil {
		return nil, err
	}
	if len(src) != tok.Size() {
		return nil, fmt.Errorf("%s changed while it was being read; try again", tok.Name())
	}
	file := &file{
		finder: f, cursor: cursor, syntax: syntax, tok: tok, src: src,
		skipped: map[ast.Node]bool{}, made: map[Edit]bool{},
	}
	for _, d := range directive.Find(f.pass.Fset, syntax) {
		switch {
		case d.Verb != "skip":
		case d.Target == nil:
			f.note(tok.PositionFor(d.Pos(), false), "//nprog:skip has no effect here; put it directly above a statement, a declaration or the package clause")
		default:
			file.skipped[d.Target] = true
		}
	}
	if file.skipped[syntax] {
		return nil, nil
	}
	file.uses = file.usesIn(cursor)
	return file, nil
}

func (f *finder) noteGenerated(syntax *ast.File, tok *token.File) {
	// What cgo makes of a file names the original in a //line comment.
	if !strings.Contains(syntax.Comments[0].Text(), "by cmd/cgo;") {
		f.note(token.Position{Filename: tok.Name()}, "not mutated: generated code")
	} else if name := tok.Position(syntax.Package).Filename; name != tok.Name() && !strings.Contains(name, "_cgo_") {
		f.note(token.Position{Filename: name}, "not mutated: the file uses cgo")
	}
}

func (f *finder) note(pos token.Position, message string) {
	f.result.Notes = append(f.result.Notes, Note{pos, message})
}

func (f *finder) wants(op Operator) bool { return slices.Contains(f.opts.Operators, op) }

// walk visits the nodes of the file that may be mutated.
func (f *file) walk(visit func(site)) {
	var decl *declaration
	f.cursor.Inspect(nil, func(c inspector.Cursor) bool {
		n := c.Node()
		if f.skipped[n] {
			return false
		}
		if decl == nil || n.Pos() >= decl.node.End() {
			decl = f.declared(n)
		}
		if decl == nil {
			return true
		}
		s := site{f, c, decl}
		if decl.name == "_" || s.isCompileTime() || !f.opts.Pointless && s.isPointless() {
			return false
		}
		visit(s)
		return true
	})
}

func (f *file) declared(n ast.Node) *declaration {
	var name *ast.Ident
	var full string
	switch n := n.(type) {
	case *ast.FuncDecl:
		name, full = n.Name, source.FuncName(n)
	case *ast.ValueSpec:
		name = n.Names[max(0, slices.IndexFunc(n.Names, func(id *ast.Ident) bool { return id.Name != "_" }))]
		full = name.Name
	default:
		return nil
	}
	d := &declaration{name: full, key: full, object: f.info.Defs[name], node: n}
	d.functions = map[*ast.BlockStmt]*function{}
	if d.name == "init" {
		d.key += " " + filepath.Base(f.tok.Name())
	}
	return d
}

func (s site) mutate() {
	if stmt, ok := s.Node().(ast.Stmt); ok && s.isListed() {
		s.delete(stmt)
		s.append(stmt)
		s.precede(stmt)
	}
	s.replace()
}

// add completes a mutant of the site's node and records it, unless it is a duplicate.
// The label tells it from the other mutants of that node.
func (s site) add(m Mutant, label string) {
	if s.made[m.Edit] {
		return
	}
	s.made[m.Edit] = true
	m.Function = s.decl.name
	m.Position = s.tok.PositionFor(s.Node().Pos(), false)
	m.Original = s.text(s.Node())
	m.Equivalent = s.isEquivalent(m)

	if m.ID == "" {
		m.ID = s.id(m.Operator, label, s.ordinal(m.Operator, label))
	}
	s.result.Mutants = append(s.result.Mutants, m)
}

func (s site) key(op Operator, label string) string {
	return strings.Join([]string{s.pass.Pkg.Path(), s.decl.key, string(op), squeeze(s.text(s.Node())), squeeze(label)}, "\x00")
}

// ordinal counts the equal edits of equal nodes before this one in its function.
func (s site) ordinal(op Operator, label string) int {
	key := s.key(op, label)
	s.ordinals[key]++
	return s.ordinals[key] - 1
}

func (s site) id(op Operator, label string, ordinal int) string {
	sum := sha256.Sum256(fmt.Append(nil, s.key(op, label), "\x00", ordinal))
	return hex.EncodeToString(sum[:5])
}

// squeeze drops white space, so that formatting and line ends leave an id as it is.
func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

func (s site) at(c inspector.Cursor) site { return site{s.file, c, s.decl} }

func (s site) parent() site { return s.at(s.Parent()) }

// scope returns the scope that the node stands in.
func (s site) scope() *types.Scope {
	for c := range s.Parent().Enclosing() {
		n := c.Node()
		if body, ok := n.(*ast.BlockStmt); ok {
			if typ, b := funcParts(c.Parent().Node()); b == body {
				n = typ
			}
		}
		if scope := s.info.Scopes[n]; scope != nil {
			return scope
		}
	}
	return s.pass.Pkg.Scope()
}

// function returns the innermost function around the node; all nil if there is none.
func (s site) function() (*types.Signature, *ast.FuncType, *ast.BlockStmt) {
	for c := range s.Parent().Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		var t types.Type
		switch n := c.Node().(type) {
		case *ast.FuncDecl:
			t = s.info.TypeOf(n.Name)
		case *ast.FuncLit:
			t = s.info.TypeOf(n)
		}
		typ, body := funcParts(c.Node())
		return t.(*types.Signature), typ, body
	}
	return nil, nil, nil
}

func funcParts(n ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Type, n.Body
	case *ast.FuncLit:
		return n.Type, n.Body
	}
	return nil, nil
}

func (f *file) offset(pos token.Pos) int { return f.tok.Offset(pos) }

func (f *file) text(n ast.Node) string { return f.between(n.Pos(), n.End()) }

func (f *file) between(start, end token.Pos) string {
	return string(f.src[f.offset(start):f.offset(end)])
}

func (f *file) edit(start, end token.Pos, text string) Edit {
	return Edit{Start: f.offset(start), End: f.offset(end), Text: text}
}

// edited returns the text of n with an edit inside it applied.
func (f *file) edited(n ast.Node, e Edit) string {
	return string(f.src[f.offset(n.Pos()):e.Start]) + e.Text + string(f.src[e.End:f.offset(n.End())])
}

func (f *file) version() string {
	return cmp.Or(f.info.FileVersions[f.syntax], f.pass.Pkg.GoVersion())
}

func within(outer ast.Node, pos token.Pos) bool { return outer.Pos() <= pos && pos < outer.End() }
