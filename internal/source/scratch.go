package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

// Scratch returns a package in which a fragment of code can be type-checked as if it stood at a position in a scope
// of pkg. It holds just the objects that the fragment's names have there, and own before those.
func Scratch(pkg *types.Package, scope *types.Scope, pos token.Pos, fragment ast.Node, own ...types.Object) *types.Package {
	// With the same path, unexported fields and methods stay in reach.
	scratch := types.NewPackage(pkg.Path(), "p")
	for _, obj := range own {
		scratch.Scope().Insert(obj)
	}
	for n := range ast.Preorder(fragment) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		switch home, obj := scope.LookupParent(id.Name, pos); obj := obj.(type) {
		case nil:
		case *types.PkgName:
			scratch.Scope().Insert(types.NewPkgName(token.NoPos, scratch, obj.Name(), obj.Imported()))
		default:
			if home != types.Universe {
				scratch.Scope().Insert(obj)
			}
		}
	}
	return scratch
}
