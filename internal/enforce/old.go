package enforce

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/internal/contract"
)

// An old is the variable that holds a value from the entry to a function, and the one that says whether it had any.
type old struct{ value, known string }

// capture returns the statements that keep the old values of a check. Those that are kept already cost nothing.
func (f *function) capture(c clause, kept map[string]old) (code string) {
	for _, o := range c.Olds {
		expr := c.code(ast.Unparen(o.Expr))
		key := fmt.Sprint(c.Recursive, expr)
		if _, ok := kept[key]; !ok {
			f.count++
			var keep string
			kept[key], keep = f.keep(c, o, expr)
			code = statements(code, keep)
		}
		f.olds[o.Expr] = kept[key]
	}
	return code
}

// keep evaluates an expression so that it cannot panic: the clause may need it only where the function can, too.
func (f *function) keep(c clause, o *contract.Old, expr string) (_ old, code string) {
	value, known := fmt.Sprint("nprogOld", f.count), fmt.Sprint("nprogKnown", f.count)
	copying := f.copyOf(value, c.Info.TypeOf(o.Expr), nil)
	guards, safe := c.guards(o.Expr)
	// Only a call can lead back to the check.
	recursive := c.Recursive && !safe
	if safe && len(guards) == 0 || o.Type == "" {
		return old{value, ""}, statements(value+" := "+expr, copying)
	}
	maps.Copy(f.Imports, o.Imports)
	declare, assign := "var "+value+" "+o.Type, statements(value+" = "+expr, copying)
	try := Support + ".Try(func() bool { " + assign + "; return true })"
	switch {
	case recursive:
		code = statements(declare, known+" := false", apart(known+" = "+try))
	case safe:
		code = statements(declare, known+" := "+strings.Join(slices.Compact(guards), " && "), when(assign, known))
	default:
		code = statements(declare, known+" := "+try)
	}
	return old{value, known}, code
}

// isReceiver reports whether an expression is a receiver that neither the method nor the check expects to be nil.
func (c clause) isReceiver(e ast.Expr) bool {
	id, _ := ast.Unparen(e).(*ast.Ident)
	obj := c.Info.Uses[id]
	if obj == nil || c.Func == nil || obj != c.Func.Object.Signature().Recv() {
		return obj != nil && obj == c.Self
	}
	compares := func(code ast.Node, info *types.Info) bool {
		for n := range ast.Preorder(code) {
			if test, ok := n.(*ast.BinaryExpr); ok {
				x, _ := test.X.(*ast.Ident)
				y, _ := test.Y.(*ast.Ident)
				if info.Uses[x] == obj || info.Uses[y] == obj {
					return true
				}
			}
		}
		return false
	}
	return !compares(c.Func.Decl.Body, c.file.Info) && !compares(c.Root, c.Info)
}

// copyOf returns statements that give a variable slices and maps of its own, as far as no pointer is in the way.
func (f *file) copyOf(v string, t types.Type, outer []types.Type) string {
	if slices.ContainsFunc(outer, func(other types.Type) bool { return types.Identical(t, other) }) {
		return ""
	}
	outer = append(slices.Clip(outer), t)
	key, value := fmt.Sprint("nprogKey", len(outer)), fmt.Sprint("nprogValue", len(outer))
	each := func(elem types.Type) string {
		if inner := f.copyOf(v+"["+key+"]", elem, outer); inner != "" {
			return "for " + key + " := range " + v + " { " + inner + " }"
		}
		return ""
	}
	switch t := core(t).(type) {
	case *types.Slice:
		if f.hides("append") {
			return statements(Support+".Copy(&"+v+")", each(t.Elem()))
		}
		return statements(fmt.Sprintf("%s = append(%[1]s[:0:0], %[1]s...)", v), each(t.Elem()))
	case *types.Array:
		return each(t.Elem())
	case *types.Map:
		inner := f.copyOf(value, t.Elem(), outer)
		if inner != "" {
			inner = fmt.Sprintf("for %s, %s := range %s { %s; %[3]s[%[1]s] = %[2]s }", key, value, v, inner)
		}
		return statements(Support+".Copy(&"+v+")", inner)
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			if field.Name() != "_" && (field.Exported() || field.Pkg() == f.Types) {
				fields = append(fields, f.copyOf(v+"."+field.Name(), field.Type(), outer))
			}
		}
		return statements(fields...)
	}
	return ""
}

