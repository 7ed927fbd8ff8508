package testgen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
)

// This file makes up functions, and implementations of small interfaces.
//
// A fake that is there to be told things writes them to a buffer, which a test can compare. One that is
// there to be asked keeps no record: how often it is asked is the package's own business.

// A fake is the signature of a function or method that is to be made up.
type fake struct {
	*types.Signature
	names []string // of its parameters
}

func newFake(sig *types.Signature) fake {
	f := fake{Signature: sig}
	for i := range sig.Params().Len() {
		f.names = append(f.names, fmt.Sprint("p", i+1))
	}
	if len(f.names) == 1 {
		f.names = []string{"v"}
	}
	return f
}

func (f fake) param(i int) types.Type { return f.Params().At(i).Type() }

// header spells the parameters and results.
func (f fake) header(p printer) string {
	var params, results []string
	for i, name := range f.names {
		t := p.typ(f.param(i))
		if f.Variadic() && i == len(f.names)-1 {
			t = "..." + t[len("[]"):]
		}
		params = append(params, name+" "+t)
	}
	for v := range f.Results().Variables() {
		results = append(results, p.typ(v.Type()))
	}
	if len(results) > 1 {
		results = []string{"(" + strings.Join(results, ", ") + ")"}
	}
	return strings.TrimSpace("(" + strings.Join(params, ", ") + ") " + strings.Join(results, ""))
}

// isTold reports whether calls of it are worth recording.
func (f fake) isTold() bool {
	return f.Results().Len() == 0 || f.Results().Len() == 1 && isError(f.Results().At(0).Type())
}

// record spells the statement that writes a call to a log, with the arguments that print the same every time.
func (a *API) record(p printer, f fake, log, name string) string {
	var verbs, operands []string
	for i, param := range f.names {
		t := f.param(i)
		if isError(t) || !a.anyLeaf(t, func(leaf types.Type) bool { return a.isOpaque(leaf) && !isAny(leaf) }) && !holdsPointer(t, 0) {
			verb := "%v"
			if is(t, types.IsString) && len(f.names) > 1 || isBytes(t) {
				verb = "%q"
			}
			verbs, operands = append(verbs, verb), append(operands, ", "+param)
		}
	}
	format := strings.TrimSpace(name + " " + strings.Join(verbs, " "))
	if len(verbs) == 1 && name == "" {
		format = strings.Replace(format, "%q", "%s", 1)
	}
	return fmt.Sprintf("%s(%s, %q%s)", p.std("fmt", "Fprintf"), log, format+"\n", strings.Join(operands, ""))
}

func holdsPointer(t types.Type, depth int) bool {
	return depth > 4 || isPointer(t) || slices.ContainsFunc(partsOf(t), func(part types.Type) bool { return holdsPointer(part, depth+1) })
}

// answers returns a parameter for each result.
func (f fake) answers(prefix string) (list []column) {
	for i := range f.Results().Len() {
		name := prefix + "Result"
		if isError(f.Results().At(i).Type()) {
			name = prefix + "Err"
		} else if i > 0 {
			name = fmt.Sprint(name, i+1)
		}
		if slices.ContainsFunc(list, func(c column) bool { return c.name == lower(name) }) {
			name += fmt.Sprint(i + 1)
		}
		list = append(list, column{lower(name), f.Results().At(i).Type()})
	}
	return list
}

