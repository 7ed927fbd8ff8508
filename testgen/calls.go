package testgen

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// This file makes the operations that call functions and methods.

func (a *API) addFunc(fn *types.Func) {
	if reason := a.opts.Refuse(fn); reason != "" {
		a.omit(fn.Name(), reason)
		return
	}
	if fn.Signature().TypeParams().Len() == 0 {
		a.addCall(fn, fn.Signature(), nil)
		return
	}
	instances := a.instantiate(fn.Type(), fn.Signature().TypeParams())
	for _, instance := range instances {
		a.addCall(fn, instance.typ.(*types.Signature), instance.args)
	}
	if len(instances) == 0 {
		a.omit(fn.Name(), "no type at hand satisfies its constraints")
	}
}

func (a *API) addCall(fn *types.Func, sig *types.Signature, typeArgs []types.Type) {
	o, unfit := a.callOf(sig, nil)
	switch {
	case unfit != "" && fn.Pkg() == a.pkg:
		a.omit(fn.Name(), unfit)
		return
	case unfit != "":
		return
	case fn.Pkg() == a.pkg:
		o.Name, o.Pos, o.traits = fn.Name(), fn.Pos(), search.Own|a.excuse(fn)
	default:
		o.traits = search.Stub | search.Demanding // another package's value is of no use if it is made of nothing
	}
	o.Object = fn
	o.spell = func(p printer, args []string) string {
		name := p.member(fn.Pkg(), fn.Name())
		if len(typeArgs) > 0 {
			name += "[" + p.typeList(typeArgs) + "]"
		}
		return name + "(" + strings.Join(args, ", ") + ")"
	}
	a.add(o)
}

// callOf starts an operation with the parameters and results of a signature, or says why a test could not call it.
func (a *API) callOf(sig *types.Signature, receiver types.Type) (o *op, unfit string) {
	o = &op{variadic: sig.Variadic()}
	if receiver != nil {
		o.params, o.traits = []column{{"x", receiver}}, search.Method
	}
	for i := range sig.Params().Len() {
		p := sig.Params().At(i)
		t, name := p.Type(), p.Name()
		element := t
		if sig.Variadic() && i == sig.Params().Len()-1 {
			element = t.Underlying().(*types.Slice).Elem() // its elements are written one by one
		}
		if !a.canHold(t) || !a.isOpaque(element) && !a.canName(element) {
			return nil, "it takes " + types.TypeString(t, a.shortName) + ", which a test cannot name"
		}
		if name == "" || name == "_" || strings.HasPrefix(name, "want") {
			name = fmt.Sprint("arg", i)
		}
		o.params = append(o.params, column{name, t})
	}
	if sig.Results().Len() > value.MaxResults {
		return nil, "it has too many results"
	}
	for v := range sig.Results().Variables() {
		o.results = append(o.results, column{v.Name(), v.Type()})
	}
	return o, ""
}

// excuse returns what a function's name and documentation say about who is to blame for a crash.
func (a *API) excuse(fn *types.Func) (traits search.Trait) {
	text := fn.Name() + " " + strings.Join(strings.Fields(a.opts.Doc(fn)), " ")
	for trait, words := range map[search.Trait]string{
		search.Excused:   `^(Must|\w*Must )|(?i:\bpanic|\bdeprecated:)`,
		search.Demanding: `(?i)\bmust\b|\bshould (be|not|have|only|never)\b|\bassum|\bexpect(s|ed to)\b|\brequire[sd]\b`,
		search.Trusting:  `(?i)unsafe|unchecked|\bundefined\b|\bresponsib|\b(not|no|without) (check|valid|bounds)|\binternal use|\badvanced use`,
	} {
		if regexp.MustCompile(words).MatchString(text) || !fn.Exported() && trait == search.Excused {
			traits |= trait | search.Excused
		}
	}
	return traits
}

// addType makes values of a declared type as a caller could without a function: its zero value, or a literal.
func (a *API) addType(obj *types.TypeName) {
	named, ok := types.Unalias(obj.Type()).(*types.Named)
	if !ok || types.IsInterface(named) || !hasMethods(named) && !a.isOpaque(named) || !a.canName(named) && named.TypeParams().Len() == 0 {
		return
	}
	instances := []instance{{typ: named}}
	if named.TypeParams().Len() > 0 && named.TypeArgs().Len() == 0 {
		instances = a.instantiate(named, named.TypeParams())
	}
	for _, instance := range instances {
		a.addValueOf(instance.typ)
		a.offer(instance.typ)
	}
}

func (a *API) addValueOf(t types.Type) {
	switch {
	case !a.canName(t):
	case isFunc(t):
		a.want(t)
	case a.isOpaque(t):
		a.addZero(t)
	default:
		a.addLiteral(t)
	}
}

