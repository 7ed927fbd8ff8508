package effects

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/internal/source"
)

const (
	initName  = "init" // all of a package's init functions, as one
	anyMethod = "*"
)

// A reader turns the declarations of one package into nodes.
type reader struct {
	*Analysis
	pkg  *types.Package
	info *types.Info
}

func (a *Analysis) reader(pkg *packages.Package) reader { return reader{a, pkg.Types, pkg.TypesInfo} }

func (a *Analysis) node(s symbol) *node {
	if a.nodes[s] == nil {
		a.nodes[s] = &node{}
	}
	return a.nodes[s]
}

// Add gives the analysis a package that is loaded already.
func (a *Analysis) Add(pkg *packages.Package) {
	if a.read[pkg.PkgPath] {
		return
	}
	a.read[pkg.PkgPath] = true
	r := a.reader(pkg)
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				r.addFunc(decl)
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					r.addSpec(spec)
				}
			}
		}
	}
	for _, file := range pkg.Syntax {
		r.addAssignments(file)
	}
}

func (r reader) addFunc(decl *ast.FuncDecl) {
	n := r.scan(r.node(symbolOf(r.info.Defs[decl.Name])), decl)
	n.writes = r.firstWrite(decl)
	switch {
	case strings.HasPrefix(decl.Name.Name, "_Cfunc_") || strings.HasPrefix(decl.Name.Name, "_C2func_"):
		n.opaque = "which is written in C"
	case decl.Body == nil:
		n.opaque = "which has no Go source"
	}
}

// firstWrite finds a package-level variable that a function changes, outside the function that it gives to a sync.Once.
func (r reader) firstWrite(decl *ast.FuncDecl) (written symbol) {
	ast.Inspect(decl, func(n ast.Node) bool {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		case *ast.CallExpr:
			switch fun := n.Fun.(type) {
			case *ast.Ident:
				if fun.Name == "delete" || fun.Name == "clear" {
					targets = n.Args[:min(1, len(n.Args))]
				}
			case *ast.SelectorExpr:
				if name := fun.Sel.Name; name == "Do" {
					return false
				} else if strings.HasPrefix(name, "Store") || strings.HasPrefix(name, "Set") || strings.HasPrefix(name, "Register") || name == "Swap" || name == "Add" {
					targets = append([]ast.Expr{fun.X}, n.Args[:min(1, len(n.Args))]...)
					if _, address := targets[len(targets)-1].(*ast.UnaryExpr); !address {
						targets = targets[:1]
					}
				}
			}
		}
		for _, e := range targets {
			if v := r.rootOf(e); v != nil && written == (symbol{}) {
				written = symbolOf(v)
			}
		}
		return true
	})
	return written
}

// rootOf returns the package-level variable that e is, or is a part of.
func (r reader) rootOf(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := r.info.Uses[e].(*types.Var); ok && v.Kind() == types.PackageVar {
			return v
		}
	case *ast.SelectorExpr:
		return cmp.Or(r.rootOf(e.Sel), r.rootOf(e.X))
	case *ast.IndexExpr:
		return r.rootOf(e.X)
	case *ast.StarExpr:
		return r.rootOf(e.X)
	case *ast.UnaryExpr:
		return r.rootOf(e.X)
	}
	return nil
}

func (r reader) addSpec(spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		named, ok := r.info.Defs[spec.Name].Type().(*types.Named)
		if !ok {
			return
		}
		n := r.node(symbolOf(named.Obj()))
		for method := range named.Methods() {
			n.methods = append(n.methods, method.Name())
		}
		r.mention(n, named.Underlying(), map[types.Type]bool{})
	case *ast.ValueSpec:
		for i, name := range spec.Names {
			v, ok := r.info.Defs[name].(*types.Var)
			if !ok {
				continue
			}
			// An initializer has run before any call. It matters only if it leaves code behind.
			n := r.node(symbolOf(v))
			if len(spec.Values) > 0 {
				n.origins = append(n.origins, r.scan(&node{}, spec.Values[min(i, len(spec.Values)-1)]).refs...)
			}
			_, isFunc := v.Type().Underlying().(*types.Signature)
			if n.unset = isFunc && len(spec.Values) == 0; len(spec.Values) > 0 && holdsCode(v.Type(), map[types.Type]bool{}) {
				r.scan(n, spec.Values[min(i, len(spec.Values)-1)])
			}
		}
	}
}