func (a *API) addFuncStubs(t types.Type, sig *types.Signature) {
	const mostDeclared = 6
	if a.depth > 2*maxForeignDepth {
		return
	}
	declared := 0
	for _, obj := range a.members(a.pkg) {
		if fn, ok := obj.(*types.Func); ok && declared < mostDeclared && fn.Signature().TypeParams().Len() == 0 && types.AssignableTo(fn.Type(), t) && a.opts.Refuse(fn) == "" {
			declared++
			defer a.addFuncValue(t, Op{Object: fn}, 0, nil, func(p printer, _ []string) string { return p.member(a.pkg, fn.Name()) })
		}
	}
	// Options come from the package's own functions.
	if !a.canName(sig) || a.isMadeByPackage(t) && yieldOf(sig) == nil && newFake(sig).isTold() && sig.Params().Len() == 1 {
		return
	}
	f := newFake(sig)
	literal := func(traits search.Trait, params []column, body func(p printer, args []string) string) {
		a.addFuncValue(t, Op{}, traits, params, func(p printer, args []string) string { return "func" + f.header(p) + " { " + body(p, args) + " }" })
	}
	if yield := yieldOf(sig); yield != nil && yield.Params().Len() > 0 && a.atLeast("go1.23") {
		if last := yield.Params().At(yield.Params().Len() - 1).Type(); yield.Params().Len() == 1 {
			a.addFuncValue(t, Op{}, 0, []column{{"values", types.NewSlice(last)}}, typedCall("{slices}Values(%s)", types.NewSlice(last)))
		} else if types.Identical(yield.Params().At(0).Type(), types.Typ[types.Int]) {
			a.addFuncValue(t, Op{}, 0, []column{{"values", types.NewSlice(last)}}, typedCall("{slices}All(%s)", types.NewSlice(last)))
		}
	}
	for _, body := range a.formulas(f) {
		literal(search.Tireless, body.params, template(body.format))
	}
	answers := f.answers("")
	returns := func(args []string) string { return strings.TrimSuffix("return "+strings.Join(args, ", "), "return ") }
	traits := search.Tireless
	if !f.isTold() {
		traits |= search.Unruly // one answer to every question is seldom what is meant
	}
	if len(answers) > 0 && !f.isTold() {
		literal(traits, answers, func(_ printer, args []string) string { return returns(args) })
	}
	if f.isTold() || len(answers) == 1 && is(answers[0].typ, types.IsBoolean) && !f.compares() {
		if len(answers) == 1 && f.isTold() {
			literal(search.Tireless, []column{{"log", buffer()}}, func(p printer, args []string) string { return a.record(p, f, args[0], "") + "; return nil" })
		}
		literal(search.Tireless, slices.Concat([]column{{"log", buffer()}}, answers), func(p printer, args []string) string {
			return strings.TrimSuffix(a.record(p, f, args[0], "")+"; "+returns(args[1:]), "; ")
		})
	}
}

func typedCall(format string, t types.Type) func(printer, []string) string {
	return func(p printer, args []string) string { return template(format)(p, []string{p.typed(t, args[0])}) }
}

func (a *API) isMadeByPackage(t types.Type) bool {
	return slices.ContainsFunc(a.members(a.pkg), func(obj types.Object) bool {
		fn, ok := obj.(*types.Func)
		return ok && fn.Signature().Results().Len() == 1 && types.Identical(fn.Signature().Results().At(0).Type(), t)
	})
}

func (a *API) addFuncValue(t types.Type, about Op, traits search.Trait, params []column, spell func(printer, []string) string) {
	o := &op{Op: about, params: params, results: []column{{"f", t}}, traits: search.Stub | traits, spell: spell}
	if hasMethods(t) && a.canName(t) {
		o.spell = func(p printer, args []string) string { return p.typ(t) + "(" + spell(p, args) + ")" }
		defer a.offer(t)
	}
	if a.canName(t) || !hasMethods(t) {
		a.add(o)
	}
}

// A formula is the body of a function that computes something. Its format has a verb for each of params.
type formula struct {
	format string
	params []column
}

func (f fake) compares() bool { return len(f.names) == 2 && types.Identical(f.param(0), f.param(1)) }

