package analyzer

import (
	"cmp"
	"encoding/binary"
	"go/ast"
	"go/token"
	"go/types"
	"hash/fnv"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/nprog/nprog/internal/source"
)

// maxDonor is the length of the longest statement that is copied. Longer ones make unreadable mutants.
const maxDonor = 160

// A donor is a statement that may be appended elsewhere.
type donor struct {
	text     string // on one line
	position token.Position
	hash     uint64
	free     []types.Object // what it names but does not declare
	globals  []types.Object // the package's variables, functions and methods that it refers to

	breaks, continues bool
	returns           []*ast.ReturnStmt
}

func (f *finder) collectDonors(files []*file) {
	f.inits = newInitGraph(f.pass)
	byText := map[string][]*donor{}
	for _, file := range files {
		file.walk(func(s site) {
			d := s.donor()
			if d != nil && !slices.ContainsFunc(byText[d.text], func(old *donor) bool { return slices.EqualFunc(old.free, d.free, alike) }) {
				byText[d.text] = append(byText[d.text], d)
				f.donors = append(f.donors, d)
			}
		})
	}
}

// donor returns nil for statements that are never copied: declarations, loops, closures and whatever has a label.
func (s site) donor() *donor {
	stmt, ok := s.Node().(ast.Stmt)
	if !ok || !s.isListed() || declares(stmt) || s.isEmpty() || stmt.End()-stmt.Pos() > 16*maxDonor {
		return nil
	}
	d := &donor{text: source.OneLine(s.text(stmt)), breaks: s.breaksOut(stmt, nil), globals: globalsIn(s.pass, stmt)}
	if len(d.text) > maxDonor {
		return nil
	}
	d.position, d.hash = s.tok.PositionFor(stmt.Pos(), false), hash(0, squeeze(d.text))
	for c := range s.Preorder() {
		if s.skipped[c.Node()] {
			return nil
		}
		switch n := c.Node().(type) {
		case *ast.FuncLit, *ast.ForStmt, *ast.RangeStmt, *ast.LabeledStmt:
			return nil
		case *ast.BranchStmt:
			if n.Label != nil || n.Tok == token.FALLTHROUGH {
				return nil
			}
			d.continues = d.continues || n.Tok == token.CONTINUE
		case *ast.ReturnStmt:
			d.returns = append(d.returns, n)
		case *ast.Ident:
			obj := s.info.Uses[n]
			if obj != nil && obj.Parent() != nil && c.ParentEdgeKind() != edge.SelectorExpr_Sel && !within(stmt, obj.Pos()) && !slices.Contains(d.free, obj) {
				d.free = append(d.free, obj)
			}
		}
	}
	return d
}

// alike reports whether a copied name would mean the same kind of thing.
func alike(a, b types.Object) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *types.PkgName:
		b, ok := b.(*types.PkgName)
		return ok && a.Imported() == b.Imported()
	case *types.Var:
		b, ok := b.(*types.Var)
		return ok && isLocal(a) && isLocal(b) && sameType(a.Type(), b.Type())
	}
	return false
}

// sameType takes the type parameters of two functions for the same if they are spelled alike.
// The type checker has the last word.
func sameType(a, b types.Type) bool {
	return types.Identical(a, b) || isGeneric(a) && isGeneric(b) && a.String() == b.String()
}

func isGeneric(t types.Type) bool {
	switch t := t.(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return t.TypeArgs().Len() > 0
	case interface{ Elem() types.Type }:
		return isGeneric(t.Elem())
	}
	return false
}

func isLocal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Kind() != types.PackageVar && v.Kind() != types.FieldVar
}

// pickDonors ranks donors by a hash of the site and their own text, so that a choice
// survives edits elsewhere, and returns the first few that are valid after stmt.
func (s site) pickDonors(stmt ast.Stmt) []*donor {
	own := source.OneLine(s.text(stmt))
	key := hash(s.opts.Seed, s.decl.key+"\x00"+squeeze(own))
	ranked := slices.Clone(s.candidates())
	slices.SortFunc(ranked, func(a, b *donor) int { return cmp.Compare(mix(key^a.hash), mix(key^b.hash)) })

	// A copy of the return or jump that comes next anyway would change nothing.
	moot := own
	if next, ok := s.NextSibling(); ok && !s.fallsOffEnd(next.Node().(ast.Stmt)) {
		moot = source.OneLine(s.text(next.Node()))
	}
	scope := s.scope()
	var picked []*donor
	for _, d := range ranked {
		taken := d.text == own || d.text == moot || slices.ContainsFunc(picked, func(p *donor) bool { return p.hash == d.hash })
		if !taken && s.fits(d, scope, stmt.End()) {
			if picked = append(picked, d); len(picked) == s.opts.Donors {
				break
			}
		}
	}
	return picked
}

// candidates returns the donors that could fit somewhere in the site's declaration.
func (s site) candidates() []*donor {
	if s.decl.donors == nil {
		names := map[string]bool{}
		for n := range ast.Preorder(s.decl.node) {
			if id, ok := n.(*ast.Ident); ok {
				names[id.Name] = true
			}
		}
		s.decl.donors = []*donor{}
		mayRefer := s.inits.allowed(s.decl.object)
		for _, d := range s.donors {
			if !slices.ContainsFunc(d.free, func(obj types.Object) bool { return isLocal(obj) && !names[obj.Name()] }) && mayRefer(d.globals) {
				s.decl.donors = append(s.decl.donors, d)
			}
		}
	}
	return s.decl.donors
}

func (s site) fits(d *donor, scope *types.Scope, pos token.Pos) bool {
	for _, obj := range d.free {
		if _, here := scope.LookupParent(obj.Name(), pos); !alike(obj, here) {
			return false
		}
	}
	if d.breaks && !s.mayBreak(nil) || d.continues && !s.mayContinue(nil) {
		return false
	}
	sig, _, _ := s.function()
	for _, ret := range d.returns {
		if len(ret.Results) > 1 && len(ret.Results) != sig.Results().Len() {
			return false
		}
		if len(ret.Results) > 0 {
			continue
		}
		for result := range sig.Results().Variables() {
			if _, here := scope.LookupParent(result.Name(), pos); here != result && result.Name() != "_" {
				return false // a bare return needs named results that nothing shadows
			}
		}
	}
	return s.checkStatement(d.text, pos)
}

func hash(seed uint64, text string) uint64 {
	h := fnv.New64a()
	h.Write(binary.LittleEndian.AppendUint64(nil, seed))
	h.Write([]byte(text))
	return h.Sum64()
}

// mix spreads the bits of x, so that each site orders the donors differently.
func mix(x uint64) uint64 {
	for range 2 {
		x = (x ^ x>>31) * 0x9e3779b97f4a7c15
	}
	return x ^ x>>31
}
