package suggest

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
)

// The most candidates for a package, and for one of its functions or types.
const mostInPackage, mostInFunction, leastInFunction = 8000, 600, 30

// A situation is a condition under which something is claimed of a function.
type situation struct {
	function  *contract.Function
	condition string
}

// A candidate is a claim, in a situation.
type candidate struct {
	contract.Proposal
	situation
	claim string
	// canary says that it claims that the situation never arises. Until it fails, nothing has been learned about that.
	canary bool
}

func candidatesOf(set *contract.Set) (all []candidate) {
	functions := slices.DeleteFunc(slices.Clone(set.Functions), func(fn *contract.Function) bool {
		return ast.IsGenerated(fn.File) || fn.Name == "init" || fn.Name == "main" || fn.Decl.Name.Name == "_"
	})
	most := min(mostInFunction, max(leastInFunction, mostInPackage/(1+len(functions))))
	for _, fn := range functions {
		all = append(all, postconditions(set, fn, most)...)
	}
	all = slices.Concat(reversals(set), invariants(set, most), all)
	seen := map[contract.Proposal]bool{}
	for _, c := range set.Checks {
		if c.Func != nil {
			seen[contract.Proposal{Target: c.Func.Decl, Kind: c.Kind, Text: c.Text}] = true
		} else if c.Type != nil {
			seen[contract.Proposal{Target: c.Type.Spec, Kind: c.Kind, Text: c.Text}] = true
		}
	}
	all = slices.DeleteFunc(all, func(c candidate) bool {
		again := seen[c.Proposal] && !c.canary
		seen[c.Proposal] = true
		return again
	})
	return all[:min(len(all), 2*mostInPackage)]
}

func postconditions(set *contract.Set, fn *contract.Function, most int) (list []candidate) {
	terms := termsOf(set, fn)
	claims := claimsOf(terms, constantsIn(set, fn.Decl.Body))
	conditions := append([]string{""}, conditionsOf(set, fn, terms)...)
	for _, condition := range conditions[1:] {
		list = append(list, candidate{contract.Proposal{Target: fn.Decl, Kind: contract.Ensures, Text: condition + " ==> " + canaryClaim}, situation{fn, condition}, "", true})
	}
	// The simplest claims come first, and each is tried in every situation.
	for _, claim := range claims[:min(len(claims), most/len(conditions))] {
		for _, condition := range conditions {
			if claim != condition {
				text := strings.TrimPrefix(condition+" ==> "+claim, " ==> ")
				list = append(list, candidate{contract.Proposal{Target: fn.Decl, Kind: contract.Ensures, Text: text}, situation{fn, condition}, claim, false})
			}
		}
	}
	return list
}

const canaryClaim = "false"

// conditionsOf lists the cases that a function tells apart: by its last result, and by its first tests of its arguments.
func conditionsOf(set *contract.Set, fn *contract.Function, terms []term) (list []string) {
	if n := fn.Object.Signature().Results().Len(); n > 0 {
		switch last := terms[n-1]; {
		case isBoolean(last.typ):
			list = append(list, last.text, "!"+last.text)
		case isError(last.typ):
			list = append(list, last.text+" == nil", last.text+" != nil")
		case isNilable(last.typ):
			list = append(list, last.text+" != nil")
		}
	}
	const most = 2
	tests := 0
	for _, stmt := range fn.Decl.Body.List {
		test, ok := stmt.(*ast.IfStmt)
		if !ok || test.Init != nil || tests == most {
			continue
		}
		if usable, shared := readsArguments(set, test.Cond); usable {
			tests++
			for _, text := range []string{types.ExprString(test.Cond), negate(test.Cond)} {
				if shared {
					text = "old(" + text + ")"
				}
				list = append(list, text)
			}
		}
	}
	return list
}

// readsArguments reports whether a condition is short and has only parameters and constants, and whether it reads memory.
func readsArguments(set *contract.Set, condition ast.Expr) (usable, shared bool) {
	usable = len(types.ExprString(condition)) < 60
	for n := range ast.Preorder(condition) {
		switch n := n.(type) {
		case *ast.Ident:
			if v, ok := set.Info.Uses[n].(*types.Var); ok {
				usable, shared = usable && (v.IsField() || contract.IsParameter(v)), shared || v.IsField()
			}
		case *ast.CallExpr:
			usable = usable && contract.Builtin(set.Info, n) == "len"
		case *ast.IndexExpr:
			shared = shared || !isString(set.Info.TypeOf(n.X))
		case *ast.FuncLit, *ast.CompositeLit:
			usable = false
		}
	}
	return usable, shared
}

func negate(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return types.ExprString(e.X)
	case *ast.BinaryExpr:
		if op, ok := map[token.Token]string{token.EQL: "!=", token.NEQ: "==", token.LSS: ">=", token.GEQ: "<", token.GTR: "<=", token.LEQ: ">"}[e.Op]; ok {
			return types.ExprString(e.X) + " " + op + " " + types.ExprString(e.Y)
		}
		if left, ok := e.X.(*ast.BinaryExpr); e.Op == token.LOR && (!ok || left.Op != token.LAND) {
			if right, ok := e.Y.(*ast.BinaryExpr); !ok || right.Op != token.LAND {
				return negate(e.X) + " && " + negate(e.Y)
			}
		}
		return "!(" + types.ExprString(e) + ")"
	}
	return "!" + types.ExprString(e)
}

// reversals pairs functions whose names, or whose types, mirror each other.
func reversals(set *contract.Set) (list []candidate) {
	pairs := set.Pairs()
	for _, forth := range set.Functions {
		mirrors := slices.DeleteFunc(slices.Clone(set.Functions), func(back *contract.Function) bool {
			a, b := forth.Object.Signature(), back.Object.Signature()
			if back == forth || a.Recv() != nil || b.Recv() != nil || a.Params().Len() != 1 || b.Params().Len() != 1 || a.Results().Len() == 0 || b.Results().Len() == 0 {
				return true
			}
			return !types.Identical(a.Params().At(0).Type(), b.Results().At(0).Type()) || !types.Identical(b.Params().At(0).Type(), a.Results().At(0).Type())
		})
		for _, back := range mirrors[:min(len(mirrors), 4)] {
			pairs = append(pairs, contract.Pair{Forth: forth, Back: back})
		}
	}
	for _, pair := range pairs {
		if ast.IsGenerated(pair.Forth.File) {
			continue
		}
		p := pair.Proposal()
		if params := pair.Forth.Object.Signature().Params(); params.Len() > 0 && isFloat(params.At(0).Type()) {
			p.Text += fmt.Sprintf(" within 1e-9*math.Max(1, math.Abs(float64(%s)))", params.At(0).Name())
		}
		list = append(list, candidate{Proposal: p})
	}
	return list
}

func invariants(set *contract.Set, most int) (list []candidate) {
	for _, file := range set.Files {
		for n := range ast.Preorder(file) {
			spec, ok := n.(*ast.TypeSpec)
			if !ok || ast.IsGenerated(file) || set.Info.Defs[spec.Name].Parent() != set.Types.Scope() {
				continue
			}
			claims := claimsOf(expand(set, term{text: "self", typ: set.Info.Defs[spec.Name].Type(), output: true}, true), nil)
			for _, claim := range claims[:min(len(claims), most)] {
				list = append(list, candidate{Proposal: contract.Proposal{Target: spec, Kind: contract.Invariant, Text: claim}})
			}
		}
	}
	return list
}
