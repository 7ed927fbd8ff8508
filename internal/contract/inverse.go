package contract

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// The names by which the formula of an inverse calls Near and Same of the run-time support.
const (
	NearFunc = "nprogNear"
	SameFunc = "nprogSame"
)

// A reversal is the clause "inverse F within TOL", on its way to a formula.
type reversal struct {
	*Set
	check               *Check
	function, tolerance string
	inverse             *types.Signature
}

// Tolerance splits the text of an inverse.
func Tolerance(text string) (function, tolerance string) {
	if at := regexp.MustCompile(`\swithin(\s+|$)`).FindStringIndex(text); at != nil {
		return strings.TrimSpace(text[:at[0]]), text[at[1]:]
	}
	return text, ""
}

func (s *Set) compileInverse(c *Check) (*Formula, *Error) {
	if strings.TrimSpace(c.Text) == "" {
		return nil, &Error{0, "name the function that undoes " + c.Func.Name}
	}
	t, err := translate(c.Text, false)
	if err != nil {
		return nil, err
	}
	r := &reversal{Set: s, check: c}
	c.Text = t.text
	if r.function, r.tolerance = Tolerance(c.Text); r.function != c.Text {
		if err := r.checkTolerance(); err != nil {
			err.Offset += len(c.Text) - len(r.tolerance)
			return nil, err
		}
	}
	if err := r.resolve(); err != nil {
		return nil, err
	}
	text, labels, failure := r.clause()
	if failure != "" {
		return nil, &Error{0, failure}
	}
	comparison := func(name string, operand types.Type) types.Object {
		params := types.NewTuple(types.NewParam(token.NoPos, nil, "", operand), types.NewParam(token.NoPos, nil, "", operand), types.NewParam(token.NoPos, nil, "", types.Typ[types.Float64]))
		return types.NewFunc(token.NoPos, nil, name, types.NewSignatureType(nil, nil, nil, params, types.NewTuple(types.NewParam(token.NoPos, nil, "", types.Typ[types.Bool])), false))
	}
	f, err := s.typeCheck(c, text, comparison(NearFunc, types.Typ[types.Float64]), comparison(SameFunc, types.NewInterfaceType(nil, nil)))
	if err != nil {
		return nil, &Error{0, fmt.Sprintf("%s does not fit the results and arguments of %s: %s", r.function, c.Func.Name, labels.Replace(err.Message))}
	}
	f.derived, f.labels = true, labels
	return f, nil
}

func (r *reversal) checkTolerance() *Error {
	f, err := r.typeCheck(r.check, r.tolerance)
	if r.tolerance == "" {
		return &Error{0, "a tolerance is missing here, such as 1e-9"}
	} else if err != nil {
		return err
	}
	if basic, ok := f.Info.TypeOf(f.Root).Underlying().(*types.Basic); !ok || basic.Info()&(types.IsInteger|types.IsFloat) == 0 {
		return &Error{0, "the tolerance is not a number"}
	}
	if value := f.Info.Types[f.Root].Value; value != nil && strings.HasPrefix(value.String(), "-") {
		return &Error{0, "the tolerance is negative"}
	}
	return nil
}

// resolve finds the signature of the inverse. A bare name may be that of a method of the receiver.
func (r *reversal) resolve() *Error {
	scope, pos := r.home(r.check)
	if e, _ := parser.ParseExpr(r.function); e != nil {
		if id, ok := e.(*ast.Ident); ok {
			_, obj := scope.LookupParent(id.Name, pos)
			if fn, ok := obj.(*types.Func); ok { // it may be generic, and so not an expression
				r.inverse = fn.Signature()
				return nil
			}
			if recv := r.check.Func.Object.Signature().Recv(); obj == nil && recv != nil {
				if method, _, _ := types.LookupFieldOrMethod(recv.Type(), true, r.Types, id.Name); method != nil && isNamed(recv) {
					r.function = recv.Name() + "." + id.Name
				}
			}
		}
	}
	f, err := r.typeCheck(r.check, r.function)
	if err != nil {
		return err
	}
	if r.inverse, _ = f.Info.TypeOf(f.Root).Underlying().(*types.Signature); r.inverse == nil {
		return &Error{0, r.function + " is not a function"}
	}
	return nil
}

