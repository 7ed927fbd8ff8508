package testgen

import (
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
)

// This file makes the operations that use a value which a caller has got.

// maxForeignDepth is how far the fields and methods of other packages' types are followed.
const maxForeignDepth = 3

// offer adds what can be done with a variable of some type.
func (a *API) offer(t types.Type) {
	// A generic type may have a method that returns a longer one, without end.
	const longestName = 300
	if !a.canHold(t) || len(keyOf(t)) > longestName || !a.first("offer", t) {
		return
	}
	if isError(t) {
		a.offerError()
		return
	}
	var owner *types.TypeName
	named, isNamed := deref(t).(*types.Named)
	if isNamed {
		owner = named.Obj()
	}
	if isNamed && owner.Pkg() == a.pkg {
		defer func(depth int) { a.depth = depth }(a.depth)
		a.depth = min(a.depth, 1)
	}
	if a.depth <= maxForeignDepth && (isNamed || types.IsInterface(t)) && a.first("members", deref(t)) {
		a.addMethods(deref(t), owner)
		a.addFields(deref(t), owner)
	}
	if a.isComparable(t) && (refers(t) || hasMethods(t) && !is(t, types.IsConstType)) || a.viewOf(t) == search.PrintView && !isAny(t) {
		a.use(t, search.Look, nil, t, "%s")
	}
	a.offerParts(t)
}

// use adds an operation whose first argument is a variable of a type. Its format has a verb for each argument.
func (a *API) use(t types.Type, traits search.Trait, more []column, result types.Type, format string) *op {
	o := &op{params: slices.Concat([]column{{"x", t}}, more), traits: search.Method | traits, spell: template(format)}
	if result != nil {
		o.results = []column{{typ: result}}
	}
	a.add(o)
	return o
}

func (a *API) offerParts(t types.Type) {
	integer := types.Typ[types.Int]
	leadsOn := func(elem types.Type) bool {
		return a.canHold(elem) && !isLock(elem) && (!a.isComparable(elem) || hasMethods(elem) && !is(elem, types.IsConstType))
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if a.isOpaque(t) && u.Kind() != types.UnsafePointer {
			a.use(t, search.Look, nil, u, u.Name()+"(%s)")
		}
	case *types.Slice:
		if leadsOn(u.Elem()) {
			a.use(t, search.Look, []column{{"i", integer}}, u.Elem(), "%s[%s]")
			a.use(t, search.Look, nil, u.Elem(), "%[1]s[len(%[1]s)-1]")
		} else if _, basic := u.Elem().Underlying().(*types.Basic); basic && !a.isOpaque(u.Elem()) {
			a.use(t, search.Meddles, []column{{"first", u.Elem()}}, nil, "%s[0] = %s")
		}
	case *types.Map:
		if leadsOn(u.Elem()) && a.isComparable(u.Key()) {
			a.use(t, search.Look, []column{{"key", u.Key()}}, u.Elem(), "%s[%s]")
		} else if a.isComparable(u) && a.canName(u) {
			a.use(t, search.Meddles, []column{{"key", u.Key()}, {"value", u.Elem()}}, nil, "%s[%s] = %s")
		}
	case *types.Signature:
		a.offerFunc(t, u)
	case *types.Interface:
		a.offerInterface(t, u)
	}
}

func (a *API) offerFunc(t types.Type, sig *types.Signature) {
	o, unfit := a.callOf(sig, t)
	if unfit != "" || a.depth > maxForeignDepth {
		return
	}
	if yield := yieldOf(sig); yield != nil && yield.Params().Len() > 0 && a.atLeast("go1.23") && a.canName(yield) && !yield.Variadic() {
		a.offerIterator(t, yield)
		return
	}
	// An option is called with the package's private state, which no caller has.
	if slices.ContainsFunc(o.params[1:], func(p column) bool { return !a.canName(p.typ) }) {
		return
	}
	o.traits |= search.Own
	o.spell = func(_ printer, args []string) string { return args[0] + "(" + strings.Join(args[1:], ", ") + ")" }
	a.add(o)
}

// offerIterator ranges over an iterator, and breaks out after some turns.
func (a *API) offerIterator(t types.Type, yield *types.Signature) {
	if yield.Params().Len() > 2 {
		return
	}
	list := func(i int) types.Type { return types.NewSlice(yield.Params().At(i).Type()) }
	o := &op{params: []column{{"x", t}, {"n", types.Typ[types.Int]}}, traits: search.Method | search.Own | search.Tireless | search.Look}
	if o.results, o.spell = []column{{"values", list(0)}}, template("<firstValues>(%s, %s)"); yield.Params().Len() == 2 {
		o.results, o.spell = []column{{"keys", list(0)}, {"values", list(1)}}, template("<firstPairs>(%s, %s)")
	}
	o.Name = "Values"
	a.add(o)
}

