package testgen

import (
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// formatVersion is in the first line of each file, which is also how a file is known as ours.
const formatVersion = 1

const header = `// Test cases recorded by nprog-gen (format %d).
//
// They pin down what the code did when they were written, and that may be a bug:
// read each expected value. Edit them freely; nprog-gen only ever adds to this file.

`

const insideNote = `// They call unexported code, perhaps with values that the program never gives it.

`

// ErrNotOurs says that a file was not started by [File.Add], and must be left alone.
var ErrNotOurs = errors.New("the file was not written by nprog-gen")

// A File is a test file for one package: an external one, unless [API.Inside] says otherwise.
type File struct {
	API    *API
	Name   string // for errors
	Source []byte // nil for a new file
	// Constraint is the //go:build expression of a new file, if any.
	Constraint string
	// Taken says which names the package's other test files declare. It may be nil.
	Taken func(name string) bool
}

// Add returns the file with the cases in it, and the name of the test that holds each.
// A case whose arguments are there already is left out, and its name is empty.
// Rows join a table only if its columns and its loop are still as written.
func (f File) Add(cases []Case) (content []byte, tests []string, err error) {
	pkg := f.API.pkg
	src, restore := source.Plain(f.Source)
	if f.Source == nil {
		src = fmt.Appendf(nil, header, formatVersion)
		if f.API.Inside() {
			src = append(src[:len(src)-1], insideNote...)
		}
		if f.Constraint != "" {
			src = fmt.Appendf(src, "//go:build %s\n\n", f.Constraint)
		}
		src = fmt.Appendf(src, "package %s\n", f.API.testPackage())
	}
	m, err := f.parse(src, pkg)
	if err != nil {
		return nil, nil, err
	}

	tests = make([]string, len(cases))
	for _, t := range f.API.tablesOf(cases) {
		if t.hasRows() {
			m.addTable(t, tests)
		} else {
			m.addScript(t, tests)
		}
	}
	if len(m.edits) == 0 {
		return f.Source, tests, nil
	}
	m.insert(m.tree.FileEnd, m.helpers.added.String())
	m.addImports(pkg)
	content, err = format.Source(source.Splice(src, m.edits...))
	if err != nil {
		return nil, nil, fmt.Errorf("writing %s: %w", f.Name, err)
	}
	return restore(content), tests, nil
}

// A merge gathers the additions to a file.
type merge struct {
	src   []byte
	tree  *ast.File
	tok   *token.File
	names map[string]bool // declared in the file
	*scope
	edits []source.Edit
}

func (f File) parse(src []byte, pkg *types.Package) (*merge, error) {
	match := regexp.MustCompile(`(?m)^// Test cases recorded by nprog-gen \(format (\d+)\)`).FindSubmatchIndex(src)
	if match == nil {
		return nil, ErrNotOurs
	}
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, f.Name, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	m := &merge{src: src, tree: tree, tok: fset.File(tree.FileStart), names: source.Declared(tree)}
	if match[0] > m.tok.Offset(tree.Package) || tree.Name.Name != f.API.testPackage() {
		return nil, ErrNotOurs
	}
	if v, _ := strconv.Atoi(string(src[match[2]:match[3]])); v > formatVersion {
		return nil, fmt.Errorf("%s:1: format %d is from a later nprog-gen; upgrade this one", f.Name, v)
	}
	m.scope = f.API.newScope(func(name string) bool { return m.names[name] || f.Taken != nil && f.Taken(name) }, m.has)
	for _, spec := range tree.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		switch {
		case spec.Name == nil && imported == pkg.Path():
			m.imports.names[imported] = pkg.Name()
		case spec.Name == nil:
			m.imports.names[imported] = path.Base(imported)
		case spec.Name.Name == ".":
			m.imports.names[imported] = ""
		case spec.Name.Name != "_":
			m.imports.names[imported] = spec.Name.Name
		}
	}
	return m, nil
}

// has reports whether the file holds some code, however it is laid out.
func (m *merge) has(code string) bool {
	join := func(code string) string { return "\x00" + strings.Join(source.Tokens(code), "\x00") + "\x00" }
	return strings.Contains(join(string(m.src)), join(code))
}

func (m *merge) newName(t *table) string {
	name := t.name()
	for n := 2; m.taken(name); n++ {
		name = fmt.Sprint(t.name(), n)
	}
	return name
}

// isReserved reports whether a local variable of that name would hide something that the test may need.
func (m *merge) isReserved(name string) bool {
	return m.api.Inside() && m.api.pkg.Scope().Lookup(name) != nil || slices.Contains(slices.Collect(maps.Values(m.imports.names)), name)
}