func isNamed(v *types.Var) bool { return v.Name() != "" && v.Name() != "_" }

// Success splits a list of results into its values, and a test of the last, called name, that says whether they are valid.
func Success(results *types.Tuple, name string) (values []*types.Var, test string) {
	values = slices.Collect(results.Variables())
	switch n := len(values) - 1; {
	case n >= 0 && types.Identical(values[n].Type(), errorType()):
		return values[:n], name + " == nil"
	case n > 0 && values[n].Type() == types.Typ[types.Bool]:
		return values[:n], name
	}
	return values, ""
}

// clause spells the check as a condition, or says why the two functions do not fit.
func (r *reversal) clause() (text string, labels *strings.Replacer, failure string) {
	host := r.check.Func
	sig := host.Object.Signature()
	results, succeeded := Success(sig.Results(), fmt.Sprint("result", sig.Results().Len()-1))
	if succeeded != "" && len(results) < r.inverse.Params().Len() && !strings.HasSuffix(succeeded, "nil") && r.inverse.Params().At(len(results)).Type() == types.Typ[types.Bool] {
		results, succeeded = slices.Collect(sig.Results().Variables()), ""
	}
	if len(results) == 0 {
		return "", nil, host.Name + " has no result to give to " + r.function
	}
	args, wanted, failure := r.arguments(len(results))
	if failure != "" {
		return "", nil, failure
	}
	back, undone := Success(r.inverse.Results(), "nprogUndone")
	if undone == "nprogUndone" && len(back) < len(wanted) {
		back, undone = slices.Collect(r.inverse.Results().Variables()), ""
	}
	if sig.Recv() != nil && len(back) == len(wanted)+1 {
		wanted = slices.Insert(wanted, 0, sig.Recv())
	}
	if len(back) != len(wanted) || len(back) == 0 {
		return "", nil, fmt.Sprintf("%s gives back %d values, but %s takes %d", r.function, len(back), host.Name, len(wanted))
	}
	call := r.function + "(" + strings.Join(args, ", ") + ")"
	shown := call
	if sig.Results().Len() == 1 {
		shown = strings.Replace(call, "result0", "result", 1)
	}
	var names, tests []string
	renames := []string{"nprogUndone", "the last result of " + shown}
	if sig.Results().Len() == 1 {
		renames = append(renames, "result0", "result")
	}
	for i, want := range wanted {
		if !isNamed(want) {
			return "", nil, "an argument of " + host.Name + " has no name, so it cannot be compared"
		}
		name, label := fmt.Sprintf("nprog%dBack", i), shown
		if len(wanted) > 1 {
			label = want.Name() + " by " + shown
		}
		names, renames = append(names, name), append(renames, name, label)
		test, ok := r.comparison(name, back[i].Type(), want)
		if !ok {
			return "", nil, fmt.Sprintf("%s gives back a value of type %s, but %s has the type %s", r.function, r.typeName(back[i].Type()), want.Name(), r.typeName(want.Type()))
		}
		tests = append(tests, test)
	}
	if undone != "" {
		names, tests = append(names, "nprogUndone"), slices.Insert(tests, 0, undone)
	}
	text = letKeyword + " " + strings.Join(names, ", ") + " := " + call + ": " + strings.Join(tests, " && ")
	if succeeded != "" {
		text = succeeded + " ==> " + text
	}
	return text, strings.NewReplacer(renames...), ""
}

func (r *reversal) typeName(t types.Type) string {
	return types.TypeString(t, types.RelativeTo(r.Types))
}

