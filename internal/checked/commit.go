package checked

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/probe/check"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/store"
)

// twinName keeps what the name of a file says, which the go command reads only up to the first dot, and its place in the order of initialization.
func twinName(name string) string {
	if strings.HasSuffix(name, "_test.go") {
		return name + ".nprog_test.go"
	}
	return name + ".nprog.go"
}

// Commit gives each file with checks a woven twin, which takes its place under the build tag.
func Commit(ctx context.Context, config Config) ([]Change, error) {
	return keep(ctx, config, func(k *keeper) error {
		units, err := k.units(ctx)
		if err != nil {
			return err
		}
		var originals []rewrite
		twins := map[string][]byte{}
		for _, u := range units {
			more, err := u.twins(twins)
			if originals = append(originals, more...); err != nil {
				return err
			}
		}
		if err := k.addSupport(units); err != nil {
			return err
		}
		for _, r := range originals {
			if err := k.generate(twinName(r.name), twins[r.name]); err != nil {
				return err
			}
			if err := store.Replace(r.name, r.old, r.new); err != nil {
				return err
			}
			k.did("Wrote", twinName(r.name))
		}
		for _, l := range k.listed {
			built := paths(l.Dir, l.GoFiles, l.TestGoFiles, l.XTestGoFiles)
			err = errors.Join(err, k.removeTwins(l.Dir, func(name string) bool {
				_, missing := os.Stat(name)
				return twins[name] != nil || missing == nil && !slices.Contains(built, name)
			}))
		}
		if err == nil && len(k.changes) == 0 {
			return errNoChecks
		}
		return err
	})
}

// twins adds the twins of a package, by the name of the original. It returns the originals with their constraints.
func (u unit) twins(into map[string][]byte) (originals []rewrite, err error) {
	down := map[string]int{}
	for _, file := range u.Files {
		name := u.Fset.File(file.FileStart).Name()
		if src, err := u.source(name); err == nil {
			if marked, err := constrain(name, src, without); err == nil {
				down[name] = bytes.Count(marked, []byte("\n")) - bytes.Count(src, []byte("\n"))
			}
		}
	}
	weaver := enforce.Weaver{Support: u.support(), Place: func(pos token.Position) string {
		pos.Line += down[pos.Filename]
		return u.place(pos)
	}}
	woven, err := weaver.Package(u.Set, u.source)
	for _, name := range slices.Sorted(maps.Keys(woven)) {
		r := rewrite{name: name}
		if err == nil {
			r.old, err = u.source(name)
		}
		if err == nil {
			r.new, err = constrain(name, r.old, without)
		}
		if err == nil {
			into[name], err = u.twin(woven[name], r, down[name])
		}
		originals = append(originals, r)
	}
	return originals, err
}

// twin returns the woven copy of a file. It embeds the original, so that it can refuse to run once that has changed.
func (u unit) twin(woven *enforce.File, r rewrite, down int) ([]byte, error) {
	text, err := woven.Layout(r.old)
	if err == nil {
		text, err = woven.Pin(text, r.name, r.old, down)
	}
	if err == nil {
		text, err = constrain(r.name, text, func(e constraint.Expr) constraint.Expr {
			return and(contract.Untagged(e), &constraint.TagExpr{Tag: contract.Tag})
		})
	}
	if err != nil {
		return nil, err
	}
	base, sum := filepath.Base(r.name), check.Sum(string(r.new))
	text = fmt.Appendf([]byte(header+"\n"), "%s\n//go:embed %q\nvar nprogSource%s string\n\nfunc init() { %s.Fresh(%[2]q, nprogSource%[3]s, %[5]q) }\n",
		text, base, check.Sum(base), enforce.Support, sum)
	return enforce.AddImports(text, map[string]string{"_": "embed", enforce.Support: u.support()})
}

func and(x, y constraint.Expr) constraint.Expr {
	if x == nil {
		return y
	}
	return &constraint.AndExpr{X: x, Y: y}
}

// without returns the constraint of a file that has a twin.
func without(e constraint.Expr) constraint.Expr {
	return and(contract.Untagged(e), &constraint.NotExpr{X: &constraint.TagExpr{Tag: contract.Tag}})
}

// constrain changes the build constraint of a file. Nil stands for none.
func constrain(name string, src []byte, change func(constraint.Expr) constraint.Expr) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, src, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return nil, err
	}
	var old constraint.Expr
	start := len(src) - len(bytes.TrimPrefix(src, []byte(source.BOM)))
	e, gap := source.Edit{Start: start, End: start}, strings.Repeat(source.Breaks(string(src[:bytes.IndexByte(src, '\n')+1])), 2)
	for _, group := range file.Comments {
		for _, c := range group.List {
			if constraint.IsPlusBuild(c.Text) {
				return nil, fmt.Errorf("%s: the file has an old // +build line; go fix removes it", fset.Position(c.Pos()))
			}
			if constraint.IsGoBuild(c.Text) && c.Pos() < file.Package {
				e.Start = fset.PositionFor(c.Pos(), false).Offset
				if e.End = e.Start + len(c.Text); old == nil {
					old, err = constraint.Parse(c.Text)
				}
			}
		}
	}
	switch now := change(old); {
	case now != nil && old == nil:
		e.Text = "//go:build " + now.String() + cmp.Or(gap, "\n\n")
	case now != nil:
		e.Text = "//go:build " + now.String()
	case old != nil && bytes.HasPrefix(src[e.End:], []byte(gap)):
		e.End += len(gap)
	}
	return source.Splice(src, e), err
}

// removeTwins removes the twins in a directory, unless stays holds for their originals.
func (k *keeper) removeTwins(dir string, stays func(original string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		twin := filepath.Join(dir, entry.Name())
		stem, _, ok := strings.Cut(entry.Name(), ".nprog")
		name := filepath.Join(dir, stem)
		if !ok || twinName(name) != twin || stays != nil && stays(name) {
			continue
		}
		if text, _ := os.ReadFile(twin); !isOurs(text) {
			continue
		}
		if old, missing := os.ReadFile(name); missing == nil {
			text, err := constrain(name, old, contract.Untagged)
			if err == nil {
				err = store.Replace(name, old, text)
			}
			if err != nil {
				return err
			}
		}
		if err := os.Remove(twin); err != nil {
			return err
		}
		k.did("Removed", twin)
	}
	return err
}
