//go:build go1.22

package search

import (
	"reflect"
	"slices"

	"github.com/nprog/nprog/internal/probe/value"
)

// An op is an Op with its types.
type op struct {
	Op
	do              reflect.Value
	params, results []reflect.Type
	objects         int   // how many parameters need a variable
	twins           []int // the operations that can take its place as they are
}

// fails reports whether the last result is an error.
func (o *op) fails() bool { return len(o.Views) > 0 && o.Views[len(o.Views)-1] == ErrorView }

// A port is a parameter or a result of an operation, with the way in which a variable gets from one to the other.
type port struct {
	op, index int
	mode      uint64
}

// A catalog answers what fits where.
type catalog struct {
	ops       []op
	own       []int
	opaque    map[reflect.Type]bool
	constants map[reflect.Type][]value.Value
	built     map[reflect.Type]bool // the named types that a function of the package returns

	modes          map[[2]reflect.Type]int
	makers, takers map[reflect.Type][]port
}

func newCatalog(api API, traits []Trait) *catalog {
	c := &catalog{
		opaque: map[reflect.Type]bool{}, constants: map[reflect.Type][]value.Value{}, built: map[reflect.Type]bool{},
		modes: map[[2]reflect.Type]int{}, makers: map[reflect.Type][]port{}, takers: map[reflect.Type][]port{},
	}
	for _, pointer := range api.Objects {
		c.opaque[reflect.TypeOf(pointer).Elem()] = true
	}
	for _, constant := range api.Constants {
		v := reflect.ValueOf(constant)
		c.constants[v.Type()] = append(c.constants[v.Type()], value.Capture(v))
	}
	for i, spec := range api.Ops {
		if i < len(traits) {
			spec.Traits |= traits[i]
		}
		c.add(spec)
	}
	for i := range c.ops {
		for j, other := range c.ops {
			if o := &c.ops[i]; i != j && o.do.Type() == other.do.Type() && (o.Traits^other.Traits)&(Own|Method) == 0 && !other.Traits.Has(Banned) {
				o.twins = append(o.twins, j)
			}
		}
	}
	return c
}

func (c *catalog) add(spec Op) {
	o := op{Op: spec, do: reflect.ValueOf(spec.Do)}
	t := o.do.Type()
	for i := range t.NumIn() {
		if o.params = append(o.params, t.In(i)); c.isOpaque(t.In(i)) || i == 0 && o.Traits.Has(Method) {
			o.objects++
		}
	}
	for i := range t.NumOut() {
		result := t.Out(i)
		if o.results = append(o.results, result); result.Kind() == reflect.Pointer {
			result = result.Elem()
		}
		if o.Traits&(Own|Method) == Own && result.PkgPath() != "" {
			c.built[result] = true
		}
	}
	if o.Traits&(Own|Banned) == Own {
		c.own = append(c.own, len(c.ops))
	}
	c.ops = append(c.ops, o)
}

func (c *catalog) isOpaque(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return true
	}
	return c.opaque[t]
}

// fit returns the way in which a variable of type have can be given for want.
func (c *catalog) fit(have, want reflect.Type) (mode uint64, ok bool) {
	if have == want {
		return value.Direct, true
	}
	key := [2]reflect.Type{have, want}
	n, known := c.modes[key]
	if !known {
		switch {
		case have.AssignableTo(want):
			n = value.Direct
		case reflect.PointerTo(have).AssignableTo(want):
			n = value.Address
		case have.Kind() == reflect.Pointer && have.Elem() == want:
			n = value.Deref
		default:
			n = -1
		}
		c.modes[key] = n
	}
	return uint64(max(n, 0)), n >= 0
}

// fitParam is fit for a parameter. A receiver is used as it is written, so it takes no conversion to an interface.
func (c *catalog) fitParam(have reflect.Type, o *op, i int) (uint64, bool) {
	want := o.params[i]
	if i == 0 && o.Traits.Has(Method) && have != want && (want.Kind() != reflect.Pointer || want.Elem() != have) {
		return 0, false
	}
	return c.fit(have, want)
}

func isAny(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// makersOf lists the results that can be given for a type.
func (c *catalog) makersOf(t reflect.Type) []port {
	ports, known := c.makers[t]
	if !known {
		for i, o := range c.ops {
			for j, result := range o.results {
				// Everything fits any, but a person would pass a literal.
				if mode, ok := c.fit(result, t); ok && !o.Traits.Has(Banned) && (!isAny(t) || o.Traits.Has(Literal)) {
					ports = append(ports, port{i, j, mode})
				}
			}
		}
		c.makers[t] = ports
	}
	return ports
}

// takersOf lists the parameters that a variable of some type is good for.
func (c *catalog) takersOf(t reflect.Type) []port {
	ports, known := c.takers[t]
	if !known {
		for i := range c.ops {
			o := &c.ops[i]
			for j, param := range o.params {
				receiver := j == 0 && o.Traits.Has(Method)
				telling := receiver || o.Traits.Has(Own) && !isAny(param) && (c.isOpaque(param) || param.PkgPath() != "" || param.Kind() == reflect.Pointer)
				if mode, ok := c.fitParam(t, o, j); telling && ok && !o.Traits.Has(Banned) {
					ports = append(ports, port{i, j, mode})
				}
			}
		}
		c.takers[t] = ports
	}
	return ports
}

// A variable is a Ref with its type.
type variable struct {
	ref  value.Ref
	t    reflect.Type
	stub bool
}

// variables appends those that some steps set.
func (c *catalog) variables(list []variable, steps []value.Step) []variable {
	for _, step := range steps {
		for i, t := range c.ops[step.Op].results {
			if step.Times == 0 {
				list = append(list, variable{value.Result(step.ID, i), t, c.ops[step.Op].Traits.Has(Stub)})
			}
		}
	}
	return list
}

// uses reports whether a step of the sequence has any of some traits.
func (c *catalog) uses(seq value.Sequence, some Trait) bool {
	return slices.ContainsFunc(seq, func(step value.Step) bool { return c.ops[step.Op].Traits.Has(some) })
}
