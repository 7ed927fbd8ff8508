package search

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// mutated stands for woven code: it counts a step, and says whether the one mutant is on.
func mutated() bool {
	switches.Step(0)
	return switches.At(0) != 0
}

func attack(t *testing.T, observe any) (witness string, explored, attacked Report) {
	t.Helper()
	job := Job{
		Package: reflect.TypeFor[Job]().PkgPath(), Sites: 1, Effort: 4000, Literals: Literals{Ints: []int64{1000}, Texts: [][]byte{[]byte("key")}},
		Tasks: []Task{{Kind: Explore}, {Kind: Attack, Switch: switches.Switch{Choice: 1}}},
	}
	var reports []Report
	if err := Run(job, []Func{{"F", observe}}, func(r Report) error { reports = append(reports, r); return nil }); err != nil {
		t.Fatal(err)
	}
	for _, c := range reports[1].Calls {
		for i, arg := range c.Args {
			witness += fmt.Sprintf("%#v ", arg.Build(reflect.TypeOf(observe).In(i)))
		}
	}
	return strings.TrimSpace(witness), reports[0], reports[1]
}

func TestWitnessesAreFoundAndShrunk(t *testing.T) {
	type box struct{ W, H uint8 }
	for want, observe := range map[string]any{
		`1000`:                           func(n int) bool { return n > 1000 || mutated() && n == 1000 },
		`"key" "key"`:                    func(a, b string) bool { return mutated() && a == b && strings.Contains(a, "key") },
		`[]int{0, 0, 0}`:                 func(s []int) bool { return mutated() && len(s) > 2 },
		`map[string]bool{"":true}`:       func(m map[string]bool) bool { return mutated() && m[""] },
		`&search.box{W:0x0, H:0x4}`:      func(b *box) bool { return mutated() && b != nil && b.H > 3 },
		`-1`:                             func(f float64) bool { return mutated() && f < 0 },
		`""` + " " + `false` + " " + `7`: func(_ string, _ bool, n int8) int8 { return 1 / map[bool]int8{false: 1}[mutated() && n >= 7] },
	} {
		if got, _, _ := attack(t, observe); got != want {
			t.Errorf("the witness is %s, want %s", got, want)
		}
	}
}

func TestNoWitnessFromChance(t *testing.T) {
	got, _, r := attack(t, func(int) (keys []int) {
		mutated()
		for k := range map[int]bool{1: true, 2: true} {
			keys = append(keys, k)
		}
		return keys
	})
	if got != "" || !r.Unsteady {
		t.Errorf("witness %q, unsteady %v", got, r.Unsteady)
	}
}

func TestRunawayThatRecovers(t *testing.T) {
	got, _, _ := attack(t, func(n int) int {
		for mutated() && n > 1 {
			func() {
				defer func() { _ = recover() }()
				switches.Step(1)
			}()
		}
		return n
	})
	if got != "2" {
		t.Errorf("the witness is %q, want 2", got)
	}
}

func TestCrashesNeedReasonableArguments(t *testing.T) {
	_, r, _ := attack(t, func(p *int, s []int) int {
		mutated()
		n := *p
		return n + s[0]
	})
	if len(r.Crashes) != 1 || !strings.HasPrefix(r.Crashes[0].Panic, "index out of range") {
		t.Errorf("crashes: %+v", r.Crashes)
	}
}

// What the search tries must be what it reports: each input has to be a value of its type, just as it stands.
func TestInputsAreCanonical(t *testing.T) {
	type tree struct {
		Kids []*tree
		Tags map[int8]float32
		C    complex64
		A    [2]uint16
		F    func()
	}
	types := []reflect.Type{reflect.TypeFor[tree](), reflect.TypeFor[[]byte]()}
	rapid.Check(t, func(t *rapid.T) {
		g := generator{rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		check := func(args []value.Value) bool {
			again, _ := value.Capture([]reflect.Value{args[0].Build(types[0]), args[1].Build(types[1])})
			if value.CompareAll(args, again) != 0 {
				t.Fatalf("%v builds %v", args, again)
			}
			return false
		}
		args := []value.Value{value.Zero(types[0]), value.Zero(types[1])}
		for range 40 {
			args = g.vary(types, args, args)
			check(args)
		}
		simplerArgs(types, args, check)
	})
}
