package testgen

import (
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
)

// This file makes values of the standard library's types, and stubs for its interfaces. Each list starts with the simplest.

// stdType describes a type of the standard library as far as is needed to spell it.
func stdType(pkgPath, name string) types.Type {
	pkg := types.NewPackage(pkgPath, path.Base(pkgPath))
	var underlying types.Type = types.NewStruct([]*types.Var{types.NewField(token.NoPos, pkg, "hidden", types.Typ[types.Int], false)}, nil)
	if pkgPath == "io" {
		method := types.NewFunc(token.NoPos, pkg, "hidden", types.NewSignatureType(nil, nil, nil, nil, nil, false))
		underlying = types.NewInterfaceType([]*types.Func{method}, nil).Complete()
	}
	return types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), underlying, nil)
}

func byteSlice() types.Type { return types.NewSlice(types.Universe.Lookup("byte").Type()) }

// signatureOf spells a method without names and spaces.
func signatureOf(method *types.Func) string {
	list := func(vars *types.Tuple) string {
		var names []string
		for v := range vars.Variables() {
			names = append(names, keyOf(v.Type()))
		}
		return "(" + strings.Join(names, ",") + ")"
	}
	return strings.ReplaceAll(method.Name()+list(method.Signature().Params())+list(method.Signature().Results()), "interface{}", "any")
}

func hasMethod(iface *types.Interface, signature string) bool {
	return slices.ContainsFunc(slices.Collect(iface.Methods()), func(m *types.Func) bool { return signatureOf(m) == signature })
}

// The methods of the stubs.
const (
	read     = "Read([]byte)(int,error)"
	write    = "Write([]byte)(int,error)"
	closes   = " Close()(error)"
	reading  = read + " ReadByte()(byte,error) UnreadByte()(error) ReadRune()(rune,int,error) UnreadRune()(error) WriteTo(io.Writer)(int64,error)"
	seeking  = " Seek(int64,int)(int64,error) ReadAt([]byte,int64)(int,error)"
	writing  = write + " WriteByte(byte)(error) WriteRune(rune)(int,error) WriteString(string)(int,error) ReadFrom(io.Reader)(int64,error)"
	heapLike = "Len()(int) Less(int,int)(bool) Swap(int,int)() Push(any)() Pop()(any)"
)

// stub adds an operation that makes a value from a template.
func (a *API) stub(result types.Type, traits search.Trait, word, format string, params ...column) {
	if a.first("stub "+format, result) {
		a.add(&op{params: params, results: []column{{typ: result}}, traits: search.Stub | traits, word: word, spell: template(format)})
	}
}

