package switches

import (
	"math"
	"reflect"
	"testing"
)

func FuzzControl(f *testing.F) {
	f.Add(Control{Watch: 3, Stack: 9, Turns: 64, Usual: map[int]Turns{7: 256}, On: []Switch{{1, 2}, {3, 4}}}.String())
	f.Add("1 2 3")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ParseControl(text)
		if err != nil {
			return
		}
		if again, err := ParseControl(c.String()); err != nil || !reflect.DeepEqual(c, again) {
			t.Errorf("%+v reads back as %+v, %v", c, again, err)
		}
	})
}

func TestMayEnd(t *testing.T) {
	for _, tt := range []struct {
		name  string
		sides func(turns int) (any, any)
		want  bool
	}{
		{"stuck", func(int) (any, any) { return 3, 10 }, false},
		{"closing in", func(n int) (any, any) { return n, 100_000_000 }, true},
		{"counting down", func(n int) (any, any) { return uint64(1e9 - n), 0 }, true},
		{"eating a string", func(n int) (any, any) { return string(make([]byte, 9000-n)), "" }, true},
		{"going away", func(n int) (any, any) { return -n, 10 }, false},
		{"too far off", func(n int) (any, any) { return int64(n), int64(math.MaxInt64 / 4096) }, false},
		{"going round 32 bits", func(n int) (any, any) { return int32(-n), 10 }, true},
		{"to and fro", func(n int) (any, any) { return n % 3, 10 }, false},
		{"not numbers", func(int) (any, any) { return new(int), true }, false},
	} {
		h := history{turns: 4096}
		for _, n := range []int{1024, 2048, 4096} {
			h.gauges = append(h.gauges, Read(tt.sides(n)))
		}
		if got := h.mayEnd(); got != tt.want {
			t.Errorf("%s: mayEnd = %v", tt.name, got)
		}
	}
}
