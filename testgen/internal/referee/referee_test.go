package referee

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	turn := 0
	one := func() []any { return []any{1} }
	for name, tt := range map[string]struct {
		original, other func() []any
		want            string
	}{
		"same":       {one, one, ""},
		"nan":        {func() []any { return []any{math.NaN()} }, func() []any { return []any{math.NaN()} }, ""},
		"noise":      {func() []any { turn++; return []any{turn} }, func() []any { return []any{0} }, ""},
		"rare noise": {func() []any { turn++; return []any{turn%100 == 0} }, func() []any { return []any{"other"} }, ""},
		"chancy":     {one, func() []any { turn++; return []any{turn % 100} }, ""},
		"arguments":  {func() []any { return []any{1, nprogAfter, 2} }, func() []any { return []any{1, nprogAfter, 3} }, "v1 gives 1 with the arguments left as 3"},
		"error":      {one, func() []any { return []any{nprogError(errors.New("no"))} }, "F(\"x\") = 1, but\n\tv1 gives error(\"no\")"},
		"panic":      {one, func() []any { panic([]int{1}) }, "v1 gives a panic"},
		"endless": {one, func() []any {
			for {
				nprogStep()
			}
		}, nprogSpent},
		"greedy": {one, func() []any {
			for text := "x"; ; text += text {
				nprogStep()
				if len(text) > 1<<30 {
					return one()
				}
			}
		}, nprogSpent},
	} {
		got := nprogCompare("F", []any{"x"}, []string{"F", "v1"}, func(i int) []any { return []func() []any{tt.original, tt.other}[i]() })
		if !strings.HasSuffix(got, tt.want) || (got == "") != (tt.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}
