//go:build sweep

package sweep

import (
	"fmt"
	"go/parser"
	"go/types"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/gotool"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/weave"
)

// tested lists the packages whose own tests are run on the woven source, with every switch off.
const tested = `archive/tar compress/bzip2 compress/lzw container/heap container/list container/ring encoding/ascii85
	encoding/asn1 encoding/base32 encoding/csv encoding/pem encoding/xml flag go/build/constraint go/constant go/scanner
	go/token hash/adler32 hash/crc64 hash/fnv html image/color math/cmplx mime/quotedprintable net/mail net/url
	text/scanner text/tabwriter text/template/parse
	golang.org/x/tools/container/intsets golang.org/x/tools/cover golang.org/x/tools/benchmark/parse
	golang.org/x/tools/go/ast/astutil golang.org/x/tools/go/cfg golang.org/x/tools/present golang.org/x/tools/txtar`

type totals struct{ packages, mutants, hostless, refused, patches, tested atomic.Int64 }

func TestSweep(t *testing.T) {
	var sum totals
	t.Cleanup(func() {
		t.Logf("%d packages, %d mutants; %d have no host, and the compiler refused the switch of %d; %d patches type-checked; %d suites run",
			sum.packages.Load(), sum.mutants.Load(), sum.hostless.Load(), sum.refused.Load(), sum.patches.Load(), sum.tested.Load())
	})
	t.Run("std", func(t *testing.T) {
		src := filepath.Join(goCommand(t, ".", "env", "GOROOT"), "src")
		tree{src, "nprogsupport", &sum}.sweep(t, "std")
	})
	t.Run("tools", func(t *testing.T) {
		// Files in the module cache cannot be overlaid.
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(goCommand(t, ".", "list", "-m", "-f={{.Dir}}", "golang.org/x/tools"))); err != nil {
			t.Fatal(err)
		}
		tree{dir, "golang.org/x/tools/nprogsupport", &sum}.sweep(t, "./...")
	})
}

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

type tree struct {
	dir, support string
	sum          *totals
}

func (tr tree) sweep(t *testing.T, pattern string) {
	below := strings.Fields(goCommand(t, ".", "list", "-deps", "../probe/switches"))
	for path := range strings.FieldsSeq(goCommand(t, tr.dir, "list", "-f={{if .GoFiles}}{{.ImportPath}}{{end}}", pattern)) {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			tool := gotool.Tool{Dir: tr.dir, Exec: gotool.Plainly}
			loaded, err := tool.Load(t.Context(), []string{path})
			if err != nil || loaded[0].IllTyped {
				t.Fatal(err, loaded)
			}
			graph, err := checker.Analyze([]*analysis.Analyzer{analyzer.Mutants(analyzer.Options{Operators: analyzer.Operators(), Donors: 2, Pointless: true})}, loaded, nil)
			if err != nil || graph.Roots[0].Err != nil {
				t.Fatal(err, graph.Roots[0].Err)
			}
			mutants := graph.Roots[0].Result.(*analyzer.Result).Mutants
			tr.sum.packages.Add(1)
			tr.sum.mutants.Add(int64(len(mutants)))
			tr.checkPatches(t, loaded[0], mutants)

			overlay := tr.build(t, path, mutants, slices.Contains(below, path))
			if slices.Contains(strings.Fields(tested), path) {
				goCommand(t, tr.dir, "test", "-vet=off", "-short", "-count=1", overlay, path)
				tr.sum.tested.Add(1)
			}
		})
	}
}

