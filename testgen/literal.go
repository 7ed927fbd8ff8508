package testgen

import (
	"go/constant"
	"go/types"
	"go/version"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A printer spells values as Go source.
type printer struct {
	qualify types.Qualifier
	version string // of the language
}

func (f *Func) printer(qualify types.Qualifier) printer {
	return printer{qualify, f.fn.Pkg().GoVersion()}
}

func (p printer) typ(t types.Type) string { return types.TypeString(t, p.qualify) }

// std spells a name of the standard library.
func (p printer) std(path, name string) string { return p.member(types.NewPackage(path, path), name) }

func (p printer) member(pkg *types.Package, name string) string {
	if prefix := p.qualify(pkg); prefix != "" {
		return prefix + "." + name
	}
	return name
}

// literal spells a value for a place that has its type, so a constant needs no conversion.
func (p printer) literal(t types.Type, v Value) string {
	if v.Nil {
		return "nil"
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return p.basic(t, u, v)
	case *types.Pointer:
		return p.pointer(u.Elem(), v.Elems[0])
	}
	if isBytes(t) && (len(v.Bytes) == 0 || isReadable(v.Bytes)) {
		if len(v.Bytes) == 0 {
			return p.typ(t) + "{}"
		}
		return p.typ(t) + "(" + strconv.Quote(string(v.Bytes)) + ")"
	}
	return p.typ(t) + p.composite(t, v)
}

func isBytes(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && types.Identical(slice.Elem().Underlying(), types.Typ[types.Byte])
}

func isReadable(text []byte) bool {
	odd := 0
	for _, r := range string(text) {
		if r == unicode.ReplacementChar || !unicode.IsPrint(r) && !unicode.IsSpace(r) {
			odd++
		}
	}
	return 2*odd <= len(text)
}

// element is literal for a place inside a composite literal, which may leave out the type.
func (p printer) element(t types.Type, v Value) string {
	text := p.literal(t, v)
	if pointer, ok := t.(*types.Pointer); ok && strings.HasPrefix(text, "&") {
		t, text = pointer.Elem(), text[1:]
	}
	if rest, ok := strings.CutPrefix(text, p.typ(t)+"{"); ok {
		return "{" + rest
	}
	return text
}

func (p printer) composite(t types.Type, v Value) string {
	var list []string
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, field := range v.Elems {
			if !isZero(u.Field(i).Type(), field) {
				list = append(list, u.Field(i).Name()+": "+p.literal(u.Field(i).Type(), field))
			}
		}
	case *types.Map:
		for entry := range slices.Chunk(v.Elems, 2) {
			list = append(list, p.element(u.Key(), entry[0])+": "+p.element(u.Elem(), entry[1]))
		}
	case *types.Slice:
		for _, b := range v.Bytes {
			list = append(list, strconv.Itoa(int(b)))
		}
		for _, elem := range v.Elems {
			list = append(list, p.element(u.Elem(), elem))
		}
	case *types.Array:
		elems := v.Elems
		for len(elems) > 4 && isZero(u.Elem(), elems[len(elems)-1]) {
			elems = elems[:len(elems)-1]
		}
		for _, elem := range elems {
			list = append(list, p.element(u.Elem(), elem))
		}
	}
	return "{" + strings.Join(list, ", ") + "}"
}

func isZero(t types.Type, v Value) bool {
	switch t.Underlying().(type) {
	case *types.Basic, *types.Array, *types.Struct:
		return !anyPart(t, v, func(t types.Type, part Value) bool {
			switch t.Underlying().(type) {
			case *types.Pointer, *types.Slice, *types.Map:
				return !part.Nil
			}
			return part.Bits != 0 || len(part.Bytes) > 0
		})
	}
	return v.Nil
}

