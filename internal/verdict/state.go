package verdict

import (
	"go/scanner"
	"go/token"
	"go/types"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/project"
)

// stateOf returns the package-level variables, fields and methods that the code which a mutant
// changes has by name, and whether there is such a variable among them. Errors do not count.
func stateOf(m *project.Mutant) (global bool, names []string) {
	code := m.Original
	if m.Operator == analyzer.Append {
		code = m.Edit.Text
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	scope, previous := m.Package.Loaded.Types.Scope(), token.ILLEGAL
	for _, tok, name := s.Scan(); tok != token.EOF; _, tok, name = s.Scan() {
		if v, ok := scope.Lookup(name).(*types.Var); tok == token.IDENT && previous == token.PERIOD {
			names = append(names, "."+name)
		} else if ok && v.Type().String() != "error" {
			global, names = true, append(names, name)
		}
		previous = tok
	}
	return global, names
}
