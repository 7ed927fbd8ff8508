package search

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/probe/value"
)

// mutated stands for woven code: it counts a step, and says whether the one mutant is on.
func mutated() bool {
	switches.Step(0)
	return switches.At(0) != 0
}

// attackAPI explores an API and attacks its mutant. It spells the witness as names and arguments.
func attackAPI(t *testing.T, api API) (witness string, attacked Report) {
	t.Helper()
	job := Job{Package: reflect.TypeFor[Job]().PkgPath(), Sites: 1, Effort: 4000, Literals: Literals{Ints: []int64{1000}, Texts: [][]byte{[]byte("key")}}}
	for i := range api.Ops {
		job.Tasks = append(job.Tasks, Task{Kind: Begin, Op: i})
	}
	job.Tasks = append(job.Tasks, Task{Kind: Explore}, Task{Kind: Attack, Switch: switches.Switch{Choice: 1}})
	err := Run(job, api, nil, func(r Report) error {
		if r.Bug != "" {
			t.Fatal(r.Bug)
		}
		attacked = r
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, in := range attacked.Inputs {
		for _, step := range in.Steps {
			witness += api.Ops[step.Op].Name
			for i, arg := range step.Args {
				if !arg.HasRef() {
					witness += fmt.Sprintf(" %#v", arg.Build(reflect.TypeOf(api.Ops[step.Op].Do).In(i), nil))
				}
			}
		}
	}
	return strings.TrimSpace(witness), attacked
}

func attack(t *testing.T, f any) (witness string, attacked Report) {
	t.Helper()
	return attackAPI(t, API{Ops: []Op{{Do: f, Views: string(ValueView), Traits: Own}}})
}

func TestSequenceIsFoundAndShrunk(t *testing.T) {
	type stack struct{ items []int }
	got, _ := attackAPI(t, API{Objects: []any{(**stack)(nil)}, Ops: []Op{
		{Name: "New", Views: "-", Traits: Own, Do: func() *stack { return &stack{} }},
		{Name: ", Push", Traits: Own | Method, Do: func(s *stack, n int) { s.items = append(s.items, n) }},
		{Name: ", Clear", Traits: Own | Method, Do: func(s *stack) {
			if !mutated() || len(s.items) < 2 {
				s.items = nil
			}
		}},
		{Name: ", Len", Views: "v", Traits: Own | Method | Look, Do: func(s *stack) int { return len(s.items) }},
	}})
	if want := "New, Push 0, Push 0, Clear, Len"; got != want {
		t.Errorf("the witness is %s, want %s", got, want)
	}
}

func TestOperandsLeadTheWay(t *testing.T) {
	got, _ := attack(t, func(n int, s string) bool {
		return (!switches.Comparing || switches.Ints(1, switches.Int(3*n+5), 94016)) && 3*n+5 == 94016 &&
			(!switches.Comparing || switches.Texts(2, switches.Text(s), "magic")) && s == "magic" && mutated()
	})
	if want := `31337 "magic"`; got != want {
		t.Errorf("the witness is %s, want %s", got, want)
	}
}

func TestBlockedMutant(t *testing.T) {
	got, r := attack(t, func(n int) int {
		if mutated() && n == 1 {
			<-make(chan int)
		}
		return n
	})
	if got != "1" || r.Evidence[0] != Slow {
		t.Errorf("witness %q, evidence %v", got, r.Evidence)
	}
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
		if got, _ := attack(t, observe); got != want {
			t.Errorf("the witness is %s, want %s", got, want)
		}
	}
}

func TestNoWitnessFromChance(t *testing.T) {
	got, r := attack(t, func(int) (keys []int) {
		mutated()
		for k := range map[int]bool{1: true, 2: true} {
			keys = append(keys, k)
		}
		return keys
	})
	if got != "" || r.Tally.Unsteady == 0 {
		t.Errorf("witness %q, unsteady %v", got, r.Tally.Unsteady)
	}
}

func TestRunawayThatRecovers(t *testing.T) {
	got, _ := attack(t, func(n int) int {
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

// What the search tries must be what it reports: each input has to be a value of its type, just as it stands.
func TestInputsAreCanonical(t *testing.T) {
	type tree struct {
		Kids []*tree
		Tags map[int8]float32
		C    complex64
		A    [2]uint16
		F    func()
	}
	c := newCatalog(API{Ops: []Op{{Do: func(tree, []byte) {}, Traits: Own}}}, nil)
	fixture.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		g := generator{catalog: c, corpus: newCorpus(nil), wild: true, rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		check := func(typ reflect.Type, v value.Value) bool {
			if again := value.Capture(v.Build(typ, nil)); !again.Unknown && value.Compare(v, again) != 0 {
				t.Fatalf("%v builds %v", v, again)
			}
			return false
		}
		seq := g.calling(value.Step{})
		for range 15 {
			if varied := g.vary(seq, seq, []hint{{have: 1, want: 300}}); len(varied) > 0 {
				seq = varied
			}
			for i, arg := range seq[0].Args {
				check(c.ops[0].params[i], arg)
			}
		}
		c.simpler(c.ops[0].params[0], seq[0].Args[0], func(v value.Value) bool { return check(c.ops[0].params[0], v) })
	})
}
