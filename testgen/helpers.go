package testgen

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
)

//go:embed internal/stub/stub.go
var stubSource string

// A helper is a type or a function that a file declares if it uses it.
type helper struct {
	name    string
	declare func(p printer, name string) string // nil for those of package stub
}

// template makes a spell function from a format with a verb for each argument. In it,
// {path} stands for the qualifier of a standard package, and <name> for a declaration of package stub.
func template(format string) func(printer, []string) string {
	holes := regexp.MustCompile(`\{[a-z][a-z0-9/]*\}|<[a-z]\w+>`)
	return func(p printer, args []string) string {
		operands := make([]any, len(args))
		for i, arg := range args {
			operands[i] = arg
		}
		return fmt.Sprintf(holes.ReplaceAllStringFunc(format, func(hole string) string {
			if name := hole[1 : len(hole)-1]; hole[0] == '<' {
				return p.helper(&helper{name: name})
			}
			return p.std(hole[1:len(hole)-1], "")
		}), operands...)
	}
}

// declaration spells a helper under a name.
func (h *helper) declaration(p printer, name string) string {
	if h.declare != nil {
		return h.declare(p, name)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", stubSource, parser.ParseComments)
	if err != nil {
		panic(err) // the compiler has parsed it
	}
	var code string
	owners := map[string]bool{}
	for _, decl := range file.Decls {
		owner, start := ownerOf(decl)
		if owners[owner] = owner != ""; owner == h.name {
			code += stubSource[fset.Position(start).Offset:fset.Position(decl.End()).Offset] + "\n\n"
		}
	}
	qualifiers := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		qualifiers[path.Base(imported)+"."] = imported
	}
	return regexp.MustCompile(`\w+(\.[A-Z])?`).ReplaceAllStringFunc(code, func(word string) string {
		switch imported := qualifiers[word[:len(word)-1]]; {
		case imported != "":
			return p.std(imported, word[len(word)-1:])
		case word == h.name:
			return name
		case owners[word]:
			return p.helper(&helper{name: word})
		}
		return word
	})
}

// ownerOf returns the type or function that a declaration belongs to, and where it starts.
func ownerOf(decl ast.Decl) (name string, start token.Pos) {
	var doc *ast.CommentGroup
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if name, doc = decl.Name.Name, decl.Doc; decl.Recv != nil {
			for n := range ast.Preorder(decl.Recv.List[0].Type) {
				if id, ok := n.(*ast.Ident); ok {
					name = id.Name
				}
			}
		}
	case *ast.GenDecl:
		if spec, ok := decl.Specs[0].(*ast.TypeSpec); ok {
			name, doc = spec.Name.Name, decl.Doc
		}
	}
	if doc != nil {
		return name, doc.Pos()
	}
	return name, decl.Pos()
}

// helpers names those that a file uses, and gathers the declarations that it lacks.
type helpers struct {
	names map[helperKey]string
	taken func(name string) bool
	// has reports whether the file holds some code already.
	has   func(code string) bool
	added strings.Builder
}

type helperKey struct {
	made *helper
	name string
}

// name declares a helper, unless the file has it. Trial prints without a trace.
func (hs *helpers) name(h *helper, p, trial printer, dry bool) string {
	key := helperKey{name: h.name}
	if h.declare != nil {
		key.made = h
	}
	if name, ok := hs.names[key]; ok {
		return name
	}
	inUse := func(name string) bool {
		for _, used := range hs.names {
			if used == name {
				return true
			}
		}
		return false
	}
	name := h.name
	for n := 2; hs.taken(name) || inUse(name); n++ {
		if !inUse(name) && hs.has(h.declaration(trial, name)) {
			hs.names[key] = name
			return name
		}
		name = fmt.Sprint(h.name, n)
	}
	if !dry {
		hs.names[key] = name
		code := h.declaration(p, name)
		hs.added.WriteString("\n" + code)
	}
	return name
}
