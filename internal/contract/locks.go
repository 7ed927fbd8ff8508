package contract

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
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
	root := s.aliased(sel.X)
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

// aliased returns s.mu for a local variable that is declared as &s.mu, and any other expression as it is.
func (s *Set) aliased(e ast.Expr) ast.Expr {
	id, _ := e.(*ast.Ident)
	if v, ok := s.Info.Uses[id].(*types.Var); ok && v.Kind() == types.LocalVar {
		path, _ := astutil.PathEnclosingInterval(s.fileAt(v.Pos()), v.Pos(), v.Pos())
		if stmt, ok := path[1].(*ast.AssignStmt); ok && len(stmt.Lhs) == 1 {
			if address, ok := stmt.Rhs[0].(*ast.UnaryExpr); ok && address.Op == token.AND {
				return address.X
			}
			return stmt.Rhs[0]
		}
	}
	return e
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