// addAssignments adds to each variable that can hold code what may be put into it.
func (r reader) addAssignments(file *ast.File) {
	changes := func(e ast.Expr) *node {
		for part := range ast.Preorder(e) {
			id, _ := part.(*ast.Ident)
			if v, ok := r.info.Uses[id].(*types.Var); ok && v.Parent() == r.pkg.Scope() && holdsCode(v.Type(), map[types.Type]bool{}) {
				n := r.node(symbolOf(v))
				n.assigned = true
				return n
			}
		}
		return nil
	}
	ast.PreorderStack(file, nil, func(part ast.Node, stack []ast.Node) bool {
		switch part := part.(type) {
		case *ast.AssignStmt:
			for _, lhs := range part.Lhs {
				// A function without parameters is likely to be one that sets things up.
				if fn, ok := stack[1].(*ast.FuncDecl); ok && fn.Recv == nil && fn.Type.Params.NumFields() == 0 && r.rootOf(lhs) != nil {
					n := r.node(symbolOf(r.rootOf(lhs)))
					n.origins = append(n.origins, symbolOf(r.info.Defs[fn.Name]))
				}
				if n := changes(lhs); n != nil {
					fn, ok := stack[1].(*ast.FuncDecl)
					n.unset = n.unset && (!ok || fn.Name.Name != initName)
					r.scan(n, part)
				}
			}
		case *ast.UnaryExpr:
			if part.Op == token.AND {
				changes(part.X)
			}
		case *ast.CallExpr:
			if method, ok := part.Fun.(*ast.SelectorExpr); ok && slices.ContainsFunc(part.Args, r.isCode) {
				if n := changes(method.X); n != nil {
					r.scan(n, part)
				}
			}
		}
		return true
	})
}

func (r reader) isCode(e ast.Expr) bool {
	t := r.info.TypeOf(e)
	return t != nil && holdsCode(t, map[types.Type]bool{})
}

// holdsCode reports whether a value can hold a function, or a value of a type that its own does not name.
func holdsCode(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Underlying().(type) {
	case *types.Signature, *types.Interface:
		return true
	}
	return slices.ContainsFunc(parts(t.Underlying()), func(part types.Type) bool { return holdsCode(part, seen) })
}

func parts(t types.Type) (list []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.Struct:
		for field := range t.Fields() {
			list = append(list, field.Type())
		}
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	}
	return list
}

func (r reader) scan(n *node, code ast.Node) *node {
	seen := map[types.Type]bool{}
	ast.PreorderStack(code, nil, func(part ast.Node, stack []ast.Node) bool {
		if s, ok := r.haltOf(part, stack); ok {
			n.halts = append(n.halts, s)
			return false
		}
		if e, ok := part.(ast.Expr); ok {
			r.mention(n, r.info.TypeOf(e), seen)
		}
		if _, ok := part.(*ast.GoStmt); ok {
			n.spawns = true
		}
		id, _ := part.(*ast.Ident)
		switch obj := r.info.Uses[id].(type) {
		case *types.Func:
			r.call(n, obj)
		case *types.Var:
			if obj.Kind() == types.PackageVar {
				n.refs = append(n.refs, symbolOf(obj))
			}
		case *types.Const:
			if obj.Pkg() != nil && r.isStandard(obj.Pkg().Path()) && classify(symbolOf(obj)) == ambient {
				n.refs = append(n.refs, symbolOf(obj))
			}
		}
		return true
	})
	return n
}

func (r reader) call(n *node, fn *types.Func) {
	if recv := fn.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		n.dynamic = append(n.dynamic, fn.Name())
		return
	}
	n.refs = append(n.refs, symbolOf(fn))
	if !r.isStandard(fn.Pkg().Path()) {
		return
	}
	// The standard library is not read, so assume that it calls all that it is able to.
	names, _ := source.MethodsTaken(fn)
	n.dynamic = append(n.dynamic, names...)
}

// mention notes the named types that t is made of as being in use.
func (r reader) mention(n *node, t types.Type, seen map[types.Type]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	named, ok := types.Unalias(t).(*types.Named)
	inner := parts(t.Underlying())
	if ok {
		if obj := named.Obj(); obj.Pkg() != nil && (obj.Parent() == nil || obj.Parent() == obj.Pkg().Scope()) {
			if inner = nil; !r.isStandard(obj.Pkg().Path()) {
				n.refs = append(n.refs, symbolOf(obj))
			}
		}
		inner = slices.AppendSeq(inner, named.TypeArgs().Types())
	}
	for _, part := range inner {
		r.mention(n, part, seen)
	}
}

func symbolOf(obj types.Object) symbol {
	name := obj.Name()
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		t := types.Unalias(fn.Signature().Recv().Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	return symbol{pkg: obj.Pkg().Path(), name: name}
}