// addScript adds a test without a table, unless the file has it, and notes its name.
func (m *merge) addScript(t *table, tests []string) {
	if len(m.tree.Decls) > 0 && m.has("{"+t.body(m.trial(), m.isReserved)+"}") {
		return
	}
	name, p := m.newName(t), m.printer()
	m.names[name] = true
	m.insert(m.tree.FileEnd, fmt.Sprintf("\n\nfunc %s(t *%s) {\n%s\n}\n", name, p.std("testing", "T"), t.body(p, m.isReserved)))
	for _, i := range t.cases {
		tests[i] = name
	}
}

// addTable adds the rows of t that the file lacks, and notes the name of their test.
func (m *merge) addTable(t *table, tests []string) {
	trial, p := m.trial(), m.printer()
	name, rows := m.find(t.rowType(trial), t.body(trial, m.isReserved))
	if rows == nil {
		name = m.newName(t)
	}
	var added strings.Builder
	for i, row := range t.rows {
		if args, _ := t.row(trial, row); m.hasRow(rows, args) {
			continue
		}
		args, want := t.row(p, row)
		tests[t.cases[i]] = name
		added.WriteString("{" + strings.Join(append(args, want...), ", ") + "},\n")
	}
	switch {
	case added.Len() == 0:
	case rows == nil:
		m.names[name] = true
		m.insert(m.tree.FileEnd, fmt.Sprintf("\n\nfunc %s(t *%s) {\ntests := %s{\n%s}\n%s\n}\n", name, p.std("testing", "T"), t.rowType(p), &added, t.body(p, m.isReserved)))
	case source.Alone(m.src, m.tok.Offset(rows.Rbrace), m.tok.Offset(rows.End())):
		m.insert(rows.Rbrace, added.String())
	case len(rows.Elts) > 0 && !strings.Contains(m.text(rows.Elts[len(rows.Elts)-1].End(), rows.Rbrace), ","):
		m.insert(rows.Rbrace, ",\n"+added.String())
	default:
		m.insert(rows.Rbrace, "\n"+added.String())
	}
}

// find looks for a test with the given table and loop.
func (m *merge) find(rowType, loop string) (name string, rows *ast.CompositeLit) {
	for _, decl := range m.tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil || len(fn.Body.List) != 2 || !strings.HasPrefix(fn.Name.Name, "Test") {
			continue
		}
		assign, ok := fn.Body.List[0].(*ast.AssignStmt)
		if !ok {
			continue
		}
		if rows, ok := assign.Rhs[0].(*ast.CompositeLit); ok && rows.Type != nil && m.reads(rows.Type, rowType) && m.reads(fn.Body.List[1], loop) {
			return fn.Name.Name, rows
		}
	}
	return "", nil
}

func (m *merge) hasRow(rows *ast.CompositeLit, args []string) bool {
	return rows != nil && slices.ContainsFunc(rows.Elts, func(e ast.Expr) bool {
		row, ok := e.(*ast.CompositeLit)
		return ok && !slices.ContainsFunc(args, func(arg string) bool {
			return !slices.ContainsFunc(row.Elts, func(field ast.Expr) bool { return m.reads(field, arg) })
		})
	})
}

// reads reports whether a node has the tokens of code.
func (m *merge) reads(n ast.Node, code string) bool {
	return slices.Equal(source.Tokens(m.text(n.Pos(), n.End())), source.Tokens(code))
}

func (m *merge) text(start, end token.Pos) string {
	return string(m.src[m.tok.Offset(start):m.tok.Offset(end)])
}

func (m *merge) insert(pos token.Pos, text string) {
	m.edits = append(m.edits, source.Edit{Start: m.tok.Offset(pos), End: m.tok.Offset(pos), Text: text})
}

func (m *merge) addImports(pkg *types.Package) {
	std, other := m.imports.specs(pkg.Path())
	if std+other == "" {
		return
	}
	if len(m.tree.Decls) > 0 {
		if decl, ok := m.tree.Decls[0].(*ast.GenDecl); ok && decl.Tok == token.IMPORT && len(decl.Specs) > 1 && source.Alone(m.src, m.tok.Offset(decl.Rparen), m.tok.Offset(decl.End())) {
			m.insert(decl.Specs[0].Pos(), std)
			m.insert(decl.Rparen, other)
			return
		}
	}
	_, end := source.Lines(m.src, m.tok.Offset(m.tree.Package), m.tok.Offset(m.tree.Name.End()))
	m.edits = slices.Insert(m.edits, 0, source.Edit{Start: end, End: end, Text: "\n\n" + m.imports.decl(pkg.Path())})
}
