package testgen_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/format"
	"go/types"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/probe/search"
	"github.com/nprog/nprog/internal/probe/value"
	"github.com/nprog/nprog/testgen"
)

// The package is named after an import that its tests need.
const subject = `
-- p.go --
package reflect

import (
	"errors"
	"io"
	"math"
	"time"
)

type Level int
const ( Low Level = iota; High )
type Node struct { Name string; Next *Node; Weight *float32; Hook func() }
type Version struct { Major int; rest string }
func (v *Version) String() string { return "v" + v.rest }

func Add(a, b int) int { return a + b }
func Parse(s string) (*Version, error) {
	if s == "" { return nil, errors.New("no \"text\"") }
	return &Version{len(s), s}, nil
}
func Root(xs ...float64) (roots []float64, ok bool) {
	for _, x := range xs { roots = append(roots, math.Sqrt(x)) }
	return roots, true
}
func Clear(m map[string][]byte, l Level, d time.Duration) { clear(m) }
func Length(n *Node, r rune) any { return len(n.Name) }
func Must(ok bool) int { panic("never") }

func Generic[T any](T) int { return 0 }
func Reader(io.Reader) int { return 0 }
func Channel(chan int) {}
func Unsatisfiable[T interface{ Odd() }](T) {}
type hidden struct{}
func Hidden(hidden) {}
func Refused() {}
func Check() (warn, err error) { return }
type Door struct{ Open bool }
func (*Door) Lock() {}
func (*Door) Unlock() {}
func Shut(*Door) bool { return true }
`

func values(list ...any) (copies []testgen.Value) {
	for _, x := range list {
		copies = append(copies, value.Capture(reflect.ValueOf(x)))
	}
	return copies
}

type subjects struct {
	*testing.T
	dir string
	api *testgen.API
}

func load(t *testing.T) subjects {
	dir := fixture.Module(t, subject)
	refuse := func(obj types.Object) string { return map[string]string{"Refused": "not this one"}[obj.Name()] }
	return subjects{t, dir, testgen.NewAPI(fixture.Load(t, dir).Types, testgen.Options{Refuse: refuse})}
}

// then adds a call to a case.
func (s subjects) then(c testgen.Case, name string, args []testgen.Value, want ...any) testgen.Case {
	op := slices.IndexFunc(s.api.Ops(), func(o testgen.Op) bool { return o.Name == name })
	if op < 0 {
		s.Fatalf("no operation is called %s", name)
	}
	c.Steps, c.Want.Steps = append(c.Steps, testgen.Step{Op: op, ID: len(c.Steps) + 1, Args: args}), append(c.Want.Steps, values(want...))
	return c
}

func (s subjects) call(name string, args []testgen.Value, want ...any) testgen.Case {
	return s.then(testgen.Case{}, name, args, want...)
}

func (s subjects) add(src []byte, cases ...testgen.Case) []byte {
	s.Helper()
	out, _, err := testgen.File{API: s.api, Name: "p_nprog_test.go", Source: src}.Add(cases)
	fixture.Must(s, err)
	return out
}

func (s subjects) test(src []byte) (string, error) {
	fixture.Write(s, filepath.Join(s.dir, "p_nprog_test.go"), src)
	return fixture.Go(s, s.dir, "test", "-vet=all")
}

func TestWrittenTestsPassAndCanFail(t *testing.T) {
	t.Parallel()
	s := load(t)
	type node struct {
		Name   string
		Next   *node
		Weight *float32
		Hook   func()
	}
	must := s.call("Must", values(true))
	must.Want = testgen.Outcome{End: value.Panicked, Panic: "never"}
	described := map[string]testgen.Case{
		`Add(1, -2) = -1`:                         s.call("Add", values(1, -2), -1),
		`Parse("") = (nil, error("no \"text\""))`: s.call("Parse", values(""), true, `no "text"`),
		"version, _ := Parse(\"`\\xff\"); version.String() = \"v`\\xff\"": s.then(s.call("Parse", values("`\xff"), false, ""),
			"Version.String", []testgen.Value{{Ref: value.Result(1, 0)}}, "v`\xff"),
		`Root(-1, math.Inf(1)) = ([]float64{math.NaN(), math.Inf(1)}, true)`: s.call("Root", values([]float64{-1, math.Inf(1)}),
			[]float64{math.NaN(), math.Inf(1)}, true, []float64{-1, math.Inf(1)}),
		`Clear(map[string][]byte{"a": []byte("b"), "c": {0}}, High, time.Second) = no value, with m changed to map[string][]byte{}`: s.call("Clear",
			values(map[string][]byte{"a": []byte("b"), "c": {0}}, 1, int64(1e9)), map[string][]byte{}),
		`Length(&Node{Name: "n", Next: &Node{Weight: func() *float32 { v := float32(0.1); return &v }()}}, 'é') = 1`: s.call("Length",
			values(&node{Name: "n", Next: &node{Weight: new(float32(0.1))}}, 'é'), "1"),
		`Must(true) = panic("never")`: must,
	}
	var cases []testgen.Case
	for want, c := range described {
		if got := strings.Join(s.api.Statements(c.Steps), "; ") + " = " + s.api.Describe(c.Steps, c.Want); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		cases = append(cases, c)
	}
	src := s.add(nil, cases...)
	if tidy, err := format.Source(src); err != nil || !bytes.Equal(tidy, src) {
		t.Errorf("not formatted: %v", err)
	}
	if out, err := s.test(src); err != nil {
		t.Fatalf("%s\n%s", out, src)
	}

	code := filepath.Join(s.dir, "p.go")
	fixture.Write(t, code, []byte(strings.NewReplacer(
		"a + b", "a - b", `"v" +`, `"w" +`, "math.Sqrt", "math.Abs", "clear(m)", "", "len(n.Name)", "0", `panic("never")`, "return 0",
	).Replace(string(fixture.Read(t, code)))))
	if out, _ := s.test(src); strings.Count(out, "--- FAIL") != len(cases)-1 || !strings.Contains(out, "Add(1, -2) = 3, want -1") {
		t.Errorf("with every function broken:\n%s", out)
	}
}

