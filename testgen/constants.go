package testgen

import (
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file spells numbers as the constants that a person would have used.

// constantsOf lists the constants of a package that satisfy ok.
func (p printer) constantsOf(pkg *types.Package, ok func(*types.Const) bool) (list []*types.Const) {
	if pkg == nil || !p.canImport(pkg.Path()) {
		return nil
	}
	for _, obj := range p.members(pkg) {
		if c, isConst := obj.(*types.Const); isConst && ok(c) {
			list = append(list, c)
		}
	}
	return list
}

func (p printer) declared(t types.Type) []*types.Const {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return nil
	}
	return p.constantsOf(named.Obj().Pkg(), func(c *types.Const) bool { return types.Identical(c.Type(), t) })
}

func (p printer) isConstantOf(t types.Type, literal string) bool {
	return slices.ContainsFunc(p.declared(t), func(c *types.Const) bool {
		return literal == c.Name() || strings.HasSuffix(literal, "."+c.Name())
	})
}

// named prefers a declared constant of the type, or a set of them, to a value.
func (p printer) named(t types.Type, value constant.Value, otherwise string) string {
	return p.among(p.declared(t), value, otherwise)
}

func (p printer) among(constants []*types.Const, value constant.Value, otherwise string) string {
	for _, c := range constants {
		if c.Val().ExactString() == value.ExactString() {
			return p.member(c.Pkg(), c.Name())
		}
	}
	if value.Kind() != constant.Int {
		return otherwise
	}
	rest, _ := constant.Uint64Val(value)
	var set []*types.Const
	var flags uint64
	for _, c := range constants {
		bit, _ := constant.Uint64Val(constant.ToInt(c.Val()))
		if bit == 3 {
			return otherwise // they count, and are no flags
		}
		if bit&(bit-1) == 0 {
			if flags |= bit; rest&bit != 0 {
				set, rest = append(set, c), rest&^bit
			}
		}
	}
	if rest != 0 || len(set) == 0 || flags < 7 {
		return otherwise
	}
	var names []string
	for _, c := range set {
		names = append(names, p.member(c.Pkg(), c.Name()))
	}
	return strings.Join(names, " | ")
}

// argument is literal for a parameter or a field. If its name speaks of flags, it looks for them among the package's constants.
func (p printer) argument(c column, v Value) string {
	text := p.literal(c.typ, v)
	if _, basic := c.typ.(*types.Basic); !basic || !is(c.typ, types.IsInteger) || v.Ref != 0 || v.Bits == 0 || !regexp.MustCompile(`(?i)(flags?|mode|options|opts|mask)$`).MatchString(c.name) {
		return text
	}
	flags := p.constantsOf(p.pkg, func(k *types.Const) bool { return types.Identical(k.Type(), c.typ) })
	return p.among(flags, constant.MakeUint64(v.Bits), text)
}

// token spells a negative rune, which is no character, and so is likely to have a name.
func (p printer) token(n int64) string {
	fitting := p.constantsOf(p.pkg, func(c *types.Const) bool {
		basic, ok := c.Type().(*types.Basic)
		return ok && (basic.Kind() == types.Int32 || basic.Kind() == types.UntypedInt || basic.Kind() == types.UntypedRune) && constant.Sign(c.Val()) < 0
	})
	return p.among(fitting, constant.MakeInt64(n), strconv.FormatInt(n, 10))
}

func (p printer) duration(n int64) string {
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond, time.Microsecond} {
		if n == 0 || n%int64(unit) != 0 {
			continue
		}
		name := p.std("time", []string{"Hour", "Minute", "Second", "Millisecond", "Microsecond"}[i])
		return strings.TrimPrefix(strconv.FormatInt(n/int64(unit), 10)+" * ", "1 * ") + name
	}
	return strconv.FormatInt(n, 10)
}
