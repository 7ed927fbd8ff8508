package contract

import (
	"go/build/constraint"
	"go/types"
	"slices"
	"strings"
)

// SupportDir is where, below its root, a module has the run-time support of source that is woven to be kept.
const SupportDir = "internal/nprogcheck"

// Tag is the build tag under which a file gives way to its woven twin.
const Tag = "nprog"

// IsWoven reports whether a package has its checks in its source already.
func IsWoven(pkg *types.Package) bool {
	return slices.ContainsFunc(pkg.Imports(), func(p *types.Package) bool { return strings.HasSuffix(p.Path(), "/"+SupportDir) })
}

// Untagged returns the constraint that a file had before it got a twin. Nil stands for none.
func Untagged(e constraint.Expr) constraint.Expr {
	if both, ok := e.(*constraint.AndExpr); ok && both.Y.String() == "!"+Tag {
		return both.X
	}
	if e != nil && e.String() == "!"+Tag {
		return nil
	}
	return e
}