// formulas lists what a person would pass for a comparison, a predicate, a mapping or a fold.
func (a *API) formulas(f fake) (list []formula) {
	if f.Results().Len() != 1 || len(f.names) == 0 || f.Variadic() {
		return nil
	}
	result, first, x := f.Results().At(0).Type(), f.param(0), f.names[0]
	add := func(format string, params ...column) { list = append(list, formula{"return " + format, params}) }
	key := func(name string) string {
		if is(first, types.IsOrdered) {
			return name
		}
		return "{fmt}Sprint(" + name + ")"
	}
	ordered := is(first, types.IsOrdered) || isAny(first) || a.isComparable(first) && !holdsPointer(first, 0)
	switch boolean := types.Identical(result, types.Typ[types.Bool]); {
	case f.compares() && ordered && boolean:
		add(key("p1") + " < " + key("p2"))
		add(key("p1") + " == " + key("p2"))
		add(key("p1") + " > " + key("p2"))
		return list
	case f.compares() && ordered && types.Identical(result, types.Typ[types.Int]):
		if is(first, types.IsInteger) {
			add("int(p1) - int(p2)")
			add("int(p2) - int(p1)")
		} else {
			add("{strings}Compare({fmt}Sprint(p1), {fmt}Sprint(p2))")
		}
	case boolean:
		for i, name := range f.names {
			if t := f.param(i); is(t, types.IsOrdered) && !a.isOpaque(t) && i < 2 {
				add(name+" == %s", column{"match", t})
				add(name+" < %s", column{"limit", t})
				add(name+" != %s", column{"other", t})
			}
		}
	}
	if types.Identical(result, first) {
		if add(x); is(first, types.IsNumeric|types.IsString) && !a.isOpaque(first) {
			add(x+" + %s", column{"more", first})
		}
		if is(first, types.IsInteger) {
			add(x + " %% 2")
		}
		if len(f.names) > 1 && types.Identical(f.param(1), first) && is(first, types.IsNumeric|types.IsString) {
			add("p1 + p2")
		}
	} else if ordered && types.Identical(result, types.Typ[types.String]) {
		add("{fmt}Sprint(" + x + ")")
	} else if slice, ok := result.(*types.Slice); ok && types.Identical(slice.Elem(), first) && is(first, types.IsConstType) && !hasMethods(first) {
		add("[]" + keyOf(first.Underlying()) + "{" + x + ", " + x + "}")
	}
	return list
}

// maxFakeMethods is the size of the largest interface that gets a made-up implementation.
const maxFakeMethods = 6

// addInterfaceStub reports whether it could make up a type that implements an interface.
func (a *API) addInterfaceStub(t types.Type, iface *types.Interface) bool {
	methods := slices.Collect(iface.Methods())
	if len(methods) > maxFakeMethods || a.depth > maxForeignDepth || slices.ContainsFunc(methods, func(m *types.Func) bool { return !a.canUse(m) || !a.canName(m.Type()) }) {
		return false
	}
	var fields []column
	if slices.ContainsFunc(methods, func(m *types.Func) bool { return newFake(m.Signature()).isTold() || hasMethod(iface, write) }) {
		fields = append(fields, column{"log", buffer()})
	}
	for _, m := range methods {
		fields = append(fields, newFake(m.Signature()).answers(m.Name())...)
	}
	h := &helper{name: "stub"}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		h.name += title(named.Obj().Name())
	}
	h.declare = func(p printer, name string) string {
		var code strings.Builder
		fmt.Fprintf(&code, "// A %s answers with its fields.\ntype %[1]s struct {\n", name)
		for _, field := range fields {
			fmt.Fprintf(&code, "%s %s\n", field.name, p.typ(field.typ))
		}
		code.WriteString("}\n")
		for _, m := range methods {
			f, body := newFake(m.Signature()), ""
			if f.isTold() || signatureOf(m) == write {
				body = a.record(p, f, "s.log", m.Name()) + "\n"
			}
			for i, answer := range f.answers(m.Name()) {
				body += []string{"return s.", ", s."}[min(i, 1)] + answer.name
			}
			fmt.Fprintf(&code, "\nfunc (s *%s) %s%s {\n%s\n}\n", name, m.Name(), f.header(p), strings.TrimSpace(body))
		}
		return code.String()
	}
	// Success needs no variable, so there is one way to make it in which every error is nil.
	for _, failing := range []bool{false, true} {
		given := slices.DeleteFunc(slices.Clone(fields), func(c column) bool { return isError(c.typ) && !failing })
		if failing && !slices.ContainsFunc(fields, func(c column) bool { return isError(c.typ) }) {
			break
		}
		a.add(&op{params: given, results: []column{{"stub", t}}, traits: search.Stub | search.Unruly | search.Tireless, spell: func(p printer, args []string) string {
			var list []string
			for i, field := range given {
				if !slices.Contains([]string{"nil", "0", `""`, "false"}, args[i]) {
					list = append(list, field.name+": "+args[i])
				}
			}
			return "&" + p.helper(h) + "{" + strings.Join(list, ", ") + "}"
		}})
	}
	return true
}
