package analyzer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// replace makes the mutants that put something else in the place of the site's node.
func (s site) replace() {
	switch n := s.Node().(type) {
	case *ast.BinaryExpr:
		for _, swap := range swaps(n.Op) {
			s.propose(swap.operator, s.withOperator(n, swap.to))
		}
		s.dropTerm(n)
	case *ast.UnaryExpr:
		if op, ok := map[token.Token]Operator{token.NOT: Negate, token.SUB: Arithmetic, token.XOR: Bitwise}[n.Op]; ok {
			s.propose(op, s.spaced(s.text(n.X)))
		}
	case *ast.AssignStmt:
		if n.Tok >= token.ADD_ASSIGN && n.Tok <= token.AND_NOT_ASSIGN {
			const toAssign = token.ADD_ASSIGN - token.ADD
			to := swaps(n.Tok - toAssign)[0].to + toAssign
			s.propose(Assignment, s.between(n.Pos(), n.TokPos)+to.String()+s.between(tokenEnd(n.TokPos, n.Tok), n.End()))
		}
	case *ast.IncDecStmt:
		s.propose(Increment, s.between(n.Pos(), n.TokPos)+(token.INC+token.DEC-n.Tok).String())
	case *ast.BranchStmt:
		s.replaceBranch(n)
	case *ast.BasicLit:
		for _, text := range neighbours(n) {
			s.propose(Integer, text)
		}
	case *ast.Ident:
		if c, ok := s.info.Uses[n].(*types.Const); ok && c.Pkg() == nil && c.Val().Kind() == constant.Bool {
			s.propose(Boolean, strconv.FormatBool(!constant.BoolVal(c.Val())))
		}
	}
	if e, ok := s.Node().(ast.Expr); ok {
		s.negateCondition(e)
		s.replaceResult(e)
		s.copyResult(e)
		s.addTerm(e)
		s.replaceText(e)
	}
}

type swap struct {
	operator Operator
	to       token.Token
}

func swaps(op token.Token) []swap {
	switch op {
	case token.LSS:
		return []swap{{Boundary, token.LEQ}, {Negate, token.GEQ}}
	case token.LEQ:
		return []swap{{Boundary, token.LSS}, {Negate, token.GTR}}
	case token.GTR:
		return []swap{{Boundary, token.GEQ}, {Negate, token.LEQ}}
	case token.GEQ:
		return []swap{{Boundary, token.GTR}, {Negate, token.LSS}}
	case token.EQL, token.NEQ:
		return []swap{{Negate, token.EQL + token.NEQ - op}}
	case token.ADD, token.SUB:
		return []swap{{Arithmetic, token.ADD + token.SUB - op}}
	case token.MUL:
		return []swap{{Arithmetic, token.QUO}}
	case token.QUO, token.REM:
		return []swap{{Arithmetic, token.MUL}}
	case token.AND:
		return []swap{{Bitwise, token.OR}}
	case token.OR, token.XOR, token.AND_NOT:
		return []swap{{Bitwise, token.AND}}
	case token.SHL, token.SHR:
		return []swap{{Bitwise, token.SHL + token.SHR - op}}
	case token.LAND, token.LOR:
		return []swap{{Logical, token.LAND + token.LOR - op}}
	}
	return nil
}

func tokenEnd(pos token.Pos, tok token.Token) token.Pos { return pos + token.Pos(len(tok.String())) }

// withOperator spells n with another operator, and with the parentheses that keep the shape of the tree.
func (s site) withOperator(n *ast.BinaryExpr, op token.Token) string {
	operand := func(e ast.Expr, least int) string {
		if b, ok := e.(*ast.BinaryExpr); ok && b.Op.Precedence() < least {
			return "(" + s.text(e) + ")"
		}
		return s.text(e)
	}
	before, after := s.between(n.X.End(), n.OpPos), s.between(tokenEnd(n.OpPos, n.Op), n.Y.Pos())
	right := operand(n.Y, op.Precedence()+1)
	if after == "" && strings.ContainsAny(right[:1], "+-*&^<") {
		after = " " // or the two operators would read as one
	}
	text := operand(n.X, op.Precedence()) + before + op.String() + after + right
	if outer, ok := s.Parent().Node().(*ast.BinaryExpr); ok {
		if by := op.Precedence() - outer.Op.Precedence(); by < 0 || by == 0 && outer.Y == n {
			return "(" + text + ")"
		}
	}
	return text
}

// spaced keeps a replacement from running into the token before the site.
func (s site) spaced(text string) string {
	before := rune(s.src[s.offset(s.Node().Pos())-1])
	if before >= 'a' && before <= 'z' || strings.ContainsRune("+-/&<", before) && strings.ContainsAny(text[:1], "+-*&^<") {
		return " " + text
	}
	return text
}

