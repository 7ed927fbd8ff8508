package witness

import (
	"context"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"unicode/utf8"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/testgen"
)

// A subject is a function that the search may call.
type subject struct {
	*testgen.Func
	file    *ast.File
	ambient string // what its results depend on besides its arguments
}

func (h *hunt) chooseSubjects(ctx context.Context) error {
	pkg := h.Package.Loaded
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || !decl.Name.IsExported() {
				continue
			}
			fn := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
			name := fn.Name()
			if recv := fn.Signature().Recv(); recv != nil {
				owner := receiverName(recv.Type())
				if name = owner + "." + name; !token.IsExported(owner) {
					continue
				}
			}
			f, unfit := testgen.NewFunc(fn)
			if decl.Recv != nil {
				h.unsearched(name, unfit.Error())
				continue
			}
			e, err := h.effects.OfFunc(ctx, pkg, fn)
			switch {
			case err != nil:
				return err
			case e.Harm != "":
				h.unsearched(name, "it can reach "+e.Harm)
			case unfit != nil:
				h.unsearched(name, unfit.Error())
			default:
				h.subjects = append(h.subjects, &subject{f, file, e.Ambient})
			}
		}
	}
	return nil
}

func receiverName(t types.Type) string {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

func (h *hunt) unsearched(function, reason string) {
	h.Unsearched = append(h.Unsearched, finding.Unsearched{Package: h.Package.Path, Function: function, Reason: reason})
}

func (h *hunt) leaveOut(subjects []*subject, reason string) {
	for _, s := range subjects {
		h.unsearched(s.Name(), reason)
	}
}

// chooseMutants leaves out the appends that would bring harm into a harmless function.
func (h *hunt) chooseMutants(ctx context.Context, mutants []*project.Mutant) (safe []*project.Mutant, _ error) {
	harm := map[token.Position]string{}
	for _, m := range mutants {
		if _, known := harm[m.Donor]; !known && m.Operator == analyzer.Append {
			e, err := h.effects.OfCode(ctx, h.Package.Loaded, statementAt(h.Package.Loaded, m.Donor))
			if err != nil {
				return nil, err
			}
			harm[m.Donor] = e.Harm
		}
		if harm[m.Donor] != "" {
			h.Misses[m] = "not searched: the appended statement can reach " + harm[m.Donor]
		} else {
			safe = append(safe, m)
		}
	}
	return safe, nil
}

func statementAt(pkg *packages.Package, at token.Position) (stmt ast.Node) {
	for _, file := range pkg.Syntax {
		if tok := pkg.Fset.File(file.FileStart); tok.Name() == at.Filename {
			pos := tok.Pos(at.Offset)
			path, _ := astutil.PathEnclosingInterval(file, pos, pos+1)
			for _, n := range path {
				if n.Pos() == pos {
					stmt = n
				}
			}
		}
	}
	return stmt
}

// maxLiteral is the length of the longest text that is used whole in inputs. Longer ones are mostly messages.
const maxLiteral = 32

// literalsOf gathers the constants of a package.
func literalsOf(pkg *packages.Package) (l search.Literals) {
	var texts []string
	for e, tv := range pkg.TypesInfo.Types {
		if tv.Value == nil {
			continue
		}
		switch tv.Value.Kind() {
		case constant.String:
			if text := constant.StringVal(tv.Value); len(text) <= maxLiteral {
				texts = append(texts, text)
			}
		case constant.Int:
			n, exact := constant.Int64Val(tv.Value)
			if exact {
				l.Ints = append(l.Ints, n)
			}
			if lit, ok := e.(*ast.BasicLit); ok && lit.Kind == token.CHAR || isCharacter(tv.Type) {
				if n >= 0 && n <= utf8.MaxRune {
					texts = append(texts, string(rune(n)))
				}
			}
		case constant.Float:
			if f, _ := constant.Float64Val(tv.Value); !math.IsInf(f, 0) {
				l.Floats = append(l.Floats, f)
			}
		}
	}
	l.Ints, l.Floats = distinct(l.Ints), distinct(l.Floats)
	for _, text := range distinct(texts) {
		l.Texts = append(l.Texts, []byte(text))
	}
	return l
}

func isCharacter(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && (basic.Name() == "rune" || basic.Name() == "byte")
}

func distinct[T int64 | float64 | string](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
