//go:build go1.22

package search

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// An execution is one run of a sequence in progress.
//
// A step that no caller would have written is left out, and has nil for its views: one whose receiver
// is nil, one that uses a result which came with an error, an index out of range in the caller's own code,
// one that sets up a writer to write to itself, one that only tests a stub, one that breaks a precondition.
type execution struct {
	*machine
	order
	seq     value.Sequence
	vars    [][]reflect.Value // by step
	lent    []reflect.Value   // arguments whose memory the package may have kept
	turn    int
	refused bool // the step in progress has broken a precondition
	result  run
}

func (x *execution) takeSteps() {
	x.vars, x.result.Steps = make([][]reflect.Value, len(x.seq)), make([][]value.Value, 0, len(x.seq))
	var shared map[int]uint64
	for i, step := range x.seq {
		if x.against != nil && i < len(x.against.Steps) && x.against.Steps[i] == nil {
			x.result.Steps = append(x.result.Steps, nil)
			continue
		}
		views := x.take(i, step)
		if x.result.End != value.Returned || len(x.result.fired) > 0 && x.oracle.role == Oracles {
			break
		}
		for turn := 0; x.jitter%2 == 1 && turn < 4; turn++ {
			runtime.Gosched()
		}
		x.result.Steps = append(x.result.Steps, views)
		if x.against != nil && (i == len(x.against.Steps) || value.FirstUnlike(x.against.Steps[i], views) >= 0) {
			return
		}
		if x.ops[step.Op].Traits.Has(Shared) && x.against == nil && views != nil {
			if shared == nil {
				shared = map[int]uint64{}
			}
			shared[i] = x.hasher.sum(x.vars[i : i+1])
		}
	}
	for i, before := range shared {
		if x.hasher.sum(x.vars[i:i+1]) != before {
			x.banned = append(x.banned, x.seq[i].Op)
		}
	}
	if x.observe && x.result.End == value.Returned {
		x.result.heap = x.hasher.sum(append(x.vars, x.lent))
	}
}

// take takes a step, and returns its views.
func (x *execution) take(i int, step value.Step) (views []value.Value) {
	o := &x.ops[step.Op]
	if !x.canTake(o, step) {
		if x.against != nil {
			x.result.End, x.result.Panic = value.Crashed, "invalid memory address or nil pointer dereference"
		}
		return nil
	}
	if x.careful {
		x.leave(Trail{Steps: x.result.tidy(x.seq, i), Mutant: x.on.Choice != 0})
	}
	returned := false // recover cannot tell, if an old module panics with nil
	defer func() {
		switch p := recover(); {
		case x.refused:
			x.refused, x.vars[i], views = false, nil, nil
		case switches.Fuel < 0:
			if x.result.End = value.Endless; x.locate {
				x.result.fault = findFault(x.pkg)
			}
		case !returned && (o.Traits.Has(Own) || x.against != nil):
			x.result.End, x.result.Panic, x.result.fault = classify(p, x.pkg, x.locate)
		}
	}()
	if step.Times > 0 {
		for x.turn = 0; x.turn < step.Times; x.turn++ {
			x.failed(o, o.do.Call(x.arguments(o, step)))
		}
		returned = true
		return []value.Value{}
	}
	args := x.arguments(o, step)
	results := o.do.Call(args)
	views = x.view(o, args, results)
	if x.vars[i], returned = results, true; x.failed(o, results) {
		clear(results[:len(results)-1])
	}
	return views
}

// failed reports whether a call has returned an error, and counts it.
func (x *execution) failed(o *op, results []reflect.Value) bool {
	if !o.fails() || results[len(results)-1].IsNil() {
		return false
	}
	x.result.failures++
	return true
}

func (x *execution) canTake(o *op, step value.Step) bool {
	ok := !o.Traits.Has(Banned) && (!o.Traits.Has(Method) || step.Args[0].Ref > 0)
	if ok && o.Traits&(Method|Own) == Method|Own && o.params[0].Kind() == reflect.Interface {
		ok = !x.ops[x.seq[step.Args[0].Ref.Step()-1].Op].Traits.Has(Stub)
	}
	// A nil that ends the process, as it does on another goroutine, says nothing against the function.
	ok = ok && (!x.careful || !o.getsNil(step))
	ok = ok && (!x.careful && !o.Traits.Has(Greedy) || x.against != nil || !o.getsLarge(step))
	for i := 0; ok && i < len(step.Args); i++ {
		value.EachRef(step.Args[i:i+1], func(use value.Value) {
			if use.Ref == value.Counter {
				return
			}
			switch results := x.vars[use.Ref.Step()-1]; {
			case results == nil || !results[use.Ref.Index()].IsValid():
				ok = false
			case i > 0 && x.wraps(o, i) && x.holds(use.Ref, step.Args[0].Ref):
				ok = false
			case !isNil(results[use.Ref.Index()]):
			case use.Bits == value.Deref || i == 0 && o.Traits.Has(Method):
				ok = false
			default:
				x.result.usedNil = true
			}
		})
	}
	return ok
}

