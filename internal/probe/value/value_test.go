package value_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe/value"
)

type sample struct {
	B bool
	I int8
	U uint64
	F float32
	S string
	Y []byte
	A [2]int
	P *int
	M map[string][]uint16
}

func capture(x any) (value.Value, bool) {
	v := value.Capture(reflect.ValueOf(x))
	return v, !v.Unknown
}

func TestValuesSurviveTheTripToAnotherProcess(t *testing.T) {
	fixture.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[sample]().Draw(t, "sample")
		sent, ok := capture(want)
		if !ok {
			t.Skip("too large")
		}
		var received value.Value
		text, err := json.Marshal(sent)
		if err != nil || json.Unmarshal(text, &received) != nil || value.Compare(sent, received) != 0 {
			t.Fatalf("%s, %v", text, err)
		}
		if got := received.Build(reflect.TypeFor[sample](), nil).Interface(); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v", got)
		}
	})
}

func TestWhatCountsAsTheSame(t *testing.T) {
	one, other := 1, 1
	for _, tt := range []struct {
		a, b any
		same bool
	}{
		{[]float64{math.NaN()}, []float64{-math.NaN()}, true},
		{0.0, math.Copysign(0, -1), true},
		{&one, &other, true},
		{[]int(nil), []int{}, false},
		{map[int]int{1: 2}, map[int]int{2: 1}, false},
		{complex(1, 2), complex(1, 3), false},
	} {
		a, _ := capture(tt.a)
		b, _ := capture(tt.b)
		if got := value.Compare(a, b) == 0; got != tt.same {
			t.Errorf("%v and %v: same is %v", tt.a, tt.b, got)
		}
	}
}

func TestRoundingIsNoDifference(t *testing.T) {
	for _, tt := range []struct {
		a, b  any
		alike bool
	}{
		{[]float64{0.3}, []float64{math.Nextafter(0.3, 1)}, true},
		{float32(0.3), math.Nextafter32(0.3, 1), true},
		{0.3, 0.3000001, false},
		{100000.0, 100001.0, false},
		{math.Inf(1), 1.0, false},
		{int64(1 << 62), int64(1<<62 + 1), false},
	} {
		a, _ := capture(tt.a)
		b, _ := capture(tt.b)
		if got := value.Alike(a, b); got != tt.alike {
			t.Errorf("%v and %v: alike is %v", tt.a, tt.b, got)
		}
	}
}

func TestCycleIsRefused(t *testing.T) {
	type ring struct{ Next *ring }
	r := &ring{}
	r.Next = r
	if _, ok := capture(r); ok {
		t.Error("a cycle was captured")
	}
}

func TestDroppingAStepDropsItsUsers(t *testing.T) {
	use := func(id int) []value.Value { return []value.Value{{Elems: []value.Value{{Ref: value.Result(id, 1)}}}} }
	seq := value.Sequence{{Op: 1, ID: 1}, {Op: 2, ID: 2}, {Op: 3, ID: 3, Args: use(1)}, {Op: 4, ID: 4, Args: use(3)}, {Op: 5, ID: 5, Args: use(2)}}
	want := value.Sequence{{Op: 2, ID: 1}, {Op: 5, ID: 2, Args: use(1)}}
	if got := seq.Keep(func(i int) bool { return i > 0 }); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatVariesDoesNotCount(t *testing.T) {
	outcome := func(a, b int64) value.Outcome {
		return value.Outcome{Steps: [][]value.Value{{value.Int(a), value.Int(b)}}}
	}
	original, steady := value.Common(outcome(1, 2), outcome(7, 2))
	if _, differs := value.Differ(original, outcome(9, 2)); steady || differs {
		t.Errorf("steady %v, differs %v", steady, differs)
	}
	if mark, differs := value.Differ(original, outcome(9, 3)); !differs || mark.View != 1 {
		t.Errorf("mark %v, differs %v", mark, differs)
	}
	if _, differs := value.Differ(value.Outcome{End: value.Panicked, Panic: "a"}, value.Outcome{End: value.Crashed, Panic: "b"}); differs {
		t.Error("the words of a panic count")
	}
}
