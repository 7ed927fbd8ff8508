package contract_test

import (
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/lint"
)

func load(t testing.TB, files string) contract.Package {
	return contract.Loaded(fixture.Load(t, fixture.Module(t, files)), "")
}

func TestErrorsPointIntoTheComment(t *testing.T) {
	// The mark stands before the place of the error.
	clauses := []string{
		"requires n > 0 && §missing",
		"requires  \tn > 0 ==> (forall i := range s: s[i] > §missing)",
		`ensures "é" != §missing`,
		"ensures old(§missing) > 0",
		"ensures exists i := range §missing: i > 0",
		"ensures n > 0 ==> §n",
		"ensures n > 0 §)",
		"ensures n > 0 ==>§",
		"inverse F within §missing",
		"ensures " + strings.Repeat("(", contract.MaxClause) + "§(n",
	}
	src := "package p\n"
	for _, clause := range clauses {
		src += "//nprog:" + strings.Replace(clause, "§", "", 1) + "\n"
	}
	src += "func F(n int, s []int) int { return n }"
	for _, text := range []string{src, "\ufeff" + strings.ReplaceAll(src, "\n", "\r\n")} {
		set := contract.Read(load(t, "-- p.go --\n"+text))
		if len(set.Errors) != len(clauses) {
			t.Fatal(set.Err())
		}
		for i, d := range set.Errors {
			at := set.Position(d.Pos)
			if got, want := fmt.Sprint(at.Line, at.Column), fmt.Sprint(i+2, len("//nprog:")+strings.Index(clauses[i], "§")+1); got != want {
				t.Errorf("%.60s: %q is at %s, want %s", clauses[i], d.Message, got, want)
			}
		}
	}
}

func TestChecksNamePackagesThatTheFileDoesNotImport(t *testing.T) {
	set := contract.Read(load(t, `
-- p.go --
package p
import "example.test/p/q"
//nprog:ensures q.Start().Before(time.Now()) && slices.IsSorted(slices.Collect(q.All())) && list.New() != nil
func F() { q.All() }
-- other.go --
package p
import "container/list"
var _ list.List
-- q/q.go --
package q
import ("iter"; "time")
func Start() (t time.Time) { return }
func All() iter.Seq[int] { return nil }
`))
	fixture.Must(t, set.Err())
	if got := fmt.Sprint(set.Checks[0].Imports); got != "map[list:container/list slices:slices time:time]" {
		t.Error(got)
	}
}

func FuzzClause(f *testing.F) {
	pkg := load(f, "-- p.go --\npackage p\nfunc F(n int, s []float64, m map[string]*int) (int, error) { return n, nil }\nfunc G(n int) int { return n }")
	for _, seed := range []string{
		"n > 0 ==> forall i, x := range s: (exists k := range m: *m[k] == i) || x == old(s)[i]", "G within 1", "f(forall a, b := range",
		"old(old(n)) == len(old(m))", "nprogLet a := 1: a > 0", "func() bool { return true }()", "`a", "n) + (n", "exists _ := range 3: true", "old()",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []contract.Kind{contract.Requires, contract.Ensures, contract.Inverse} {
			set := contract.Read(pkg, contract.Proposal{Target: pkg.Files[0].Decls[0].(*ast.FuncDecl), Kind: kind, Text: text})
			if len(set.Checks)+len(set.Errors) != 1 {
				t.Fatalf("%s %q gives %d checks and %d errors", kind, text, len(set.Checks), len(set.Errors))
			}
			lint.Checks(set, set.Checks...)
			weaver := enforce.Weaver{Support: "check", Place: token.Position.String}
			files, err := weaver.Package(set, os.ReadFile)
			fixture.Must(t, err)
			for name, file := range files {
				if _, err := file.Layout(fixture.Read(t, name)); err != nil {
					t.Fatalf("%s %q is woven into what does not parse: %v", kind, text, err)
				}
			}
		}
	})
}
