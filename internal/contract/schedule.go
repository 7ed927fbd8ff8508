package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// schedule decides under which lock each check runs, and which may recurse.
func (s *Set) schedule() {
	s.findLocks()
	failed := map[*Check]bool{}
	for _, c := range s.Checks {
		r := s.reach(s.usesOfCheck(c), way{woven: true})
		c.Recursive = r.dynamic || r.functions[c.Func]
		var err *Error
		switch {
		case c.Type != nil:
			err = s.scheduleInvariant(c, r)
		case c.Func != nil && len(c.Func.Ops) > 0:
			err = s.scheduleUnderLock(c)
		case c.Func != nil && c.Func.Decl.Recv != nil:
			err = s.scheduleWithoutLock(c)
		}
		for _, old := range c.Olds {
			if err == nil && c.Recursive && old.Type == "" {
				err = c.errorAt(old.Expr, "the type of %s cannot be named here; take old of a part of it", c.Label(old.Expr))
			}
		}
		if failed[c] = err != nil; err != nil {
			s.errorf(c.PosOf(err.Offset), "%s: %s", c.Kind, err.Message)
		}
	}
	s.Drop(func(c *Check) bool { return failed[c] })
}

// readsReceiver reports whether some part of a check reads what the receiver's lock may guard: by a field or, if those count, by calls.
func (s *Set) readsReceiver(c *Check, part ast.Node, calls bool) (reads bool) {
	recv := c.Func.Object.Signature().Recv()
	ast.PreorderStack(part, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || c.Info.Uses[id] != recv {
			return true
		}
		switch parent := append([]ast.Node{nil}, stack...)[len(stack)].(type) {
		case *ast.BinaryExpr: // only its address
		case *ast.SelectorExpr:
			field, ok := c.Info.Uses[parent.Sel].(*types.Var)
			reads = reads || !ok && calls || ok && s.changes(field)
		default:
			reads = reads || calls
		}
		return true
	})
	return reads
}

func (s *Set) scheduleUnderLock(c *Check) *Error {
	fn := c.Func
	acquire, regular := fn.Section()
	reads, inBody := s.readsReceiver(c, c.Root, true), c.Kind == Assert || c.Loop != nil
	if inBody {
		held := regular && c.pos > acquire.Stmt.Pos()
		c.Locked, reads = held, slices.ContainsFunc(c.Olds, func(old *Old) bool { return s.readsReceiver(c, old.Expr, true) })
		if reads && !held {
			return &Error{0, "its old value would be read without the lock that " + fn.Name + " takes; keep it in a variable"}
		}
		if !held || !fn.isHeld(c.pos) {
			return nil
		}
		return s.findTwins(c, fn.Object.Signature().Recv(), acquire.Lock)
	}
	throughout := regular && fn.Decl.Body.List[0] == acquire.Stmt && len(fn.Ops) == 2 && fn.Ops[1].Kind == Defers && fn.Held(acquire) == fn.Ops[1].Stmt.End()
	if c.Locked = reads || throughout; !c.Locked {
		return nil
	}
	if !regular {
		return &Error{0, "it reads the receiver, but " + fn.Name + " has no one place at which it takes the lock; use //nprog:assert where the lock is held"}
	}
	places := []token.Pos{fn.Held(acquire)}
	for _, op := range fn.Ops[1:] {
		if !c.OnExit() || s.GivesUp(op) {
			continue
		}
		places = append(places, op.Stmt.Pos())
		if _, known := s.ResultsAt(fn, op); op.Kind == Releases && !known && c.Mentions(c.Root, c.IsResult) {
			return &Error{0, "it needs the lock and the results, but line " + s.line(op.Stmt.Pos()) + " releases the lock before those are known; defer the release, or split the clause"}
		}
		for _, later := range Own[*ast.DeferStmt](fn) {
			if (op.Kind == Releases || later.Pos() < op.Stmt.Pos()) && c.Mentions(c.Root, func(obj types.Object) bool { return c.IsResult(obj) && s.assigns(later, fn, c.Results[obj]) }) {
				return &Error{0, "it needs the lock and a result that the defer at line " + s.line(later.Pos()) + " sets after the release; defer the release first, or split the clause"}
			}
		}
	}
	for _, pos := range places {
		if name := s.Hidden(c, pos); name != "" {
			return &Error{0, name + " means something else at line " + s.line(pos) + ", where the lock is held; rename one of the two"}
		}
	}
	return s.findTwins(c, fn.Object.Signature().Recv(), acquire.Lock)
}

// assigns reports whether some code may set a result of a function.
func (s *Set) assigns(code ast.Node, fn *Function, result int) bool {
	for n := range ast.Preorder(code) {
		for _, target := range Targets(s.Info, n) {
			if id, ok := ast.Unparen(target).(*ast.Ident); ok && s.Info.Uses[id] == fn.Object.Signature().Results().At(result) {
				return true
			}
		}
	}
	return false
}

