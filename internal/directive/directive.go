// Package directive reads //nprog: comments and finds the code that each applies to.
package directive

import (
	"go/ast"
	"go/token"
	"strings"
	"unicode"
)

// A Directive is one //nprog:VERB ARGS comment.
type Directive struct {
	*ast.Comment
	Verb, Args string
	// Target is the file, declaration or statement that the comment stands
	// above or at the end of. It is nil if there is none.
	Target ast.Node
}

// ArgsPos returns the position of Args.
func (d Directive) ArgsPos() token.Pos {
	return d.Pos() + token.Pos(len(strings.TrimRightFunc(d.Text, unicode.IsSpace))-len(d.Args))
}

// Parse splits the text of a comment. Letter case and a space after the slashes
// make no difference, since gofmt adds that space to what it does not know.
func Parse(comment string) (verb, args string, ok bool) {
	const prefix = "nprog:"
	text, ok := strings.CutPrefix(comment, "//")
	text = strings.TrimSpace(text)
	if !ok || len(text) <= len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return "", "", false
	}
	verb = text[len(prefix):]
	if i := strings.IndexFunc(verb, unicode.IsSpace); i >= 0 {
		verb, args = verb[:i], strings.TrimSpace(verb[i:])
	}
	return strings.ToLower(verb), args, verb != ""
}

// Find returns the directives of a file, in order.
func Find(fset *token.FileSet, file *ast.File) []Directive {
	var found []Directive
	for _, group := range file.Comments {
		for _, c := range group.List {
			if verb, args, ok := Parse(c.Text); ok {
				found = append(found, Directive{c, verb, args, target(fset, file, group, c)})
			}
		}
	}
	return found
}

func target(fset *token.FileSet, file *ast.File, group *ast.CommentGroup, c *ast.Comment) ast.Node {
	line := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	if line(c.Pos()) <= line(file.Package) {
		return file
	}
	var opens, closes, below ast.Node
	for n := range ast.Preorder(file) {
		switch n.(type) {
		case *ast.BlockStmt:
		case ast.Stmt, ast.Decl, *ast.ValueSpec, *ast.TypeSpec:
			switch {
			case opens == nil && n.Pos() < c.Pos() && line(n.Pos()) == line(c.Pos()):
				opens = n
			case closes == nil && n.End() <= c.Pos() && line(n.End()) == line(c.Pos()):
				closes = n
			case below == nil && line(n.Pos()) == line(group.End())+1:
				below = n
			}
		}
	}
	switch {
	case opens != nil:
		return opens
	case closes != nil:
		return closes
	}
	return below
}
