package lint

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/internal/contract"
)

// effects is what some code is known to change, other than what it has made itself.
type effects struct {
	through map[*types.Var]bool // the parameters whose memory it changes
	outside string              // anything else, in words
}

// A reader finds the effects of a function's body or of a check.
type reader struct {
	*linter
	effects
	info  *types.Info
	code  ast.Node
	check *contract.Check // nil for a function
	own   func(*types.Var) bool
}

func (l *linter) sideEffects(c *contract.Check) {
	r := &reader{linter: l, info: c.Info, code: c.Root, check: c, own: func(v *types.Var) bool { return c.IsBound(v) }}
	for n := range ast.Preorder(c.Root) {
		if r.read(n); r.outside != "" {
			if call, ok := n.(*ast.CallExpr); ok {
				r.outside = c.Label(call.Fun) + " " + r.outside
			} else {
				r.outside = "it " + r.outside
			}
			l.report(c, n, "effect", "this check has a side effect, so the program behaves differently without it: %s", r.outside)
			return
		}
	}
}

// Changes reports whether a function is known to change what one of its parameters refers to.
func Changes(set *contract.Set, fn *contract.Function) bool {
	return len(newLinter(set).effectsOf(fn).through) > 0
}

func (l *linter) effectsOf(fn *contract.Function) *effects {
	if l.effects[fn] == nil {
		r := &reader{linter: l, info: l.Info, code: fn.Decl.Body, own: func(v *types.Var) bool { return v.Kind() != types.PackageVar }}
		r.through, l.effects[fn] = map[*types.Var]bool{}, &r.effects
		for n := range ast.Preorder(fn.Decl.Body) {
			r.read(n)
		}
	}
	return l.effects[fn]
}

func (r *reader) note(what string) { r.outside = cmp.Or(r.outside, what) }

func (r *reader) read(n ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			r.write(target, false, 0)
		}
	case *ast.IncDecStmt:
		r.write(n.X, false, 0)
	case *ast.SendStmt:
		r.write(n.Chan, true, 0)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			r.write(n.X, true, 0)
		}
	case *ast.RangeStmt:
		if _, ok := r.info.TypeOf(n.X).Underlying().(*types.Chan); ok {
			r.write(n.X, true, 0)
		}
	case *ast.CallExpr:
		r.call(n)
	}
}

func (r *reader) call(call *ast.CallExpr) {
	if slices.Contains([]string{"copy", "delete", "clear", "close"}, contract.Builtin(r.info, call)) {
		r.write(call.Args[0], true, 0)
	}
	if contract.Builtin(r.info, call) == "append" {
		if cut, ok := call.Args[0].(*ast.SliceExpr); ok && cut.High != nil && !cut.Slice3 {
			r.write(cut, true, 0)
		}
	}
	callee, _ := typeutil.Callee(r.info, call).(*types.Func)
	if callee == nil || callee.Pkg() == nil {
		return
	}
	sig, args := callee.Origin().Signature(), call.Args
	params := slices.Collect(sig.Params().Variables())
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && sig.Recv() != nil && r.info.Selections[sel] != nil {
		if params = slices.Insert(params, 0, sig.Recv()); r.info.Selections[sel].Kind() == types.MethodVal {
			args = slices.Concat([]ast.Expr{sel.X}, args)
		}
	}
	changes := func(i int) {
		// A method with a pointer receiver that is called on a variable changes the variable itself.
		if i < len(args) {
			r.write(args[i], i > 0 || sig.Recv() == nil || !contract.IsPointer(sig.Recv().Type()) || contract.IsPointer(r.info.TypeOf(args[0])), 0)
		}
	}
	if fn := r.FunctionOf(callee); fn != nil {
		e := r.effectsOf(fn)
		for i, param := range params {
			if e.through[param] {
				changes(i)
			}
		}
		r.note(e.outside)
		return
	}
	first, _, _ := strings.Cut(callee.Pkg().Path(), "/")
	name := callee.Pkg().Name() + "." + callee.Name()
	switch {
	case strings.Contains(first, ".") || callee.Pkg() == r.Types:
	case sig.Recv() != nil:
		if (contract.IsPointer(sig.Recv().Type()) || types.IsInterface(sig.Recv().Type())) && regexp.MustCompile(mutatingMethods).MatchString(callee.Name()) {
			changes(0)
		}
	case regexp.MustCompile(mutatingFunctions).MatchString(name):
		changes(0)
	case regexp.MustCompile(`^os\.(Remove|Write|Create|Mkdir|Rename|Ch|Setenv|Unsetenv|Exit)`).MatchString(name):
		r.note("changes what is outside the program")
	case r.check != nil && regexp.MustCompile(`^(fmt|log)\.Print`).MatchString(name):
		r.note("prints")
	}
}