// build compiles a package with its switches, as often as it takes, and returns the flag of the overlay.
func (tr tree) build(t *testing.T, path string, mutants []analyzer.Mutant, bare bool) string {
	byFile, hosted := map[string][]*analyzer.Mutant{}, 0
	for i, m := range mutants {
		if m.Host.Kind != analyzer.NoHost {
			byFile[m.Position.Filename], hosted = append(byFile[m.Position.Filename], &mutants[i]), hosted+1
		}
	}
	omitted := weave.Omissions{}
	for attempt := 1; ; attempt++ {
		var files []weave.File
		for _, name := range slices.Sorted(maps.Keys(byFile)) {
			files = append(files, weave.File{Name: name, Source: read(t, name), Mutants: byFile[name], Omit: omitted[name]})
		}
		assigned := map[*analyzer.Mutant]switches.Switch{}
		woven, err := (&weave.Weaver{Switches: tr.support + "/switches"}).Package(files, assigned)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(woven, tr.supportFiles(t, bare))
		overlay, err := gotool.WriteOverlay(t.TempDir(), woven)
		if err != nil {
			t.Fatal(err)
		}
		// Optimizing finds no errors, and takes most of the time.
		cmd := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, "-gcflags=-e -N -l -dwarf=false", overlay.Flag, path)
		cmd.Dir = tr.dir
		out, err := cmd.CombinedOutput()
		if err == nil {
			tr.sum.hostless.Add(int64(len(mutants) - hosted))
			tr.sum.refused.Add(int64(hosted - len(assigned)))
			return overlay.Flag
		}
		lines := strings.Split(overlay.Undo(string(out)), "\n")
		t.Logf("attempt %d:\n%s", attempt, strings.Join(lines[:min(len(lines), 8)], "\n"))
		if !omitted.Add(overlay.Undo(string(out)), tr.dir, woven, attempt) {
			t.Fatal("it does not compile")
		}
	}
}

// supportFiles returns package switches. A package that it imports gets only its bare part, which imports nothing.
func (tr tree) supportFiles(t *testing.T, bare bool) map[string][]byte {
	home := t.TempDir()
	for name, text := range map[string]string{switches.ControlFile: switches.Control{}.String(), switches.TraceFile: ""} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	support, err := probe.Files(tr.support, home)
	if err != nil {
		t.Fatal(err)
	}
	if bare {
		support = map[string][]byte{
			"switches/switches.go": support["switches/switches.go"],
			"switches/read.go":     []byte("package switches\nfunc Read(...any) (g Gauge) { return }\nfunc Enter(...any) {}\n"),
		}
	}
	files := map[string][]byte{}
	for name, text := range support {
		files[filepath.Join(tr.dir, "nprogsupport", name)] = text
	}
	return files
}

// checkPatches type-checks a few mutants alone, since a switch hides what a removal orphans.
func (tr tree) checkPatches(t *testing.T, pkg *packages.Package, mutants []analyzer.Mutant) {
	left := map[string]int{"repaired": 4, "other": 4}
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(mutants)) {
		m, kind := mutants[i], "other"
		if len(m.Repairs) > 0 {
			kind = "repaired"
		}
		if left[kind]--; left[kind] < 0 {
			continue
		}
		if err := typeCheck(pkg, m, read(t, m.Position.Filename)); err != nil {
			t.Errorf("%s: %s of %.60q: %v", m.Position, m.Operator, m.Original, err)
		}
		tr.sum.patches.Add(1)
	}
}

func typeCheck(pkg *packages.Package, m analyzer.Mutant, src []byte) error {
	for _, write := range []func([]byte, analyzer.Mutant) ([]byte, error){instrument.Splice, instrument.Apply} {
		text, err := write(src, m)
		if err != nil {
			return err
		}
		files := slices.Clone(pkg.Syntax)
		i := slices.Index(pkg.CompiledGoFiles, m.Position.Filename)
		if files[i], err = parser.ParseFile(pkg.Fset, m.Position.Filename, text, parser.SkipObjectResolution); err != nil {
			return err
		}
		conf := types.Config{Importer: importer{pkg}, Sizes: pkg.TypesSizes}
		if _, err := conf.Check(pkg.PkgPath, pkg.Fset, files, nil); err != nil {
			return err
		}
	}
	return nil
}

type importer struct{ *packages.Package }

func (i importer) Import(path string) (*types.Package, error) {
	if imported := i.Imports[path]; imported != nil {
		return imported.Types, nil
	}
	return nil, fmt.Errorf("%s is not imported", path)
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
