package testgen

import (
	"go/types"
	"go/version"
	"regexp"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
)

// This file sorts types. The values of a plain type are written as literals. Those of an opaque type come only
// from operations, and stand in literals as variables.

// maxArray is the length of the longest array that is written as a literal.
const maxArray = 1024

// keyOf tells types apart by name, since the stubs of the standard library are described without loading it.
func keyOf(t types.Type) string { return types.TypeString(types.Unalias(t), nil) }

func (a *API) canUse(obj types.Object) bool {
	return obj.Name() != "_" && (obj.Exported() || obj.Pkg() == a.pkg && a.Inside())
}

func (a *API) atLeast(goVersion string) bool {
	return a.pkg.GoVersion() == "" || version.Compare(a.pkg.GoVersion(), goVersion) >= 0
}

// A nominal is a named type or an alias.
type nominal interface {
	Obj() *types.TypeName
	TypeArgs() *types.TypeList
}

// canName reports whether the package's tests can spell a type.
func (a *API) canName(t types.Type) bool { return a.allNames(t, a.canUse) }

// canHold reports whether the harness can spell a type. It has aliases for those that the package does not export.
func (a *API) canHold(t types.Type) bool {
	return a.allNames(t, func(obj types.Object) bool {
		generic, _ := obj.Type().(interface{ TypeParams() *types.TypeParamList })
		return a.canUse(obj) || obj.Pkg() == a.pkg && obj.Parent() == a.pkg.Scope() && generic.TypeParams().Len() == 0
	})
}

func (a *API) allNames(t types.Type, ok func(types.Object) bool) bool {
	var parts []types.Type
	switch t := t.(type) {
	case nominal:
		if obj := t.Obj(); obj.Pkg() != nil && (!ok(obj) || !a.canImport(obj.Pkg().Path())) {
			return false
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.TypeParam:
		return false
	case *types.Basic:
		return t.Kind() != types.UnsafePointer && t.Kind() != types.Invalid
	case *types.Struct:
		for field := range t.Fields() {
			if parts = append(parts, field.Type()); !a.canUse(field) {
				return false
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			if parts = append(parts, method.Type()); !a.canUse(method) {
				return false
			}
		}
		parts = slices.AppendSeq(parts, t.EmbeddedTypes())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	}
	return !slices.ContainsFunc(parts, func(part types.Type) bool { return !a.allNames(part, ok) })
}

func (a *API) canImport(path string) bool {
	path += "/"
	i := strings.LastIndex("/"+path, "/internal/")
	return !strings.HasPrefix(path, "vendor/") && (i < 0 || i > 0 && strings.HasPrefix(a.pkg.Path()+"/", path[:i]))
}

// isOpaque reports whether the values of a type cannot be written as literals.
func (a *API) isOpaque(t types.Type) bool {
	if _, named := types.Unalias(t).(*types.Named); named && !a.canName(t) || isLock(t) {
		return true
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Slice:
		return !a.canHold(u.Elem())
	case *types.Array:
		return u.Len() > maxArray || !a.canHold(u.Elem())
	case *types.Map:
		return refers(u.Key()) || !a.canHold(u)
	case *types.Pointer:
		_, twice := u.Elem().Underlying().(*types.Pointer)
		return twice || a.isOpaque(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool {
			return !field.Exported() || !a.canName(field.Type()) || isLock(field.Type())
		})
	}
	return true
}

// partsOf lists the types that the values of a plain type are made of.
func partsOf(t types.Type) (parts []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			parts = append(parts, field.Type())
		}
	case *types.Map:
		return []types.Type{u.Key(), u.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{u.Elem()}
	}
	return parts
}

// anyLeaf reports whether a type is, or holds, an opaque or basic type that satisfies holds.
func (a *API) anyLeaf(t types.Type, holds func(types.Type) bool) bool {
	seen := map[types.Type]bool{}
	var visit func(types.Type) bool
	visit = func(t types.Type) bool {
		if _, basic := t.Underlying().(*types.Basic); basic || a.isOpaque(t) {
			return holds(t)
		}
		again := seen[t]
		seen[t] = true
		return !again && slices.ContainsFunc(partsOf(t), visit)
	}
	return visit(t)
}

// isComparable reports whether a test can hold every value of a type against a literal.
func (a *API) isComparable(t types.Type) bool { return !a.anyLeaf(t, a.isOpaque) }

func (a *API) viewOf(t types.Type) search.View {
	switch {
	case isError(t):
		return search.ErrorView
	case a.isComparable(t):
		return search.ValueView
	case !a.anyLeaf(t, func(leaf types.Type) bool { return a.isOpaque(leaf) && !isAny(leaf) }) && !isPointer(t):
		return search.PrintView
	}
	switch t.Underlying().(type) {
	case *types.Slice, *types.Map:
		return search.LengthView
	case *types.Pointer, *types.Interface, *types.Signature, *types.Chan:
		return search.NilView
	}
	return search.NoView
}

// fits reports whether a variable of one type can be given for another, with a & or a * if need be.
func fits(have, want types.Type) bool {
	return keyOf(deref(have)) == keyOf(deref(want)) || types.AssignableTo(have, want) || types.AssignableTo(types.NewPointer(have), want)
}

func deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

func errorType() types.Type { return types.Universe.Lookup("error").Type() }

func isError(t types.Type) bool { return types.Identical(t, errorType()) }

func isAny(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func is(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

func methodsOf(t types.Type) *types.MethodSet {
	if t = deref(t); types.IsInterface(t) {
		return types.NewMethodSet(t)
	}
	return types.NewMethodSet(types.NewPointer(t))
}

func hasMethods(t types.Type) bool { return methodsOf(t).Len() > 0 }

// isLock reports whether go vet would object to a copy of a value.
func isLock(t types.Type) bool {
	if _, ok := t.Underlying().(*types.Struct); !ok {
		return false
	}
	lock, _, _ := types.LookupFieldOrMethod(t, true, nil, "Lock")
	unlock, _, _ := types.LookupFieldOrMethod(t, true, nil, "Unlock")
	return lock != nil && unlock != nil
}

// refers reports whether values of a type share memory with their copies.
func refers(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array, *types.Struct:
		return slices.ContainsFunc(partsOf(t), refers)
	}
	return true
}

// isSize goes by the name of a parameter, since all else about an index looks like any other int.
func isSize(p column) bool {
	const words = `(?i)^([ijkn]\d?|[xy]\d?|at|lo|hi|low|high|from|to|rows?|cols?|columns?|[wh]|num.*|max.*|min.*|arg\d)$|(index|idx|pos|position|off|offset|start|begin|end|size|len|length|cap|capacity|count|width|height|depth|limit)s?\d?$`
	basic, ok := p.typ.(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0 && basic.Name() != "byte" && basic.Name() != "rune" && regexp.MustCompile(words).MatchString(p.name)
}
