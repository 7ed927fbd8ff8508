package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"math/big"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// A varSet has a bit for each private variable.
type varSet = *big.Int

// isDead reports whether nothing reads the value that a private variable has at a marker.
func (fn *function) isDead(v *types.Var, at marker) bool {
	if fn.live == nil {
		fn.solveLiveness()
	}
	i, ok := fn.private[v]
	return ok && fn.live[at].Bit(i) == 0
}

func (fn *function) solveLiveness() {
	fn.live = map[marker]varSet{}
	atStart := make([]big.Int, len(fn.blocks))
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(fn.blocks) {
			live := new(big.Int)
			for _, next := range b.Succs {
				live.Or(live, &atStart[next.Index])
			}
			if fn.passBackward(b, live); live.Cmp(&atStart[b.Index]) != 0 {
				atStart[b.Index].Set(live)
				changed = true
			}
		}
	}
}

// passBackward turns the variables that are live at the end of a block into those at its start.
func (fn *function) passBackward(b *cfg.Block, live varSet) {
	set := func(obj types.Object, bit uint) {
		v, _ := obj.(*types.Var)
		if i, ok := fn.private[v]; ok {
			live.SetBit(live, i, bit)
		}
	}
	overwrite := func(list []ast.Expr) {
		for _, e := range list {
			if id, ok := e.(*ast.Ident); ok {
				set(fn.info.ObjectOf(id), 0)
			}
		}
	}
	for _, n := range slices.Backward(b.Nodes) {
		switch n := n.(type) {
		case marker:
			fn.live[n] = new(big.Int).Set(live)
		case *ast.ReturnStmt:
			if len(n.Results) == 0 {
				for result := range fn.results.Variables() {
					set(result, 1)
				}
			}
		}
		var replaced []ast.Expr
		if st := storeOf(n); st.op == token.ASSIGN {
			replaced = st.targets
		}
		overwrite(replaced)
		for part := range ast.Preorder(n) {
			if id, ok := part.(*ast.Ident); ok && !slices.Contains(replaced, ast.Expr(id)) {
				set(fn.info.Uses[id], 1)
			}
		}
	}
	if b.Kind == cfg.KindRangeBody {
		overwrite(rangeTargets(b.Stmt.(*ast.RangeStmt)))
	}
}

// A store is any node that gives values to variables.
type store struct {
	targets, values []ast.Expr
	op              token.Token // ASSIGN, or the operator that combines the old value with the new
}

// storeOf returns a store with no targets for a node that is none.
func storeOf(n ast.Node) store {
	switch n := n.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			return store{n.Lhs, n.Rhs, token.ASSIGN}
		}
		return store{n.Lhs, n.Rhs, n.Tok - token.ADD_ASSIGN + token.ADD}
	case *ast.IncDecStmt:
		return store{[]ast.Expr{n.X}, nil, n.Tok}
	case *ast.ValueSpec:
		st := store{values: n.Values, op: token.ASSIGN}
		for _, name := range n.Names {
			st.targets = append(st.targets, name)
		}
		return st
	}
	return store{}
}
