package enforce

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/source"
)

// A function is the work on one. Its Function is nil for the literals outside all declared functions.
type function struct {
	*file
	*contract.Function

	copies   []string // statements, which come first
	copied   map[types.Object]string
	results  []string // their names in the signature, once they are needed
	receiver string
	olds     map[ast.Node]old
	count    int
}

// An exit spells checks that come last. It is given the names of the results, or nil where those are not known.
type exit func(results []string) string

func (w *weaving) newFunction(syntax *ast.File, fn *contract.Function) *function {
	return &function{file: w.file(syntax), Function: fn, copied: map[types.Object]string{}, olds: map[ast.Node]old{}}
}

func (f *function) weave() {
	checks := slices.DeleteFunc(slices.Clone(f.Checks), f.Unreachable)
	entry, exits := f.group(checks, false)
	before, after := f.invariants()
	entry, exits = statements(before, entry), append(exits, after...)
	if len(exits) > 0 {
		entry = statements(entry, f.leave(exits, checks))
	}
	f.weaveLocks(checks)
	f.weaveBody(checks)
	f.before(f.Decl.Body.Lbrace+1, prologue, statements(append(f.copies, entry)...))
}

// group returns the code for the entry, and the exits, of the checks that run under the lock, or of the others.
func (f *function) group(checks []*contract.Check, locked bool) (entry string, exits []exit) {
	var olds string
	kept := map[string]old{}
	for _, c := range checks {
		if c.Locked != locked {
			continue
		}
		onEntry := clause{c, f.file, func(types.Object) string { return "" }, nil}
		if locked {
			onEntry.name = f.parameter
		}
		if olds = statements(olds, f.capture(onEntry, kept)); c.Kind == contract.Requires {
			entry = statements(entry, onEntry.check(f.label(""), token.NoPos))
		}
		if c.OnExit() {
			exits = append(exits, func(results []string) string {
				return clause{c, f.file, func(obj types.Object) string {
					if i, ok := c.Results[obj]; ok {
						return results[i]
					}
					return f.parameter(obj)
				}, f.olds}.check(f.label(""), token.NoPos)
			})
		}
	}
	return statements(entry, olds), exits
}

func (f *function) label(when string) string {
	if f.Function == nil {
		return `"a function literal"`
	}
	return strconv.Quote(when + f.Name)
}

func spell(exits []exit, results []string) (code string) {
	for _, exit := range exits {
		code = statements(code, exit(results))
	}
	return code
}

// parameter returns the name of a copy of a parameter from the entry, if the function may change or hide the parameter itself.
func (f *function) parameter(obj types.Object) string {
	if _, ok := f.copied[obj]; !ok && contract.IsParameter(obj) && f.Info.Scopes[f.Decl.Type].Lookup(obj.Name()) == obj {
		if f.copied[obj] = ""; f.isHidden(obj.Name()) || f.isAssigned(obj) {
			f.copied[obj] = f.copy("nprogGiven_"+obj.Name(), obj.Name())
		}
	}
	return f.copied[obj]
}

func (f *function) copy(name, of string) string {
	f.copies = append(f.copies, name+" := "+of)
	return name
}

func (f *function) isHidden(name string) bool {
	for n := range ast.Preorder(f.Decl.Body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			if _, declares := f.Info.Defs[id]; declares {
				return true
			}
		}
	}
	return false
}

// isAssigned reports whether a variable itself may change, as opposed to what it points to.
func (f *function) isAssigned(v types.Object) bool {
	for n := range ast.Preorder(f.Decl.Body) {
		for _, e := range contract.Targets(f.Info, n) {
			for e != nil {
				switch part := ast.Unparen(e).(type) {
				case *ast.Ident:
					if e = nil; f.Info.Uses[part] == v {
						return true
					}
				case *ast.SelectorExpr:
					if e = part.X; f.Info.Selections[part] == nil || f.Info.Selections[part].Indirect() {
						e = nil
					}
				case *ast.IndexExpr:
					if _, array := f.Info.TypeOf(part.X).Underlying().(*types.Array); !array {
						e = nil
					} else {
						e = part.X
					}
				default:
					e = nil
				}
			}
		}
	}
	return false
}

// nameAll gives a name to each field that has none or a blank one, and returns all the names.
func (f *function) nameAll(list *ast.FieldList, stem string) []string {
	names, edits := source.NameFields(list, stem)
	for _, e := range edits {
		f.insert(e.Pos, prologue, e.Text)
	}
	return names
}

