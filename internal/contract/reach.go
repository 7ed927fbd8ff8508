package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/internal/source"
)

// uses is what a piece of code mentions. A function counts as called wherever it is.
type uses struct {
	functions []*Function
	fields    map[*types.Var]bool
	// lent names the methods that other packages may call on what it hands them.
	lent []string
	// dynamic says that it calls a function value or a method of an interface.
	dynamic bool
}

func (s *Set) usesOf(code ast.Node, info *types.Info) *uses {
	u := &uses{fields: map[*types.Var]bool{}}
	for n := range ast.Preorder(code) {
		switch n := n.(type) {
		case *ast.Ident:
			if fn := s.FunctionOf(info.Uses[n]); fn != nil && !slices.Contains(u.functions, fn) {
				u.functions = append(u.functions, fn)
			}
			if v, ok := info.Uses[n].(*types.Var); ok && v.IsField() {
				u.fields[v.Origin()] = true
			}
		case *ast.CallExpr:
			_, literal := ast.Unparen(n.Fun).(*ast.FuncLit)
			if fn := typeutil.StaticCallee(info, n); fn == nil {
				u.dynamic = u.dynamic || !literal && info.Types[n.Fun].IsValue()
			} else if fn.Pkg() != nil && s.FunctionOf(fn) == nil {
				u.lend(fn, n, info)
			}
		}
	}
	return u
}

func (u *uses) lend(fn *types.Func, call *ast.CallExpr, info *types.Info) {
	names, open := source.MethodsTaken(fn)
	if u.lent = append(u.lent, names...); open {
		u.lent = append(u.lent, strings.Fields("Error String GoString Format Is As Unwrap MarshalJSON MarshalText")...)
	}
	for _, arg := range call.Args {
		_, isFunc := info.TypeOf(arg).Underlying().(*types.Signature)
		_, literal := ast.Unparen(arg).(*ast.FuncLit)
		u.dynamic = u.dynamic || isFunc && !literal && typeutil.StaticCallee(info, &ast.CallExpr{Fun: arg}) == nil
	}
}

func (s *Set) usesIn(fn *Function) *uses {
	if fn.uses == nil {
		fn.uses = s.usesOf(fn.Decl.Body, s.Info)
	}
	return fn.uses
}

// A reach is all that some code may run.
type reach struct {
	functions map[*Function]bool
	fields    map[*types.Var]bool
	dynamic   bool
}

// A way says how far a reach is followed.
type way struct {
	// woven adds the checks of each function, and the methods that other packages may call.
	woven bool
	stop  func(*Function) bool
}

func (s *Set) reach(start *uses, w way) reach {
	r := reach{functions: map[*Function]bool{}, fields: map[*types.Var]bool{}}
	for queue := []*uses{start}; len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		r.dynamic = r.dynamic || u.dynamic
		for field := range u.fields {
			r.fields[field] = true
		}
		next := slices.Clip(u.functions)
		for i := 0; w.woven && len(u.lent) > 0 && i < len(s.Functions); i++ {
			if fn := s.Functions[i]; fn.Decl.Recv != nil && slices.Contains(u.lent, fn.Decl.Name.Name) {
				next = append(next, fn)
			}
		}
		for _, fn := range next {
			if r.functions[fn] || w.stop != nil && w.stop(fn) {
				continue
			}
			if r.functions[fn], queue = true, append(queue, s.usesIn(fn)); w.woven {
				for _, c := range s.checksRunBy(fn) {
					queue = append(queue, s.usesOfCheck(c))
				}
			}
		}
	}
	return r
}

func (s *Set) checksRunBy(fn *Function) []*Check {
	checks := slices.Clip(fn.Checks)
	for _, t := range s.Invariants {
		if t.IsReceiverOf(fn) || len(t.madeBy(fn)) > 0 {
			checks = append(checks, t.Checks...)
		}
	}
	return checks
}

func (s *Set) usesOfCheck(c *Check) *uses {
	if c.uses == nil {
		c.uses = s.usesOf(c.Root, c.Info)
	}
	return c.uses
}

// Called returns the functions of the package that a check calls, directly or not.
func (s *Set) Called(c *Check) map[*Function]bool { return s.reach(s.usesOfCheck(c), way{}).functions }

// Callees returns a function with those of the package that it calls, directly or not.
func (s *Set) Callees(fn *Function) map[*Function]bool {
	return s.reach(&uses{functions: []*Function{fn}}, way{}).functions
}

// Calls reports whether a function mentions another.
func (s *Set) Calls(caller, callee *Function) bool {
	return slices.Contains(s.usesIn(caller).functions, callee)
}

// changes reports whether a field may have another value later. Only one of a basic type that is never assigned does not.
func (s *Set) changes(field *types.Var) bool {
	if s.changing == nil {
		s.changing = map[*types.Var]bool{}
		for _, file := range s.Files {
			for n := range ast.Preorder(file) {
				for _, target := range Targets(s.Info, n) {
					if sel, ok := ast.Unparen(target).(*ast.SelectorExpr); ok {
						if v, ok := s.Info.Uses[sel.Sel].(*types.Var); ok {
							s.changing[v.Origin()] = true
						}
					}
				}
			}
		}
	}
	_, basic := field.Type().Underlying().(*types.Basic)
	return !basic || field.Exported() || s.changing[field.Origin()]
}

// Targets returns what a node assigns to, or takes the address of.
func Targets(info *types.Info, n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return slices.DeleteFunc([]ast.Expr{n.Key, n.Value}, func(e ast.Expr) bool { return e == nil })
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return []ast.Expr{n.X}
		}
	case *ast.SliceExpr:
		if _, array := info.TypeOf(n.X).Underlying().(*types.Array); array {
			return []ast.Expr{n.X}
		}
	case *ast.SelectorExpr:
		if sel := info.Selections[n]; sel != nil && sel.Kind() == types.MethodVal && !IsPointer(sel.Recv()) {
			if recv := sel.Obj().(*types.Func).Signature().Recv(); recv != nil && IsPointer(recv.Type()) {
				return []ast.Expr{n.X}
			}
		}
	}
	return nil
}

// IsPointer reports whether a type is a pointer.
func IsPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}