func (a *API) addZero(t types.Type) {
	if !a.first("zero", t) || a.refuses(t) {
		return
	}
	o := &op{results: []column{{typ: types.NewPointer(t)}}, traits: search.Stub}
	o.spell = func(p printer, _ []string) string { return "new(" + p.typ(t) + ")" }
	if named, ok := types.Unalias(t).(*types.Named); ok && a.needsSetup(named) {
		o.traits = search.Raw
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() == a.pkg {
		o.traits, o.Pos = o.traits&^search.Stub, named.Obj().Pos()
	}
	a.add(o)
	o.views = string(search.NoView)
}

// refuses reports whether a value of a type could bring in a method that must not be called.
func (a *API) refuses(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && a.opts.Refuse(named.Obj()) != ""
}

// needsSetup reports whether there is a proper way to get a value of a type, and no promise that the zero value will do.
func (a *API) needsSetup(t *types.Named) bool {
	doc := strings.Join(strings.Fields(a.opts.Doc(t.Obj())), " ")
	if promise := regexp.MustCompile(`(?i)zero[- ](value|\w+ (is|value))[^.]*`).FindString(doc); promise != "" {
		return regexp.MustCompile(`(?i)\b(not|invalid|cannot|unusable|never|after|until|before|calling)\b`).MatchString(promise)
	}
	returns := func(fn *types.Func) bool {
		return slices.ContainsFunc(slices.Collect(fn.Signature().Results().Variables()), func(v *types.Var) bool {
			result, ok := deref(v.Type()).(*types.Named)
			if list, isList := v.Type().Underlying().(interface{ Elem() types.Type }); isList && (!ok || result.Obj() != t.Obj()) {
				result, ok = deref(list.Elem()).(*types.Named)
			}
			iface, _ := v.Type().Underlying().(*types.Interface)
			return ok && result.Obj() == t.Obj() || iface != nil && !iface.Empty() && types.Implements(types.NewPointer(t), iface)
		})
	}
	for _, obj := range a.members(t.Obj().Pkg()) {
		switch obj := obj.(type) {
		case *types.Func:
			if returns(obj) {
				return true
			}
		case *types.TypeName:
			for method := range methodsOf(obj.Type()).Methods() {
				if fn := method.Obj().(*types.Func); obj == t.Obj() && fn.Name() == "Init" || obj != t.Obj() && returns(fn) {
					return true
				}
			}
		}
	}
	return false
}

// addMethods adds all the methods of the package's own types and of interfaces. Of other types, it adds those that look like getters.
func (a *API) addMethods(named types.Type, owner *types.TypeName) {
	const mostForeign = 8
	receiver, own := types.Type(types.NewPointer(named)), owner != nil && owner.Pkg() == a.pkg
	if types.IsInterface(named) {
		receiver = named
	}
	foreign := 0
	for method := range methodsOf(named).Methods() {
		fn, sig := method.Obj().(*types.Func), method.Type().(*types.Signature)
		text := (fn.Name() == "String" || fn.Name() == "Error") && sig.Params().Len() == 0
		o, unfit := a.callOf(sig, receiver)
		declared := fn.Pkg() == a.pkg || types.IsInterface(named) && a.depth <= 2
		switch {
		case !a.canUse(fn) || fn.Pkg() != a.pkg && slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock", "TryLock", "TryRLock", "RLocker", "Wait"}, fn.Name()):
			continue
		case declared || text || own && !isStandard(fn.Pkg()):
		case isStandard(fn.Pkg()) && !own || !isGetter(fn.Name(), sig) || foreign == mostForeign:
			continue
		default:
			foreign++
		}
		name := fn.Name()
		if owner != nil {
			name = owner.Name() + "." + name
		}
		if unfit == "" {
			unfit = a.opts.Refuse(fn)
		}
		if unfit != "" {
			if fn.Pkg() == a.pkg {
				a.omit(name, unfit)
			}
			continue
		}
		o.Name, o.Object, o.selects = name, fn, true
		o.byValue = !isPointer(fn.Signature().Recv().Type())
		o.spell = func(_ printer, args []string) string {
			return args[0] + "." + fn.Name() + "(" + strings.Join(args[1:], ", ") + ")"
		}
		if declared {
			o.traits |= search.Own | a.excuse(fn)
		}
		if o.traits |= methodTraits(fn.Name(), sig); fn.Pkg() == a.pkg {
			o.Pos = fn.Pos()
		} else if own {
			o.Pos = owner.Pos()
		}
		a.add(o)
	}
}

// isStandard goes by the path, and so takes a module without a dot for part of the standard library. That only narrows the search.
func isStandard(pkg *types.Package) bool {
	if pkg == nil {
		return true
	}
	first, _, _ := strings.Cut(pkg.Path(), "/")
	return !strings.Contains(first, ".")
}

func isGetter(name string, sig *types.Signature) bool {
	const verbs = `^(Next|Pop|Read|Scan|Flush|Close|Reset|Init|Clear|Remove|Delete|Take|Dequeue|Shift|Poll|Unread|Skip|Purge|Drain|Stop|Start|Run|Wait|Lock|Try|Inc|Dec|Prev|First|Last|Parse|Sort|Reverse)`
	return sig.Params().Len() == 0 && sig.Results().Len() > 0 && !regexp.MustCompile(verbs).MatchString(title(name))
}

// methodTraits goes by conventions. They guide the search, and decide nothing about a witness.
func methodTraits(name string, sig *types.Signature) (traits search.Trait) {
	if isGetter(name, sig) {
		traits |= search.Look
	}
	if regexp.MustCompile(`^(Init|Unmarshal|GobDecode$|Reset$|Parse$|Scan$|Set$|SetString$)`).MatchString(title(name)) && (sig.Params().Len() > 0 || title(name) == "Init") {
		traits |= search.Inits
	}
	// These belong to an interface whose user, package sort or heap, keeps to the rules.
	if slices.Contains([]string{"Less", "Swap"}, name) && sig.Params().Len() == 2 || name == "Pop" && sig.Results().Len() == 1 && isAny(sig.Results().At(0).Type()) {
		traits |= search.Excused
	}
	return traits
}

func (a *API) addVar(v *types.Var, t types.Type) {
	if !a.canHold(t) || isLock(t) || !a.first("var "+v.Pkg().Path()+"."+v.Name(), t) || a.opts.Refuse(v) != "" {
		return
	}
	o := &op{Op: Op{Object: v}, results: []column{{typ: t}}, traits: search.Shared}
	if v.Pkg() == a.pkg {
		o.Name, o.Pos = v.Name(), v.Pos()
	}
	o.spell = func(p printer, _ []string) string { return p.member(v.Pkg(), v.Name()) }
	a.add(o)
}