// The standard methods that change their receiver, and the functions that change their first argument.
const (
	mutatingMethods   = `^(Write\w*|Read(Byte|Bytes|Rune|String|Line|From)?|Unread\w+|Scan|Reset|Truncate|Seek|Store|Swap|CompareAndSwap|LoadOrStore|Add|Sub|Mul|Set\w*|Push\w+|Remove|Delete|Close|Flush)$`
	mutatingFunctions = `^(sort\.(Ints|Strings|Float64s|Slice|SliceStable|Sort|Stable)|slices\.(Sort(Stable)?(Func)?|Reverse|Delete\w*|Insert|Compact\w*|Replace)|` +
		`maps\.(Copy|Insert|DeleteFunc)|heap\.\w+|atomic\.(Add|Store|Swap|CompareAndSwap)\w+|io\.(Read\w+|Copy\w*|WriteString)|fmt\.Fprint\w*)$`
)

// write takes in an assignment to an expression or, if indirect, to what it refers to.
func (r *reader) write(e ast.Expr, indirect bool, depth int) {
	if r.check != nil && r.check.Form(e) == contract.Entry && !contract.IsPointer(r.info.TypeOf(e)) {
		return // a copy
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		r.write(e.X, true, depth)
	case *ast.UnaryExpr:
		if e.Op == token.AND && indirect {
			r.write(e.X, false, depth)
		}
	case *ast.SliceExpr:
		_, array := r.info.TypeOf(e.X).Underlying().(*types.Array)
		r.write(e.X, !array, depth)
	case *ast.IndexExpr:
		_, array := r.info.TypeOf(e.X).Underlying().(*types.Array)
		r.write(e.X, indirect || !array, depth)
	case *ast.SelectorExpr:
		if sel := r.info.Selections[e]; sel != nil {
			r.write(e.X, indirect || sel.Indirect(), depth)
		} else {
			r.write(e.Sel, indirect, depth)
		}
	case *ast.Ident:
		if v, ok := r.info.Uses[e].(*types.Var); ok {
			r.writeVariable(v, indirect, depth)
		}
	}
}

func (r *reader) writeVariable(v *types.Var, indirect bool, depth int) {
	if !r.own(v) {
		r.note("changes " + v.Name())
		return
	}
	if !indirect || depth > 4 {
		return
	}
	// A variable refers to what it is given. If it is given several things, one may be a fresh copy.
	var given []ast.Expr
	for n := range ast.Preorder(r.code) {
		if stmt, ok := n.(*ast.AssignStmt); ok {
			if i := slices.IndexFunc(stmt.Lhs, func(e ast.Expr) bool { return r.info.ObjectOf(identOf(e)) == v }); i >= 0 {
				given = append(given, stmt.Rhs[min(i, len(stmt.Rhs)-1)])
			}
		}
	}
	switch isParameter := contract.IsParameter(v) && r.check == nil; {
	case isParameter && len(given) == 0:
		r.through[v] = true
	case !isParameter && len(given) == 1 && isReference(v.Type()):
		r.write(given[0], true, depth+1)
	}
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan:
		return true
	}
	return false
}
