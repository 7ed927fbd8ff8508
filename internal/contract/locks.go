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

// A LockOp is a statement with which a method takes or releases a lock of its receiver.
type LockOp struct {
	Stmt ast.Stmt
	Lock string // the fields that lead to it, as in ".mu"
	Kind LockKind
	// Rest is what follows it in its list, and Top says that this list is the method's body.
	Rest []ast.Stmt
	Top  bool
}

// A LockKind is what a LockOp does.
type LockKind int

// The kinds of LockOp.
const (
	Acquires      LockKind = iota
	Releases               // s.mu.Unlock()
	Defers                 // defer s.mu.Unlock()
	ReleasesAtEnd          // s.mu.Unlock() in a deferred function literal
)

// findLocks gives each method its operations. A method that only takes a lock, or only releases it, counts as one.
func (s *Set) findLocks() {
	for range 2 {
		found := map[*Function][]LockOp{}
		for _, fn := range s.Functions {
			if recv := fn.Object.Signature().Recv(); recv != nil {
				found[fn] = s.lockOps(fn, recv)
			}
		}
		for fn, ops := range found {
			fn.Ops = ops
		}
	}
}

func (s *Set) lockOps(fn *Function, recv *types.Var) (ops []LockOp) {
	ast.PreorderStack(fn.Decl.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		add := func(lock string, kind LockKind) {
			list, _ := clauseBody(asStatement(stack[len(stack)-1]))
			if block, ok := stack[len(stack)-1].(*ast.BlockStmt); ok {
				list = block.List
			}
			if i := slices.Index(list, n.(ast.Stmt)); i >= 0 {
				ops = append(ops, LockOp{list[i], lock, kind, list[i+1:], len(stack) == 1})
			}
		}
		switch n := n.(type) {
		case *ast.FuncLit:
			_, deferred := stack[max(0, len(stack)-2)].(*ast.DeferStmt)
			return deferred && !slices.ContainsFunc(stack, isLiteral)
		case *ast.ExprStmt:
			if lock, kind, ok := s.lockCall(n.X, recv); ok && !slices.ContainsFunc(stack, isLiteral) {
				add(lock, kind)
			} else if ok && kind == Releases {
				add(lock, ReleasesAtEnd)
			}
		case *ast.DeferStmt:
			if lock, kind, ok := s.lockCall(n.Call, recv); ok && kind == Releases && !slices.ContainsFunc(stack, isLiteral) {
				add(lock, Defers)
			} else if lock, kind, ok := s.lockCall(n.Call.Fun, recv); ok && kind == Acquires { // defer s.lock()()
				add(lock, Acquires)
				add(lock, Defers)
			}
		}
		return true
	})
	return ops
}

func asStatement(n ast.Node) ast.Stmt {
	stmt, _ := n.(ast.Stmt)
	return stmt
}

func isLiteral(n ast.Node) bool {
	_, ok := n.(*ast.FuncLit)
	return ok
}

func (s *Set) lockCall(e ast.Expr, recv *types.Var) (lock string, kind LockKind, ok bool) {
	call, _ := e.(*ast.CallExpr)
	if call == nil || len(call.Args) > 0 {
		return "", 0, false
	}
	sel, _ := call.Fun.(*ast.SelectorExpr)
	if sel == nil {
		return "", 0, false
	}
	root := sel.X
	for field, ok := root.(*ast.SelectorExpr); ok; field, ok = root.(*ast.SelectorExpr) {
		root, lock = field.X, "."+field.Sel.Name+lock
	}
	if id, _ := root.(*ast.Ident); s.Info.Uses[id] != recv {
		return "", 0, false
	}
	if fn := s.FunctionOf(s.Info.Uses[sel.Sel]); fn != nil && len(fn.Ops) == 1 && fn.Ops[0].Top && fn.Ops[0].Kind <= Releases {
		return lock + fn.Ops[0].Lock, fn.Ops[0].Kind, true
	}
	kind, ok = map[string]LockKind{"Lock": Acquires, "RLock": Acquires, "Unlock": Releases, "RUnlock": Releases}[sel.Sel.Name]
	return lock, kind, ok
}

