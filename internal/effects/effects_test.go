package effects_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/effects"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/gotool"
)

const module = `
-- p.go --
package p

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"sort"
	"time"

	"example.test/p/dep"
)

var (
	remove   = os.Remove
	hook     func()
	count    int
	home     string
	registry = map[string]func(){}
	data, _  = os.ReadFile("table")
	errBad   = errors.New("bad")
)

func init() { register("x", func() { _ = os.Remove("") }) }
func register(name string, f func()) { registry[name] = f }

type saver interface{ Save() }
type file struct{}
func (file) Save() { _ = os.WriteFile("x", nil, 0) }
func (file) Size() int { return 0 }

type loud struct{}
func (loud) String() string { defer log.Fatal(); return "" }

type order []int
func (order) Len() int { return 0 }
func (order) Less(i, j int) bool { return exec.Command("x").Run() == nil }
func (order) Swap(i, j int) {}

func helper() { _ = os.Chdir("") }

func Computes(s string) error { fmt.Fprintln(os.Stderr, net.ParseIP(s), dep.Pure()); return errBad }
func UsesHarmlessMethod() int { return file{}.Size() }
func Clock() int64 { return time.Now().Unix() }

func Table() int { return len(data) }
func Home() string { return home }
func init() { setUp() }
func setUp() { dir := os.Getenv("HOME"); home = dir }
func Quits(n int) {
	if n > 0 {
		os.Exit(n)
	}
}
func QuitsElsewhere() { dep.Quit() }
func Counts() { count++ }
func Spawns() { go func() {}() }

// Neither is harmful until one's result is handed to the other.
func Open() file { return file{} }
func Close(s saver) { s.Save() }

func Helper() { helper() }
func Variable() { _ = remove("") }
func Hook() { hook() }
func Registry() { registry["x"]() }
func Interface() { var s saver = file{}; s.Save() }
func Printed() string { return fmt.Sprint([]loud{{}}) }
func Callback() { sort.Sort(order{}) }
func Dependency() { dep.Dial() }
func Assembly() { dep.Raw() }
-- dep/dep.go --
package dep

import ("net"; "os")

func Quit() { os.Exit(1) }
func Pure() int { return 1 }
func Dial() { _, _ = net.Dial("", "") }
func Raw()
-- dep/dep.s --
`

func TestEffects(t *testing.T) {
	dir := fixture.Module(t, module)
	pkg := fixture.Load(t, dir)
	tool := gotool.Tool{Dir: dir, Exec: func(_ context.Context, cmd *exec.Cmd) error { return cmd.Run() }}
	analysis := effects.New(func(path string) bool { return !strings.Contains(path, ".") }, tool.Load)
	for name, want := range map[string]effects.Effects{
		"Computes":           {},
		"UsesHarmlessMethod": {},
		"Clock":              {Ambient: "time.Now"},
		"Table":              {Ambient: "os.ReadFile (through data)"},
		"Home":               {Ambient: "os.Getenv (through home)"},
		"Quits":              {},
		"QuitsElsewhere":     {Harm: "os.Exit (through dep.Quit)"},
		"Counts":             {Writes: "p.count"},
		"Spawns":             {Spawns: true},
		"Open":               {},
		"Close":              {},
		"Helper":             {Harm: "os.Chdir (through helper)"},
		"Variable":           {Harm: "os.Remove (through remove)"},
		"Hook":               {Harm: "p.hook, a function that is set elsewhere"},
		"Registry":           {Harm: "os.Remove (through registry)", Writes: "p.registry"},
		"Interface":          {Harm: "os.WriteFile (through file.Save)"},
		"Printed":            {Harm: "log.Fatal (through loud.String)"},
		"Callback":           {Harm: "exec.Command (through order.Less)"},
		"Dependency":         {Harm: "net.Dial (through dep.Dial)"},
		"Assembly":           {Harm: "dep.Raw, which has no Go source"},
	} {
		got, err := analysis.Caller(pkg).Use(t.Context(), pkg.Types.Scope().Lookup(name))
		if err != nil || got != want {
			t.Errorf("%s: %+v, %v; want %+v", name, got, err, want)
		}
	}

	caller := analysis.Caller(pkg)
	_, err := caller.Use(t.Context(), pkg.Types.Scope().Lookup("Close"))
	fixture.Must(t, err)
	if got, err := caller.Use(t.Context(), pkg.Types.Scope().Lookup("Open")); err != nil || !strings.HasPrefix(got.Harm, "os.WriteFile") {
		t.Errorf("Open, once Close is in use: %+v, %v", got, err)
	}
}