// addKnownStubs reports whether it knows how to make values of a type.
func (a *API) addKnownStubs(t types.Type) bool {
	integer, text := types.Typ[types.Int], types.Typ[types.String]
	switch key := keyOf(deref(t)); key {
	case "error":
		a.stub(t, 0, "", `{errors}New("failed")`)
		a.stub(t, 0, "EOF", "{io}EOF")
		for _, v := range a.opts.Errors {
			if a.canImport(v.Pkg().Path()) && v.Pkg().Path()+"."+v.Name() != "io.EOF" {
				a.addVar(v, t)
			}
		}
		a.stub(t, 0, "WrappedError", `{fmt}Errorf("wrapped: %%w", %s)`, column{"err", t})
	case "context.Context":
		a.stub(t, 0, "", "{context}Background()")
		a.stub(t, 0, "CanceledContext", "<canceledContext>()")
		a.stub(t, 0, "ExpiredContext", "<expiredContext>()")
	case "io/fs.FS", "io/fs.ReadFileFS", "io/fs.ReadDirFS", "io/fs.StatFS", "io/fs.GlobFS", "io/fs.SubFS":
		a.stub(t, 0, "", "<fileSystem>(%s)", column{"files", types.NewMap(text, text)})
		a.stub(t, 0, "", "<fileSystem>(map[string]string{%s: %s})", column{"name", text}, column{"content", text})
	case "hash.Hash":
		a.stub(t, 0, "", "{crypto/sha256}New()")
	case "bytes.Buffer":
		a.addBuffer(true)
	case "strings.Builder":
		a.addZero(deref(t))
	case "time.Time":
		a.addTimes(deref(t).(*types.Named))
	case "time.Location":
		a.stub(types.NewPointer(deref(t)), 0, "", "{time}UTC")
		a.stub(types.NewPointer(deref(t)), 0, "", `{time}FixedZone("", 3600*%s)`, column{"zone", integer})
	case "math/big.Int":
		number := types.NewPointer(deref(t))
		a.stub(number, 0, "", "{math/big}NewInt(%s)", column{"n", types.Typ[types.Int64]})
		a.stub(number, 0, "", "new({math/big}Int).Lsh(%s, uint(%s))", column{"n", number}, column{"shift", types.Typ[types.Uint8]})
		a.stub(number, 0, "", "new({math/big}Int).Add(%s, %s)", column{"x", number}, column{"y", number})
	case "net/http.ResponseWriter":
		a.addRecorder(t)
	case "net/http.Request":
		request := types.NewPointer(deref(t))
		a.done["offer "+keyOf(request)] = true
		a.stub(request, 0, "", `{net/http/httptest}NewRequest("GET", "/"+%s, nil)`, column{"path", text})
		a.stub(request, 0, "", `{net/http/httptest}NewRequest(%s, "/"+%s, {strings}NewReader(%s))`, column{"method", text}, column{"path", text}, column{"body", text})
		if a.first("header", request) {
			a.use(request, 0, []column{{"key", text}, {"value", text}}, nil, "%s.Header.Set(%s, %s)").selects = true
		}
	default:
		iface, ok := t.Underlying().(*types.Interface)
		return ok && a.addByMethods(t, iface) || key == "io.Reader" && a.addReaders() || key == "io.Writer" && a.addWriters()
	}
	return true
}

func (a *API) addByMethods(t types.Type, iface *types.Interface) bool {
	within := func(methods string) bool {
		return !slices.ContainsFunc(slices.Collect(iface.Methods()), func(m *types.Func) bool { return !slices.Contains(strings.Fields(methods), signatureOf(m)) })
	}
	switch {
	case within(read):
		return a.addReaders()
	case within(write):
		return a.addWriters()
	case within(reading + seeking):
		a.addStringReader()
	case within(writing):
		a.addBuffer(false)
	case within(reading + " " + writing):
		a.addBuffer(true)
	case within(read+closes) && hasMethod(iface, read):
		a.stub(t, 0, "", "{io}NopCloser(%s)", column{"r", stdType("io", "Reader")})
	case within(write+closes) && hasMethod(iface, write):
		a.stub(t, 0, "", "<closableWriter>{%s}", column{"w", stdType("io", "Writer")})
	case within(heapLike) && hasMethod(iface, "Swap(int,int)()"):
		a.addSortable(t)
	default:
		return false
	}
	return true
}

func (a *API) addStringReader() {
	a.stub(types.NewPointer(stdType("strings", "Reader")), 0, "", "{strings}NewReader(%s)", column{"input", types.Typ[types.String]})
}

func (a *API) addReaders() bool {
	a.addStringReader()
	r := column{"r", stdType("io", "Reader")}
	a.stub(r.typ, 0, "OneByteReader", "{testing/iotest}OneByteReader(%s)", r)
	a.stub(r.typ, search.Failing, "FailingReader", `{io}MultiReader(%s, {testing/iotest}ErrReader({errors}New("read failed")))`, r)
	a.stub(r.typ, 0, "EarlyEOF", "&<eagerReader>{%s}", column{"input", types.Typ[types.String]})
	a.stub(r.typ, search.Failing, "FlakyReader", "{testing/iotest}TimeoutReader(%s)", r)
	a.done["stubbed io.Reader"] = true
	return true
}