// neighbours spells the integers next to a literal, in its base.
func neighbours(lit *ast.BasicLit) []string {
	n, err := strconv.ParseUint(lit.Value, 0, 64)
	if lit.Kind != token.INT || err != nil {
		return nil
	}
	prefix, base := "", 10
	if len(lit.Value) > 1 && lit.Value[0] == '0' {
		prefix, base = "0", 8
		if b, ok := map[byte]int{'x': 16, 'o': 8, 'b': 2}[lit.Value[1]|0x20]; ok {
			prefix, base = lit.Value[:2], b
		}
	}
	var texts []string
	if n+1 > n {
		texts = append(texts, prefix+strconv.FormatUint(n+1, base))
	}
	if n > 0 {
		texts = append(texts, prefix+strconv.FormatUint(n-1, base))
	}
	return texts
}

func (s site) replaceBranch(n *ast.BranchStmt) {
	label := s.between(tokenEnd(n.Pos(), n.Tok), n.End())
	switch {
	case n.Tok == token.BREAK && s.mayContinue(n.Label):
		s.propose(Branch, "continue"+label)
	case n.Tok == token.CONTINUE && s.mayBreak(n.Label):
		s.propose(Branch, "break"+label)
	}
}

// negateCondition negates the conditions that have no operator of their own to swap.
func (s site) negateCondition(e ast.Expr) {
	switch e.(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.ParenExpr:
		return
	}
	switch s.ParentEdgeKind() {
	case edge.IfStmt_Cond, edge.ForStmt_Cond, edge.ReturnStmt_Results:
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		if op := s.Parent().Node().(*ast.BinaryExpr).Op; op != token.LAND && op != token.LOR {
			return
		}
	default:
		return
	}
	if tv := s.info.Types[e]; tv.Value == nil && isBasic(tv.Type, types.IsBoolean) {
		s.propose(Negate, "!"+s.text(e))
	}
}

func isBasic(t types.Type, kind types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

// replaceResult returns the zero value in the place of e.
func (s site) replaceResult(e ast.Expr) {
	kind, index := s.ParentEdge()
	if kind != edge.ReturnStmt_Results || !s.wants(Return) {
		return
	}
	ret := s.Parent().Node().(*ast.ReturnStmt)
	sig, typ, _ := s.function()
	if len(ret.Results) != sig.Results().Len() {
		return
	}
	t := sig.Results().At(index).Type()
	zero := s.zero(t, resultSyntax(typ, index))
	if zero == "" || s.isZero(e, t) {
		return
	}
	m := Mutant{Operator: Return, Replacement: zero, Edit: s.edit(e.Pos(), e.End(), s.spaced(zero))}
	if !s.checkStatement(s.edited(ret, m.Edit), ret.Pos()) {
		return
	}
	m.Repairs = s.repairs(ret)
	if breaks := source.Breaks(s.text(e)); breaks != "" {
		m.Repairs = append(m.Repairs, s.edit(ret.End(), ret.End(), breaks))
	}
	m.Host = s.parent().hostOf(StatementHost)
	s.add(m, zero)
}

func resultSyntax(typ *ast.FuncType, index int) ast.Expr {
	for _, field := range typ.Results.List {
		if index -= max(1, len(field.Names)); index < 0 {
			return field.Type
		}
	}
	return nil
}

func (s site) zero(t types.Type, syntax ast.Expr) string {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return "*new(" + s.text(syntax) + ")"
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return source.OneLine(s.text(syntax)) + "{}"
	}
	switch {
	case isBasic(t, types.IsBoolean):
		return "false"
	case isBasic(t, types.IsString):
		return `""`
	case isBasic(t, types.IsNumeric):
		return "0"
	}
	return "nil"
}

// isZero reports whether e plainly is the zero value of t already.
func (s site) isZero(e ast.Expr, t types.Type) bool {
	tv := s.info.Types[e]
	if tv.IsNil() {
		return true
	}
	if lit, ok := ast.Unparen(e).(*ast.CompositeLit); ok && len(lit.Elts) == 0 {
		switch t.Underlying().(type) {
		case *types.Struct, *types.Array:
			return true
		}
	}
	if tv.Value == nil || types.IsInterface(t) {
		return false
	}
	text := tv.Value.ExactString()
	return text == "0" || text == `""` || text == "false"
}

// propose makes a mutant that replaces the site's node, if the result compiles.
func (s site) propose(op Operator, text string) {
	n := s.Node()
	m := Mutant{Operator: op, Replacement: strings.TrimSpace(text), Edit: s.edit(n.Pos(), n.End(), text)}
	if s.inConstDecl() {
		m.Operator = Constant
		if (op == Integer || op == Boolean) && s.wants(Constant) && s.checkPackage(m.Edit) {
			s.add(m, text)
		}
	} else if s.wants(op) && (op == Branch || s.compiles(m.Edit)) {
		m.Host = s.host()
		s.add(m, text)
	}
}

// isCompileTime reports whether the node is a type, or another part of the program that never runs.
func (s site) isCompileTime() bool {
	e, ok := s.Node().(ast.Expr)
	if !ok {
		return false
	}
	tv := s.info.Types[e]
	if tv.IsType() || s.ParentEdgeKind() == edge.KeyValueExpr_Key && tv.Value != nil {
		return true
	}
	// The argument of a constant len or unsafe.Sizeof is not evaluated.
	call, ok := s.Parent().Node().(*ast.CallExpr)
	return ok && s.info.Types[call].Value != nil && tv.Value == nil
}
