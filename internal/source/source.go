// Package source edits Go source as bytes, for work where every line must keep its number.
package source

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// BOM is the byte order mark that some editors put first in a file.
const BOM = "\ufeff"

// An Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Splice applies edits that do not overlap. Insertions at one offset keep their order.
func Splice(src []byte, edits ...Edit) []byte {
	var out bytes.Buffer
	out.Grow(len(src))
	done := 0
	for _, e := range Sorted(edits) {
		out.Write(src[done:e.Start])
		out.WriteString(e.Text)
		done = e.End
	}
	out.Write(src[done:])
	return out.Bytes()
}

// Sorted returns the edits in the order in which they apply.
func Sorted(edits []Edit) []Edit {
	return slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End)
	})
}

// OneLine rewrites a statement or expression without line breaks or comments.
func OneLine(code string) string {
	if !strings.ContainsAny(code, "\n/") {
		return code
	}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	s.Init(file, []byte(code), nil, 0)

	var out strings.Builder
	done, pending, previous := 0, false, token.ILLEGAL
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			return out.String()
		}
		if tok == token.SEMICOLON && lit == "\n" {
			pending = true
			continue
		}
		start := file.Offset(pos)
		if pending && tok != token.RBRACE && tok != token.RPAREN {
			out.WriteByte(';')
		}
		switch gap := code[done:start]; {
		case out.Len() == 0 || gap == "":
		case !strings.Contains(gap, "\n") || previous != token.LPAREN && previous != token.PERIOD:
			out.WriteByte(' ')
		}
		text := cmp.Or(lit, tok.String())
		done, pending, previous = start+len(text), false, tok
		if tok == token.STRING && len(text) > 1 && text[0] == '`' {
			// The scanner drops carriage returns, so the text may be shorter than its source.
			if n := strings.IndexByte(code[start+1:], '`'); n >= 0 {
				done = start + n + 2
			}
			if strings.Contains(text, "\n") {
				text = strconv.Quote(text[1 : len(text)-1])
			}
		}
		done = min(done, len(code))
		out.WriteString(text)
	}
}

// Breaks returns only the line breaks of text.
func Breaks(text string) string {
	if strings.Contains(text, "\r\n") {
		return strings.Repeat("\r\n", strings.Count(text, "\n"))
	}
	return strings.Repeat("\n", strings.Count(text, "\n"))
}

// Lines widens a range to the lines that hold it, without the last line break.
func Lines(src []byte, start, end int) (first, last int) {
	first = bytes.LastIndexByte(src[:start], '\n') + 1
	last = len(src)
	if n := bytes.IndexByte(src[end:], '\n'); n >= 0 {
		last = end + n
	}
	if last > end && src[last-1] == '\r' {
		last--
	}
	return first, last
}

// Alone reports whether a range shares its lines with nothing but white space.
func Alone(src []byte, start, end int) bool {
	first, last := Lines(src, start, end)
	return len(bytes.TrimSpace(src[first:start])) == 0 && len(bytes.TrimSpace(src[end:last])) == 0
}

// Plain removes a byte order mark and turns CRLF into LF.
// The function that it returns puts them back into a rewritten file.
func Plain(src []byte) (plain []byte, restore func([]byte) []byte) {
	plain, marked := bytes.CutPrefix(src, []byte(BOM))
	crlf := 2*bytes.Count(plain, []byte("\r\n")) > bytes.Count(plain, []byte("\n"))
	return bytes.ReplaceAll(plain, []byte("\r\n"), []byte("\n")), func(out []byte) []byte {
		if crlf {
			out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
		}
		if marked {
			out = append([]byte(BOM), out...)
		}
		return out
	}
}

// Declared returns the package-level names of a file.
func Declared(file *ast.File) map[string]bool {
	names := map[string]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			names[n.Name.Name] = names[n.Name.Name] || n.Recv == nil
		case *ast.TypeSpec:
			names[n.Name.Name] = true
		case *ast.ValueSpec:
			for _, id := range n.Names {
				names[id.Name] = true
			}
		default:
			return true
		}
		return false
	})
	return names
}

// FuncName returns F for a function and T.M for a method.
func FuncName(fn *ast.FuncDecl) string {
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for part := range ast.Preorder(fn.Recv.List[0].Type) {
			if id, ok := part.(*ast.Ident); ok {
				return id.Name + "." + fn.Name.Name
			}
		}
	}
	return fn.Name.Name
}

// Tokens splits code into its tokens, less comments and semicolons, so that layout makes no difference.
func Tokens(code string) (list []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for _, tok, lit := s.Scan(); tok != token.EOF; _, tok, lit = s.Scan() {
		if tok != token.SEMICOLON {
			list = append(list, cmp.Or(lit, tok.String()))
		}
	}
	return list
}

// IsInert reports whether a program cannot notice that an unused import of a package has gone.
func IsInert(path string) bool {
	return slices.Contains(strings.Fields(`bufio bytes cmp context errors fmt io log maps math math/bits os path path/filepath
		reflect regexp runtime slices sort strconv strings sync sync/atomic time unicode unicode/utf16 unicode/utf8`), path)
}

// An Insertion is text for a position.
type Insertion struct {
	Pos  token.Pos
	Text string
}

// NameFields returns the names of some parameters or results, and the insertions that give one to each that has none or a blank one.
func NameFields(list *ast.FieldList, stem string) (names []string, edits []Insertion) {
	for i := 0; list != nil && i < len(list.List); i++ {
		field := list.List[i]
		if name := stem + strconv.Itoa(len(names)); len(field.Names) == 0 {
			if names = append(names, name); list.Opening.IsValid() {
				edits = append(edits, Insertion{field.Type.Pos(), name + " "})
			} else {
				edits = append(edits, Insertion{field.Type.Pos(), "(" + name + " "}, Insertion{field.Type.End(), ")"})
			}
		}
		for _, id := range field.Names {
			name := id.Name
			if name == "_" {
				name = "_" + strings.TrimPrefix(stem, "_") + strconv.Itoa(len(names))
				edits = append(edits, Insertion{id.End(), name[1:]})
			}
			names = append(names, name)
		}
	}
	return names, edits
}

// SpliceLines is [Splice] for edits with plain line ends, which become those of the file.
func SpliceLines(src []byte, edits ...Edit) []byte {
	edits = slices.Clone(edits)
	for i := 0; i < len(edits) && bytes.Contains(src, []byte("\r\n")); i++ {
		edits[i].Text = strings.ReplaceAll(edits[i].Text, "\n", "\r\n")
	}
	return Splice(src, edits...)
}
