package analyzer

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// maxCopied is the length of the longest code that is copied whole for each mutant inside it.
const maxCopied = 400

// host chooses what to switch for a mutant of the site's node. A copy of the whole statement
// is best, since it keeps constants constant and the order of evaluation as it is.
func (s site) host() Host {
	if _, ok := s.Node().(ast.Stmt); ok {
		if s.isListed() {
			return s.hostOf(StatementHost)
		}
		return s.hostOf(ClauseHost)
	}
	smallest := s
	for s.isConstant() && smallest.parent().isConstant() {
		smallest = smallest.parent()
	}

	var condition Host
	outer := smallest
	for e, ok := outer.Node().(ast.Expr); ok && s.isCopyable(e); e, ok = outer.Node().(ast.Expr) {
		if condition.Kind == NoHost && outer.isCondition() {
			condition = outer.hostOf(ConditionHost)
		}
		outer = outer.parent()
	}
	switch n := outer.Node().(type) {
	case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt:
		if outer.isListed() && !declares(n) && s.isCopyable(n) {
			return outer.hostOf(StatementHost)
		}
	}
	if condition.Kind != NoHost {
		return condition
	}
	return smallest.expressionHost()
}

func (s site) expressionHost() Host {
	e := s.Node().(ast.Expr)
	if s.isCondition() {
		return s.hostOf(ConditionHost)
	}
	host := s.hostOf(ValueHost)
	if s.isConstant() {
		host.Kind = ConstantHost
	}
	host.Type = s.spell(types.Default(s.info.TypeOf(e)))
	if host.Type == "" || s.recovers() {
		return Host{}
	}
	return host
}

func (s site) hostOf(kind HostKind) Host {
	if kind == ClauseHost && s.recovers() {
		return Host{}
	}
	return Host{Kind: kind, Start: s.offset(s.Node().Pos()), End: s.offset(s.Node().End())}
}

func (s site) isConstant() bool {
	e, ok := s.Node().(ast.Expr)
	return ok && s.info.Types[e].Value != nil
}

// isCondition reports whether the node can be an operand of && without a change of meaning.
func (s site) isCondition() bool {
	switch n := s.Node().(type) {
	case *ast.BinaryExpr:
		return isBasic(s.info.TypeOf(n), types.IsBoolean)
	case ast.Expr:
		switch s.ParentEdgeKind() {
		case edge.IfStmt_Cond, edge.ForStmt_Cond, edge.BinaryExpr_X, edge.BinaryExpr_Y:
			return isBasic(s.info.TypeOf(n), types.IsBoolean)
		}
	}
	return false
}

// recovers reports whether the node calls recover, which does nothing from inside a closure.
func (s site) recovers() bool {
	for c := range s.Preorder((*ast.CallExpr)(nil)) {
		if s.callsBuiltin(c.Node().(*ast.CallExpr), "recover") {
			return true
		}
	}
	return false
}

// isCopyable rules out long code, closures, and calls that would notice being moved to the first line.
func (f *file) isCopyable(n ast.Node) bool {
	if n.End()-n.Pos() > maxCopied {
		return false
	}
	for part := range ast.Preorder(n) {
		switch part := part.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			if strings.Contains(f.between(n.Pos(), part.Lparen), "\n") && !f.info.Types[part.Fun].IsType() && !f.info.Types[part.Fun].IsBuiltin() {
				return false
			}
		}
	}
	return true
}

// spell names a type at the site, or returns "" if it has no name there.
func (s site) spell(t types.Type) string {
	var obj types.Object
	switch t := t.(type) {
	case *types.Basic:
		obj = types.Universe.Lookup(t.Name())
	case interface{ Obj() *types.TypeName }:
		if generic, ok := t.(interface{ TypeArgs() *types.TypeList }); !ok || generic.TypeArgs().Len() == 0 {
			obj = t.Obj()
		}
	}
	if obj == nil {
		return ""
	}
	scope := s.scope()
	visible := func(obj types.Object) bool {
		_, here := scope.LookupParent(obj.Name(), s.Node().Pos())
		return here == obj
	}
	if visible(obj) {
		return obj.Name()
	}
	for _, spec := range s.syntax.Imports {
		if name := s.info.PkgNameOf(spec); name != nil && name.Imported() == obj.Pkg() && obj.Exported() && visible(name) {
			return name.Name() + "." + obj.Name()
		}
	}
	if alias, ok := t.(*types.Alias); ok {
		return s.spell(alias.Rhs())
	}
	return ""
}
