package testgen

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/nprog/nprog/internal/probe/search"
)

// This file makes the operations that supply arguments.

// want adds the ways to get a value of a type, and of its parts.
func (a *API) want(t types.Type) {
	if !a.first("want", t) {
		return
	}
	if !a.isOpaque(t) {
		a.addConstants(t)
		for _, part := range partsOf(t) {
			a.want(part)
		}
		return
	}
	if !types.IsInterface(t) && !isFunc(t) {
		a.objects = append(a.objects, t)
	}
	switch u := t.Underlying().(type) {
	case *types.Interface:
		if u.Empty() {
			a.wantAny()
		} else if a.addKnownStubs(t) || a.addForeign(t) || a.addInterfaceStub(t, u) {
			a.done["stubbed "+keyOf(t)] = true
		}
	case *types.Signature:
		a.addFuncStubs(t, u)
	case *types.Chan:
	default:
		named, _ := deref(t).(*types.Named)
		if a.addKnownStubs(t) {
			a.done["stubbed "+keyOf(t)] = true
		} else if (named == nil || named.Obj().Pkg() == a.pkg || !a.addForeign(t)) && a.canName(t) && !isFunc(deref(t)) {
			a.addZero(deref(t))
		}
	}
}

// share lets a slice, a map or a pointer be a variable, so that a sequence can change it or look at it after it has been passed.
func (a *API) share(t types.Type) {
	if a.canName(t) {
		a.addLiteral(deref(t))
	}
}

func (a *API) addLiteral(t types.Type) {
	if a.isOpaque(t) || !a.first("literal", t) || a.refuses(t) {
		return
	}
	o := &op{params: []column{{variableFor(t), t}}, results: []column{{typ: t}}, traits: search.Literal}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() == a.pkg {
		o.Pos = named.Obj().Pos()
	}
	o.spell = func(p printer, args []string) string { return p.typed(t, args[0]) }
	a.add(o)
}

func (a *API) addConstants(t types.Type) {
	const most = 200
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || !is(t, types.IsConstType) {
		return
	}
	n := 0
	for _, obj := range a.members(named.Obj().Pkg()) {
		if c, ok := obj.(*types.Const); ok && types.Identical(c.Type(), t) && n < most {
			a.constants, n = append(a.constants, c), n+1
		}
	}
}

// wantAny supplies values of a few common types, and of those that the package tests for.
func (a *API) wantAny() {
	const mostAsserted = 24
	anything := types.Universe.Lookup("any").Type()
	if !a.atLeast("go1.18") {
		anything = types.NewInterfaceType(nil, nil).Complete()
	}
	integer, text := types.Typ[types.Int], types.Typ[types.String]
	common := []types.Type{integer, text}
	// A package that only stores what it is given has no use for more.
	if imports := func(pkg *types.Package) bool { return pkg.Path() == "reflect" || pkg.Path() == "encoding/json" }; slices.ContainsFunc(a.pkg.Imports(), imports) {
		field := func(name string, t types.Type) *types.Var { return types.NewField(0, nil, name, t, false) }
		common = append(common, types.Typ[types.Bool], types.Typ[types.Float64], types.Typ[types.Uint8], types.NewSlice(integer), types.NewSlice(text), types.NewSlice(anything),
			byteSlice(), types.NewMap(text, integer), types.NewMap(text, anything), types.NewStruct([]*types.Var{field("A", integer), field("B", text)}, nil))
	}
	for _, t := range slices.Concat(common, a.opts.Asserted[:min(len(a.opts.Asserted), mostAsserted)]) {
		if !a.canName(t) || isAny(t) {
			continue
		}
		if a.want(t); a.isOpaque(t) && !isLock(t) && a.first("box", t) {
			a.add(&op{params: []column{{"v", t}}, results: []column{{typ: t}}, traits: search.Literal, spell: func(p printer, args []string) string { return p.typed(t, args[0]) }})
		} else {
			a.addLiteral(t)
		}
	}
}

// addForeign adds what the package of a type offers for making one, and reports whether there was anything.
func (a *API) addForeign(t types.Type) bool {
	const most = 4
	named, ok := deref(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg() == a.pkg || a.depth > maxForeignDepth || !a.canImport(named.Obj().Pkg().Path()) {
		return false
	}
	var funcs []*types.Func
	before := len(a.ops)
	for _, obj := range a.members(named.Obj().Pkg()) {
		switch obj := obj.(type) {
		case *types.Func:
			if sig := obj.Signature(); sig.TypeParams().Len() == 0 && sig.Results().Len() > 0 && fits(sig.Results().At(0).Type(), t) {
				funcs = append(funcs, obj)
			}
		case *types.Var:
			if types.AssignableTo(obj.Type(), t) && len(a.ops) < before+most {
				a.addVar(obj, t)
			}
		case *types.TypeName:
			if impl, ok := obj.Type().(*types.Named); ok && types.IsInterface(t) && impl.TypeParams().Len() == 0 && a.isComparable(impl) && fits(impl, t) && len(a.ops) < before+most {
				a.addLiteral(impl)
			}
		}
	}
	needs := func(fn *types.Func) (n int) {
		for p := range fn.Signature().Params().Variables() {
			if n++; a.isOpaque(p.Type()) {
				n += 10
			}
		}
		return n
	}
	slices.SortStableFunc(funcs, func(x, y *types.Func) int { return cmp.Compare(needs(x), needs(y)) })
	taken := 0
	for _, fn := range funcs {
		if taken < most && a.opts.Refuse(fn) == "" {
			a.addCall(fn, fn.Signature(), nil)
			taken++
		}
	}
	return len(a.ops) > before
}
