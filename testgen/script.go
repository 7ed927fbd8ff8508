package testgen

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

// A script is a sequence laid out as statements: which steps get one, and what their variables are called.
type script struct {
	*API
	steps Sequence
	want  Outcome
	// checks are the places that are compared. Their steps keep a statement of their own.
	checks []value.Mark

	uses    map[value.Ref]int
	inlined []bool // by step: it stands inside the one that uses it
	names   map[value.Ref]string
	taken   map[string]bool
}

// newScript leaves out what comes after the last check, and the steps that do nothing.
func (a *API) newScript(steps Sequence, want Outcome, checks []value.Mark) *script {
	needed, last := make([]bool, len(steps)), 0
	for _, mark := range checks {
		needed[mark.Step], last = true, max(last, mark.Step)
	}
	for i := last; i >= 0; i-- {
		o := a.ops[steps[i].Op]
		if needed[i] = needed[i] || o.Own || len(o.results) == 0 || o.traits&(search.Method|search.Look) == search.Method; needed[i] {
			value.EachRef(steps[i].Args, func(use Value) {
				if use.Ref > 0 {
					needed[use.Ref.Step()-1] = true
				}
			})
		}
	}
	s := &script{API: a, steps: steps.Keep(func(i int) bool { return needed[i] })}
	want = want.Through(last)
	s.want.End, s.want.Panic = want.End, want.Panic
	at := 0
	for i := range steps[:last+1] {
		if !needed[i] {
			continue
		}
		if i < len(want.Steps) {
			s.want.Steps = append(s.want.Steps, want.Steps[i])
		}
		for _, mark := range checks {
			if mark.Step == i {
				s.check(value.Mark{Step: at, View: mark.View})
			}
		}
		at++
	}
	return s
}

func (s *script) op(i int) *op { return s.ops[s.steps[i].Op] }

func (s *script) check(mark value.Mark) {
	if !slices.Contains(s.checks, mark) {
		s.checks = append(s.checks, mark)
		slices.SortFunc(s.checks, func(a, b value.Mark) int { return (a.Step-b.Step)*1000 + a.View - b.View })
	}
}

// checksOf returns the views of a step that are compared.
func (s *script) checksOf(step int) (views []int) {
	for _, mark := range s.checks {
		if mark.Step == step && mark.View != value.Ending {
			views = append(views, mark.View)
		}
	}
	return views
}

func (s *script) isChecked(step int) bool {
	return slices.ContainsFunc(s.checks, func(mark value.Mark) bool { return mark.Step == step })
}

// isUsed reports whether a later step uses a result of this one.
func (s *script) isUsed(step int) bool {
	return slices.ContainsFunc(s.resultsOf(step), func(ref value.Ref) bool { return s.uses[ref] > 0 })
}

func (s *script) resultsOf(step int) (refs []value.Ref) {
	for i := range s.op(step).results {
		refs = append(refs, value.Result(step+1, i))
	}
	return refs
}

// layOut decides on statements and names. It looks at no literal, so that scripts which differ only in those come out alike.
func (s *script) layOut(reserved func(name string) bool) {
	s.uses, s.inlined = map[value.Ref]int{}, make([]bool, len(s.steps))
	for _, step := range s.steps {
		value.EachRef(step.Args, func(use Value) { s.uses[use.Ref]++ })
	}
	for i := len(s.steps) - 1; i >= 0; i-- {
		if !s.inlined[i] {
			s.inlineInto(i, i)
		}
	}
	s.names, s.taken = map[value.Ref]string{}, map[string]bool{}
	bases, count := map[value.Ref]string{}, map[string]int{}
	for i := range s.steps {
		for j, ref := range s.resultsOf(i) {
			if s.uses[ref] > 0 && !s.inlined[i] {
				bases[ref] = s.baseName(s.op(i).results[j], reserved)
				count[bases[ref]]++
			}
		}
	}
	for i := range s.steps {
		for _, ref := range s.resultsOf(i) {
			if base := bases[ref]; count[base] > 1 {
				s.names[ref] = s.fresh(base, 1, reserved)
			} else if base != "" {
				s.names[ref] = s.fresh(base, 0, reserved)
			}
		}
	}
}

// fresh returns a name that is not in use, with a number from the one given. 0 stands for none.
func (s *script) fresh(base string, n int, reserved func(string) bool) string {
	for ; ; n = max(n+1, 2) {
		name := base
		if n > 0 {
			name = fmt.Sprint(base, n)
		}
		if !s.taken[name] && !s.isReserved(name) && !reserved(name) {
			s.taken[name] = true
			return name
		}
	}
}

func (s *script) isReserved(name string) bool {
	imported := func(pkg *types.Package) bool { return pkg.Name() == name }
	const own = " t tt tests i v p1 p2 p3 p4 want io fmt bytes strings errors iotest slices reflect time math big context testing httptest sha256 "
	return token.IsKeyword(name) || types.Universe.Lookup(name) != nil || strings.Contains(own, " "+name+" ") ||
		imported(s.pkg) || slices.ContainsFunc(s.pkg.Imports(), imported)
}

func (s *script) baseName(result column, reserved func(string) bool) string {
	name := variableFor(result.typ)
	if _, named := deref(result.typ).(*types.Named); !named && len(result.name) > 1 && !isError(result.typ) {
		name = lower(result.name)
	}
	for _, longer := range []string{name, lower(typeName(result.typ)), name + "v"} {
		if longer != "" && !s.isReserved(longer) && !reserved(longer) {
			return longer
		}
	}
	return "x"
}

