package source

import "go/types"

// MethodsTaken names the methods of the interfaces that a function takes, alone or in slices. It
// also reports whether any is not a type parameter, and so may be asked for more methods at run time.
func MethodsTaken(fn *types.Func) (names []string, open bool) {
	for param := range fn.Signature().Params().Variables() {
		t := param.Type()
		if slice, ok := t.(*types.Slice); ok {
			t = slice.Elem()
		}
		if iface, ok := t.Underlying().(*types.Interface); ok {
			for method := range iface.Methods() {
				names = append(names, method.Name())
			}
			_, generic := t.(*types.TypeParam)
			open = open || !generic
		}
	}
	return names, open
}