func (f *function) resultNames() []string {
	if f.results == nil {
		f.results = f.nameAll(f.Decl.Type.Results, "nprogResult")
	}
	return f.results
}

// holders returns variables of the types of the results, which nothing hides.
func (f *function) holders(stem string) (names []string) {
	for i, result := range f.resultNames() {
		names = append(names, f.copy(fmt.Sprint(stem, i), result))
	}
	return names
}

// deferred returns a statement that runs some exits last, unless the function panics.
func (f *function) deferred(exits []exit) string {
	if code := f.ifReturning(exits); code != "" {
		return "defer func() { " + code + " }()"
	}
	return ""
}

func (f *function) ifReturning(exits []exit) string {
	if len(exits) == 0 {
		return ""
	}
	return when(spell(exits, f.resultNames()), Support+".Returning()")
}

// leave makes every return run some exits. It returns what that takes on entry.
func (f *function) leave(exits []exit, checks []*contract.Check) string {
	returns, body := contract.Own[*ast.ReturnStmt](f.Function), f.Decl.Body
	places := []token.Pos{body.Rbrace}
	for _, ret := range returns {
		places = append(places, ret.Pos())
	}
	hidden := slices.ContainsFunc(checks, func(c *contract.Check) bool {
		return c.OnExit() && !c.Locked && slices.ContainsFunc(places, func(pos token.Pos) bool { return f.Hidden(c, pos) != "" })
	})
	// A defer is dear, and keeps a function from being inlined. It is needed where other deferred calls may change the results.
	if f.Watch != "" || hidden || len(contract.Own[*ast.DeferStmt](f.Function)) > 0 {
		return f.deferred(exits)
	}
	results := f.resultNames()
	holders := results
	// A result that is hidden cannot be assigned, and go vet objects to one that is assigned to itself.
	if slices.ContainsFunc(returns, func(ret *ast.ReturnStmt) bool {
		named := slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return slices.Contains(results, types.ExprString(e)) })
		return named || len(ret.Results) > 0 && slices.ContainsFunc(results, f.isHidden)
	}) {
		holders = f.holders("nprogReturned")
	}
	for _, ret := range returns {
		if list := strings.Join(holders, ", "); len(ret.Results) > 0 {
			f.replace(ret.Pos(), ret.Pos()+token.Pos(len("return")), epilogue, list+" =")
			f.insert(ret.End(), afterReturn, "; "+statements(spell(exits, holders), "return "+list))
		} else {
			f.before(ret.Pos(), epilogue, spell(exits, results))
		}
	}
	if len(results) == 0 && !f.Ends(body) {
		f.insert(body.Rbrace, epilogue, "; "+spell(exits, nil))
	}
	return ""
}

// weaveLocks puts checks right after the receiver's lock is taken, and right before it is released.
func (f *function) weaveLocks(checks []*contract.Check) {
	entry, exits := f.group(checks, true)
	needsResults := slices.ContainsFunc(checks, func(c *contract.Check) bool { return c.Locked && c.Mentions(c.Root, c.IsResult) })
	var held []string
	for _, op := range f.Ops {
		before, after := f.invariantsUnder(op.Lock)
		all := slices.Concat(exits, after)
		switch op.Kind {
		case contract.Acquires:
			if f.after(f.Held(op), statements(before(), entry)); len(f.Ops) == 1 {
				f.after(f.Held(op), f.deferred(all))
			}
		case contract.Defers:
			f.after(op.Stmt.End(), f.deferred(all))
		case contract.ReleasesAtEnd:
			f.before(op.Stmt.Pos(), beforeRelease, f.ifReturning(all))
		case contract.Releases:
			var code string
			var results []string
			switch ret, _ := f.ResultsAt(f.Function, op); {
			case f.GivesUp(op):
				continue
			case !needsResults:
			case len(ret.Results) == 0:
				results = f.resultNames()
			default:
				if held == nil {
					held = f.holders("nprogHeld")
					f.copies = append(f.copies, strings.Repeat("_, ", len(held)-1)+"_ = "+strings.Join(held, ", "))
				}
				results, code = held, strings.Join(held, ", ")+" = "+f.text(ret.Results[0].Pos(), ret.End())
			}
			f.before(op.Stmt.Pos(), beforeRelease, statements(code, spell(all, results)))
		}
	}
}