// anyPart reports whether a value or any part of it satisfies holds.
func anyPart(t types.Type, v Value, holds func(types.Type, Value) bool) bool {
	for i, part := range v.Elems {
		var partType types.Type = types.Typ[types.Float64] // of a complex number
		switch u := t.Underlying().(type) {
		case *types.Struct:
			partType = u.Field(i).Type()
		case *types.Map:
			partType = []types.Type{u.Key(), u.Elem()}[i%2]
		case interface{ Elem() types.Type }:
			partType = u.Elem()
		}
		if anyPart(partType, part, holds) {
			return true
		}
	}
	return holds(t, v)
}

func hasNaN(t types.Type, v Value) bool {
	return anyPart(t, v, func(t types.Type, part Value) bool { return is(t, types.IsFloat) && math.IsNaN(part.Float()) })
}

func is(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

func (p printer) pointer(elem types.Type, v Value) string {
	text := p.literal(elem, v)
	switch {
	case strings.HasPrefix(text, p.typ(elem)+"{"):
		return "&" + text
	case isZero(elem, v):
		return "new(" + p.typ(elem) + ")"
	}
	_, basic := elem.Underlying().(*types.Basic)
	if basic && !slices.Contains([]string{"int", "string", "bool"}, p.typ(elem)) {
		text = p.typ(elem) + "(" + text + ")"
	}
	if version.Compare(p.version, "go1.26") >= 0 {
		return "new(" + text + ")"
	}
	return "func() *" + p.typ(elem) + " { v := " + text + "; return &v }()"
}

func (p printer) basic(t types.Type, u *types.Basic, v Value) string {
	switch info := u.Info(); {
	case info&types.IsBoolean != 0:
		return strconv.FormatBool(v.Bits != 0)
	case info&types.IsString != 0:
		return p.named(t, constant.MakeString(string(v.Bytes)), strconv.Quote(string(v.Bytes)))
	case info&types.IsFloat != 0:
		return p.float(t, v.Float())
	case info&types.IsComplex != 0:
		part := types.Typ[types.Float64]
		if u.Kind() == types.Complex64 {
			part = types.Typ[types.Float32]
		}
		text := "complex(" + p.float(part, v.Elems[0].Float()) + ", " + p.float(part, v.Elems[1].Float()) + ")"
		if t != u {
			return p.typ(t) + "(" + text + ")"
		}
		return text
	case (u.Name() == "rune" || u.Name() == "byte" && v.Bits < 128) && t == u && v.Bits <= unicode.MaxRune && unicode.IsPrint(rune(v.Bits)):
		return strconv.QuoteRune(rune(v.Bits))
	case info&types.IsUnsigned != 0:
		return p.named(t, constant.MakeUint64(v.Bits), strconv.FormatUint(v.Bits, 10))
	}
	return p.named(t, constant.MakeInt64(int64(v.Bits)), strconv.FormatInt(int64(v.Bits), 10))
}

// named prefers a declared constant of the type to its value.
func (p printer) named(t types.Type, value constant.Value, otherwise string) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return otherwise
	}
	var first *types.Const
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		c, ok := scope.Lookup(name).(*types.Const)
		if ok && c.Exported() && types.Identical(c.Type(), t) && c.Val().ExactString() == value.ExactString() && (first == nil || c.Pos() < first.Pos()) {
			first = c
		}
	}
	if first == nil {
		return otherwise
	}
	return p.member(first.Pkg(), first.Name())
}

func (p printer) float(t types.Type, f float64) string {
	var text string
	switch {
	case math.IsNaN(f):
		text = p.std("math", "NaN()")
	case math.IsInf(f, 0):
		text = p.std("math", "Inf("+strconv.Itoa(int(math.Copysign(1, f)))+")")
	default:
		size, format := 64, byte('g')
		if t.Underlying().(*types.Basic).Kind() == types.Float32 {
			size = 32
		}
		if math.Abs(f) >= 1 && math.Abs(f) < 1e15 {
			format = 'f'
		}
		return strconv.FormatFloat(f, format, -1, size)
	}
	if types.Identical(t, types.Typ[types.Float64]) {
		return text
	}
	return p.typ(t) + "(" + text + ")"
}
