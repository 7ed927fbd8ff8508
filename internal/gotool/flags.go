package gotool

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Flags are the flags of go test that the user gave.
type Flags struct {
	Build     []string // for go list and go test -c
	Test      []string // for the test binary
	Run, Skip string
	Timeout   time.Duration // of the tests without a mutant; 0 for go test's own
}

// PassedOn is the usage of the flags that mean what they mean to go test.
const PassedOn = "as for go test"

func pass(list *[]string, prefix, name string) func(string) error {
	return func(value string) error {
		*list = append(*list, prefix+name+"="+value)
		return nil
	}
}

// RegisterBuild adds to a set the flags that go build has too.
func (f *Flags) RegisterBuild(set *flag.FlagSet) {
	const usage = PassedOn
	for _, name := range strings.Fields("tags ldflags gcflags asmflags mod") {
		set.Func(name, usage, pass(&f.Build, "-", name))
	}
	for _, name := range strings.Fields("race msan asan trimpath") {
		set.BoolFunc(name, usage, pass(&f.Build, "-", name))
	}
}

// Register adds all the flags to a set.
func (f *Flags) Register(set *flag.FlagSet) {
	const usage = PassedOn
	f.RegisterBuild(set)
	for _, name := range strings.Fields("cpu parallel") {
		set.Func(name, usage, pass(&f.Test, "-test.", name))
	}
	set.BoolFunc("short", usage, pass(&f.Test, "-test.", "short"))
	pattern := func(into *string) func(string) error {
		return func(value string) error {
			*into = value
			_, err := regexp.Compile(value)
			return err
		}
	}
	set.Func("run", usage, pattern(&f.Run))
	set.Func("skip", usage, pattern(&f.Skip))
	set.DurationVar(&f.Timeout, "timeout", 0, usage)
	set.Func("arg", "pass `ARG` to the test binaries; may be repeated", func(value string) error {
		f.Test = append(f.Test, value)
		return nil
	})
}

// Sanitized reports whether the build has a detector that reserves vast amounts of address space.
func (f *Flags) Sanitized() bool {
	return slices.ContainsFunc(f.Build, func(flag string) bool {
		return flag == "-race=true" || flag == "-msan=true" || flag == "-asan=true"
	})
}

func splitGOFLAGS(goflags string) []string {
	return regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(goflags, -1)
}

// withDefaults puts the flags in GOFLAGS under f, and returns what should stay in GOFLAGS.
// Flags that change what a test binary is or prints are dropped: -cover, for one, ignores an overlay.
func (f Flags) withDefaults(goflags string) (Flags, string, error) {
	var all Flags
	set := flag.NewFlagSet("GOFLAGS", flag.ContinueOnError)
	all.Register(set)
	dropped := strings.Fields(`cover covermode coverpkg coverprofile overlay json v x n a o c work exec vet
		count shuffle failfast list bench fuzz cpuprofile memprofile blockprofile mutexprofile trace outputdir buildvcs`)
	kept := []string{"-buildvcs=false"} // the copy has no repository
	for _, field := range splitGOFLAGS(goflags) {
		text := field
		if quote := field[0]; quote == '"' || quote == '\'' {
			text = strings.Trim(field, string(quote))
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(text, "-"), "test."), "=")
		if !hasValue {
			value = "true"
		}
		switch {
		case set.Lookup(name) != nil:
			if err := set.Set(name, value); err != nil {
				return f, "", fmt.Errorf("GOFLAGS has %s: %w", field, err)
			}
			if name == "mod" {
				kept = append(kept, field)
			}
		case !slices.Contains(dropped, name):
			kept = append(kept, field)
		}
	}
	f.Build, f.Test = append(all.Build, f.Build...), append(all.Test, f.Test...)
	f.Run, f.Skip, f.Timeout = cmp.Or(f.Run, all.Run), cmp.Or(f.Skip, all.Skip), cmp.Or(f.Timeout, all.Timeout, 10*time.Minute)
	return f, strings.Join(kept, " "), nil
}

// TestArgs returns the arguments of a test binary that runs the tests named, or all if only is nil,
// but never those in skip. All lists every test that the user's flags select.
func (f *Flags) TestArgs(all, only, skip []string) []string {
	exactly := func(names []string) string { return "^(" + strings.Join(names, "|") + ")$" }
	run, skips := f.Run, []string{}
	switch {
	case only == nil:
	case strings.Contains(run, "/"): // it selects subtests too, so it has to stay
		skip = slices.Concat(skip, slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(only, name) }))
	default:
		run = exactly(only)
	}
	if len(skip) > 0 {
		skips = append(skips, exactly(skip))
	}
	if f.Skip != "" {
		skips = append(skips, f.Skip)
	}
	// These are what go test -count=1 passes, but with no timer running the runtime sees a deadlock at once.
	args := []string{"-test.paniconexit0", "-test.timeout=0", "-test.count=1"}
	if run != "" {
		args = append(args, "-test.run="+run)
	}
	if len(skips) > 0 {
		args = append(args, "-test.skip="+strings.Join(skips, "|"))
	}
	return append(args, f.Test...)
}
