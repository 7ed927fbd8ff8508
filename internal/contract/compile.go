package contract

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/source"
)

// compile parses and type-checks a clause in its scope.
func (s *Set) compile(c *Check) (f *Formula, err *Error) {
	switch {
	case c.Kind == Inverse:
		f, err = s.compileInverse(c)
	case c.Type != nil:
		// Which of the two is meant shows only where self is passed or compared.
		value := c.Type.instance()
		if f, err = s.typeCheck(c, c.Text, s.variable("self", value)); err != nil {
			if other, failure := s.typeCheck(c, c.Text, s.variable("self", types.NewPointer(value))); failure == nil {
				f, err = other, nil
			}
		}
	default:
		f, err = s.typeCheck(c, c.Text)
	}
	if err != nil {
		return nil, err
	}
	if !f.derived {
		c.Text = f.text
	}
	if err := cmp.Or(f.checkConditions(), s.findOlds(c, f)); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *Set) variable(name string, t types.Type) types.Object {
	return types.NewVar(token.NoPos, s.Types, name, t)
}

// home returns where the names of a check are looked up.
func (s *Set) home(c *Check) (*types.Scope, token.Pos) {
	pos := c.At
	switch loop := c.Loop.(type) {
	case *ast.ForStmt:
		pos = loop.Body.Lbrace
	case *ast.RangeStmt:
		pos = loop.Body.Lbrace
	}
	switch {
	case c.Type != nil:
		return cmp.Or(s.Info.Scopes[c.Type.Spec], s.Info.Scopes[c.File]), token.NoPos
	case pos.IsValid():
		return s.scopeAt(c.File, pos), pos
	}
	return s.Info.Scopes[c.Func.Decl.Type], c.Func.Decl.Body.Lbrace
}

