package value_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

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
	values, ok := value.Capture([]reflect.Value{reflect.ValueOf(x)})
	return values[0], ok
}

func TestValuesSurviveTheTripToAnotherProcess(t *testing.T) {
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
		if got := received.Build(reflect.TypeFor[sample]()).Interface(); !reflect.DeepEqual(got, want) {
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

func TestCycleIsRefused(t *testing.T) {
	type ring struct{ Next *ring }
	r := &ring{}
	r.Next = r
	if _, ok := capture(r); ok {
		t.Error("a cycle was captured")
	}
}
