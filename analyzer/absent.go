package analyzer

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// This file adds the statements that bug fixes most often add: guards, clamps and copies.

// precede makes the mutants that put a new statement before the one at the site.
func (s site) precede(stmt ast.Stmt) {
	if s.ParentEdgeKind() == edge.LabeledStmt_Stmt || !slices.ContainsFunc([]Operator{Guard, Clamp, Copy, Normalize}, s.wants) {
		return
	}
	if sig, _, body := s.function(); body.List[0] == stmt && s.Parent().ParentEdgeKind() == edge.FuncDecl_Body {
		for param := range sig.Params().Variables() {
			if param.Name() != "" && param.Name() != "_" {
				s.checkParam(param)
			}
		}
	}
	ast.Inspect(stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt, *ast.FuncLit, *ast.ForStmt:
			return false // what is in them runs later, or more than once
		case *ast.IndexExpr:
			s.checkIndex(n.X, n.Index, true)
		case *ast.SliceExpr:
			s.checkIndex(n.X, n.Low, false)
			s.checkIndex(n.X, n.High, false)
		case *ast.BinaryExpr:
			if (n.Op == token.QUO || n.Op == token.REM) && s.info.Types[n.Y].Value == nil && s.isRepeatable(n.Y) {
				s.guard(s.oneLine(n.Y) + " == 0")
			}
		}
		return true
	})
}

func (s site) checkParam(param *types.Var) {
	name, t := param.Name(), param.Type()
	switch t.Underlying().(type) {
	case *types.Slice, *types.Map:
		s.guard("len(" + name + ") == 0")
	case *types.Pointer, *types.Signature, *types.Interface, *types.Chan:
		s.guard(name + " == nil")
	}
	switch {
	case isBasic(t, types.IsString):
		s.guard(name + ` == ""`)
		if pkg := s.importName("strings"); pkg != "" {
			s.insert(Normalize, fmt.Sprintf("%s = %s.TrimSpace(%[1]s)", name, pkg))
			s.insert(Normalize, fmt.Sprintf("%s = %s.ToLower(%[1]s)", name, pkg))
		}
	case isBasic(t, types.IsUnsigned):
		s.guard(name + " == 0")
	case isBasic(t, types.IsInteger|types.IsFloat):
		s.guard(name + " == 0")
		s.guard(name + " < 0")
		s.insert(Clamp, fmt.Sprintf("if %s < 0 { %[1]s = 0 }", name))
		if isBasic(t, types.IsFloat) {
			s.guard(fmt.Sprintf("%s-%[1]s != 0", name)) // NaN or infinite
		} else if s.negates(param) {
			s.guard(fmt.Sprintf("%s < 0 && -%[1]s < 0", name)) // the one number that has no opposite
		}
	}
	if copied := s.copyOf(name, t); copied != "" {
		s.insert(Copy, name+" = "+copied)
	}
}

// negates reports whether the site's declaration subtracts a variable from zero.
func (s site) negates(v *types.Var) bool {
	is := func(e ast.Expr) bool { id, ok := e.(*ast.Ident); return ok && s.info.Uses[id] == v }
	for n := range ast.Preorder(s.decl.node) {
		switch n := n.(type) {
		case *ast.UnaryExpr:
			if n.Op == token.SUB && is(n.X) {
				return true
			}
		case *ast.BinaryExpr:
			if n.Op == token.SUB && isInteger(s.info.Types[n.X].Value, 0) && is(n.Y) {
				return true
			}
		}
	}
	return false
}

// checkIndex keeps an index within x. Unless it is strict, it may be the length.
func (s site) checkIndex(x, index ast.Expr, strict bool) {
	t := s.info.TypeOf(x)
	if index == nil || t == nil || !isSlice(t) && !isBasic(t, types.IsString) || !s.isRepeatable(x) || !s.isRepeatable(index) {
		return
	}
	value := s.info.Types[index].Value
	if !strict && isInteger(value, 0) || s.isLoopIndex(index) {
		return
	}
	i, length, beyond, last := s.oneLine(index), "len("+s.oneLine(x)+")", " > ", ""
	if strict {
		beyond, last = " >= ", " - 1"
	}
	if !strings.HasPrefix(i, length) {
		s.guard(i + beyond + length)
	}
	if value == nil && !isBasic(s.info.TypeOf(index), types.IsUnsigned) {
		s.guard(i + " < 0")
	}
	if _, variable := index.(*ast.Ident); variable && value == nil {
		s.insert(Clamp, "if "+i+beyond+length+" { "+i+" = "+length+last+" }")
	}
}

