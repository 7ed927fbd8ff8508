package analyzer

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// Checking a whole package for each mutant would take milliseconds. A fragment takes
// microseconds: it is checked in a scratch package whose scope holds just the objects that
// its names have at the site. What a fragment cannot show (a missing return, an unused
// variable, a misplaced break) is decided by rule.

// checkStatement reports whether a statement is well typed at pos.
func (s site) checkStatement(code string, pos token.Pos) bool {
	return s.typedStatement(code, pos, nil) != nil
}

// typedStatement returns the syntax of a statement and fills info, or returns nil if it is not well typed at pos.
func (s site) typedStatement(code string, pos token.Pos, info *types.Info) ast.Stmt {
	given := map[string]types.Type{}
	var results strings.Builder
	if sig, _, _ := s.function(); sig != nil {
		for i := range sig.Results().Len() {
			name := fmt.Sprint("_nprogResult", i)
			given[name] = sig.Results().At(i).Type()
			fmt.Fprintf(&results, "_ %s,", name)
		}
	}
	file, ok := s.checkFragment("func _() ("+results.String()+") { for { for {\n"+code+"\n} } }", pos, given, info)
	if !ok {
		return nil
	}
	outer := file.Decls[0].(*ast.FuncDecl).Body.List[0].(*ast.ForStmt)
	return last(outer.Body.List[0].(*ast.ForStmt).Body.List)
}

// checkExpr reports whether an expression can be assigned to type t at the site,
// and gives its value if it is constant.
func (s site) checkExpr(code string, t types.Type) (constant.Value, bool) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	given := map[string]types.Type{"_nprogType": types.Default(t)}
	file, ok := s.checkFragment("func _() _nprogType { return ("+code+") }", s.Node().Pos(), given, info)
	if !ok {
		return nil, false
	}
	return info.Types[file.Decls[0].(*ast.FuncDecl).Body.List[0].(*ast.ReturnStmt).Results[0]].Value, true
}

func (s site) checkFragment(decl string, pos token.Pos, given map[string]types.Type, info *types.Info) (*ast.File, bool) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", "package p; "+decl, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	scratch := source.Scratch(s.pass.Pkg, s.scope(), pos, file.Decls[0])
	for name, t := range given {
		scratch.Scope().Insert(types.NewTypeName(token.NoPos, s.pass.Pkg, name, t))
	}
	valid := true
	conf := types.Config{GoVersion: s.version(), Sizes: s.pass.TypesSizes, Error: func(err error) {
		valid = valid && strings.Contains(err.Error(), "declared and not used")
	}}
	_ = types.NewChecker(&conf, fset, scratch, info).Files([]*ast.File{file}) // conf.Error has seen every error
	return file, valid
}

// compiles checks an edit in the smallest piece of code that shows every error that it can cause.
func (s site) compiles(e Edit) bool {
	root := s
	for {
		expr, ok := root.Node().(ast.Expr)
		if !ok {
			return root.checkStatement(s.edited(root.Node(), e), root.Node().Pos())
		}
		switch root.ParentEdgeKind() {
		case edge.CaseClause_List:
			value, ok := root.checkExpr(s.edited(expr, e), s.info.TypeOf(expr))
			return ok && (value == nil || !root.hasCase(value))
		case edge.CompositeLit_Elts, edge.KeyValueExpr_Value, edge.ValueSpec_Values,
			edge.IfStmt_Cond, edge.ForStmt_Cond, edge.SwitchStmt_Tag, edge.RangeStmt_X:
			t := s.info.TypeOf(expr)
			if _, tuple := t.(*types.Tuple); tuple {
				return root.checkStatement(strings.Repeat("_, ", t.(*types.Tuple).Len()-1)+"_ = "+s.edited(expr, e), expr.Pos())
			}
			_, ok := root.checkExpr(s.edited(expr, e), t)
			return ok
		case edge.TypeAssertExpr_X:
			if root.Parent().Node().(*ast.TypeAssertExpr).Type == nil {
				_, ok := root.checkExpr(s.edited(expr, e), s.info.TypeOf(expr))
				return ok
			}
		}
		root = root.parent()
	}
}

// hasCase reports whether the switch of the case expression at the site has a case for value.
func (s site) hasCase(value constant.Value) bool {
	for _, clause := range s.Parent().Parent().Node().(*ast.BlockStmt).List {
		for _, e := range clause.(*ast.CaseClause).List {
			if other := s.info.Types[e].Value; other != nil && other.ExactString() == value.ExactString() {
				return true
			}
		}
	}
	return false
}
