package contract

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
)

// A Type is one that has invariants.
type Type struct {
	Spec   *ast.TypeSpec
	Named  *types.Named
	File   *ast.File
	Checks []*Check

	set *Set
	// exempt has the functions that the invariants call, which would recurse if they checked them.
	exempt map[*Function]bool
	guards map[*types.Var][]string // the locks under which each field is used
	fields map[*Check]map[*types.Var]bool
}

// typeOf returns nil for a type that cannot have methods.
func (s *Set) typeOf(spec *ast.TypeSpec, file *ast.File) *Type {
	if i := slices.IndexFunc(s.Invariants, func(t *Type) bool { return t.Spec == spec }); i >= 0 {
		return s.Invariants[i]
	}
	named, ok := s.Info.Defs[spec.Name].Type().(*types.Named)
	if !ok || types.IsInterface(named) || IsPointer(named) {
		return nil
	}
	return &Type{Spec: spec, Named: named, File: file, set: s, exempt: map[*Function]bool{}, fields: map[*Check]map[*types.Var]bool{}}
}

// Decl returns the declaration that it is part of.
func (t *Type) Decl() *ast.GenDecl {
	return t.File.Decls[slices.IndexFunc(t.File.Decls, func(decl ast.Decl) bool { return within(decl, t.Spec.Pos()) })].(*ast.GenDecl)
}

// instance returns the type as its own declaration would spell it.
func (t *Type) instance() types.Type {
	var args []types.Type
	for param := range t.Named.TypeParams().TypeParams() {
		args = append(args, param)
	}
	if len(args) == 0 {
		return t.Named
	}
	instance, _ := types.Instantiate(nil, t.Named, args, false) // without validation, it does not fail
	return instance
}

// IsReceiverOf reports whether a function is a method of the type.
func (t *Type) IsReceiverOf(fn *Function) bool {
	recv := fn.Object.Signature().Recv()
	return recv != nil && Owner(recv.Type()) == t.Named.Obj()
}

// madeBy lists the results of a function that are values of the type, if it is a constructor or an exported method.
func (t *Type) madeBy(fn *Function) (results []int) {
	name := fn.Decl.Name
	isConstructor := fn.Decl.Recv == nil && (name.IsExported() || regexp.MustCompile(`^(new|make)([A-Z]|$)`).MatchString(name.Name))
	if isConstructor || name.IsExported() && t.IsReceiverOf(fn) {
		for i, result := range slices.Collect(fn.Object.Signature().Results().Variables()) {
			if Owner(result.Type()) == t.Named.Obj() {
				results = append(results, i)
			}
		}
	}
	return results
}

// Constructors names the functions, other than methods, during which the invariants need not hold.
func (t *Type) Constructors() (names []string) {
	for _, fn := range t.set.Functions {
		if fn.Decl.Recv == nil && len(t.madeBy(fn)) > 0 && !t.set.IsTest(fn.File) {
			names = append(names, fn.Name)
		}
	}
	return names
}

// A Duty says where a function checks the invariants of a type.
type Duty struct {
	Before, After bool  // its receiver, on entry and exit; or, if it has Ops, at each of those
	Results       []int // and these, if it succeeds
}

// DutyOf returns the duty of a function.
func (t *Type) DutyOf(fn *Function) (d Duty) {
	if t.exempt[fn] || t.set.IsTest(fn.File) != t.set.IsTest(t.File) {
		return d
	}
	// An unexported method that takes the lock is where the work of an exported one is done.
	if t.IsReceiverOf(fn) && (fn.Decl.Name.IsExported() || len(fn.Ops) > 0) && !isWrapper(fn) {
		setsUp := regexp.MustCompile(`^(Init|Reset|Unmarshal\w*|GobDecode|Scan)$`).MatchString(fn.Decl.Name.Name)
		d.Before, d.After = !setsUp, true
	}
	// A method of a type with a lock may return its receiver, and hold that lock until after our check.
	if fn.Decl.Recv == nil || len(t.Locks()) == 0 {
		d.Results = t.madeBy(fn)
	}
	return d
}

// IsCalledInside reports whether the package itself calls a function, perhaps while a value is not in order.
func (s *Set) IsCalledInside(fn *Function) bool {
	return slices.ContainsFunc(s.Functions, func(caller *Function) bool {
		u := s.usesIn(caller)
		return !s.IsTest(caller.File) && (slices.Contains(u.functions, fn) || slices.Contains(u.lent, fn.Decl.Name.Name))
	})
}

// Locks lists the locks that the methods take.
func (t *Type) Locks() (locks []string) {
	for _, fn := range t.set.Functions {
		for _, op := range fn.Ops {
			if t.IsReceiverOf(fn) && !slices.Contains(locks, op.Lock) {
				locks = append(locks, op.Lock)
			}
		}
	}
	return locks
}

// NoLock stands for the lock of a method that takes none.
const NoLock = "none"

// Under returns the invariants that can be read under a lock: those with no field that the methods use only under others.
func (t *Type) Under(lock string) []*Check {
	return slices.DeleteFunc(slices.Clone(t.Checks), func(c *Check) bool {
		for field := range t.fields[c] {
			if guards := t.guardsOf(field); len(guards) > 0 && !slices.Contains(guards, lock) && t.set.changes(field) {
				return true
			}
		}
		return lock == NoLock && len(c.Unlocked) > 0
	})
}

func (t *Type) guardsOf(field *types.Var) []string {
	if t.guards != nil {
		return t.guards[field]
	}
	t.guards = map[*types.Var][]string{}
	several := map[*types.Var][]string{}
	for _, fn := range t.set.Functions {
		if !t.IsReceiverOf(fn) || len(fn.Ops) == 0 {
			continue
		}
		into := t.guards
		if slices.ContainsFunc(fn.Ops, func(op LockOp) bool { return op.Lock != fn.Ops[0].Lock }) {
			into = several
		}
		for used := range t.set.reach(t.set.usesIn(fn), way{stop: func(other *Function) bool { return len(other.Ops) > 0 }}).fields {
			for _, op := range fn.Ops {
				into[used] = append(into[used], op.Lock)
			}
		}
	}
	// A method that takes several locks says nothing of which guards what, so none is known to do.
	for used := range several {
		if t.guards[used] == nil {
			t.guards[used] = []string{"unknown"}
		}
	}
	return t.guards[field]
}

func (s *Set) scheduleInvariant(c *Check, r reach) *Error {
	t := c.Type
	for fn := range r.functions {
		t.exempt[fn] = true
	}
	t.fields[c] = s.reach(s.usesOfCheck(c), way{}).fields
	for _, lock := range t.Locks() {
		if slices.Contains(t.Under(lock), c) {
			if err := s.findTwins(c, c.Self, lock); err != nil || len(c.Unlocked) > 0 {
				return err
			}
		}
	}
	if !slices.ContainsFunc(append(t.Locks(), NoLock), func(lock string) bool { return slices.Contains(t.Under(lock), c) }) {
		return &Error{0, "no one lock guards all the fields that it reads, so to check it would race; split it, or use //nprog:assert where the locks are held"}
	}
	return nil
}
