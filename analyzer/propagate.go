package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"
)

// factsAt returns what holds on every way to a marker.
func (fn *function) factsAt(at marker) facts {
	if fn.facts == nil {
		fn.propagateFacts()
	}
	return fn.facts[at]
}

// propagateFacts lets a block keep only the facts that all its predecessors give it. So none about a
// variable gets round a loop to its declaration, even if that is a clause which is no store in the graph.
func (fn *function) propagateFacts() {
	fn.facts = map[marker]facts{}
	c := code{fn.info, fn.private}
	var entry facts
	for result := range fn.results.Variables() {
		entry = entry.with(c.variable(result), zeroTerm(result.Type()), equal)
	}
	atStart := map[*cfg.Block]facts{fn.blocks[0]: entry}
	for todo := []*cfg.Block{fn.blocks[0]}; len(todo) > 0; todo = todo[1:] {
		b := todo[0]
		known := atStart[b]
		var cond ast.Expr
		for _, n := range b.Nodes {
			if m, ok := n.(marker); ok {
				fn.facts[m] = known
			}
			known, cond = c.afterStore(known, n), fn.conditions[n]
		}
		for i, next := range b.Succs {
			given := known
			if cond != nil {
				given = c.assume(known, cond, i == 0)
			}
			old, seen := atStart[next]
			if seen {
				given = old.without(func(f fact) bool { return !given.has(f) })
			}
			if !seen || len(given) < len(old) {
				if atStart[next] = given; !slices.Contains(todo[1:], next) {
					todo = append(todo, next)
				}
			}
		}
	}
}

// afterStore forgets the facts that a node makes stale, and adds the values that it assigns.
func (c code) afterStore(known facts, n ast.Node) facts {
	st := storeOf(n)
	if len(st.targets) == 0 {
		return known
	}
	var written []*types.Var
	for _, target := range st.targets {
		written = append(written, holder(c.info, target))
	}
	stale := func(t *term) bool {
		return slices.ContainsFunc(t.reads, func(v *types.Var) bool { return slices.Contains(written, v) })
	}
	known = known.without(func(f fact) bool { return stale(f.x) || stale(f.y) })
	for i, target := range st.targets {
		x := c.term(target)
		if x == nil || st.op != token.ASSIGN || slices.Contains(written[i+1:], written[i]) {
			continue
		}
		switch {
		case len(st.values) == 0:
			known = known.with(x, zeroTerm(written[i].Type()), equal)
		case len(st.values) == len(st.targets) && c.keepsValue(target, st.values[i]):
			if y := c.term(st.values[i]); y != nil && !stale(y) {
				known = known.with(x, y, equal)
			}
		}
	}
	return known
}
