package instrument_test

import (
	"fmt"
	"go/token"
	"log"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
)

func ExamplePatch() {
	src := []byte("package p\nvar ok = 1 < 2\n")
	// Mutants come from the pass that analyzer.Mutants returns.
	m := analyzer.Mutant{
		Position: token.Position{Offset: 19}, Original: "1 < 2",
		Edit: analyzer.Edit{Start: 19, End: 24, Text: "1 <= 2"},
	}
	patch, err := instrument.Patch("p.go", src, m)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(patch)
	// Output:
	// --- a/p.go
	// +++ b/p.go
	// @@ -1,2 +1,2 @@
	//  package p
	// -var ok = 1 < 2
	// +var ok = 1 <= 2
}
