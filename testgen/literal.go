package testgen

import (
	"go/constant"
	"go/types"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/value"
)

func (p printer) typ(t types.Type) string {
	text := types.TypeString(t, p.qualify)
	if p.rename != nil {
		return p.rename(text)
	}
	return text
}

func (p printer) typeList(list []types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = p.typ(t)
	}
	return strings.Join(names, ", ")
}

// std spells a name of the standard library.
func (p printer) std(pkg, name string) string {
	return p.member(types.NewPackage(pkg, path.Base(pkg)), name)
}

func (p printer) member(pkg *types.Package, name string) string {
	if prefix := p.qualify(pkg); prefix != "" {
		return prefix + "." + name
	}
	return name
}

// literal spells a value for a place that has its type, so a constant needs no conversion.
func (p printer) literal(t types.Type, v Value) string {
	switch {
	case v.Ref != 0:
		return p.variable(v)
	case v.Nil:
		return p.zero(t)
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
		return p.typ(t) + "(" + p.quote(v.Bytes) + ")"
	}
	return p.typ(t) + p.composite(t, v)
}

func (p printer) zero(t types.Type) string {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return p.typ(t) + "{}"
	case *types.Basic:
		return p.basic(t, t.Underlying().(*types.Basic), Value{Elems: make([]Value, 2)})
	}
	return "nil"
}

// typed gives a literal its type, for a place that has none.
func (p printer) typed(t types.Type, literal string) string {
	name := p.typ(t)
	switch {
	case literal == "nil" && (strings.HasPrefix(name, "*") || strings.HasPrefix(name, "func") || strings.HasPrefix(name, "<-")):
		return "(" + name + ")(nil)"
	case literal == "nil":
	case !is(t, types.IsConstType) || name == "int" && literal[0] != '\'' || name == "string" || name == "bool" || strings.HasPrefix(literal, name+"("):
		return literal
	case name == "rune" && literal[0] == '\'' || name == "float64" && strings.ContainsAny(literal, ".e") || strings.HasPrefix(literal, "tt."):
		return literal
	case p.isConstantOf(t, literal):
		return literal
	}
	return name + "(" + literal + ")"
}

// quote spells a text, and long runs of one character as calls of Repeat.
func (p printer) quote(text []byte) string {
	var parts []string
	var plain []byte
	for _, run := range value.Runs(text) {
		if run.Times == 1 {
			plain = append(plain, run.Text...)
			continue
		}
		if len(plain) > 0 {
			parts, plain = append(parts, quote(string(plain))), nil
		}
		parts = append(parts, p.std("strings", "Repeat(")+strconv.Quote(string(run.Text))+", "+strconv.Itoa(run.Times)+")")
	}
	if len(plain) > 0 || len(parts) == 0 {
		parts = append(parts, quote(string(plain)))
	}
	return strings.Join(parts, " + ")
}

// quote uses back quotes where they spare the reader several backslashes.
func quote(text string) string {
	if strings.Count(text, `"`) > 1 && strconv.CanBackquote(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }) {
		return "`" + text + "`"
	}
	return strings.ReplaceAll(strconv.Quote(text), "\ufffd", `\ufffd`)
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
	return odd < utf8.RuneCount(text) && 3*odd <= 2*len(text)
}

// element is literal for a place inside a composite literal, which may leave out the type.
func (p printer) element(t types.Type, v Value) string {
	text := p.literal(t, v)
	if v.Ref != 0 {
		return text
	}
	start := p.typ(t) + "{"
	if pointer, ok := t.(*types.Pointer); ok {
		start = "&" + p.typ(pointer.Elem()) + "{"
	}
	if rest, ok := strings.CutPrefix(text, start); ok {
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
				list = append(list, u.Field(i).Name()+": "+p.argument(column{u.Field(i).Name(), u.Field(i).Type()}, field))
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
	return !anyPart(t, v, func(t types.Type, part Value) bool {
		switch t.Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Map:
			return !part.Nil
		}
		return part.Bits != 0 || len(part.Bytes) > 0 || part.Ref != 0
	})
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

func (p printer) pointer(elem types.Type, v Value) string {
	text := p.literal(elem, v)
	switch {
	case v.Ref == 0 && strings.HasPrefix(text, p.typ(elem)+"{"):
		return "&" + text
	case isZero(elem, v):
		return "new(" + p.typ(elem) + ")"
	}
	if text = p.typed(elem, text); p.atLeast("go1.26") && p.pkg.GoVersion() != "" {
		return "new(" + text + ")"
	}
	return "func() *" + p.typ(elem) + " { v := " + text + "; return &v }()"
}

func (p printer) basic(t types.Type, u *types.Basic, v Value) string {
	switch info := u.Info(); {
	case info&types.IsBoolean != 0:
		return strconv.FormatBool(v.Bits != 0)
	case info&types.IsString != 0:
		text := p.quote(v.Bytes)
		if t != u && strings.Contains(text, "Repeat(") && p.canName(t) {
			text = p.typ(t) + "(" + text + ")"
		}
		return p.named(t, constant.MakeString(string(v.Bytes)), text)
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
	case (u.Name() == "rune" || u.Name() == "byte" && v.Bits < 128) && t == u && v.Bits <= unicode.MaxRune && (unicode.IsPrint(rune(v.Bits)) || strings.ContainsRune("\t\n\r", rune(v.Bits))):
		return strings.Replace(strconv.QuoteRune(rune(v.Bits)), "\ufffd", `\ufffd`, 1)
	case u.Name() == "rune" && t == u && int64(v.Bits) < 0:
		return p.token(int64(v.Bits))
	case keyOf(t) == "time.Duration":
		return p.duration(int64(v.Bits))
	case info&types.IsUnsigned != 0:
		return p.named(t, constant.MakeUint64(v.Bits), strconv.FormatUint(v.Bits, 10))
	}
	return p.named(t, constant.MakeInt64(int64(v.Bits)), strconv.FormatInt(int64(v.Bits), 10))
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
