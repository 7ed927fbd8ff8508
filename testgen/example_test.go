package testgen_test

import (
	"fmt"
	"go/types"
	"log"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/testgen"
)

func ExampleFile_Add() {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadTypes}, "../examples/median")
	if err != nil {
		log.Fatal(err)
	}
	median, err := testgen.NewFunc(pkgs[0].Types.Scope().Lookup("Median").(*types.Func))
	if err != nil {
		log.Fatal(err)
	}
	src, _, err := testgen.File{}.Add([]testgen.Case{{
		Func: median,
		Args: []testgen.Value{{Bits: 1}, {Bits: 3}, {Bits: 2}},
		Want: testgen.Outcome{Values: []testgen.Value{{Bits: 2}}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	_, test, _ := strings.Cut(string(src), ")\n\n")
	fmt.Print(test)
	// Output:
	// func TestMedianRecorded(t *testing.T) {
	// 	tests := []struct {
	// 		a, b, c int
	// 		want    int
	// 	}{
	// 		{a: 1, b: 3, c: 2, want: 2},
	// 	}
	// 	for _, tt := range tests {
	// 		got := median.Median(tt.a, tt.b, tt.c)
	// 		if got != tt.want {
	// 			t.Errorf("Median(%v, %v, %v) = %v, want %v", tt.a, tt.b, tt.c, got, tt.want)
	// 		}
	// 	}
	// }
}
