package testgen

import (
	"go/types"
	"slices"
	"strings"
)

// maxArray is the length of the longest array that is written as a literal.
const maxArray = 1024

// isPlain reports whether the package's external tests can write every value of a type as a literal.
// In an argument, fields that hold functions, interfaces or channels are simply left out.
func (f *Func) isPlain(t types.Type, argument bool) bool {
	seen := map[types.Type]bool{}
	var plain func(types.Type) bool
	plain = func(t types.Type) bool {
		if seen[t] {
			return true
		}
		if seen[t] = true; !f.canName(t) || isLock(t) {
			return false
		}
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return u.Kind() != types.UnsafePointer
		case *types.Array:
			return u.Len() <= maxArray && plain(u.Elem())
		case *types.Map:
			return !refers(u.Key()) && plain(u.Key()) && plain(u.Elem())
		case *types.Slice:
			return plain(u.Elem())
		case *types.Pointer:
			return plain(u.Elem())
		case *types.Struct:
			for field := range u.Fields() {
				if leftOut := argument && holdsCode(field.Type()); !field.Exported() || !leftOut && !plain(field.Type()) {
					return false
				}
			}
			return true
		}
		return false
	}
	return plain(t)
}

// isLock reports whether go vet would object to a copy of a value.
func isLock(t types.Type) bool {
	methods := types.NewMethodSet(types.NewPointer(t))
	return methods.Lookup(nil, "Lock") != nil && methods.Lookup(nil, "Unlock") != nil
}

func holdsCode(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Signature, *types.Interface, *types.Chan:
		return true
	}
	return false
}

func (f *Func) canName(t types.Type) bool {
	named, ok := t.(interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	})
	if !ok || named.Obj().Pkg() == nil {
		return true
	}
	for arg := range named.TypeArgs().Types() {
		if !f.isPlain(arg, false) {
			return false
		}
	}
	path := named.Obj().Pkg().Path() + "/"
	i := strings.LastIndex("/"+path, "/internal/")
	return named.Obj().Exported() && (i < 0 || i > 0 && strings.HasPrefix(f.fn.Pkg().Path()+"/", path[:i]))
}

// refers reports whether values of a type share memory with their copies.
func refers(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return refers(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return refers(field.Type()) })
	}
	return true
}
