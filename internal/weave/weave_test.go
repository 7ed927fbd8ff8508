package weave_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/probe"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/weave"
)

// The program prints the tour of the package that its argument names. Steps keep a runaway short.
const program = `package main

import (
	"fmt"
	"os"

	"example.test/p/support/switches"
%s)

func main() {
	switches.Fuel, switches.Watching, switches.Comparing = 10_000, true, true
	switches.OnInts, switches.OnTexts = func(uint16, int64, int64) {}, func(uint16, string, string) {}
	done := make(chan bool)
	go func() {
		defer func() { done <- recover() != nil }()
		fmt.Print(map[string]func() []any{%s}[os.Args[1]]())
	}()
	fmt.Print(<-done)
}
`

func TestSwitchDoesWhatPatchDoes(t *testing.T) {
	t.Parallel()
	dir := fixture.Module(t, fixture.Awkward)
	name := filepath.Join(dir, "p.go")
	src := fixture.Read(t, name)
	loaded := fixture.Load(t, dir)
	found := fixture.Analyze[*analyzer.Result](t, analyzer.Mutants(analyzer.Options{Operators: analyzer.Operators(), Donors: 1}), loaded).Mutants
	var mutants []*analyzer.Mutant
	for i, m := range found {
		if m.Host.Kind != analyzer.NoHost {
			mutants = append(mutants, &found[i])
		}
	}
	support, err := probe.Files("example.test/p/support", dir)
	fixture.Must(t, err)
	for path, text := range support {
		fixture.Write(t, filepath.Join(dir, "support", path), text)
	}

	var imports, tours strings.Builder
	assigned := map[*analyzer.Mutant]switches.Switch{}
	add := func(pkg string, meter weave.Meter, text []byte, mutants []*analyzer.Mutant) {
		w := weave.Weaver{Switches: "example.test/p/support/switches", Meter: meter}
		file := weave.File{Name: name, Source: text, Mutants: mutants}
		if mutants != nil {
			file.Syntax, file.Types = loaded.Syntax[0], loaded.TypesInfo
		}
		woven, err := w.Package([]weave.File{file}, assigned)
		fixture.Must(t, err)
		if bytes.Count(woven[name], []byte("\n")) != bytes.Count(text, []byte("\n")) {
			t.Fatal("weaving moved lines")
		}
		fixture.Write(t, filepath.Join(dir, pkg, "p.go"), woven[name])
		fmt.Fprintf(&imports, "%s \"example.test/p/%[1]s\"\n", pkg)
		fmt.Fprintf(&tours, "%q: %[1]s.Tour,", pkg)
	}
	add("original", weave.Steps, src, nil)
	add("loops", weave.Loops, src, mutants)
	add("steps", weave.Steps, src, mutants)
	// A package for each mutant would take too long, so take some of each kind of host.
	taken, sample := map[analyzer.HostKind]int{}, map[string]*analyzer.Mutant{}
	for i, m := range mutants {
		if taken[m.Host.Kind]++; taken[m.Host.Kind] <= 2 || i%12 == 0 {
			patched, err := instrument.Splice(src, *m)
			fixture.Must(t, err)
			add("m"+m.ID, weave.Steps, patched, nil)
			sample["m"+m.ID] = m
		}
	}
	if len(taken) != int(analyzer.ValueHost) {
		t.Errorf("the sample has only these kinds of host: %v", taken)
	}
	fixture.Write(t, filepath.Join(dir, "main", "main.go"), fmt.Appendf(nil, program, &imports, &tours))
	binary := filepath.Join(dir, "tour.exe")
	fixture.MustGo(t, dir, "build", "-o", binary, "./main")

	tour := func(pkg string, on ...switches.Switch) string {
		fixture.Write(t, filepath.Join(dir, switches.ControlFile), []byte(switches.Control{On: on}.String()))
		fixture.Write(t, filepath.Join(dir, switches.TraceFile), nil)
		out, err := exec.CommandContext(t.Context(), binary, pkg).Output()
		fixture.Must(t, err)
		return string(out)
	}
	original, differing := tour("original"), 0
	for _, pkg := range []string{"loops", "steps"} {
		if got := tour(pkg); got != original {
			t.Errorf("with every switch off, %s gives %s, want %s", pkg, got, original)
		}
	}
	for pkg, m := range sample {
		want := tour(pkg)
		if got := tour("steps", assigned[m]); got != want {
			t.Errorf("%s %s %q: the switch gives %s, the patch %s", m.Position, m.Operator, m.Edit.Text, got, want)
		}
		if want != original {
			differing++
		}
	}
	if differing < len(sample)/3 {
		t.Errorf("only %d of %d mutants change the tour", differing, len(sample))
	}
}

func TestOmissionsWiden(t *testing.T) {
	t.Parallel()
	dir, omitted := t.TempDir(), weave.Omissions{}
	src := []byte("package p\nfunc F() { for {} }\nfunc G() { for {} }\n")
	for attempt, want := range []int{4, 3, 2, 0} {
		var files []weave.File
		for _, name := range []string{filepath.Join(dir, "p.go"), filepath.Join(dir, "q.go")} {
			files = append(files, weave.File{Name: name, Source: src, Omit: omitted[name]})
		}
		woven, err := new(weave.Weaver).Package(files, nil)
		fixture.Must(t, err)
		if got := bytes.Count(slices.Concat(woven[files[0].Name], woven[files[1].Name]), []byte(".Spin(")); got != want {
			t.Errorf("in attempt %d, %d loops are metered, want %d", attempt, got, want)
		}
		if omitted.Add("link: something else", dir, woven, attempt) {
			t.Error("an error outside the woven files was taken for ours")
		}
		if again := omitted.Add("# p\n./p.go:2:9: no", dir, woven, attempt); again != (want > 0) {
			t.Errorf("after attempt %d, again is %v", attempt, again)
		}
	}
}
