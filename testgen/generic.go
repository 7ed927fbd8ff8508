package testgen

import (
	"go/types"
	"slices"
)

// An instance is a generic function or type with its type arguments.
type instance struct {
	typ  types.Type
	args []types.Type
}

// instantiate chooses type arguments: ints where they will do, and then floats or strings, if a constraint names them.
// It uses one type for as many parameters as it can, so that the results of one function fit the next.
func (a *API) instantiate(generic types.Type, params *types.TypeParamList) (instances []instance) {
	integer, float, text := types.Typ[types.Int], types.Typ[types.Float64], types.Typ[types.String]
	candidates := []types.Type{integer, float, text, types.Typ[types.Uint], types.Typ[types.Int64], types.Typ[types.Byte], types.Typ[types.Bool], errorType()}
	for _, obj := range a.members(a.pkg) {
		if named, ok := obj.Type().(*types.Named); ok && obj == types.Object(named.Obj()) && named.TypeParams().Len() == 0 && !types.IsInterface(named) {
			candidates = append(candidates, named, types.NewPointer(named))
		}
	}
	for _, favourite := range []types.Type{integer, float, text} {
		args := chooseArgs(params, favourite, candidates)
		if args == nil || len(instances) == 2 || len(instances) == 1 && slices.EqualFunc(args, instances[0].args, types.Identical) {
			continue
		}
		if t, err := types.Instantiate(nil, generic, args, true); err == nil {
			instances = append(instances, instance{t, args})
		}
	}
	return instances
}

func chooseArgs(params *types.TypeParamList, favourite types.Type, candidates []types.Type) []types.Type {
	args := make([]types.Type, params.Len())
	// A parameter such as S ~[]E has to wait for E.
	for range params.Len() {
		for p := range params.TypeParams() {
			if args[p.Index()] == nil {
				args[p.Index()] = chooseArg(p, args, favourite, candidates)
			}
		}
	}
	if slices.Contains(args, nil) {
		return nil
	}
	return args
}

func chooseArg(p *types.TypeParam, args []types.Type, favourite types.Type, candidates []types.Type) types.Type {
	constraint := p.Constraint().Underlying().(*types.Interface)
	terms := termsOf(constraint)
	if len(terms) > 0 {
		candidates = slices.Concat([]types.Type{favourite}, candidates)
	}
	for _, t := range candidates {
		if types.Satisfies(t, constraint) {
			return t
		}
	}
	for _, term := range terms {
		if t := substitute(term, args); t != nil {
			return t
		}
	}
	// A constraint such as Lesser[T] names its own parameter, so only its method names can be checked here.
	for _, t := range candidates {
		lacks := func(m *types.Func) bool { return types.NewMethodSet(t).Lookup(m.Pkg(), m.Name()) == nil }
		if len(terms) == 0 && !slices.ContainsFunc(slices.Collect(constraint.Methods()), lacks) {
			return t
		}
	}
	return nil
}

func termsOf(constraint *types.Interface) (terms []types.Type) {
	for embedded := range constraint.EmbeddedTypes() {
		parts := []types.Type{embedded}
		if union, ok := embedded.(*types.Union); ok {
			parts = nil
			for term := range union.Terms() {
				parts = append(parts, term.Type())
			}
		}
		for _, part := range parts {
			if inner, ok := part.Underlying().(*types.Interface); ok {
				terms = append(terms, termsOf(inner)...)
			} else {
				terms = append(terms, part)
			}
		}
	}
	return terms
}

// substitute puts type arguments into the term of a constraint. It returns nil if one is not chosen yet.
func substitute(t types.Type, args []types.Type) types.Type {
	var parts []types.Type
	if p, ok := t.(*types.TypeParam); ok {
		return args[p.Index()]
	}
	if _, named := t.(nominal); !named {
		for _, part := range partsOf(t) {
			if parts = append(parts, substitute(part, args)); parts[len(parts)-1] == nil {
				return nil
			}
		}
	}
	switch t := t.(type) {
	case *types.Slice:
		return types.NewSlice(parts[0])
	case *types.Array:
		return types.NewArray(parts[0], t.Len())
	case *types.Pointer:
		return types.NewPointer(parts[0])
	case *types.Map:
		return types.NewMap(parts[0], parts[1])
	}
	return t
}