// scheduleWithoutLock refuses a check of a method that has no operation of its own, if it would race or deadlock.
func (s *Set) scheduleWithoutLock(c *Check) *Error {
	recv := c.Func.Object.Signature().Recv()
	callees := s.Callees(c.Func)
	for _, other := range s.Functions {
		if len(other.Ops) == 0 || Owner(other.Object.Signature().Recv().Type()) != Owner(recv.Type()) {
			continue
		}
		if callees[other] && c.Kind != Assert && c.Loop == nil && s.readsReceiver(c, c.Root, false) {
			return &Error{0, "it reads a field without the lock that " + c.Func.Name + " takes through " + other.Name + "; move it there, or use //nprog:assert where the lock is held"}
		}
		if acquire, ok := other.Section(); ok && s.callsWhileHeld(other, c.Func) {
			err := s.findTwins(c, recv, acquire.Lock)
			for id := range c.Unlocked {
				err = c.errorAt(id, "%s takes the lock, which %s holds when it calls %s; read the fields instead", id.Name, other.Name, c.Func.Name)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// isHeld reports whether a method with a Section has its lock at a position.
func (fn *Function) isHeld(pos token.Pos) bool {
	return pos > fn.Ops[0].Stmt.Pos() && !slices.ContainsFunc(fn.Ops, func(op LockOp) bool { return op.Kind == Releases && op.Stmt.Pos() < pos && !leaves(op.Rest) })
}

// callsWhileHeld reports whether a method calls another on its own receiver, directly or not, while it has the lock.
func (s *Set) callsWhileHeld(caller, callee *Function) (calls bool) {
	ast.Inspect(caller.Decl.Body, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok && caller.isHeld(sel.Pos()) {
			id, _ := sel.X.(*ast.Ident)
			fn := s.FunctionOf(s.Info.Uses[sel.Sel])
			calls = calls || fn != nil && s.Info.Uses[id] == caller.Object.Signature().Recv() && s.Callees(fn)[callee]
		}
		_, spawns := n.(*ast.GoStmt)
		return !spawns
	})
	return calls
}

func (s *Set) line(pos token.Pos) string { return strconv.Itoa(s.Position(pos).Line) }

func leaves(list []ast.Stmt) bool {
	return slices.ContainsFunc(list, func(stmt ast.Stmt) bool { _, ok := stmt.(*ast.ReturnStmt); return ok })
}

// ResultsAt returns the return statement that follows a release, if its results can be evaluated before that as well.
func (s *Set) ResultsAt(fn *Function, release LockOp) (_ *ast.ReturnStmt, known bool) {
	changed := map[types.Object]bool{}
	for _, stmt := range release.Rest {
		switch stmt := stmt.(type) {
		case *ast.ReturnStmt:
			return stmt, s.isRepeatable(fn, stmt, changed)
		case *ast.ExprStmt, *ast.SendStmt, *ast.GoStmt, *ast.AssignStmt, *ast.IncDecStmt:
			for n := range ast.Preorder(stmt) {
				for _, target := range Targets(s.Info, n) {
					for part := range ast.Preorder(target) {
						if id, ok := part.(*ast.Ident); ok {
							changed[s.Info.ObjectOf(id)] = true
						}
					}
				}
			}
		default:
			return nil, false
		}
	}
	return nil, false
}

func (s *Set) isRepeatable(fn *Function, ret *ast.ReturnStmt, changed map[types.Object]bool) bool {
	for result := range fn.Object.Signature().Results().Variables() {
		if len(ret.Results) == 0 && changed[result] {
			return false
		}
	}
	for n := range ast.Preorder(ret) {
		switch n := n.(type) {
		case *ast.Ident:
			if obj := s.Info.Uses[n]; obj != nil && changed[obj] {
				return false
			}
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.CallExpr:
			callee, builtin := typeutil.StaticCallee(s.Info, n), Builtin(s.Info, n)
			makesError := callee != nil && (callee.FullName() == "errors.New" || callee.FullName() == "fmt.Errorf")
			if !makesError && !s.Info.Types[n.Fun].IsType() && !slices.Contains(strings.Fields("len cap min max"), builtin) {
				return false
			}
		}
	}
	return true
}

// findTwins finds the methods that a check calls on a receiver whose lock is held, and that would take it again.
func (s *Set) findTwins(c *Check, recv types.Object, lock string) (err *Error) {
	owner, isRecv := Owner(recv.Type()), func(obj types.Object) bool { return obj == recv }
	takes := func(fn *Function) bool {
		its := fn.Object.Signature().Recv()
		return its != nil && Owner(its.Type()) == owner && slices.ContainsFunc(fn.Ops, func(op LockOp) bool { return op.Lock == lock })
	}
	c.Unlocked = map[*ast.Ident]*Function{}
	ast.PreorderStack(c.Root, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return Owner(c.Info.TypeOf(arg)) == owner && c.Mentions(arg, isRecv) }) {
			lent := s.usesOf(call, c.Info).lent
			if i := slices.IndexFunc(s.Functions, func(fn *Function) bool { return takes(fn) && slices.Contains(lent, fn.Decl.Name.Name) }); i >= 0 && err == nil {
				err = c.errorAt(call, "%s may call %s, which takes the lock that the check runs under; call that directly", c.Label(call.Fun), s.Functions[i].Name)
			}
		}
		id, _ := n.(*ast.Ident)
		fn := s.FunctionOf(c.Info.Uses[id])
		if fn == nil || err != nil {
			return true
		}
		sel, _ := stack[len(stack)-1].(*ast.SelectorExpr)
		if sel != nil && sel.Sel == id {
			x, _ := ast.Unparen(sel.X).(*ast.Ident)
			if c.Info.Uses[x] != recv {
				return true // another value has another lock
			}
			if takes(fn) {
				c.Unlocked[id] = fn
			}
		} else if !c.Mentions(stack[len(stack)-1], isRecv) {
			return true
		}
		inner := s.reach(s.usesIn(fn), way{stop: func(other *Function) bool { return takes(fn) && isWrapper(other) }})
		if i := slices.IndexFunc(s.Functions, func(other *Function) bool { return inner.functions[other] && takes(other) }); i >= 0 {
			err = c.errorAt(id, "%s leads to %s, which takes the lock that the check runs under; read the fields instead", id.Name, s.Functions[i].Name)
		}
		return true
	})
	return err
}

func isWrapper(fn *Function) bool { return len(fn.Ops) == 1 && fn.Ops[0].Kind <= Releases }

// Owner returns the declaration of a named type, or of the one that a pointer leads to; or nil.
func Owner(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}
