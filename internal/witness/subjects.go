package witness

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/effects"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/testgen"
)

// chooseSubjects finds what the search may do with the package.
func (h *hunt) chooseSubjects(ctx context.Context) (err error) {
	pkg, docs := h.Package.Loaded, docsOf(h.Package.Loaded)
	h.caller = h.effects.Caller(pkg)
	var known map[types.Object]effects.Effects
	opts := testgen.Options{Doc: func(obj types.Object) string { return docs[obj.Pos()] }, Asserted: assertedIn(pkg), Errors: errorsIn(pkg)}
	opts.Refuse = func(obj types.Object) string {
		e, ok := known[obj]
		if !ok && err == nil {
			var failure error
			e, failure = h.caller.Use(ctx, obj)
			known[obj], err = e, errors.Join(err, failure)
		}
		return refusal(obj, e)
	}
	for methods := -1; methods != h.caller.Methods() && err == nil; {
		methods, known = h.caller.Methods(), map[types.Object]effects.Effects{}
		h.API = testgen.NewAPI(pkg.Types, opts)
	}
	if err != nil {
		return err
	}
	for _, o := range h.API.Omitted() {
		h.unsearched(o.Name, o.Reason)
	}
	h.ops = h.API.Ops()
	h.job.Traits, h.ambient, h.writers = make([]search.Trait, len(h.ops)), make([]string, len(h.ops)), map[int]bool{}
	for i, o := range h.ops {
		h.concurrent = h.concurrent || known[o.Object].Spawns
		_, shared := o.Object.(*types.Var)
		h.writers[i] = shared || known[o.Object].Writes != ""
		// The marks show which runs of the package's own code depend on something.
		if _, isFunc := o.Object.(*types.Func); (!isFunc || o.Object.Pkg() != pkg.Types) && known[o.Object].Ambient != "" {
			h.ambient[i], h.job.Traits[i] = known[o.Object].Ambient, search.Ambient
		}
	}
	h.job.Concurrent = h.concurrent
	h.marks, err = h.caller.Marks(ctx)
	return err
}

// refusal says why an object is not to be used. A function that is there to set a package-level variable would
// change what the other tests see. One that fills a cache on its way to a result does no such harm.
func refusal(obj types.Object, e effects.Effects) string {
	if e.Harm != "" {
		return "it can reach " + e.Harm
	}
	fn, ok := obj.(*types.Func)
	if !ok || e.Writes == "" {
		return ""
	}
	results := fn.Signature().Results()
	silent := results.Len() == 0 || results.Len() == 1 && results.At(0).Type().String() == "error"
	takes := func(v *types.Var) bool { _, basic := v.Type().Underlying().(*types.Basic); return !basic }
	setter := regexp.MustCompile(`^(?i:set|register|unregister|enable|disable|use|install|configure|reset|add|init)([A-Z_]|$)`).MatchString(fn.Name())
	if fn.Signature().Recv() == nil && (setter || silent && !slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), takes)) {
		return "it sets " + e.Writes + ", which other tests would see"
	}
	return ""
}

// docsOf returns the doc comments of functions and types, by the position of their names.
func docsOf(pkg *packages.Package) map[token.Pos]string {
	docs := map[token.Pos]string{}
	for _, file := range pkg.Syntax {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				docs[n.Name.Pos()] = n.Doc.Text()
				return false
			case *ast.TypeSpec:
				docs[n.Name.Pos()] = n.Doc.Text() + stack[len(stack)-1].(*ast.GenDecl).Doc.Text()
			case *ast.Field:
				for _, name := range n.Names {
					docs[name.Pos()] = n.Doc.Text()
				}
			}
			return true
		})
	}
	return docs
}

// assertedIn lists the types in a package's type assertions and type switches.
func assertedIn(pkg *packages.Package) (list []types.Type) {
	add := func(e ast.Expr) {
		tv := pkg.TypesInfo.Types[e]
		if tv.IsType() && !slices.ContainsFunc(list, func(t types.Type) bool { return types.Identical(t, tv.Type) }) {
			list = append(list, tv.Type)
		}
	}
	for _, file := range pkg.Syntax {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.TypeAssertExpr:
				add(n.Type)
			case *ast.CaseClause:
				for _, e := range n.List {
					add(e)
				}
			}
		}
	}
	return list
}

// errorsIn lists the variables of type error that a package takes from others, in the order of its source.
func errorsIn(pkg *packages.Package) (list []*types.Var) {
	for _, file := range pkg.Syntax {
		for n := range ast.Preorder(file) {
			id, _ := n.(*ast.Ident)
			if v, ok := pkg.TypesInfo.Uses[id].(*types.Var); ok && v.Kind() == types.PackageVar && v.Pkg() != pkg.Types && v.Type().String() == "error" && !slices.Contains(list, v) {
				list = append(list, v)
			}
		}
	}
	return list
}

// keepsState reports whether the function around a mutant changes a package-level variable, or does something only once.
func (h *hunt) keepsState(m *project.Mutant) bool {
	path, _ := h.Package.Enclosing(m.Position)
	if len(path) < 2 {
		return false
	}
	decl, ok := path[len(path)-2].(ast.Decl)
	return ok && h.caller.KeepsState(decl)
}

func (h *hunt) unsearched(function, reason string) {
	u := finding.Unsearched{Package: h.Package.Path, Function: function, Reason: reason}
	if function != "" && !slices.Contains(h.Unsearched, u) {
		h.Unsearched = append(h.Unsearched, u)
	}
}

// chooseMutants leaves out the appends that would bring harm into a harmless function.
func (h *hunt) chooseMutants(ctx context.Context, mutants []*project.Mutant) (safe []*project.Mutant, err error) {
	donated := map[token.Position]effects.Effects{}
	h.stateful = map[*project.Mutant]bool{}
	for _, m := range mutants {
		e, known := donated[m.Donor]
		if m.Operator == analyzer.Append && !m.Donor.IsValid() {
			h.skip("the appended statement is no longer in the package", m)
			continue
		}
		if !known && m.Operator == analyzer.Append {
			if e, err = h.caller.OfCode(ctx, h.Package.StatementAt(m.Donor)); err != nil {
				return nil, err
			}
			donated[m.Donor] = e
		}
		if h.stateful[m] = e.Writes != "" || h.keepsState(m); e.Harm != "" {
			h.skip("the appended statement can reach "+e.Harm, m)
		} else {
			safe = append(safe, m)
		}
	}
	return safe, nil
}
