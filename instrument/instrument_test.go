package instrument_test

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"
	"pgregory.net/rapid"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/fixture"
)

func load(t *testing.T, src string) (*packages.Package, []analyzer.Mutant) {
	t.Helper()
	dir := fixture.Module(t, "")
	fixture.Write(t, filepath.Join(dir, "p.go"), []byte(src))
	pkg := fixture.Load(t, dir)
	return pkg, fixture.Analyze[*analyzer.Result](t, analyzer.Mutants(analyzer.Options{Operators: analyzer.Operators(), Donors: 8, Pointless: true}), pkg).Mutants
}

type importer map[string]*packages.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path].Types, nil }

func typeCheck(pkg *packages.Package, src []byte) error {
	file, err := parser.ParseFile(pkg.Fset, "p.go", src, 0)
	if err == nil {
		_, err = (&types.Config{Importer: importer(pkg.Imports)}).Check("p", pkg.Fset, []*ast.File{file}, nil)
	}
	return err
}

func asWindowsSavesIt(src string) string {
	return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(src, "\n"), "\n", "\r\n")
}

func TestEveryMutantCompilesAndDiffers(t *testing.T) {
	_, plain, _ := strings.Cut(fixture.Awkward, "-- p.go --\n")
	for name, src := range map[string]string{"plain": plain, "windows": asWindowsSavesIt(plain)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pkg, mutants := load(t, src)
			seen, operators := map[string]bool{src: true}, map[analyzer.Operator]bool{}
			for _, m := range mutants {
				spliced, err := instrument.Splice([]byte(src), m)
				fixture.Must(t, err)
				applied, err := instrument.Apply([]byte(src), m)
				fixture.Must(t, err)
				for _, text := range [][]byte{spliced, applied} {
					if err := typeCheck(pkg, text); err != nil {
						t.Errorf("%s %s %q: %v", m.Position, m.Operator, m.Edit.Text, err)
					}
					if !bytes.Contains(text, []byte("// Tour returns")) || bytes.Contains(text, []byte("\r\n")) != (name == "windows") {
						t.Errorf("%s %s: lost a comment or changed line ends", m.Position, m.Operator)
					}
				}
				if seen[string(spliced)] || bytes.Count(spliced, []byte("\n")) != strings.Count(src, "\n") {
					t.Errorf("%s %s %q: a duplicate, or lines have moved", m.Position, m.Operator, m.Edit.Text)
				}
				seen[string(spliced)], operators[m.Operator] = true, true
			}
			if len(operators) != len(analyzer.Operators()) {
				t.Errorf("the sample exercises only %v", operators)
			}
		})
	}
}

func TestMutantsCompileTogether(t *testing.T) {
	t.Parallel()
	_, plain, _ := strings.Cut(fixture.Awkward, "-- p.go --\n")
	for _, src := range []string{plain, asWindowsSavesIt(plain)} {
		pkg, mutants := load(t, src)
		mutants = slices.DeleteFunc(mutants, func(m analyzer.Mutant) bool { return m.Operator == analyzer.Constant })
		deletes := slices.DeleteFunc(slices.Clone(mutants), func(m analyzer.Mutant) bool { return m.Operator != analyzer.Delete })
		fixture.Seed(t)
		rapid.Check(t, func(t *rapid.T) {
			var chosen []analyzer.Mutant
			for _, m := range rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(mutants), rapid.SampledFrom(deletes)), 20, 80).Draw(t, "mutants") {
				if !slices.ContainsFunc(chosen, func(other analyzer.Mutant) bool { return instrument.Overlap(m, other) }) {
					chosen = append(chosen, m)
				}
			}
			changed, err := instrument.ApplyAll(pkg.Types, map[string][]byte{pkg.GoFiles[0]: []byte(src)}, chosen)
			if err != nil {
				t.Fatal(err)
			}
			text := changed[pkg.GoFiles[0]]
			if err := typeCheck(pkg, text); err != nil || string(text) == src || bytes.Contains(text, []byte("\r\n")) != (src != plain) {
				t.Fatalf("%v in\n%s", err, text)
			}
		})
	}
}

func TestGitAppliesPatches(t *testing.T) {
	t.Parallel()
	src := asWindowsSavesIt("package p\n\nimport \"fmt\"\n\nfunc F(n int) {\n\tfmt.Println(n)\n}\nfunc G(n int) int { return n + 1 }")
	pkg, mutants := load(t, src)
	name := pkg.GoFiles[0]
	for _, m := range mutants {
		fixture.Write(t, name, []byte(src))
		patch, err := instrument.Patch("p.go", []byte(src), m)
		fixture.Must(t, err)
		git := exec.CommandContext(t.Context(), "git", "apply", "--whitespace=nowarn")
		git.Dir, git.Stdin = filepath.Dir(name), strings.NewReader(patch)
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s\n%s", err, out, patch)
		}
		want, err := instrument.Splice([]byte(src), m)
		fixture.Must(t, err)
		if got := fixture.Read(t, name); !bytes.Equal(got, want) {
			t.Errorf("the patch gives %q, want %q", got, want)
		}
	}
}

func TestApply(t *testing.T) {
	t.Parallel()
	const src = `package p

import (
	"fmt"
	"os"
)

// F is documented.
func F(n int) int {
	// Above.
	if n < 0 {
		// Inside.
		fmt.Println(n)
	}

	n *= 2 // Beside.
	return n + os.Getpid()
}
`
	_, mutants := load(t, src)
	for _, tt := range []struct {
		original, edit string
		changes        []string
	}{
		{"if n < 0", "\n\n\n", []string{"\t\"fmt\"\n", "", "\tif n < 0 {\n\t\t// Inside.\n\t\tfmt.Println(n)\n\t}\n", "\t// Inside.\n"}},
		{"n *= 2", "", []string{"n *= 2 // Beside.", "// Beside."}},
		{"n *= 2", "; fmt.Println(n)", []string{"// Beside.\n", "// Beside.\n\tfmt.Println(n)\n"}},
		{"n + os", "0", []string{"\t\"os\"\n", "", "n + os.Getpid()", "0"}},
	} {
		var got []byte
		for _, m := range mutants {
			if strings.HasPrefix(m.Original, tt.original) && m.Edit.Text == tt.edit {
				var err error
				got, err = instrument.Apply([]byte(src), m)
				fixture.Must(t, err)
			}
		}
		if diff := cmp.Diff(strings.NewReplacer(tt.changes...).Replace(src), string(got)); diff != "" {
			t.Errorf("%q to %q (-want +got):\n%s", tt.original, tt.edit, diff)
		}
	}
	if _, err := instrument.Apply([]byte("\n"+src), mutants[0]); err == nil {
		t.Error("a mutant was applied to a file that has changed")
	}
}
