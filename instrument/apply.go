package instrument

import (
	"bytes"
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
	"github.com/dave/dst/dstutil"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// Apply returns src, the file that m was found in, with m written as a person would.
// Comments stay, also those of a deleted statement. So do CRLF line ends and a byte order
// mark, and in a file that gofmt would change, the layout of the other declarations.
func Apply(src []byte, m analyzer.Mutant) ([]byte, error) {
	out, err := rewrite(src, []analyzer.Mutant{m})
	if err != nil {
		return nil, err
	}
	return like(src, out)
}

// like gives a rewritten file the line ends of the old one, and formats it if that was formatted.
func like(old, src []byte) (_ []byte, err error) {
	plain, restore := source.Plain(old)
	if tidy, unparsed := format.Source(plain); unparsed == nil && bytes.Equal(bytes.TrimSpace(tidy), bytes.TrimSpace(plain)) {
		src, err = format.Source(src)
	}
	return restore(src), err
}

// rewrite writes mutants into a file, which it returns with plain line ends.
func rewrite(src []byte, mutants []analyzer.Mutant) ([]byte, error) {
	var edits []source.Edit
	for _, m := range mutants {
		if err := matches(src, m); err != nil {
			return nil, err
		}
		for _, e := range m.Repairs {
			if e.Start == e.End && e.Text == source.Breaks(e.Text) {
				continue // it only keeps line numbers
			}
			if e.Text == source.Breaks(e.Text) && source.Alone(src, e.Start, e.End) {
				e.Start, _ = source.Lines(src, e.Start, e.End)
				e.End, e.Text = e.End+bytes.IndexByte(src[e.End:], '\n')+1, ""
			}
			edits = append(edits, e)
		}
		if !isStructural(m) {
			edits = append(edits, m.Edit)
		}
	}
	edited, moved := source.Splice(src, edits...), map[int][]analyzer.Mutant{}
	for _, m := range mutants {
		at := m.Position.Offset
		for _, e := range edits {
			if e.End <= m.Position.Offset {
				at += len(e.Text) - (e.End - e.Start)
			}
		}
		head, _ := source.Plain(edited[:at])
		moved[len(head)] = append(moved[len(head)], m)
	}
	edited, _ = source.Plain(edited)

	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, mutants[0].Position.Filename, edited, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	tok, printed := fset.File(file.FileStart), []source.Edit{}
	for _, decl := range file.Decls {
		e, own := source.Edit{Start: tok.Offset(decl.Pos()), End: tok.Offset(decl.End())}, map[int][]analyzer.Mutant{}
		for at, list := range moved {
			if e.Start <= at && at < e.End {
				own[at-e.Start] = list
			}
		}
		if len(own) > 0 {
			if e.Text, err = rewriteDeclaration(string(edited[e.Start:e.End]), own); err != nil {
				return nil, err
			}
			printed = append(printed, e)
		}
	}
	return source.Splice(edited, printed...), nil
}

// isStructural reports whether a mutant is made in the syntax tree, so that comments find their place.
func isStructural(m analyzer.Mutant) bool {
	return m.Operator == analyzer.Delete || m.Operator == analyzer.Append
}

// rewriteDeclaration prints a declaration anew, after deleting or appending to the statements at some offsets in it.
func rewriteDeclaration(code string, mutants map[int][]analyzer.Mutant) (string, error) {
	const header = "package p\n\n"
	dec := decorator.NewDecorator(token.NewFileSet())
	tree, err := dec.Parse(header + code)
	if err != nil {
		return "", err
	}
	pending := map[int]analyzer.Mutant{}
	for at, list := range mutants {
		if i := slices.IndexFunc(list, isStructural); i >= 0 {
			pending[len(header)+at] = list[i]
		}
	}
	dstutil.Apply(tree, func(c *dstutil.Cursor) bool {
		stmt, ok := c.Node().(dst.Stmt)
		if !ok || dec.Ast.Nodes[stmt] == nil {
			return true
		}
		at := dec.Fset.PositionFor(dec.Ast.Nodes[stmt].Pos(), false).Offset
		m := pending[at]
		delete(pending, at)
		switch m.Operator {
		case analyzer.Delete:
			remove(c, commentsOf(dec, tree, stmt))
			return false
		case analyzer.Append:
			err = errors.Join(err, insertAfter(c, strings.TrimPrefix(m.Edit.Text, "; ")))
		}
		return true
	}, nil)
	if len(pending) > 0 {
		return "", errStale
	}
	var out bytes.Buffer
	if err := errors.Join(err, decorator.Fprint(&out, tree)); err != nil {
		return "", err
	}
	return strings.TrimSpace(strings.TrimPrefix(out.String(), header)), nil
}

// commentsOf lists the comments above, inside and after a statement.
func commentsOf(dec *decorator.Decorator, file *dst.File, stmt dst.Stmt) []string {
	comments := slices.Clone(stmt.Decorations().Start)
	node := dec.Ast.Nodes[stmt]
	for _, group := range dec.Ast.Nodes[file].(*ast.File).Comments {
		for _, c := range group.List {
			if node.Pos() < c.Pos() && c.Pos() < node.End() {
				comments = append(comments, c.Text)
			}
		}
	}
	return append(comments, stmt.Decorations().End...)
}

func remove(c *dstutil.Cursor, comments []string) {
	decs := c.Node().Decorations()
	switch {
	case c.Index() < 0: // a label stays
		empty := &dst.BlockStmt{}
		empty.Decs.Before, empty.Decs.Start = dst.NewLine, comments
		c.Replace(empty)
	case len(comments) > 0:
		// An implicit empty statement prints nothing but its comments.
		empty := &dst.EmptyStmt{Implicit: true}
		empty.Decs.Before, empty.Decs.Start, empty.Decs.After = decs.Before, comments, decs.After
		c.Replace(empty)
	default:
		c.Delete()
	}
}

func insertAfter(c *dstutil.Cursor, code string) error {
	file, err := decorator.Parse("package p; func _() {\n" + code + "\n}")
	if err != nil {
		return err
	}
	donor, decs := file.Decls[0].(*dst.FuncDecl).Body.List[0], c.Node().Decorations()
	donor.Decorations().After, decs.After = max(decs.After, dst.NewLine), dst.NewLine
	decs.Before = max(decs.Before, dst.NewLine)
	c.InsertAfter(donor)
	return nil
}
