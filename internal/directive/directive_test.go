package directive_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nprog/nprog/internal/directive"
)

func TestFind(t *testing.T) {
	const src = `//nprog:skip file
package p

// F is documented.
//
//nprog:skip	a function
// More words.
func F() {
	if true { //nprog:skip opens
		F(
		) // NProg:SKIP closes
	}
	//nprog:skip nothing
}

// Not a directive: nprog:skip
var (
	//nprog:other
	v = 1
)
`
	want := []string{
		`skip "file" *ast.File`, `skip "a function" *ast.FuncDecl`, `skip "opens" *ast.IfStmt`,
		`skip "closes" *ast.ExprStmt`, `skip "nothing" <nil>`, `other "" *ast.ValueSpec`,
	}
	for _, text := range []string{src, "\ufeff" + strings.ReplaceAll(src, "\n", "\r\n")} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "p.go", text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, d := range directive.Find(fset, file) {
			got = append(got, fmt.Sprintf("%s %q %T", d.Verb, d.Args, d.Target))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("//nprog:skip why")
	f.Add("// NPROG: ")
	f.Fuzz(func(t *testing.T, comment string) {
		verb, args, ok := directive.Parse(comment)
		if verb2, args2, ok2 := directive.Parse("//nprog:" + verb + " " + args); ok && (!ok2 || verb2 != verb || args2 != args) {
			t.Errorf("%q reads as %q %q, and that as %q %q", comment, verb, args, verb2, args2)
		}
	})
}