// yieldOf returns the type of the yield function, if sig is that of an iterator.
func yieldOf(sig *types.Signature) *types.Signature {
	if sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return nil
	}
	yield, _ := sig.Params().At(0).Type().Underlying().(*types.Signature)
	if yield == nil || yield.Results().Len() != 1 || !is(yield.Results().At(0).Type(), types.IsBoolean) {
		return nil
	}
	return yield
}

func (a *API) offerInterface(t types.Type, iface *types.Interface) {
	if hasMethod(iface, "Read([]byte)(int,error)") {
		all := &op{params: []column{{"x", t}}, results: []column{{"data", byteSlice()}, {"err", errorType()}}, spell: template("{io}ReadAll(%s)")}
		all.Name, all.traits = "ReadAll", search.Method|search.Own|search.Tireless
		a.add(all)
	}
	for _, obj := range a.members(a.pkg) {
		named, ok := obj.Type().(*types.Named)
		if !ok || obj != types.Object(named.Obj()) || named.TypeParams().Len() > 0 || types.IsInterface(named) || iface.Empty() {
			continue
		}
		for _, concrete := range []types.Type{named, types.NewPointer(named)} {
			if types.Implements(concrete, iface) && !isLock(concrete) {
				assertion := &op{params: []column{{"x", t}}, results: []column{{typ: concrete}}, traits: search.Method | search.Look}
				assertion.spell = func(p printer, args []string) string { return args[0] + ".(" + p.typ(concrete) + ")" }
				a.add(assertion)
			}
		}
	}
}

// offerError looks into errors, if the package has any with more to them than a message.
func (a *API) offerError() {
	a.offerInterface(errorType(), errorType().Underlying().(*types.Interface))
	has := func(method string) bool {
		return slices.ContainsFunc(a.pkg.Scope().Names(), func(name string) bool {
			obj, ok := a.pkg.Scope().Lookup(name).(*types.TypeName)
			return ok && methodsOf(obj.Type()).Lookup(nil, method) != nil
		})
	}
	if has("Unwrap") {
		a.use(errorType(), search.Look, nil, errorType(), "{errors}Unwrap(%s)")
	}
	if has("Is") {
		a.use(errorType(), 0, []column{{"target", errorType()}}, types.Typ[types.Bool], "{errors}Is(%s, %s)")
	}
}

// addFields adds the reading and setting of the fields that a literal or a comparison of the whole does not cover.
func (a *API) addFields(t types.Type, owner *types.TypeName) {
	const mostForeign = 12
	pointer, own := types.NewPointer(t), owner != nil && owner.Pkg() == a.pkg
	for i, field := range a.fieldsOf(t, t, 0) {
		typ := field.Type()
		if !a.canHold(typ) || !own && i >= mostForeign {
			continue
		}
		about := Op{Name: field.Name()}
		if own {
			about.Name, about.Pos = owner.Name()+"."+field.Name(), owner.Pos()
		}
		_, isStruct := typ.Underlying().(*types.Struct)
		get := &op{Op: about, params: []column{{"x", pointer}}, results: []column{{field.Name(), typ}}, traits: search.Method | search.Look, selects: true, byValue: true}
		if get.spell = template("%s." + field.Name()); isStruct && a.isOpaque(typ) {
			get.results[0].typ, get.spell, get.byValue = types.NewPointer(typ), template("&%s."+field.Name()), false
		}
		// A function in a field may be one that the package's caller should supply, and not call.
		if !isLock(typ) && !isFunc(typ) && (!a.isComparable(t) || hasMethods(typ) && !is(typ, types.IsConstType)) {
			a.add(get)
		}
		cyclic := keyOf(typ) == keyOf(pointer)
		if own && (a.isOpaque(t) || cyclic) && !isLock(typ) && (a.isOpaque(typ) || a.canName(typ)) && (!field.Embedded() || a.isOpaque(typ)) {
			set := &op{Op: about, params: []column{{"x", pointer}, {lower(field.Name()), typ}}, traits: search.Method | search.Meddles, selects: true}
			set.spell, set.word = template("%s."+field.Name()+" = %s"), title(field.Name())
			a.add(set)
		}
	}
}

// fieldsOf lists the fields of t that a test can select on outer, with those that unexported embedded structs bring.
func (a *API) fieldsOf(outer, t types.Type, depth int) (fields []*types.Var) {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || depth > 3 {
		return nil
	}
	for field := range s.Fields() {
		if found, _, _ := types.LookupFieldOrMethod(outer, true, a.pkg, field.Name()); a.canUse(field) && found == types.Object(field) {
			fields = append(fields, field)
		} else if field.Embedded() {
			fields = append(fields, a.fieldsOf(outer, deref(field.Type()), depth+1)...)
		}
	}
	return fields
}