// typeCheck makes a formula of a text, with some objects beside those in scope.
func (s *Set) typeCheck(c *Check, text string, own ...types.Object) (*Formula, *Error) {
	t, failure := translate(text, c.Kind == Inverse && len(own) > 0)
	if failure != nil {
		return nil, failure
	}
	f := &Formula{translation: t, Results: map[types.Object]int{}, Imports: map[string]string{}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	at := func(offset int, message string) *Error {
		if offset >= len(f.from) {
			return &Error{len(f.text), message}
		}
		return &Error{f.from[max(0, offset)], message}
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", head+string(f.code)+tail, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		failure := at(list[0].Pos.Offset-len(head), list[0].Msg)
		if list[0].Pos.Offset-len(head) >= len(f.from) || failure.Offset == len(f.text)-1 && f.text[failure.Offset] != ')' {
			failure.Message = strings.Replace(failure.Message, "found ')'", "found the end of the clause", 1)
		}
		return nil, failure
	}
	f.Root = f.Unparen(file.Decls[0].(*ast.FuncDecl).Body.List[0].(*ast.AssignStmt).Rhs[0].(*ast.ParenExpr).X)
	if f.scope, f.pos = s.home(c); c.Type != nil && len(own) > 0 {
		f.Self = own[0]
	}
	scratch := source.Scratch(s.Types, f.scope, f.pos, f.Root, append(own, s.results(c, f)...)...)
	s.addPackages(scratch, f)
	var errs []types.Error
	conf := types.Config{GoVersion: s.Version(c.File), Sizes: s.Sizes, Error: func(err error) {
		e, _ := errors.AsType[types.Error](err)
		errs = append(errs, e)
	}}
	_ = types.NewChecker(&conf, fset, scratch, f.Info).Files([]*ast.File{file}) // conf.Error has seen every error
	if len(errs) == 0 {
		return f, s.checkNames(c, f)
	}
	// An error makes variables look unused, too.
	first := errs[max(0, slices.IndexFunc(errs, func(e types.Error) bool { return !e.Soft }))]
	message, _, _ := strings.Cut(first.Msg, "\n")
	return nil, cmp.Or(f.checkConditions(), at(offset(first.Pos), message+hint(c, message)))
}

// Version returns the language version of a file.
func (s *Set) Version(file *ast.File) string {
	return cmp.Or(s.Info.FileVersions[file], s.Types.GoVersion())
}

// results returns the variables result, result0 and so on, and notes them and the named results in f.
func (s *Set) results(c *Check, f *Formula) (own []types.Object) {
	if !c.OnExit() && c.Kind != Requires {
		return nil
	}
	results := c.Func.Object.Signature().Results()
	for i := range results.Len() {
		f.Results[results.At(i)] = i
		names := []string{fmt.Sprint("result", i)}
		if results.Len() == 1 {
			names = append(names, "result")
		}
		for _, name := range names {
			if home, _ := f.scope.LookupParent(name, f.pos); home != f.scope && c.OnExit() {
				own = append(own, s.variable(name, results.At(i).Type()))
				f.Results[own[len(own)-1]] = i
			}
		}
	}
	return own
}

func hint(c *Check, message string) string {
	name, ok := strings.CutPrefix(message, "undefined: ")
	switch isResult := strings.TrimRight(name, "0123456789") == "result"; {
	case !ok:
	case isResult && !c.OnExit():
		return "; only ensures sees results"
	case isResult && c.Func.Object.Signature().Results().Len() == 0:
		return "; " + c.Func.Name + " returns nothing"
	case isResult:
		return fmt.Sprintf("; the results of %s go up to result%d, from result0", c.Func.Name, c.Func.Object.Signature().Results().Len()-1)
	case name == "self":
		return "; only the invariant of a type has it"
	case c.Type != nil:
		return "; the value is called self"
	case name == "forall" || name == "exists":
		return "; write " + name + " i, x := range xs: CONDITION"
	case name == "implies":
		return "; write A ==> B"
	}
	return ""
}

func (s *Set) checkNames(c *Check, f *Formula) *Error {
	for _, id := range f.free() {
		obj := f.Info.Uses[id]
		if c.Kind == Requires && f.IsResult(obj) {
			return f.errorAt(id, "%s is a result, which only ensures sees", id.Name)
		}
		if obj.Parent() == s.Types.Scope() && !s.IsTest(c.File) && strings.HasSuffix(s.Position(obj.Pos()).Filename, "_test.go") {
			return f.errorAt(id, "%s is declared in a test file, which other builds lack; move it", id.Name)
		}
	}
	return nil
}

func (f *Formula) errorAt(n ast.Node, format string, args ...any) *Error {
	start, _ := f.Span(n)
	return &Error{start, fmt.Sprintf(format, args...)}
}

// checkConditions finds what stands in the place of a condition and is none.
func (f *Formula) checkConditions() *Error {
	conditions := []ast.Node{f.Root}
	for n := range ast.Preorder(f.Root) {
		if form := f.Form(n); form != Plain && form != Entry {
			first, body := f.Parts(n.(ast.Expr))
			conditions = append(conditions, first, body)
		}
	}
	for _, n := range conditions {
		e, _ := n.(ast.Expr)
		if tv, ok := f.Info.Types[e]; ok && tv.Type != types.Typ[types.Invalid] {
			if basic, ok := tv.Type.Underlying().(*types.Basic); !ok || basic.Info()&types.IsBoolean == 0 {
				return f.errorAt(e, "%s is not a condition: its type is %s", f.Label(e), types.TypeString(tv.Type, (*types.Package).Name))
			}
		}
	}
	return nil
}

// findOlds lists what is evaluated on entry.
func (s *Set) findOlds(c *Check, f *Formula) (err *Error) {
	ast.PreorderStack(f.Root, nil, func(n ast.Node, stack []ast.Node) bool {
		if f.Form(n) != Entry || err != nil {
			return true
		}
		e := n.(ast.Expr)
		local := func(obj types.Object) bool {
			return c.Func != nil && obj.Pkg() == s.Types && within(c.Func.Decl.Body, obj.Pos())
		}
		switch {
		case c.Kind == Requires || c.Func == nil:
			err = f.errorAt(e, "old is only for ensures, and for assertions and loops in a declared function")
		case f.Mentions(e, f.IsResult):
			err = f.errorAt(e, "a result has no old value")
		case f.Mentions(e, f.IsBound):
			err = f.errorAt(e, "the variable of a quantifier has no value on entry; write old(s)[i], not old(s[i])")
		case f.Mentions(e, local):
			err = f.errorAt(e, "a local variable has no value on entry")
		case f.Info.Types[e].Value == nil && !f.Info.Types[e].IsNil():
			f.Olds = append(f.Olds, s.spell(c, f.hoist(e, stack), f))
		}
		return false
	})
	return err
}

// hoist widens old(x) to the field, length or getter of it that is used. That saves a copy, and
// old(p).n would otherwise be the present field of the old pointer.
func (f *Formula) hoist(e ast.Expr, stack []ast.Node) ast.Expr {
	for i := len(stack) - 1; i >= 0; i-- {
		switch parent := stack[i].(type) {
		case *ast.SelectorExpr:
			if sel := f.Info.Selections[parent]; sel != nil && sel.Kind() == types.FieldVal {
				e = parent
				continue
			}
			if call, ok := stack[max(0, i-1)].(*ast.CallExpr); ok && call.Fun == parent && len(call.Args) == 0 {
				return call
			}
		case *ast.CallExpr:
			if name := Builtin(f.Info, parent); name == "len" || name == "cap" {
				return parent
			}
		}
		break
	}
	return e
}

// Builtin returns the name of the built-in function that is called, or "".
func Builtin(info *types.Info, call *ast.CallExpr) string {
	if id, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
		if b, ok := info.Uses[id].(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// spell finds a way to write the type of an old value on entry to the function.
func (s *Set) spell(c *Check, e ast.Expr, f *Formula) *Old {
	t := types.Default(f.Info.TypeOf(e))
	text := types.TypeString(t, func(p *types.Package) string {
		for _, spec := range c.File.Imports {
			if name := s.Info.PkgNameOf(spec); name != nil && name.Imported() == p && name.Name() != "_" {
				return strings.TrimPrefix(name.Name(), ".")
			}
		}
		if p == s.Types {
			return ""
		}
		return p.Name()
	})
	old := &Old{Expr: e, Imports: map[string]string{}}
	probe, err := s.typeCheck(&Check{Kind: Requires, File: c.File, Func: c.Func}, "new("+text+")")
	if err == nil && types.Identical(probe.Info.TypeOf(probe.Root), types.NewPointer(t)) {
		old.Type = text
		maps.Copy(old.Imports, probe.Imports)
	}
	return old
}
