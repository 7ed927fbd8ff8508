package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/run"
	"github.com/nprog/nprog/internal/verdict"
)

// bindMutants declares the flags that decide which mutants there are.
func bindMutants(set *flag.FlagSet, config *project.Config) {
	config.Jobs = runtime.GOMAXPROCS(0)
	config.Flags.Register(set)
	bounded(set, &config.Mutants.Donors, "donors", 5, 0, 1000, "append `N` other statements after each one")
	set.Uint64Var(&config.Mutants.Seed, "seed", 1, "choose donors and inputs by `N`")
}

// bindJudging declares the flags of verdicts and of the search.
func bindJudging(set *flag.FlagSet, opts *run.Options) {
	bindMutants(set, &opts.Project)
	bounded(set, &opts.Search.Effort, "search", 4000, 0, 1e9, "try `N` inputs on each unnoticed mutant; 0 for verdicts only")
	bindLimits(set, &opts.Project, &opts.Verdict)
}

func bindOperators(set *flag.FlagSet, config *project.Config) {
	var lines []string
	for operators := range slices.Chunk(analyzer.Operators(), 8) {
		lines = append(lines, strings.Trim(fmt.Sprint(operators), "[]"))
	}
	set.Func("ops", "use the operators in `LIST`, separated by commas:\n"+strings.Join(lines, "\n"), parseOperators(&config.Mutants.Operators))
}

// bindLimits declares the flags that bound and confine mutants.
func bindLimits(set *flag.FlagSet, config *project.Config, limits *verdict.Options) {
	bounded(set, &config.Jobs, "p", 0, 1, 160, "run `N` processes at once (default: one for each core)")
	config.Jobs = min(runtime.GOMAXPROCS(0), 160)
	bounded(set, &limits.MemoryMB, "memory", 2048, 64, 1<<20, "end a mutant that uses more than `MB`, or four times what the tests do")
	set.BoolVar(&limits.Patient, "patient", false, "end no loop or recursion early; wait for the time limit")
	set.Func("writable", "let tests write below `PATH` too; may be repeated", func(path string) error {
		path, err := filepath.Abs(path)
		if err == nil {
			_, err = os.Stat(path)
		}
		config.Writable = append(config.Writable, path)
		return err
	})
}

// complete fills in what does not come from flags.
func complete(opts *run.Options, patterns []string, otherwise string) error {
	opts.Verdict.Seed, opts.Search.Seed = opts.Project.Mutants.Seed, opts.Project.Mutants.Seed
	return locate(&opts.Project, patterns, otherwise)
}

// locate says where a project is, and which packages it has if the user names none.
func locate(config *project.Config, patterns []string, otherwise string) (err error) {
	config.Dir, config.Patterns, err = here(patterns, otherwise)
	return err
}

func here(given []string, otherwise string) (dir string, patterns []string, err error) {
	if patterns = given; len(given) == 0 {
		patterns = []string{otherwise}
	}
	dir, err = os.Getwd()
	return dir, patterns, err
}

// bounded declares an integer flag with a range.
func bounded(set *flag.FlagSet, into *int, name string, value, least, most int, usage string) {
	*into = value
	set.Func(name, usage, func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least || *into > most {
			return fmt.Errorf("want a number from %d to %d", least, most)
		}
		return nil
	})
	set.Lookup(name).DefValue = strconv.Itoa(value)
}

func words(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

func parseOperators(into *[]analyzer.Operator) func(string) error {
	return func(list string) error {
		for _, name := range words(list) {
			if !slices.Contains(analyzer.Operators(), analyzer.Operator(name)) {
				return fmt.Errorf("there is no operator %q; there are %v", name, analyzer.Operators())
			}
			*into = append(*into, analyzer.Operator(name))
		}
		if len(*into) == 0 {
			return fmt.Errorf("want some of %v", analyzer.Operators())
		}
		return nil
	}
}

func parseIDs(into *[]string) func(string) error {
	return func(list string) error {
		if *into = append(*into, words(list)...); len(*into) == 0 {
			return errors.New("want ids of findings")
		}
		return nil
	}
}

// defaultSample is how many verdicts a bare -verify checks.
const defaultSample = 30

func parseSample(into *int) func(string) error {
	return func(text string) (err error) {
		var named bool
		if *into, named = map[string]int{"true": defaultSample, "false": 0, "all": math.MaxInt}[text]; named {
			return nil
		}
		if *into, err = strconv.Atoi(text); err != nil || *into < 0 {
			return errors.New("want a number, or all")
		}
		return nil
	}
}
