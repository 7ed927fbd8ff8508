package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
)

// privateVars numbers the variables of a function that are read and written only where its graph shows it.
type privateVars map[*types.Var]int

func (f *file) privateVars(sig *types.Signature, body *ast.BlockStmt) privateVars {
	exposed := f.exposedVars(sig, body)
	private := privateVars{}
	add := func(v *types.Var) {
		if _, seen := private[v]; v != nil && !seen && !exposed[v] {
			private[v] = len(private)
		}
	}
	add(sig.Recv())
	for _, list := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range list.Variables() {
			add(v)
		}
	}
	for n := range ast.Preorder(body) {
		if id, ok := n.(*ast.Ident); ok {
			if v, ok := f.info.ObjectOf(id).(*types.Var); ok && isLocal(v) && within(body, v.Pos()) {
				add(v)
			}
		}
	}
	return private
}

// exposedVars returns the variables that can be used out of sight.
func (f *file) exposedVars(sig *types.Signature, body *ast.BlockStmt) map[types.Object]bool {
	exposed := map[types.Object]bool{}
	exposeAll := func(root ast.Node) {
		for n := range ast.Preorder(root) {
			if id, ok := n.(*ast.Ident); ok {
				exposed[f.info.ObjectOf(id)] = true
			}
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		if _, ok := n.(*ast.FuncLit); ok {
			exposeAll(n)
			return false
		}
		if _, ok := n.(*ast.DeferStmt); ok {
			// After a recovered panic, they are returned as they were at that moment.
			for result := range sig.Results().Variables() {
				exposed[result] = true
			}
		}
		if v := holder(f.info, f.addressed(n)); v != nil {
			exposed[v] = true
		}
		for _, e := range misplacedTargets(n) {
			exposeAll(e)
		}
		return true
	})
	return exposed
}

// addressed returns the operand whose address a node may take, or nil.
func (f *file) addressed(n ast.Node) ast.Expr {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return n.X
		}
	case *ast.SliceExpr:
		if mayBeArray(f.info.TypeOf(n.X)) {
			return n.X
		}
	case *ast.SelectorExpr:
		if sel := f.info.Selections[n]; sel != nil && sel.Kind() == types.MethodVal && !isPointer(f.info.TypeOf(n.X)) {
			if recv := sel.Obj().(*types.Func).Signature().Recv(); recv == nil || isPointer(recv.Type()) {
				return n.X
			}
		}
	}
	return nil
}

// misplacedTargets returns what a range or select clause assigns with =.
// Package cfg puts that ahead of the statement, as if it happened just once.
func misplacedTargets(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.RangeStmt:
		if n.Tok == token.ASSIGN {
			return rangeTargets(n)
		}
	case *ast.CommClause:
		if assign, ok := n.Comm.(*ast.AssignStmt); ok && assign.Tok == token.ASSIGN {
			return assign.Lhs
		}
	}
	return nil
}

func rangeTargets(loop *ast.RangeStmt) (list []ast.Expr) {
	for _, e := range []ast.Expr{loop.Key, loop.Value} {
		if e != nil {
			list = append(list, e)
		}
	}
	return list
}

// holder returns the variable that e may be, or be a part of. It is nil if a pointer lies in between.
func holder(info *types.Info, e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := info.ObjectOf(e).(*types.Var)
		return v
	case *ast.SelectorExpr:
		if isDirectField(info.Selections[e]) {
			return holder(info, e.X)
		}
	case *ast.IndexExpr:
		if mayBeArray(info.TypeOf(e.X)) {
			return holder(info, e.X)
		}
	}
	return nil
}

func isDirectField(sel *types.Selection) bool {
	return sel != nil && sel.Kind() == types.FieldVal && !sel.Indirect()
}

func mayBeArray(t types.Type) bool {
	_, array := t.Underlying().(*types.Array)
	return array || isTypeParam(t)
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}
