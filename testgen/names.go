package testgen

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
)

func title(name string) string {
	r, n := utf8.DecodeRuneInString(name)
	if n == 0 {
		return ""
	}
	return string(unicode.ToUpper(r)) + name[n:]
}

// lower gives a name its unexported form: URLPath becomes urlPath.
func lower(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsUpper(r) || i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}

func typeName(t types.Type) string {
	if named, ok := deref(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// variableFor returns the usual name for a variable of a type.
func variableFor(t types.Type) string {
	usual := map[string]string{"error": "err", "Buffer": "buf", "Context": "ctx", "ResponseRecorder": "rec", "Request": "req", "Time": "when"}
	if name := typeName(t); usual[name] != "" {
		return usual[name]
	} else if name != "" {
		return string([]rune(strings.ToLower(name))[:1])
	}
	switch {
	case isFunc(t):
		return "f"
	case is(t, types.IsString):
		return "text"
	case is(t, types.IsNumeric):
		return "n"
	case isBytes(t):
		return "data"
	case refers(t) && !isAny(t):
		return "values"
	}
	return "x"
}

// suffixes returns what follows "got" and "want" in the names for each result.
func (o *op) suffixes() (list []string) {
	last := len(o.results) - 1
	fails := func(i int) bool { return o.views[i] == search.ErrorView }
	for i, r := range o.results {
		suffix, number := "", string(rune('1'+i))
		switch {
		case fails(i) && i == last:
			suffix = "Err"
		case fails(i):
			suffix = "Err" + number
		case last == 0 || last == 1 && fails(last):
		case r.name != "" && r.name != "_" && title(r.name) != "Err" && !slices.Contains(list, title(r.name)):
			suffix = title(r.name)
		case i > 0:
			suffix = number
		}
		list = append(list, suffix)
	}
	return list
}

// actions returns the steps that a sequence is about: its last two calls that do something, or else its last call.
func (a *API) actions(steps Sequence) (list []*op) {
	used := map[int]bool{}
	for _, step := range steps {
		value.EachRef(step.Args, func(use Value) { used[use.Ref.Step()] = true })
	}
	for _, picky := range []int{3, 2, 1, 0} {
		for _, step := range slices.Backward(steps) {
			o := a.ops[step.Op]
			prepares := o.traits.Has(search.Inits) || !o.traits.Has(search.Method) && used[step.ID]
			suits := []bool{true, o.Pos.IsValid() && o.Name != "", o.Own && o.Pos.IsValid(), o.Own && o.Pos.IsValid() && !prepares && !o.traits.Has(search.Look)}[picky]
			if suits && !slices.Contains(list, o) && len(list) < max(1, picky-1) {
				list = slices.Insert(list, 0, o)
			}
		}
		if len(list) > 0 {
			break
		}
	}
	return list
}

// Subject returns the operation that a sequence is mainly about.
func (a *API) Subject(steps Sequence) Op {
	actions := a.actions(steps)
	return actions[len(actions)-1].Op
}

// testName says what a script does, under which conditions, and with what end.
func (s *script) testName() string {
	words := regexp.MustCompile(`[\pL\pN]+`)
	name, owner := "Test", ""
	actions := s.actions(s.steps)
	for i, o := range actions {
		parts := words.FindAllString(o.Name, -1)
		if len(parts) == 2 && parts[0] == owner {
			parts = parts[1:]
		} else if len(parts) == 2 {
			owner = parts[0]
		}
		if i > 0 {
			name += "Then"
		}
		for _, part := range parts {
			name += title(part)
		}
	}
	var conditions []string
	for i := range s.steps {
		if word := s.op(i).word; word != "" && !slices.Contains(conditions, word) {
			conditions = append(conditions, word)
		}
	}
	if len(conditions) > 0 {
		name += "With" + strings.Join(conditions[:min(2, len(conditions))], "And")
	}
	last := len(s.steps) - 1
	switch o := s.op(last); {
	case s.want.Panics():
		name += "Panics"
	case !slices.Contains(actions, o) && o.Name != "":
		name += "Gives" + title(o.Name[strings.LastIndexByte(o.Name, '.')+1:])
	case strings.HasSuffix(o.views, string(search.ErrorView)) && len(s.want.Steps[last]) > 0 && len(s.want.Steps[last][len(o.views)-1].Bytes) > 0:
		name += "Fails"
	}
	return name
}
