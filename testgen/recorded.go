package testgen

import (
	"errors"
	"fmt"
	"go/types"
	"slices"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// An Argument is one that a running program was seen to give.
type Argument = value.Argument

// A Call is one that a running program was seen to make.
type Call struct {
	ID       int    // by which the arguments of later calls refer to it
	Function string // F or T.M
	Args     []Argument
}

// Sequence returns the steps that make some calls again, or says why a test could not.
func (a *API) Sequence(calls []Call) (steps Sequence, _ error) {
	if len(calls) == 0 {
		return nil, errors.New("too many calls lead up to it")
	}
	add := func(op int, args ...Value) int {
		steps = append(steps, Step{Op: op, ID: len(steps) + 1, Args: args})
		return len(steps)
	}
	stepOf := map[int]int{}
	for _, c := range calls {
		at := slices.IndexFunc(a.ops, func(o *op) bool { return o.Own && o.Name == c.Function && len(o.params) == len(c.Args) })
		if at < 0 {
			return nil, a.whyNot(c.Function)
		}
		if fn, ok := a.ops[at].Object.(*types.Func); ok && fn.Origin().Signature().TypeParams().Len()+fn.Origin().Signature().RecvTypeParams().Len() > 0 {
			return nil, fmt.Errorf("%s is generic", c.Function)
		}
		var args []Value
		for i, arg := range c.Args {
			want := a.ops[at].params[i].typ
			step, result := stepOf[arg.Call], arg.Result
			if maker := a.streamFor(arg, want); maker >= 0 && step == 0 {
				step, result = add(maker, []Value{arg.Value}[:len(a.ops[maker].params)]...), 0
			}
			use, ok := arg.Value, !arg.Value.Unknown && (a.isComparable(want) || arg.Value.Nil)
			if step > 0 {
				use, ok = useOf(a.ops[steps[step-1].Op].results[result].typ, want)
				use.Ref = value.Result(step, result)
			}
			if !ok {
				return nil, fmt.Errorf("a test cannot make the %s that %s was given", arg.Type, c.Function)
			}
			args = append(args, use)
		}
		stepOf[c.ID] = add(at, args...)
	}
	return steps, nil
}

func (a *API) whyNot(function string) error {
	if i := slices.IndexFunc(a.omitted, func(o Omission) bool { return o.Name == function }); i >= 0 {
		return fmt.Errorf("%s is not called by tests that we write: %s", function, a.omitted[i].Reason)
	}
	return fmt.Errorf("%s cannot be called from outside its package", function)
}

// streamFor returns the stub that makes a reader or a buffer like one that was given, or -1.
func (a *API) streamFor(arg Argument, want types.Type) int {
	made, params := "*strings.Reader", 1
	switch arg.Type {
	case "*strings.Reader", "*bytes.Reader":
	case "*bytes.Buffer", "*strings.Builder":
		if len(arg.Value.Bytes) == 0 {
			made, params = "*bytes.Buffer", 0
		}
	default:
		return -1
	}
	return slices.IndexFunc(a.ops, func(o *op) bool {
		return o.traits.Has(search.Stub) && len(o.params) == params && keyOf(o.results[0].typ) == made && !arg.Value.Unknown &&
			(keyOf(want) == made || keyOf(want) == map[int]string{0: "io.Writer", 1: "io.Reader"}[params])
	})
}

// useOf says how a variable of one type is given for another.
func useOf(have, want types.Type) (_ Value, ok bool) {
	switch {
	case have == nil:
		return Value{}, false
	case keyOf(have) == keyOf(want) || types.AssignableTo(have, want) || keyOf(want) == "io.Reader" || keyOf(want) == "io.Writer":
		return Value{Bits: value.Direct}, true
	case types.AssignableTo(types.NewPointer(have), want):
		return Value{Bits: value.Address}, true
	}
	return Value{Bits: value.Deref}, isPointer(have) && types.AssignableTo(deref(have), want)
}
