package analyzer

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// isPointless reports whether nobody would write a test for a change to the node.
func (s site) isPointless() bool {
	if stmt, ok := s.Node().(ast.Stmt); ok {
		return s.isListed() && s.onlyChatters(stmt)
	}
	kind, index := s.ParentEdge()
	if kind == edge.ReturnStmt_Results {
		return s.padsError()
	}
	if kind != edge.CallExpr_Args {
		return false
	}
	call := s.Parent().Node().(*ast.CallExpr)
	if s.callsBuiltin(call, "make") {
		_, isMap := s.info.TypeOf(call).Underlying().(*types.Map)
		return index == 2 || index == 1 && isMap
	}
	fn, ok := typeutil.Callee(s.info, call).(*types.Func)
	return ok && fn.FullName() == "slices.Grow" && index == 1
}

// padsError reports whether the node is a zero that only fills its place beside an error.
func (s site) padsError() bool {
	results := s.Parent().Node().(*ast.ReturnStmt).Results
	e, last := s.Node().(ast.Expr), results[len(results)-1]
	sig, _, _ := s.function()
	fails := types.Identical(sig.Results().At(sig.Results().Len()-1).Type(), types.Universe.Lookup("error").Type()) && !s.info.Types[last].IsNil()
	return fails && e != last && s.isConstant() && s.isZero(e, s.info.TypeOf(e))
}

// onlyChatters reports whether a statement does nothing but log, reserve room or silence the compiler.
func (s site) onlyChatters(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		call, ok := stmt.X.(*ast.CallExpr)
		if !ok {
			return false
		}
		fn, ok := typeutil.Callee(s.info, call).(*types.Func)
		return ok && (s.logs(fn) || fn.FullName() == "(*strings.Builder).Grow" || fn.FullName() == "(*bytes.Buffer).Grow")
	case *ast.AssignStmt:
		_, plain := stmt.Rhs[0].(*ast.Ident)
		return plain && len(stmt.Lhs) == 1 && s.text(stmt.Lhs[0]) == "_"
	case *ast.IfStmt:
		if stmt.Init != nil || stmt.Else != nil || len(stmt.Body.List) == 0 || s.callsFunction(stmt.Cond) {
			return false
		}
		return !slices.ContainsFunc(stmt.Body.List, func(inner ast.Stmt) bool { return !s.onlyChatters(inner) })
	}
	return false
}

func (s site) callsFunction(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if call, ok := n.(*ast.CallExpr); ok && !s.callsBuiltin(call, "len") {
			return true
		}
	}
	return false
}

// logs reports whether fn writes to a log and then returns. A package's own logger is its logic, not its log.
func (s site) logs(fn *types.Func) bool {
	if fn.Pkg() == nil {
		return false
	}
	verbs := []string{"Print", "Debug", "Trace", "Info", "Warn", "Error", "Log", "Msg", "Send"}
	if !slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(fn.Name(), verb) }) {
		return false
	}
	if recv := fn.Signature().Recv(); recv != nil && strings.HasSuffix(strings.ToLower(recv.Type().String()), "logger") {
		return fn.Pkg() != s.pass.Pkg || types.IsInterface(recv.Type())
	}
	loggers := []string{"log", "slog", "glog", "klog", "logr", "logrus", "zap", "zerolog"}
	return fn.Pkg() != s.pass.Pkg && slices.Contains(loggers, fn.Pkg().Name())
}