// arguments gives the inverse n results, and those arguments that it shares by name, such as a key. It returns the others.
func (r *reversal) arguments(n int) (args []string, wanted []*types.Var, failure string) {
	host := r.check.Func
	wanted = slices.Collect(host.Object.Signature().Params().Variables())
	params, given := slices.Collect(r.inverse.Params().Variables()), 0
	last := host.Object.Signature().Results().At(n - 1).Type()
	spreads := r.inverse.Variadic() && types.Identical(last, params[len(params)-1].Type())
	shared := len(params) - n
	for i, p := range params {
		at := slices.IndexFunc(wanted, func(v *types.Var) bool { return v.Name() == p.Name() && isNamed(p) })
		// Where both have a text called s and a base, the base is what they share.
		takesResult := given < n && types.Identical(p.Type(), host.Object.Signature().Results().At(given).Type()) && r.sharesLater(params[i+1:], wanted, shared)
		switch {
		case at >= 0 && shared > 0 && !takesResult:
			args, wanted, shared = append(args, "old("+p.Name()+")"), slices.Delete(wanted, at, at+1), shared-1
			spreads = spreads || r.inverse.Variadic() && i == len(params)-1
		case given < n:
			args, given = append(args, fmt.Sprint("result", given)), given+1
		case !r.inverse.Variadic() || i < len(params)-1:
			return nil, nil, fmt.Sprintf("%s takes more than the results of %s, and no parameter there is called %q", r.function, host.Name, p.Name())
		}
	}
	if given < n {
		return nil, nil, fmt.Sprintf("%s has %d results, which is more than %s takes", host.Name, n, r.function)
	}
	if spreads {
		args[len(args)-1] += "..."
	}
	return args, wanted, ""
}

// sharesLater reports whether n of some parameters have the name of an argument.
func (r *reversal) sharesLater(params, wanted []*types.Var, n int) bool {
	for _, p := range params {
		if slices.ContainsFunc(wanted, func(v *types.Var) bool { return v.Name() == p.Name() }) {
			n--
		}
	}
	return n <= 0
}

// comparison spells the test that a value which has come back is the argument.
func (r *reversal) comparison(back string, t types.Type, want *types.Var) (test string, ok bool) {
	old, wanted, tolerance := "old("+want.Name()+")", want.Type(), "0"
	if r.tolerance != "" {
		tolerance = "float64(" + r.tolerance + ")"
	}
	switch {
	case types.Identical(t, types.NewPointer(wanted)):
		return fmt.Sprintf("%[1]s != nil && %[2]s(*%[1]s, %[3]s, %[4]s)", back, SameFunc, old, tolerance), true
	case types.Identical(types.NewPointer(t), wanted):
		return fmt.Sprintf("%s(%s, old(*%s), %s)", SameFunc, back, want.Name(), tolerance), true
	case r.inverse.TypeParams().Len() == 0 && !types.AssignableTo(t, wanted) && !types.AssignableTo(wanted, t):
		return "", false
	}
	basic, _ := wanted.Underlying().(*types.Basic)
	switch {
	case basic != nil && basic.Info()&types.IsFloat != 0:
		return fmt.Sprintf("%s(float64(%s), float64(%s), %s)", NearFunc, back, old, tolerance), true
	case basic != nil && basic.Info()&types.IsComplex == 0 && r.tolerance == "":
		return back + " == " + old, true
	case r.tolerance == "" && r.hasTest(wanted, "Equal", types.Typ[types.Bool]):
		return back + ".Equal(" + old + ")", true
	case r.tolerance == "" && r.hasTest(wanted, "Cmp", types.Typ[types.Int]):
		return back + ".Cmp(" + old + ") == 0", true
	}
	return fmt.Sprintf("%s(%s, %s, %s)", SameFunc, back, old, tolerance), true
}

// hasTest reports whether a type has a method that compares two of its values.
func (r *reversal) hasTest(t types.Type, name string, result types.Type) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, false, r.Types, name)
	fn, ok := obj.(*types.Func)
	if !ok || fn == r.check.Func.Object {
		return false
	}
	params, results := fn.Signature().Params(), fn.Signature().Results()
	return params.Len() == 1 && types.Identical(params.At(0).Type(), t) && results.Len() == 1 && results.At(0).Type() == result
}
