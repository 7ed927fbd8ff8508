package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/nprog/nprog/internal/source"
)

// A usage counts the mentions of something that the compiler wants to see used.
type usage struct {
	reads, writes int
	name          string
	declared      token.Pos
}

// usesIn counts the mentions of imports, labels and local variables below a node.
func (f *file) usesIn(root inspector.Cursor) map[types.Object]usage {
	uses := map[types.Object]usage{}
	for c := range root.Preorder((*ast.Ident)(nil)) {
		obj := f.mustBeUsed(c)
		if obj == nil {
			continue
		}
		u := uses[obj]
		u.name, u.declared = obj.Name(), obj.Pos()
		if isAssigned(c) && isLocal(obj) {
			u.writes++
		} else {
			u.reads++
		}
		uses[obj] = u
	}
	return uses
}

func (f *file) mustBeUsed(id inspector.Cursor) types.Object {
	switch obj := f.info.Uses[id.Node().(*ast.Ident)].(type) {
	case nil:
		return nil
	case *types.PkgName, *types.Label:
		return obj
	default:
		if v, ok := obj.(*types.Var); ok && v.Kind() == types.LocalVar {
			return f.sharedVariable(id, v)
		}
		if pkg := obj.Pkg(); pkg != nil && pkg != f.pass.Pkg && obj.Parent() == pkg.Scope() && id.ParentEdgeKind() != edge.SelectorExpr_Sel {
			for _, spec := range f.syntax.Imports {
				if name := f.info.PkgNameOf(spec); name != nil && name.Name() == "." && name.Imported() == pkg {
					return name
				}
			}
		}
		return nil
	}
}

// sharedVariable maps the variables that a type switch declares, one for each clause, to the first of them.
func (f *file) sharedVariable(id inspector.Cursor, v *types.Var) types.Object {
	for c := range id.Enclosing((*ast.CaseClause)(nil)) {
		if f.info.Implicits[c.Node()] == v {
			first, _ := c.Parent().FirstChild()
			return f.info.Implicits[first.Node()]
		}
	}
	return v
}

func isAssigned(c inspector.Cursor) bool {
	for c.ParentEdgeKind() == edge.ParenExpr_X {
		c = c.Parent()
	}
	switch c.ParentEdgeKind() {
	case edge.AssignStmt_Lhs:
		tok := c.Parent().Node().(*ast.AssignStmt).Tok
		return tok == token.ASSIGN || tok == token.DEFINE
	case edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}

// repairs returns the edits that keep the file compiling once the site's node, which is part of stmt, is gone.
func (s site) repairs(stmt ast.Node) []Edit {
	removed := s.usesIn(s.Cursor)
	var edits []Edit
	blanked := map[inspector.Cursor][]*ast.Ident{}
	var imports []ast.Spec
	for _, obj := range slices.SortedFunc(maps.Keys(removed), func(a, b types.Object) int { return int(a.Pos() - b.Pos()) }) {
		gone, all := removed[obj], s.uses[obj]
		if gone.reads < all.reads || within(s.Node(), all.declared) {
			continue
		}
		decl, _ := s.cursor.FindByPos(all.declared, all.declared+1)
		switch obj.(type) {
		case *types.PkgName:
			imports = append(imports, decl.Parent().Node().(ast.Spec))
		case *types.Label:
			labeled := decl.Parent().Node().(*ast.LabeledStmt)
			edits = append(edits, s.edit(labeled.Pos(), labeled.Colon+1, ""))
		default:
			if gone.writes < all.writes {
				edits = append(edits, s.edit(stmt.Pos(), stmt.Pos(), "_ = "+all.name+"; "))
			} else {
				blanked[decl.Parent()] = append(blanked[decl.Parent()], decl.Node().(*ast.Ident))
			}
		}
	}
	for decl, names := range blanked {
		edits = append(edits, s.at(decl).undeclare(names)...)
	}
	for _, spec := range imports {
		edits = append(edits, s.unimport(spec.(*ast.ImportSpec)))
	}
	return source.Sorted(edits)
}

// undeclare takes names out of the declaration at the site, and keeps its side effects.
func (s site) undeclare(names []*ast.Ident) []Edit {
	var edits []Edit
	for _, id := range names {
		edits = append(edits, s.edit(id.Pos(), id.End(), "_"))
	}
	stays := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && id.Name != "_" && s.info.Defs[id] != nil && !slices.Contains(names, id)
	}
	switch n := s.Node().(type) {
	case *ast.RangeStmt:
		if !stays(n.Key) && !stays(n.Value) {
			return []Edit{s.edit(n.Key.Pos(), n.Range, source.Breaks(s.between(n.Key.Pos(), n.Range)))}
		}
	case *ast.AssignStmt:
		if s.ParentEdgeKind() == edge.TypeSwitchStmt_Assign {
			return []Edit{s.edit(n.Pos(), n.Rhs[0].Pos(), "")}
		}
		if _, literal := n.Rhs[0].(*ast.BasicLit); literal && len(n.Lhs) == 1 && s.isListed() && s.ParentEdgeKind() != edge.LabeledStmt_Stmt {
			return []Edit{s.edit(n.Pos(), n.End(), source.Breaks(s.text(n)))}
		}
		if !slices.ContainsFunc(n.Lhs, stays) {
			edits = append(edits, s.edit(n.TokPos, n.TokPos+2, "="))
		}
	}
	return edits
}

// unimport removes an import, or blanks it if the program could notice that it is gone.
func (s site) unimport(spec *ast.ImportSpec) Edit {
	if !source.IsInert(s.info.PkgNameOf(spec).Imported().Path()) || !source.Alone(s.src, s.offset(s.importOf(spec).Pos()), s.offset(spec.End())) {
		return s.edit(spec.Pos(), spec.Path.Pos(), "_ ")
	}
	return s.edit(s.importOf(spec).Pos(), spec.End(), "")
}

// importOf returns the whole declaration if it has no parentheses, and otherwise spec.
func (f *file) importOf(spec *ast.ImportSpec) ast.Node {
	for _, decl := range f.syntax.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && !decl.Lparen.IsValid() && decl.Specs[0] == spec {
			return decl
		}
	}
	return spec
}
