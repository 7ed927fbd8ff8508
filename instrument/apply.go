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
	if err := matches(src, m); err != nil {
		return nil, err
	}
	edits, at := []source.Edit{}, m.Position.Offset
	for _, e := range m.Repairs {
		if e.Start == e.End && e.Text == source.Breaks(e.Text) {
			continue // it only keeps line numbers
		}
		if e.Text == source.Breaks(e.Text) && source.Alone(src, e.Start, e.End) {
			e.Start, _ = source.Lines(src, e.Start, e.End)
			e.End, e.Text = e.End+bytes.IndexByte(src[e.End:], '\n')+1, ""
		}
		if e.End <= m.Position.Offset {
			at += len(e.Text) - (e.End - e.Start)
		}
		edits = append(edits, e)
	}
	if m.Operator != analyzer.Delete && m.Operator != analyzer.Append {
		edits = append(edits, m.Edit)
	}
	edited := source.Splice(src, edits...)
	head, _ := source.Plain(edited[:at])
	edited, _ = source.Plain(edited)
	out, err := rewriteDeclaration(edited, len(head), m)
	if err != nil {
		return nil, err
	}

	plain, restore := source.Plain(src)
	if tidy, err := format.Source(plain); err == nil && bytes.Equal(bytes.TrimSpace(tidy), bytes.TrimSpace(plain)) {
		if out, err = format.Source(out); err != nil {
			return nil, err
		}
	}
	return restore(out), nil
}

// rewriteDeclaration prints the declaration at an offset anew, after deleting or appending to the statement there.
func rewriteDeclaration(src []byte, at int, m analyzer.Mutant) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, m.Position.Filename, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	tok := fset.File(file.FileStart)
	i := slices.IndexFunc(file.Decls, func(d ast.Decl) bool { return at < tok.Offset(d.End()) })
	if i < 0 {
		return nil, errStale
	}
	start, end := tok.Offset(file.Decls[i].Pos()), tok.Offset(file.Decls[i].End())

	const header = "package p\n\n"
	dec := decorator.NewDecorator(token.NewFileSet())
	tree, err := dec.Parse(header + string(src[start:end]))
	if err != nil {
		return nil, err
	}
	pending := m.Operator == analyzer.Delete || m.Operator == analyzer.Append
	dstutil.Apply(tree, func(c *dstutil.Cursor) bool {
		stmt, ok := c.Node().(dst.Stmt)
		if !pending || !ok || dec.Fset.PositionFor(dec.Ast.Nodes[stmt].Pos(), false).Offset != len(header)+at-start {
			return pending
		}
		pending = false
		if m.Operator == analyzer.Delete {
			remove(c, commentsOf(dec, tree, stmt))
		} else {
			err = insertAfter(c, strings.TrimPrefix(m.Edit.Text, "; "))
		}
		return false
	}, nil)
	if pending {
		return nil, errStale
	}

	var out bytes.Buffer
	if err := errors.Join(err, decorator.Fprint(&out, tree)); err != nil {
		return nil, err
	}
	text := strings.TrimSpace(strings.TrimPrefix(out.String(), header))
	return source.Splice(src, source.Edit{Start: start, End: end, Text: text}), nil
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
