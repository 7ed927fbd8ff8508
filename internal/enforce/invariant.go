package enforce

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/probe/check"
	"github.com/nprog/nprog/internal/source"
)

// invariants returns the checks of a function's receiver, if it takes no lock, and of the values that it makes.
func (f *function) invariants() (before string, after []exit) {
	for _, t := range f.Invariants {
		for _, i := range t.DutyOf(f.Function).Results {
			after = append(after, func(results []string) string { return f.made(t, results, i) })
		}
	}
	if len(f.Ops) > 0 {
		return "", after
	}
	entry, exits := f.invariantsUnder(contract.NoLock)
	return entry(), append(after, exits...)
}

// invariantsUnder returns the checks of the receiver that can be made under a lock.
func (f *function) invariantsUnder(lock string) (before func() string, after []exit) {
	before = func() string { return "" }
	i := slices.IndexFunc(f.Invariants, func(t *contract.Type) bool { return t.IsReceiverOf(f.Function) })
	if i < 0 || len(f.Invariants[i].Under(lock)) == 0 {
		return before, nil
	}
	t := f.Invariants[i]
	duty, recv := t.DutyOf(f.Function), f.Object.Signature().Recv()
	site := func(when, condition string) string {
		if f.receiver == "" {
			f.receiver = f.nameAll(f.Decl.Recv, "nprogReceiver")[0]
		}
		name := cmp.Or(f.parameter(recv), f.receiver)
		var guard string
		if contract.IsPointer(recv.Type()) && lock == contract.NoLock && !f.needsReceiver() {
			guard = name + " != nil"
		}
		return f.site(t, lock, name, when, condition, guard)
	}
	if duty.Before {
		before = func() string { return site(check.Before, "") }
	}
	if duty.After {
		after = append(after, func(results []string) string {
			// A method that sets a value up need not have done so if it fails.
			switch success, known := f.success(results); {
			case duty.Before:
				return site(check.After, "")
			case known:
				return site(check.After, success)
			}
			return ""
		})
	}
	return before, after
}

// needsReceiver reports whether a method's first statement reads or writes a field, so that the receiver cannot be nil.
func (f *function) needsReceiver() (needs bool) {
	if len(f.Decl.Body.List) == 0 {
		return false
	}
	ast.Inspect(f.Decl.Body.List[0], func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			id, _ := n.X.(*ast.Ident)
			needs = needs || f.Info.Uses[id] == f.Object.Signature().Recv() && f.Info.Selections[n].Kind() == types.FieldVal
		case *ast.BinaryExpr:
			return n.Op != token.LAND && n.Op != token.LOR
		case *ast.AssignStmt, *ast.IncDecStmt, *ast.ReturnStmt, *ast.IndexExpr, *ast.CallExpr:
			return true
		}
		return false
	})
	return needs
}

// success returns the condition under which the results are valid.
func (f *function) success(results []string) (condition string, known bool) {
	last := "_"
	if len(results) > 0 {
		last = results[len(results)-1]
	}
	_, condition = contract.Success(f.Object.Signature().Results(), last)
	return condition, condition == "" || len(results) > 0
}

// made checks a result. If it has a lock, a goroutine that the function has started may be using it already.
func (f *function) made(t *contract.Type, results []string, i int) (code string) {
	value, guard := results[i], ""
	if contract.IsPointer(f.Object.Signature().Results().At(i).Type()) {
		guard = value + " != nil"
	}
	success, _ := f.success(results)
	for _, lock := range t.Locks() {
		if guards, ok := f.canTry(t, value, lock); ok && len(t.Under(lock)) > 0 {
			code = statements(code, when(f.site(t, lock, value, check.After)+"; "+value+lock+".Unlock()", append(guards, value+lock+".TryLock()")...))
		}
	}
	if code == "" && len(t.Under(contract.NoLock)) > 0 {
		return f.site(t, contract.NoLock, value, check.After, success, guard)
	}
	return when(code, success, guard)
}

// canTry reports whether a lock has a TryLock, and returns the conditions under which the way to it has no nil.
func (f *function) canTry(t *contract.Type, value, lock string) (guards []string, ok bool) {
	var at types.Type = t.Named
	for _, name := range strings.Split(lock+".TryLock", ".")[1:] {
		obj, index, _ := types.LookupFieldOrMethod(at, true, f.Types, name)
		if obj == nil || len(index) > 1 && contract.IsPointer(at.Underlying().(*types.Struct).Field(index[0]).Type()) {
			return nil, false
		}
		if at, value = obj.Type(), value+"."+name; contract.IsPointer(at) {
			guards = append(guards, value+" != nil")
		}
	}
	return guards, true
}