func TestVariableInAnotherPlaceMakesAnotherTest(t *testing.T) {
	t.Parallel()
	s := load(t)
	two, sum := values(2)[0], testgen.Value{Ref: value.Result(1, 0)}
	src := s.add(nil, s.then(s.call("Add", values(1, 2), 3), "Add", []testgen.Value{sum, two}, 5), s.then(s.call("Add", values(1, 2), 3), "Add", []testgen.Value{two, sum}, 5))
	if out, err := s.test(src); err != nil || bytes.Count(src, []byte("func Test")) != 2 {
		t.Errorf("%s\n%s", out, src)
	}
}

func TestHarnessCompiles(t *testing.T) {
	t.Parallel()
	s := load(t)
	support, err := probe.Files("example.test/p/support", s.dir)
	fixture.Must(t, err)
	for name, text := range support {
		fixture.Write(t, filepath.Join(s.dir, "support", name), text)
	}
	harness, err := s.api.Harness("example.test/p/support/search", func(name string) bool { return name == "testing" })
	fixture.Must(t, err)
	job, err := json.Marshal(search.Job{Tasks: []search.Task{{Kind: search.Replay}}, Witnesses: []search.Input{{Steps: s.call("Add", values(2, 3)).Steps}}})
	fixture.Must(t, err)
	for i, text := range harness {
		fixture.Write(t, filepath.Join(s.dir, strconv.Itoa(i)+"_test.go"), text)
	}
	for name, text := range map[string]string{
		"other_test.go": "package reflect_test\nvar testing int\n", "control": "0 0 0 0 0", "trace": "", "reports": "", "trail": "", "job": string(job),
	} {
		fixture.Write(t, filepath.Join(s.dir, name), []byte(text))
	}
	fixture.MustGo(t, s.dir, "test")
	if got := string(fixture.Read(t, filepath.Join(s.dir, "reports"))); !strings.Contains(got, `"steps":[[{"b":5}]]`) {
		t.Errorf("Add(2, 3) is reported as %s", got)
	}
}

func TestUnfitFunctions(t *testing.T) {
	t.Parallel()
	s := load(t)
	want := []testgen.Omission{
		{Name: "Unsatisfiable", Reason: "no type at hand satisfies its constraints"},
		{Name: "Refused", Reason: "not this one"},
		{Name: "Channel", Reason: "it takes chan int, which nothing safe to call returns"},
		{Name: "Hidden", Reason: "it takes hidden, which nothing safe to call returns"},
	}
	if got := s.api.Omitted(); !slices.Equal(got, want) {
		t.Errorf("omitted: %q", got)
	}
}

// The sample is a file of format 1 after a user has been at it.
func TestAddingKeepsWhatIsThere(t *testing.T) {
	t.Parallel()
	s := load(t)
	sample := fixture.Read(t, "testdata/format1.txt")
	old := s.call("Add", values(1, 2), 3)
	if got := s.add(sample, old); !bytes.Equal(got, sample) {
		t.Errorf("a known case changed the file:\n%s", got)
	}
	cases := []testgen.Case{old, s.call("Add", values(5, 5), 10), s.call("Root", values([]float64{4}), []float64{2}, true, []float64{4})}
	got := s.add(sample, cases...)
	rest := string(got)
	for line := range strings.Lines(string(sample)) {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("lost %q:\n%s", line, got)
		}
	}
	if strings.Count(string(got), "func TestAdd") != 1 || !strings.Contains(string(got), "{a: 5, b: 5, want: 10},") || !strings.Contains(string(got), "TestRootRecorded2") {
		t.Errorf("a row should join the table of Add, and not the changed one of Root:\n%s", got)
	}
	if out, err := s.test(got); err != nil {
		t.Errorf("%s\n%s", out, got)
	}

	crlf := func(text []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	}
	if windows := s.add(bytes.TrimSpace(crlf(sample)), cases...); !bytes.Equal(windows, crlf(got)) {
		t.Errorf("as saved on Windows, the file becomes %q", windows)
	}
	if _, _, err := (testgen.File{API: s.api, Source: []byte("package reflect_test\n")}).Add(cases); !errors.Is(err, testgen.ErrNotOurs) {
		t.Errorf("adding to a user's file: %v", err)
	}
	if _, _, err := (testgen.File{API: s.api, Source: bytes.Replace(sample, []byte("format 1"), []byte("format 2"), 1)}).Add(cases); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("adding to a later format: %v", err)
	}
}
