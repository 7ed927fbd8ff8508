package instrument

import (
	"bytes"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
	"github.com/dave/dst/dstutil"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// Copies describes a variant that is written beside its package, as copies of functions under other names.
type Copies struct {
	Package *types.Package
	Files   map[string][]byte // all of the package's, by name
	Mutants []analyzer.Mutant // as for [ApplyAll]

	// Roots are the functions that the variant is wanted of. Fixed, if set, names files from which nothing is copied.
	Roots []string
	Fixed func(file string) bool
	// Prefix starts the name of each copy. Step, if set, names a function to call in each function and loop.
	Prefix, Step string
	Qualify      types.Qualifier
}

// A Copy is a function or method of a variant.
type Copy struct {
	Of, Name string // F or T.M, and the copy's own name
	Code     string // without a doc comment
}

// Write copies the functions that lie on a way of static calls from a root to a mutant. What is called
// through an interface, or from a package-level variable, stays the original.
func (c Copies) Write() (copies []Copy, _ error) {
	changed, err := ApplyAll(c.Package, c.Files, c.Mutants)
	if err != nil {
		return nil, err
	}
	files := maps.Clone(c.Files)
	maps.Copy(files, changed)
	var failure error
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	fset, trees, err := check(c.Package, files, info, func(e types.Error) { failure = errors.Join(failure, e) })
	if err := errors.Join(err, failure); err != nil {
		return nil, err
	}
	var decls []*ast.FuncDecl
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		for _, decl := range trees[name].Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && (c.Fixed == nil || !c.Fixed(name)) {
				decls = append(decls, fn)
			}
		}
	}
	copied := c.choose(decls, info)
	dec := decorator.NewDecorator(fset)
	for _, decl := range decls {
		if copied[info.Defs[decl.Name]] {
			if dec.Dst.Nodes[decl] == nil { // only a whole file has its comments
				if _, err := dec.DecorateFile(trees[fset.File(decl.Pos()).Name()]); err != nil {
					return nil, err
				}
			}
			code, err := c.print(dec, decl, info, copied)
			if err != nil {
				return nil, err
			}
			copies = append(copies, Copy{source.FuncName(decl), c.Prefix + decl.Name.Name, code})
		}
	}
	return copies, nil
}

func funcOf(info *types.Info, id *ast.Ident) types.Object {
	if fn, ok := info.ObjectOf(id).(*types.Func); ok {
		return fn.Origin()
	}
	return nil
}

func (c Copies) choose(decls []*ast.FuncDecl, info *types.Info) map[types.Object]bool {
	callees, callers := map[types.Object][]types.Object{}, map[types.Object][]types.Object{}
	var roots, edited []types.Object
	for _, decl := range decls {
		fn, name := info.Defs[decl.Name], source.FuncName(decl)
		for n := range ast.Preorder(decl.Body) {
			if id, ok := n.(*ast.Ident); ok && funcOf(info, id) != nil {
				callee := funcOf(info, id)
				callees[fn], callers[callee] = append(callees[fn], callee), append(callers[callee], fn)
			}
		}
		if slices.Contains(c.Roots, name) {
			roots = append(roots, fn)
		}
		if slices.ContainsFunc(c.Mutants, func(m analyzer.Mutant) bool { return m.Function == name }) {
			edited = append(edited, fn)
		}
	}
	reach := func(todo []types.Object, next map[types.Object][]types.Object) map[types.Object]bool {
		seen := map[types.Object]bool{}
		for ; len(todo) > 0; todo = todo[1:] {
			if !seen[todo[0]] {
				seen[todo[0]], todo = true, append(todo, next[todo[0]]...)
			}
		}
		return seen
	}
	copied, leads := reach(roots, callees), reach(edited, callers)
	maps.DeleteFunc(copied, func(fn types.Object, _ bool) bool { return !leads[fn] })
	return copied
}

func (c Copies) print(dec *decorator.Decorator, decl *ast.FuncDecl, info *types.Info, copied map[types.Object]bool) (string, error) {
	node := dec.Dst.Nodes[decl]
	own := info.Defs[decl.Name].Pkg()
	step := func() dst.Stmt {
		call := &dst.ExprStmt{X: &dst.CallExpr{Fun: dst.NewIdent(c.Step)}}
		call.Decs.Before, call.Decs.After = dst.NewLine, dst.NewLine
		return call
	}
	dstutil.Apply(node, nil, func(at *dstutil.Cursor) bool {
		var body *dst.BlockStmt
		switch n := at.Node().(type) {
		case *dst.Ident:
			id, _ := dec.Ast.Nodes[n].(*ast.Ident)
			switch obj := info.ObjectOf(id).(type) {
			case nil:
			case *types.PkgName:
				n.Name = c.Qualify(obj.Imported())
			default:
				if copied[funcOf(info, id)] {
					n.Name = c.Prefix + n.Name
				} else if pkg := obj.Pkg(); pkg != nil && pkg != own && obj.Parent() == pkg.Scope() && at.Name() != "Sel" {
					n.Name = c.Qualify(pkg) + "." + n.Name // of a dot import
				}
			}
		case *dst.BranchStmt:
			if n.Tok == token.GOTO && at.Index() >= 0 && c.Step != "" {
				at.InsertBefore(step())
			}
		case *dst.FuncDecl:
			body = n.Body
		case *dst.FuncLit:
			body = n.Body
		case *dst.ForStmt:
			body = n.Body
		case *dst.RangeStmt:
			body = n.Body
		}
		if body != nil && c.Step != "" {
			body.List = slices.Insert(body.List, 0, step())
		}
		return true
	})
	node.Decorations().Start, node.Decorations().End = nil, nil
	var out bytes.Buffer
	err := decorator.Fprint(&out, &dst.File{Name: dst.NewIdent("p"), Decls: []dst.Decl{node.(dst.Decl)}})
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "package p")), err
}
