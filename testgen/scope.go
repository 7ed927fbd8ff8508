package testgen

import "go/types"

// A scope holds the names that one file has given to packages and helpers.
type scope struct {
	api     *API
	imports *imports
	helpers *helpers
	taken   func(name string) bool
}

func (a *API) newScope(declared func(name string) bool, has func(code string) bool) *scope {
	taken := func(name string) bool { return declared(name) || a.Inside() && a.pkg.Scope().Lookup(name) != nil }
	s := &scope{a, newImports(taken), &helpers{names: map[helperKey]string{}, taken: taken, has: has}, taken}
	if a.Inside() {
		s.imports.names[a.pkg.Path()] = ""
	}
	return s
}

// printer notes the imports and helpers that it spells.
func (s *scope) printer() printer {
	p := printer{API: s.api, qualify: s.imports.qualify}
	p.helper = func(h *helper) string { return s.helpers.name(h, p, s.trial(), false) }
	return p
}

// trial is printer for code that is only compared, and so must leave no trace.
func (s *scope) trial() printer {
	p := printer{API: s.api, qualify: s.imports.clone().qualify}
	p.helper = func(h *helper) string { return s.helpers.name(h, p, p, true) }
	return p
}

// forPeople spells code as it would stand in the package itself.
func (a *API) forPeople() printer {
	return printer{API: a, qualify: a.shortName, helper: func(h *helper) string { return h.name }}
}

// A printer spells types and values as Go source.
type printer struct {
	*API
	qualify types.Qualifier
	helper  func(*helper) string
	rename  func(typ string) string // may be nil
	// variable spells the use of a variable.
	variable func(use Value) string
}