// isLoopIndex reports whether e is the variable of a loop around the site, which the loop keeps in bounds.
func (s site) isLoopIndex(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	if !ok || s.info.Uses[id] == nil {
		return false
	}
	for c := range s.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if s.info.Scopes[c.Node()] == s.info.Uses[id].Parent() {
			return true
		}
	}
	return false
}

// guard returns zero values early.
func (s site) guard(cond string) {
	sig, typ, _ := s.function()
	var zeros []string
	for i := range sig.Results().Len() {
		zeros = append(zeros, s.zero(sig.Results().At(i).Type(), resultSyntax(typ, i)))
	}
	s.insert(Guard, fmt.Sprintf("if %s { %s }", cond, strings.TrimSpace("return "+strings.Join(zeros, ", "))))
}

// insert makes a mutant with one more statement before the site's, if that compiles and can make a difference.
func (s site) insert(op Operator, text string) {
	stmt := s.Node().(ast.Stmt)
	if !s.wants(op) || squeeze(text) == squeeze(s.oneLine(stmt)) || !s.checkStatement(text, stmt.Pos()) {
		return
	}
	if fn := s.analyzed(); fn != nil && fn.before[stmt] != nil {
		if c, added := s.parse(text, stmt.Pos()); c.isRedundant(added, fn.factsAt(fn.before[stmt])) {
			return
		}
	}
	start := s.offset(stmt.Pos())
	s.add(Mutant{
		Operator:    op,
		Replacement: text + "; " + s.text(stmt),
		Edit:        Edit{Start: start, End: start, Text: text + "; "},
		Host:        Host{Kind: BeforeHost, Start: start, End: start},
	}, text)
}

// copyOf spells a copy of a value that shares no memory with it, or returns "".
func (s site) copyOf(code string, t types.Type) string {
	method := func(name string, params int) bool {
		obj, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		fn, ok := obj.(*types.Func)
		// The package's own methods could lead back here.
		return ok && fn.Pkg() != s.pass.Pkg && fn.Signature().Params().Len() == params &&
			fn.Signature().Results().Len() == 1 && types.Identical(fn.Signature().Results().At(0).Type(), t)
	}
	_, isMap := t.Underlying().(*types.Map)
	switch pointer, _ := t.(*types.Pointer); {
	case isSlice(t):
		return fmt.Sprintf("append(%s[:0:0], %[1]s...)", code)
	case isMap && s.importName("maps") != "":
		return s.importName("maps") + ".Clone(" + code + ")"
	case method("Clone", 0):
		return code + ".Clone()"
	case pointer != nil && method("Set", 1) && s.spell(pointer.Elem()) != "":
		return "new(" + s.spell(pointer.Elem()) + ").Set(" + code + ")"
	}
	return ""
}

// copyResult returns a copy of a field, a package-level variable or a parameter.
func (s site) copyResult(e ast.Expr) {
	if s.ParentEdgeKind() != edge.ReturnStmt_Results || !s.wants(Copy) || !s.isRepeatable(e) {
		return
	}
	switch e := e.(type) {
	case *ast.Ident:
		if v, ok := s.info.Uses[e].(*types.Var); !ok || v.Kind() == types.LocalVar || v.Kind() == types.ResultVar {
			return
		}
	case *ast.SelectorExpr, *ast.IndexExpr:
	default:
		return
	}
	if copied := s.copyOf(s.oneLine(e), s.info.TypeOf(e)); copied != "" && s.text(e) == s.oneLine(e) {
		s.propose(Copy, copied)
	}
}

// importName returns the name under which the file imports a package, or "".
func (f *file) importName(path string) string {
	for _, spec := range f.syntax.Imports {
		if name := f.info.PkgNameOf(spec); name != nil && name.Imported().Path() == path && token.IsIdentifier(name.Name()) && name.Name() != "_" {
			return name.Name()
		}
	}
	return ""
}

func (f *file) oneLine(n ast.Node) string { return source.OneLine(f.text(n)) }
