package gotool

import (
	"slices"
	"strings"
)

// An Argument is a flag on the command line of go build or go test.
type Argument struct {
	Name, Value string
	// Start and End are its indexes among the arguments.
	Start, End int
}

// ParseArguments splits the arguments of go build or go test as those do, as far as they are not for the test binary.
func ParseArguments(args []string) (flags []Argument, patterns []string) {
	switches := strings.Fields(`a n x v race msan asan cover work trimpath linkshared modcacherw buildvcs json
		c benchmem failfast fullpath short artifacts`)
	valued := strings.Fields(`C o p covermode coverpkg asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay
		pgo pkgdir tags toolexec exec vet bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzztime
		fuzzminimizetime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace onviolation`)
	closed := false // the list of packages
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			if !closed {
				patterns = append(patterns, args[i])
			}
			continue
		}
		name, value, given := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		flag := Argument{name, value, i, i + 1}
		switch closed = closed || len(patterns) > 0; {
		case name == "args" || name == "":
			return flags, patterns
		case slices.Contains(valued, name) && !given && i+1 < len(args):
			i++
			flag.Value, flag.End = args[i], i+1
		case slices.Contains(switches, name) && !given:
			flag.Value = "true"
		case !slices.Contains(valued, name) && !slices.Contains(switches, name):
			closed = true // it is the test binary's, and what follows may be its value
		}
		flags = append(flags, flag)
	}
	return flags, patterns
}
