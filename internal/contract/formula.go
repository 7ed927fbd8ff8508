package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// A Formula is a type-checked condition. Its positions are its own, and mean nothing in the package's file set.
type Formula struct {
	translation
	Root ast.Expr
	Info *types.Info
	// Olds are its parts that are evaluated on entry.
	Olds []*Old
	// Results numbers the variables that are results of its function.
	Results map[types.Object]int
	// Self is the variable self, if it has one.
	Self types.Object
	// Imports has, by name, the paths of the packages that it names and its file does not import.
	Imports map[string]string

	scope   *types.Scope
	pos     token.Pos
	derived bool // its text is not what the user wrote
	labels  *strings.Replacer
}

// An Old is a part of a formula that is evaluated on entry to the function.
type Old struct {
	Expr ast.Expr
	// Type spells its type, if that can be done there, with these Imports.
	Type    string
	Imports map[string]string
}

// head and tail surround a translation to make a file of it.
const head, tail = "package p; func _() { _ = (", ") }"

func offset(pos token.Pos) int { return int(pos) - 1 - len(head) }

// Span returns the offsets of a node in the text of the clause.
func (f *Formula) Span(n ast.Node) (start, end int) {
	if f.derived {
		return 0, 0
	}
	return f.span(n)
}

func (f *Formula) span(n ast.Node) (start, end int) {
	return f.from[max(0, offset(n.Pos()))], f.from[min(len(f.from), offset(n.End()))-1] + 1
}

// Label returns a node as the user wrote it.
func (f *Formula) Label(n ast.Node) string {
	start, end := f.span(n)
	if f.labels != nil {
		return f.labels.Replace(f.text[start:end])
	}
	return f.text[start:end]
}

// Form returns the form of an expression.
func (f *Formula) Form(e ast.Node) Form {
	if paren, ok := e.(*ast.ParenExpr); ok {
		return f.forms[offset(paren.Lparen)]
	}
	return Plain
}

// Unparen removes the parentheses that are only that.
func (f *Formula) Unparen(e ast.Expr) ast.Expr {
	for {
		paren, ok := e.(*ast.ParenExpr)
		if !ok || f.Form(e) != Plain {
			return e
		}
		e = paren.X
	}
}

// Parts splits an implication into its two sides, a quantifier into its *ast.RangeStmt and its condition,
// and a Let into its *ast.AssignStmt and its condition.
func (f *Formula) Parts(e ast.Expr) (first ast.Node, body ast.Expr) {
	inner, form := e.(*ast.ParenExpr).X, f.Form(e)
	if form == Implies {
		or := inner.(*ast.BinaryExpr)
		return f.Unparen(or.X.(*ast.UnaryExpr).X), f.Unparen(or.Y)
	}
	list := inner.(*ast.CallExpr).Fun.(*ast.FuncLit).Body.List
	if form == Let {
		return list[0], f.Unparen(list[1].(*ast.ReturnStmt).Results[0])
	}
	body = list[0].(*ast.RangeStmt).Body.List[0].(*ast.IfStmt).Cond
	if form == Forall {
		body = body.(*ast.UnaryExpr).X
	}
	return list[0], f.Unparen(body)
}

// Code returns the Go source of a node. Replace may give other source for any part, or "".
func (f *Formula) Code(n ast.Node, replace func(ast.Node) string) string {
	var out strings.Builder
	done := offset(n.Pos())
	ast.Inspect(n, func(part ast.Node) bool {
		if part == nil {
			return false
		}
		code := replace(part)
		if code != "" {
			out.Write(f.code[done:offset(part.Pos())])
			out.WriteString(code)
			done = offset(part.End())
		}
		return code == ""
	})
	out.Write(f.code[done:offset(n.End())])
	return out.String()
}

// IsBound reports whether an object is declared inside the formula.
func (f *Formula) IsBound(obj types.Object) bool {
	for _, defined := range f.Info.Defs {
		if defined == obj && obj != nil {
			return true
		}
	}
	return false
}

// Mentions reports whether a node uses an object for which is holds.
func (f *Formula) Mentions(n ast.Node, is func(types.Object) bool) bool {
	for part := range ast.Preorder(n) {
		if id, ok := part.(*ast.Ident); ok && f.Info.Uses[id] != nil && is(f.Info.Uses[id]) {
			return true
		}
	}
	return false
}

// IsResult reports whether an object is a result of the function.
func (f *Formula) IsResult(obj types.Object) bool {
	_, ok := f.Results[obj]
	return ok
}

// free returns the identifiers that are looked up in the scope around the formula.
func (f *Formula) free() (ids []*ast.Ident) {
	selected := map[*ast.Ident]bool{}
	for n := range ast.Preorder(f.Root) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			selected[n.Sel] = true
		case *ast.Ident:
			obj := f.Info.Uses[n]
			if v, ok := obj.(*types.Var); obj != nil && !selected[n] && (!ok || !v.IsField()) && !f.IsBound(obj) {
				ids = append(ids, n)
			}
		}
	}
	return ids
}

// Hidden returns a name of a check that means something else at another position in its function, or "".
// Parameters and results count only for assertions and loops, since otherwise they are copied as needed.
func (s *Set) Hidden(c *Check, pos token.Pos) string {
	there := s.scopeAt(c.File, pos)
	for _, id := range c.free() {
		_, meant := c.scope.LookupParent(id.Name, c.pos)
		_, found := there.LookupParent(id.Name, pos)
		copied := (c.OnExit() || c.Kind == Requires) && (IsParameter(meant) || c.IsResult(c.Info.Uses[id]))
		if meant != found && !copied {
			return id.Name
		}
	}
	return ""
}

// Means returns what a name means where a check stands, or nil.
func (f *Formula) Means(name string) types.Object {
	_, obj := f.scope.LookupParent(name, f.pos)
	return obj
}

// IsConditional reports whether an assertion stands anywhere but directly in the body of its function.
func (s *Set) IsConditional(c *Check) bool {
	return c.Func == nil || c.scope != s.Info.Scopes[c.Func.Decl.Type]
}

func (s *Set) scopeAt(file *ast.File, pos token.Pos) *types.Scope {
	scope := s.Info.Scopes[file]
	for inner := true; inner; {
		inner = false
		for child := range scope.Children() {
			// The scope of a case ends with its last statement, where code may yet be added.
			if child.Pos() <= pos && (pos < child.End() || pos == child.End() && s.isClause(child)) {
				scope, inner = child, true
			}
		}
	}
	return scope
}

func (s *Set) isClause(scope *types.Scope) bool {
	for n, its := range s.Info.Scopes {
		if stmt, ok := n.(ast.Stmt); ok && its == scope {
			_, colon := clauseBody(stmt)
			return colon.IsValid()
		}
	}
	return false
}

// IsParameter reports whether an object is a parameter or a receiver.
func IsParameter(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar)
}