// inlineInto puts into a step those of its arguments that are used only there, as far as the order of calls stays the same.
func (s *script) inlineInto(i, statement int) {
	o := s.op(i)
	for j, arg := range slices.Backward(s.steps[i].Args) {
		receiver := j == 0 && o.traits.Has(search.Method)
		changed := slices.ContainsFunc(s.checksOf(i), func(view int) bool { return view >= len(o.results) && o.after[view-len(o.results)] == j })
		var uses []Value
		value.EachRef([]Value{arg}, func(use Value) { uses = append(uses, use) })
		for _, use := range slices.Backward(uses) {
			if use.Ref == value.Counter {
				continue
			}
			from := use.Ref.Step() - 1
			maker := s.op(from)
			switch {
			case s.uses[use.Ref] > 1 || len(maker.results) > 1 || s.isChecked(from) || changed:
			case use.Bits == value.Address && (!receiver || !o.byValue):
			case maker.traits.Has(search.Shared) && !o.traits.Has(search.Meddles):
				s.inlined[from] = true
			case receiver && (len(o.results) == 0 || !o.selects || statement < len(s.steps)-1 || o.traits.Has(search.Meddles) || maker.traits.Has(search.Stub)):
			case s.steps[statement].Times > 0 && !maker.traits.Has(search.Literal) || isFunc(maker.results[0].typ) && !maker.Own && i != statement:
			case s.isMovable(from) || s.isLastBefore(from, statement):
				s.inlined[from] = true
				s.inlineInto(from, statement)
			}
		}
	}
}

// isMovable reports whether it makes no difference when a step is taken.
func (s *script) isMovable(i int) bool {
	return s.op(i).traits.Has(search.Stub|search.Literal|search.Shared) && s.op(i).Object == nil || len(s.steps[i].Args) == 0 && !s.op(i).Own
}

func (s *script) isLastBefore(from, statement int) bool {
	for i := from + 1; i < statement; i++ {
		if !s.inlined[i] && !s.isMovable(i) {
			return false
		}
	}
	return true
}

// A speller writes the steps of a script.
type speller struct {
	*script
	p printer
	// replace may give another text for an argument, such as a column of a table. It may be nil.
	replace func(step, arg int) string
}

func (s *script) speller(p printer, replace func(step, arg int) string) *speller {
	w := &speller{s, p, replace}
	w.p.variable = func(use Value) string {
		if use.Ref == value.Counter {
			return "i"
		}
		return []string{value.Direct: "", value.Address: "&", value.Deref: "*"}[use.Bits] + w.variable(use.Ref)
	}
	return w
}

func (w *speller) variable(ref value.Ref) string {
	if w.inlined[ref.Step()-1] {
		return w.expr(ref.Step() - 1)
	}
	return w.names[ref]
}

// argument spells one, as it would stand alone.
func (w *speller) argument(i, j int) string {
	if w.replace != nil {
		if text := w.replace(i, j); text != "" {
			return text
		}
	}
	return w.p.argument(w.op(i).params[j], w.steps[i].Args[j])
}

// expr spells a step.
func (w *speller) expr(i int) string {
	o, step := w.op(i), w.steps[i]
	var args []string
	for j, arg := range step.Args {
		t, replaced := o.params[j].typ, w.replace != nil && w.replace(i, j) != ""
		switch spread := o.variadic && j == len(step.Args)-1; {
		case j == 0 && o.selects:
			text := w.variable(arg.Ref)
			if strings.HasSuffix(text, "}") || strings.ContainsAny(text[:1], "&*-") || !strings.HasSuffix(text, ")") && strings.Contains(text, " ") {
				text = "(" + text + ")"
			}
			args = append(args, text)
		case spread && !replaced && arg.Ref == 0 && !isBytes(t):
			for _, elem := range arg.Elems {
				args = append(args, w.p.literal(t.Underlying().(*types.Slice).Elem(), elem))
			}
		case spread:
			args = append(args, w.argument(i, j)+"...")
		default:
			args = append(args, w.argument(i, j))
		}
	}
	return strings.Replace(o.spell(w.p, args), `, "/"+"`, `, "/`, 1) // the target of a request
}

// statement spells a step with names for its results, of which "" is for none.
func (w *speller) statement(i int, names []string) string {
	text := w.expr(i)
	if times := w.steps[i].Times; times > 0 {
		header := fmt.Sprintf("for i := 0; i < %d; i++", times)
		return header + " { " + text + " }"
	}
	names = slices.Clone(names)
	for j, name := range names {
		if name == "" {
			names[j] = "_"
		}
	}
	switch list := strings.Join(names, ", "); {
	case strings.Trim(list, "_, ") != "":
		return list + " := " + text
	// go vet objects to dropping the result of a String method, and the compiler to dropping a field.
	case list != "" && (!w.op(i).Own || strings.HasSuffix(text, ".String()") || strings.HasSuffix(text, ".Error()") || w.op(i).Object == nil):
		return list + " = " + text
	}
	return text
}

func (w *speller) usedNames(i int) (names []string) {
	for _, ref := range w.resultsOf(i) {
		names = append(names, w.names[ref])
	}
	return names
}