// core is Underlying, which also sees through a type parameter such as S ~[]E.
func core(t types.Type) types.Type {
	_, generic := t.(*types.TypeParam)
	for t = t.Underlying(); generic; t = t.Underlying() {
		iface, ok := t.(*types.Interface)
		if !ok || iface.NumEmbeddeds() != 1 {
			break
		}
		if t = iface.EmbeddedType(0); t != nil {
			if union, ok := t.(*types.Union); ok && union.Len() == 1 {
				t = union.Term(0).Type()
			}
		}
	}
	return t
}

// guards returns the conditions under which an expression does not panic, if it can tell.
func (c clause) guards(e ast.Expr) (guards []string, known bool) {
	all := func(list ...ast.Expr) bool {
		for _, part := range list {
			more, ok := c.guards(part)
			if guards = append(guards, more...); !ok {
				return false
			}
		}
		return true
	}
	notNil := func(x ast.Expr) bool {
		if !c.isReceiver(x) {
			guards = append(guards, c.code(x)+" != nil")
		}
		return true
	}
	if _, kept := c.olds[e]; kept || c.Info.Types[e].Value != nil {
		return nil, true
	}
	switch e := e.(type) {
	case *ast.Ident:
		known = true
	case *ast.ParenExpr:
		known = (c.Form(e) == contract.Plain || c.Form(e) == contract.Entry) && all(e.X)
	case *ast.StarExpr:
		known = all(e.X) && notNil(e.X)
	case *ast.UnaryExpr:
		known = e.Op != token.ARROW && all(e.X)
	case *ast.BinaryExpr:
		known = !slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR, token.LAND, token.LOR}, e.Op) && all(e.X, e.Y)
	case *ast.SelectorExpr:
		sel := c.Info.Selections[e]
		known = sel == nil || sel.Kind() == types.FieldVal && all(e.X) && (!sel.Indirect() || len(sel.Index()) == 1 && notNil(e.X))
	case *ast.IndexExpr:
		switch t := c.Info.TypeOf(e.X).Underlying().(type) {
		case *types.Map:
			known = !types.IsInterface(t.Key()) && all(e.X, e.Index)
		case *types.Slice, *types.Array, *types.Basic:
			known = all(e.X, e.Index)
			guards = append(guards, "uint64("+c.code(e.Index)+") < uint64(len("+c.code(e.X)+"))")
		}
	case *ast.CallExpr:
		sel, _ := e.Fun.(*ast.SelectorExpr)
		_, basic := c.Info.TypeOf(e).Underlying().(*types.Basic)
		if name := contract.Builtin(c.Info, e); name == "len" || name == "cap" || basic && c.Info.Types[e.Fun].IsType() {
			known = all(e.Args...)
		} else if sel != nil && c.file.isGetter(typeutil.StaticCallee(c.Info, e)) && len(c.Info.Selections[sel].Index()) == 1 {
			known = all(sel.X) && (!contract.IsPointer(c.Info.TypeOf(sel.X)) || notNil(sel.X))
		}
	}
	return guards, known
}

// isGetter reports whether a method only returns a field of its receiver, or the length of one.
func (f *file) isGetter(callee *types.Func) bool {
	if callee == nil || callee.Signature().Params().Len() > 0 {
		return false
	}
	fn := f.FunctionOf(callee)
	if fn == nil || len(fn.Decl.Body.List) != 1 {
		return false
	}
	ret, _ := fn.Decl.Body.List[0].(*ast.ReturnStmt)
	if ret == nil || len(ret.Results) != 1 {
		return false
	}
	e := ret.Results[0]
	if call, ok := e.(*ast.CallExpr); ok && contract.Builtin(f.Info, call) == "len" {
		e = call.Args[0]
	}
	field, _ := e.(*ast.SelectorExpr)
	if field == nil || f.Info.Selections[field] == nil {
		return false
	}
	id, _ := field.X.(*ast.Ident)
	return f.Info.Uses[id] == fn.Object.Signature().Recv() && len(f.Info.Selections[field].Index()) == 1
}