// Section returns the statement with which a method takes its receiver's lock, if it does so once, on every path from there.
func (fn *Function) Section() (acquire LockOp, ok bool) {
	other := func(op LockOp) bool { return op.Kind == Acquires || op.Lock != fn.Ops[0].Lock }
	if len(fn.Ops) == 0 || fn.Ops[0].Kind != Acquires || !fn.Ops[0].Top || slices.ContainsFunc(fn.Ops[1:], other) {
		return LockOp{}, false
	}
	for n := range ast.Preorder(fn.Decl.Body) {
		if jump, ok := n.(*ast.BranchStmt); ok && jump.Tok == token.GOTO && jump.Pos() < fn.Ops[0].Stmt.Pos() {
			return LockOp{}, false
		}
	}
	return fn.Ops[0], true
}

// Held returns the position just after a lock has been taken, and its release deferred if that comes next.
func (fn *Function) Held(acquire LockOp) token.Pos {
	for _, op := range fn.Ops {
		if op.Kind == Defers && len(acquire.Rest) > 0 && op.Stmt == acquire.Rest[0] {
			return op.Stmt.End()
		}
	}
	return acquire.Stmt.End()
}

// schedule decides under which lock each check runs, and which may recurse.
func (s *Set) schedule() {
	s.findLocks()
	failed := map[*Check]bool{}
	for _, c := range s.Checks {
		r := s.reach(s.usesOfCheck(c), way{woven: true})
		c.Recursive = r.dynamic || r.functions[c.Func]
		var err *Error
		if c.Type != nil {
			err = s.scheduleInvariant(c, r)
		} else if c.Func != nil && len(c.Func.Ops) > 0 {
			err = s.scheduleUnderLock(c)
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

// readsReceiver reports whether some part of a check reads what the receiver's lock may guard.
func (s *Set) readsReceiver(c *Check, part ast.Node) (reads bool) {
	recv := c.Func.Object.Signature().Recv()
	ast.PreorderStack(part, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); !ok || c.Info.Uses[id] != recv {
			return true
		}
		switch parent := append([]ast.Node{nil}, stack...)[len(stack)].(type) {
		case *ast.BinaryExpr: // only its address
		case *ast.SelectorExpr:
			field, ok := c.Info.Uses[parent.Sel].(*types.Var)
			reads = reads || !ok || s.changes(field)
		default:
			reads = true
		}
		return true
	})
	return reads
}

func (s *Set) scheduleUnderLock(c *Check) *Error {
	fn := c.Func
	acquire, regular := fn.Section()
	reads, inBody := s.readsReceiver(c, c.Root), c.Kind == Assert || c.Loop != nil
	if inBody {
		held := regular && c.pos > acquire.Stmt.Pos()
		c.Locked, reads = held, slices.ContainsFunc(c.Olds, func(old *Old) bool { return s.readsReceiver(c, old.Expr) })
		if reads && !held {
			return &Error{0, "its old value would be read without the lock that " + fn.Name + " takes; keep it in a variable"}
		}
		if !held || slices.ContainsFunc(fn.Ops, func(op LockOp) bool { return op.Kind == Releases && op.Stmt.Pos() < c.pos && !leaves(op.Rest) }) {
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
	}
	for _, pos := range places {
		if name := s.Hidden(c, pos); name != "" {
			return &Error{0, name + " means something else at line " + s.line(pos) + ", where the lock is held; rename one of the two"}
		}
	}
	return s.findTwins(c, fn.Object.Signature().Recv(), acquire.Lock)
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
	owner := Owner(recv.Type())
	takes := func(fn *Function) bool {
		its := fn.Object.Signature().Recv()
		return its != nil && Owner(its.Type()) == owner && slices.ContainsFunc(fn.Ops, func(op LockOp) bool { return op.Lock == lock })
	}
	c.Unlocked = map[*ast.Ident]*Function{}
	ast.PreorderStack(c.Root, nil, func(n ast.Node, stack []ast.Node) bool {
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
		} else if !c.Mentions(stack[len(stack)-1], func(obj types.Object) bool { return obj == recv }) {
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
