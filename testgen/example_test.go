package testgen_test

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/nprog/nprog/testgen"
)

func ExampleFile_Add() {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadTypes}, "../examples/median")
	if err != nil {
		log.Fatal(err)
	}
	api := testgen.NewAPI(pkgs[0].Types, testgen.Options{})
	median := slices.IndexFunc(api.Ops(), func(op testgen.Op) bool { return op.Name == "Median" })
	src, _, err := testgen.File{API: api}.Add([]testgen.Case{{
		Steps: testgen.Sequence{{Op: median, ID: 1, Args: []testgen.Value{{Bits: 1}, {Bits: 3}, {Bits: 2}}}},
		Want:  testgen.Outcome{Steps: [][]testgen.Value{{{Bits: 2}}}},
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
