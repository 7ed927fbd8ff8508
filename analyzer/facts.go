package analyzer

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// outcomes is a set of the ways in which two values can compare. Those with no order are equal or unequal.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unequal    = less | greater
	anyOutcome = unequal | equal
)

// outcomesOf returns those that make a comparison true; none for another operator.
func outcomesOf(op token.Token) outcomes {
	switch op {
	case token.LSS:
		return less
	case token.LEQ:
		return less | equal
	case token.EQL:
		return equal
	case token.NEQ:
		return unequal
	case token.GEQ:
		return greater | equal
	case token.GTR:
		return greater
	}
	return 0
}

func (o outcomes) mirrored() outcomes { return o&equal | o&less<<2 | o&greater>>2 }

// A fact says how x can compare with y. If just one of them is fixed, it is y.
type fact struct {
	x, y     *term
	outcomes outcomes
}

// facts all hold at one place. The lists are shared, so none is ever changed.
type facts []fact

// maxFacts bounds the cost in long functions. The oldest fact is forgotten first.
const maxFacts = 48

func (known facts) with(x, y *term, o outcomes) facts {
	if x == nil || y == nil {
		return known
	}
	if x.isFixed() {
		x, y, o = y, x, o.mirrored()
	}
	return append(slices.Clip(known[max(0, len(known)+1-maxFacts):]), fact{x, y, o})
}

func (known facts) without(drop func(fact) bool) facts {
	if !slices.ContainsFunc(known, drop) {
		return known
	}
	return slices.DeleteFunc(slices.Clone(known), drop)
}

func (known facts) has(f fact) bool {
	return slices.ContainsFunc(known, func(g fact) bool { return g.outcomes == f.outcomes && g.x.key == f.x.key && g.y.key == f.y.key })
}

// compare returns the outcomes that the facts leave possible.
func (known facts) compare(x, y *term) outcomes {
	fixedX, fixedY := known.resolve(x), known.resolve(y)
	possible := comparePlainly(x, y) & comparePlainly(fixedX, fixedY)
	for _, f := range known {
		if f.x.key == x.key {
			possible &= chain(f.outcomes, comparePlainly(f.y, y)&comparePlainly(f.y, fixedY))
		}
		if f.x.key == y.key {
			possible &= chain(f.outcomes, comparePlainly(f.y, x)&comparePlainly(f.y, fixedX)).mirrored()
		}
	}
	return possible
}

// resolve returns the constant or nil that t is known to be, or else t.
func (known facts) resolve(t *term) *term {
	for _, f := range known {
		if f.outcomes == equal && f.x.key == t.key && f.y.isFixed() {
			return f.y
		}
	}
	return t
}

// chain returns how a can compare with c, given how a does with b, and b with c.
func chain(ab, bc outcomes) outcomes {
	switch {
	case bc == equal:
		return ab
	case bc == less && ab&greater == 0, bc == greater && ab&less == 0:
		return bc
	}
	return anyOutcome
}

func comparePlainly(x, y *term) outcomes {
	switch {
	case x.key == y.key:
		return equal
	case x.value == nil || y.value == nil || x.value.Kind() != y.value.Kind():
	case x.value.Kind() == constant.Bool:
		return unequal
	case x.value.Kind() == constant.Int, x.value.Kind() == constant.String:
		if constant.Compare(x.value, token.LSS, y.value) {
			return less
		}
		return greater
	}
	return anyOutcome
}

// assume adds what follows if a condition has come out as value.
func (c code) assume(known facts, cond ast.Expr, value bool) facts {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return c.assume(known, e.X, !value)
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND && value || e.Op == token.LOR && !value {
			return c.assume(c.assume(known, e.X, value), e.Y, value)
		}
		if outcomesOf(e.Op) != 0 && c.comparesExactly(e) {
			return known.with(c.term(e.X), c.term(e.Y), outcomesFor(e.Op, value))
		}
	}
	if !isBasic(c.info.TypeOf(cond), types.IsBoolean) {
		return known // a case may be an interface that is compared with true
	}
	return known.with(c.term(cond), constantTerm(constant.MakeBool(value)), equal)
}

// proves reports whether a condition comes out as value, with no panic or effect on the way.
func (c code) proves(known facts, cond ast.Expr, value bool) bool {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return c.proves(known, e.X, !value)
		}
	case *ast.BinaryExpr:
		switch {
		case e.Op == token.LAND && value, e.Op == token.LOR && !value:
			return c.proves(known, e.X, value) && c.proves(known, e.Y, value)
		case e.Op == token.LAND, e.Op == token.LOR:
			if c.proves(known, e.X, value) || c.term(e.X) != nil && c.proves(known, e.Y, value) {
				return true
			}
		case c.comparesExactly(e):
			x, y := c.term(e.X), c.term(e.Y)
			return x != nil && y != nil && known.compare(x, y)&outcomesFor(e.Op, !value) == 0
		}
	}
	t := c.term(cond)
	return t != nil && known.compare(t, constantTerm(constant.MakeBool(value))) == equal
}

// outcomesFor returns those that make a comparison come out as value.
func outcomesFor(op token.Token, value bool) outcomes {
	if value {
		return outcomesOf(op)
	}
	return anyOutcome &^ outcomesOf(op)
}