// wraps reports whether a method is likely to pass its work on to an argument, as to a writer or a handler.
func (x *execution) wraps(o *op, i int) bool {
	t := o.params[i]
	return o.Traits.Has(Method) && t.Kind() == reflect.Interface && (o.Traits.Has(Inits|Meddles) || !isAny(t) && isStandard(t.PkgPath()+".", x.pkg))
}

// holds reports whether a variable is another, or was made from it.
func (x *execution) holds(outer, inner value.Ref) bool {
	a, b := x.vars[outer.Step()-1], x.vars[inner.Step()-1]
	if a == nil || b == nil {
		return false
	}
	v, w := a[outer.Index()], b[inner.Index()]
	held := outer == inner || v.Kind() == reflect.Pointer && w.Kind() == reflect.Pointer && v.UnsafePointer() == w.UnsafePointer()
	value.EachRef(x.seq[outer.Step()-1].Args, func(use value.Value) { held = held || use.Ref > 0 && x.holds(use.Ref, inner) })
	return held
}

// isNil is false for slices and maps, which can be read when they are nil.
func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return false
}

func (x *execution) arguments(o *op, step value.Step) []reflect.Value {
	args := make([]reflect.Value, len(step.Args))
	for i, arg := range step.Args {
		if arg.Ref != 0 {
			args[i] = x.lookUp(arg)
		} else {
			args[i] = arg.Build(o.params[i], x.lookUp)
		}
	}
	return args
}

func (x *execution) lookUp(use value.Value) reflect.Value {
	if use.Ref == value.Counter {
		return reflect.ValueOf(x.turn)
	}
	v := &x.vars[use.Ref.Step()-1][use.Ref.Index()]
	switch use.Bits {
	case value.Deref:
		return v.Elem()
	case value.Address:
		if !v.CanAddr() {
			cell := reflect.New(v.Type()).Elem()
			cell.Set(*v)
			*v = cell
		}
		return v.Addr()
	}
	return *v
}

func (x *execution) view(o *op, args, results []reflect.Value) []value.Value {
	if !x.observe {
		if o.fails() {
			viewOf(ErrorView, results[len(results)-1]) // its Error method is code to reach, too
		}
		return []value.Value{}
	}
	views := make([]value.Value, 0, len(results)+len(o.After))
	for i, result := range results {
		v := viewOf(o.Views[i], result)
		// The words of the runtime change between releases, and a stack trace leads through this harness.
		v.Unknown = v.Unknown || bytes.Contains(v.Bytes, []byte("runtime error")) || bytes.Contains(v.Bytes, []byte("nprog_search_test.go"))
		views = append(views, v)
	}
	for _, i := range o.After {
		views, x.lent = append(views, value.Capture(args[i])), append(x.lent, args[i])
	}
	return views
}

func viewOf(view View, v reflect.Value) value.Value {
	switch view {
	case ValueView:
		return value.Capture(v)
	case NilView:
		return value.Capture(reflect.ValueOf(v.IsNil()))
	case LengthView:
		return value.Int(int64(v.Len()))
	case ErrorView:
		if v.IsNil() {
			return value.Value{}
		}
		message := v.Interface().(error).Error()
		return value.Value{Bytes: []byte(message), Unknown: message == ""}
	case PrintView:
		if room := 200; isOpen(v, &room) {
			return value.Capture(reflect.ValueOf(fmt.Sprintf("%#v", v.Interface())))
		}
	}
	return value.Value{Unknown: true}
}

// isOpen reports whether a value is small, and prints without an address, an unexported name or a call of the package.
func isOpen(v reflect.Value, room *int) bool {
	if *room--; *room < 0 {
		return false
	}
	if name := v.Type().Name(); v.Type().PkgPath() != "" {
		_, formats := v.Type().MethodByName("Format")
		if _, custom := v.Type().MethodByName("GoString"); custom || formats || name[0] >= 'a' && name[0] <= 'z' {
			return false
		}
	}
	open := true
	switch v.Kind() {
	case reflect.Pointer, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr:
		return false
	case reflect.Interface:
		return v.IsNil() || isOpen(v.Elem(), room)
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && open; i++ {
			open = isOpen(v.Index(i), room)
		}
	case reflect.Map:
		for entries := v.MapRange(); open && entries.Next(); {
			open = isOpen(entries.Key(), room) && isOpen(entries.Value(), room)
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && open; i++ {
			open = v.Field(i).CanInterface() && isOpen(v.Field(i), room)
		}
	}
	return open
}