func buffer() types.Type { return types.NewPointer(stdType("bytes", "Buffer")) }

func (a *API) addBuffer(filled bool) {
	if a.first("offer", buffer()) {
		a.done["members bytes.Buffer"] = true
		look := a.use(buffer(), search.Look, nil, types.Typ[types.String], "%s.String()")
		look.Name, look.selects = "Output", true
	}
	a.stub(buffer(), 0, "", "new({bytes}Buffer)")
	if filled {
		a.stub(buffer(), 0, "", "{bytes}NewBufferString(%s)", column{"input", types.Typ[types.String]})
	}
}

func (a *API) addWriters() bool {
	a.addBuffer(false)
	w := column{"w", stdType("io", "Writer")}
	room := column{"room", types.Typ[types.Uint16]}
	for _, name := range []string{"failingWriter", "flakyWriter", "shortWriter", "panickingWriter"} {
		traits := search.Failing
		if name == "shortWriter" || name == "panickingWriter" {
			traits = search.Unruly
		}
		if a.first(name, w.typ) {
			spell := template("&<" + name + ">{to: %s, room: %s}")
			a.add(&op{
				params: []column{w, room}, results: []column{{"w", w.typ}}, traits: search.Stub | traits, word: title(name),
				spell: func(p printer, args []string) string { return spell(p, []string{args[0], convert("int", args[1])}) },
			})
		}
	}
	a.done["stubbed io.Writer"] = true
	return true
}

// convert converts an expression, unless it is a number.
func convert(to, expr string) string {
	if regexp.MustCompile(`^\d+$`).MatchString(expr) {
		return expr
	}
	return to + "(" + expr + ")"
}

func (a *API) addSortable(t types.Type) {
	ints := types.NewSlice(types.Typ[types.Int])
	a.stub(t, search.Unruly, "", "<newIntHeap>(%s)", column{"elements", ints})
	a.use(t, search.Look, nil, ints, "[]int(*interface{}(%s).(*<intHeap>))").Name = "Elements"
}

func (a *API) addTimes(t *types.Named) {
	number := func(name string) column { return column{name, types.Typ[types.Int]} }
	scope := t.Obj().Pkg().Scope()
	a.stub(t, 0, "", "{time}Date(2024, 1, 1, 0, 0, 0, 0, {time}UTC)")
	a.stub(t, 0, "ZeroTime", "{time}Time{}")
	a.stub(t, 0, "", "{time}Date(2024, 1, 1, 0, 0, 0, 0, {time}UTC).AddDate(%s, %s, %s)", number("years"), number("months"), number("days"))
	if duration := scope.Lookup("Duration"); duration != nil {
		a.stub(t, 0, "", "{time}Date(2024, 1, 1, 0, 0, 0, 0, {time}UTC).Add(%s)", column{"later", duration.Type()})
	}
	a.stub(t, 0, "", `{time}Date(%s, {time}Month(%s), %s, %s, %s, %s, 0, {time}FixedZone("", 3600*%s))`,
		number("year"), number("month"), number("day"), number("hour"), number("minute"), number("second"), number("zone"))
}

func (a *API) addRecorder(writer types.Type) {
	recorder := types.NewPointer(stdType("net/http/httptest", "ResponseRecorder"))
	a.done["offer "+keyOf(recorder)] = true
	a.stub(recorder, 0, "", "{net/http/httptest}NewRecorder()")
	header, _, _ := types.LookupFieldOrMethod(writer, false, nil, "Header")
	for _, look := range []column{
		{"Code", types.Typ[types.Int]}, {"Body.String()", types.Typ[types.String]}, {"Header()", header.(*types.Func).Signature().Results().At(0).Type()},
	} {
		o := a.use(recorder, search.Look, nil, look.typ, "%s."+look.name)
		o.Name, o.selects = regexp.MustCompile(`^\w+`).FindString(look.name), true
	}
}