// site checks the invariants of a value, under some conditions.
func (f *function) site(t *contract.Type, lock, value, moment string, conditions ...string) string {
	checks := t.Under(lock)
	suffix := f.methodsFor(t, group{checks, lock != contract.NoLock})
	code := value + ".nprogReport" + suffix + "(" + f.label(moment) + ")"
	if f.Watch != "" {
		return when(code, conditions...)
	}
	holds := value + ".nprogHolds" + suffix + "()"
	// Where the package calls itself, the value may be in no state to be looked at.
	if f.IsCalledInside(f.Function) && slices.ContainsFunc(checks, f.mayPanic) {
		holds = Support + ".Try(" + strings.TrimSuffix(holds, "()") + ")"
	}
	if slices.ContainsFunc(checks, func(c *contract.Check) bool { return c.Recursive }) {
		return when(apart(when(code, "!"+holds)), conditions...)
	}
	return when(code, append(conditions, "!"+holds)...)
}

func (f *file) mayPanic(c *contract.Check) (may bool) {
	probe := clause{c, &file{weaving: f.weaving, File: File{Imports: map[string]string{}}}, func(types.Object) string { return "" }, nil}
	var visit func(e ast.Expr)
	visit = func(e ast.Expr) {
		if test, ok := c.Unparen(e).(*ast.BinaryExpr); ok && (test.Op == token.LAND || test.Op == token.LOR) {
			visit(test.X)
			visit(test.Y)
			return
		}
		guards, known := probe.guards(e)
		may = may || !known || len(guards) > 0
	}
	visit(c.Root)
	return may
}

// A group is the invariants that are checked together.
type group struct {
	checks []*contract.Check
	locked bool
}

// methodsFor declares, beside a type, the methods that check some of its invariants. It returns what their names end in.
// One only says whether they hold, and is small enough to be inlined.
func (w *weaving) methodsFor(t *contract.Type, g group) (suffix string) {
	n := slices.IndexFunc(w.groups[t], func(other group) bool { return other.locked == g.locked && slices.Equal(other.checks, g.checks) })
	declared := n >= 0
	if !declared {
		n, w.groups[t] = len(w.groups[t]), append(w.groups[t], g)
	}
	if n > 0 {
		suffix = strconv.Itoa(n + 1)
	}
	if declared {
		return suffix
	}
	f, receiver, byPointer := w.file(t.File), spellReceiver(t), hasPointerMethod(t.Named)
	var insiders []string
	if !g.locked { // otherwise any goroutine can see what a method leaves at a release
		insiders = append(insiders, strconv.Quote(t.Spec.Name.Name))
	}
	for _, name := range t.Constructors() {
		insiders = append(insiders, strconv.Quote(name))
	}
	var holds, report string
	for _, c := range g.checks {
		self := clause{c, f, func(obj types.Object) string {
			if obj == c.Self && contract.IsPointer(obj.Type()) != byPointer {
				return map[bool]string{false: "(&self)", true: "(*self)"}[byPointer]
			}
			return ""
		}, nil}
		holds = statements(holds, self.lower(c.Root, nil, false, func([]operand, bool) string { return "return false" }))
		report = statements(report, self.check("nprogFunction", token.NoPos, insiders...))
	}
	end := t.Decl().End()
	if w.Watch == "" {
		f.declare(end, "func (self %s) nprogHolds%s() bool { %s; return true }", receiver, suffix, holds)
	}
	if w.Watch == "" && len(insiders) > 0 {
		report = when("return", Support+".Nested("+strings.Join(insiders, ", ")+")") + "; " + report
	}
	f.declare(end, "func (self %s) nprogReport%s(nprogFunction string) { %s }", receiver, suffix, report)
	return suffix
}

func hasPointerMethod(t *types.Named) bool {
	return slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return contract.IsPointer(m.Signature().Recv().Type()) })
}

func spellReceiver(t *contract.Type) string {
	text := t.Spec.Name.Name
	var params []string
	for param := range t.Named.TypeParams().TypeParams() {
		params = append(params, param.Obj().Name())
	}
	if len(params) > 0 {
		text += fmt.Sprintf("[%s]", strings.Join(params, ", "))
	}
	if hasPointerMethod(t.Named) {
		return "*" + text
	}
	return text
}

// twin declares a copy of a method that takes no lock, for checks that hold it already. It returns its name.
func (w *weaving) twin(fn *contract.Function) string {
	name := "nprogUnlocked" + fn.Decl.Name.Name
	if !w.twins[fn] {
		f := w.file(fn.File)
		edit := func(n ast.Node, text string) source.Edit {
			return source.Edit{Start: f.tok.Offset(n.Pos()), End: f.tok.Offset(n.End()), Text: text}
		}
		edits := []source.Edit{edit(fn.Decl.Name, name)}
		for _, op := range fn.Ops {
			// A variable that leads to the lock has to stay used.
			var use string
			for n := range ast.Preorder(op.Stmt) {
				if v, ok := f.Info.Uses[identOf(n)].(*types.Var); ok && v.Kind() == types.LocalVar {
					use = "_ = " + v.Name()
				}
			}
			edits = append(edits, edit(op.Stmt, use))
		}
		w.twins[fn] = true
		f.declare(fn.Decl.End(), "%s", f.text(fn.Decl.Pos(), fn.Decl.End(), slices.Compact(edits)...))
	}
	return name
}

func identOf(n ast.Node) *ast.Ident {
	id, _ := n.(*ast.Ident)
	return id
}
