//go:build sweep

package sweep

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/source"
)

func TestVetIsSilentOnTheStandardLibrary(t *testing.T) {
	loaded, err := gotool.Tool{Dir: ".", Exec: gotool.Plainly}.LoadTests(t.Context(), []string{"std"})
	fixture.Must(t, err)
	graph, err := gotool.Analyze(t.Context(), analyzer.Checks(), loaded)
	fixture.Must(t, err)
	for _, action := range graph.Roots {
		fixture.Must(t, action.Err)
		for _, d := range action.Diagnostics {
			t.Errorf("%s: %s", action.Package.Fset.Position(d.Pos), d.Message)
		}
	}
	t.Logf("%d packages and external tests", len(graph.Roots))
}

// TestChecksWeaveEverywhere puts a check that holds on every function, type, loop and block.
func TestChecksWeaveEverywhere(t *testing.T) {
	var pkgs, checks, refused, suites atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d packages, %d checks woven, %d refused for their locks; %d suites run", pkgs.Load(), checks.Load(), refused.Load(), suites.Load())
	})
	runtime := fixture.Load(t, "../probe/check").Types
	tools := t.TempDir()
	fixture.Must(t, os.CopyFS(tools, os.DirFS(goCommand(t, ".", "list", "-m", "-f={{.Dir}}", "golang.org/x/tools"))))
	for pattern, tr := range map[string]tree{
		"std":   {dir: filepath.Join(goCommand(t, ".", "env", "GOROOT"), "src"), support: "nprogcheck"},
		"./...": {dir: tools, support: "golang.org/x/tools/nprogcheck"},
	} {
		loaded, err := gotool.Tool{Dir: tr.dir, Exec: gotool.Plainly}.Load(t.Context(), []string{pattern})
		fixture.Must(t, err)
		for _, pkg := range loaded {
			if !slices.Equal(pkg.GoFiles, pkg.CompiledGoFiles) || len(pkg.GoFiles) == 0 {
				continue
			}
			t.Run(pkg.PkgPath, func(t *testing.T) {
				t.Parallel()
				w := wovenPackage{pkg, tr.support, runtime}
				sources := withChecks(t, pkg)
				set := contract.Read(w.check(t, sources))
				for _, d := range set.Errors {
					if refused.Add(1); !strings.Contains(d.Message, "lock") {
						t.Errorf("%s: %s", set.Position(d.Pos), d.Message)
					}
				}
				pkgs.Add(1)
				checks.Add(int64(len(set.Checks)))
				spliced := w.weave(t, set, sources)
				if slices.Contains(strings.Fields(tested), pkg.PkgPath) {
					tr.test(t, pkg.PkgPath, spliced)
					suites.Add(1)
				}
			})
		}
	}
}

// withChecks returns the files of a package with directives in them.
func withChecks(t *testing.T, pkg *packages.Package) map[string][]byte {
	sources := map[string][]byte{}
	for i, file := range pkg.Syntax {
		src := read(t, pkg.GoFiles[i])
		var edits []source.Edit
		above := func(n ast.Node, clause string, operands ...string) {
			at := pkg.Fset.PositionFor(n.Pos(), false).Offset
			if first, _ := source.Lines(src, at, at); strings.TrimSpace(string(src[first:at])) == "" {
				text := fmt.Sprintf("//nprog:%s [%d]interface{}{%s}[0] == nil\n%s", clause, len(operands)+1, strings.Join(append([]string{"nil"}, operands...), ", "), src[first:at])
				edits = append(edits, source.Edit{Start: at, End: at, Text: text})
			}
		}
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Body != nil && n.Name.Name != "_" {
					params, results := operandsOf(pkg.TypesInfo.Defs[n.Name].Type().(*types.Signature))
					above(n, "requires", params...)
					above(n, "ensures", results...)
					for _, param := range params[:min(1, len(params))] {
						above(n, "ensures", "old("+param+")", param)
					}
				}
			case *ast.GenDecl:
				if spec, ok := append(n.Specs, nil)[0].(*ast.TypeSpec); ok && len(stack) == 1 && len(n.Specs) == 1 && !spec.Assign.IsValid() {
					if _, ok := spec.Type.(*ast.StructType); ok && spec.Name.Name != "_" {
						above(n, "invariant", "&self")
					}
				}
			case *ast.ForStmt, *ast.RangeStmt:
				above(n, "invariant")
			case *ast.ReturnStmt, *ast.BranchStmt, *ast.DeferStmt:
				if _, labeled := stack[len(stack)-1].(*ast.LabeledStmt); !labeled {
					above(n, "assert")
				}
			}
			return true
		})
		sources[pkg.GoFiles[i]] = source.Splice(src, edits...)
	}
	return sources
}

func operandsOf(sig *types.Signature) (params, results []string) {
	for _, v := range append(slices.Collect(sig.Params().Variables()), sig.Recv()) {
		if v != nil && v.Name() != "" && v.Name() != "_" {
			params = append(params, v.Name())
		}
	}
	for i := range sig.Results().Len() {
		results = append(results, fmt.Sprint("result", i))
	}
	return params, results
}

type wovenPackage struct {
	*packages.Package
	support string
	runtime *types.Package
}

func (w wovenPackage) Import(path string) (*types.Package, error) {
	if path == w.support {
		return w.runtime, nil
	}
	return importer{w.Package}.Import(path)
}

func (w wovenPackage) check(t *testing.T, sources map[string][]byte) contract.Package {
	p := contract.Package{Fset: token.NewFileSet(), Sizes: w.TypesSizes, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{}, Instances: map[*ast.Ident]types.Instance{},
	}}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		// The support is called check here.
		text := strings.Replace(string(sources[name]), "\nimport \""+w.support, "\nimport nprogcheck \""+w.support, 1)
		file, err := parser.ParseFile(p.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		fixture.Must(t, err)
		p.Files = append(p.Files, file)
	}
	var err error
	p.Types, err = (&types.Config{Importer: w, Sizes: w.TypesSizes}).Check(w.PkgPath, p.Fset, p.Files, p.Info)
	fixture.Must(t, err)
	return p
}

// weave type-checks the package as the overlay has it, and as it is laid out to be kept. It returns the first.
func (w wovenPackage) weave(t *testing.T, set *contract.Set, sources map[string][]byte) map[string][]byte {
	weaver := enforce.Weaver{Support: w.support, Place: token.Position.String}
	files, err := weaver.Package(set, func(name string) ([]byte, error) { return sources[name], nil })
	fixture.Must(t, err)
	spliced, kept := maps.Clone(sources), maps.Clone(sources)
	for name, file := range files {
		spliced[name] = file.Splice(sources[name])
		if kept[name], err = file.Layout(sources[name]); err == nil {
			kept[name], err = file.Pin(kept[name], name, sources[name], 0)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		if before, after := strings.Count(string(sources[name]), "//nprog:"), strings.Count(string(kept[name]), "//nprog:"); before != after {
			t.Errorf("%s: %d of %d directives are left", name, after, before)
		}
	}
	w.check(t, spliced)
	w.check(t, kept)
	return spliced
}

func (tr tree) test(t *testing.T, path string, files map[string][]byte) {
	support, err := probe.Checks(enforce.Support)
	fixture.Must(t, err)
	for name, text := range support {
		files[filepath.Join(tr.dir, enforce.Support, name)] = text
	}
	overlay, err := gotool.WriteOverlay(t.TempDir(), files)
	fixture.Must(t, err)
	goCommand(t, tr.dir, "test", "-vet=off", "-short", "-count=1", "-skip=Alloc|MemoryConsumption", overlay.Flag, path)
}
