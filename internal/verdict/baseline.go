package verdict

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/cover"

	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/sandbox"
)

// A TestFailure says that a package's tests fail with no mutant.
type TestFailure struct {
	Tests   []string // empty if the failure is outside all tests
	message string
}

func (f *TestFailure) Error() string { return f.message }

// baseline runs a suite with no mutant. It returns the suite, or why the user has to see to it first.
func (j *judge) baseline(ctx context.Context, box *sandbox.Box, pkg *project.Package) (s *suite, failure, err error) {
	if failure := j.build.Failed[pkg]; failure != nil {
		return nil, failure, nil
	}
	s = &suite{
		Package: pkg, binary: j.build.Binaries[pkg], readsSource: j.embeddedIn(pkg),
		flaky: map[string]bool{}, passes: map[string]int{}, independent: map[string]bool{},
	}
	// Nearly every suite passes at once, and does so even with the source on disk spoiled,
	// which shows that the switches are all it takes to give it a mutant.
	r := j.switched(box, s)
	var first outcome
	if s.binary != "" {
		if first, err = r.spoiling(j.project.Packages...).run(ctx, nil); err != nil {
			return nil, nil, err
		}
	}
	if s.usual = first; s.binary == "" || !first.passed() {
		s.usual = outcome{}
		if failure, err := r.diagnose(ctx); failure != nil || err != nil {
			return nil, failure, err
		}
		if err := r.findReaders(ctx, first); err != nil {
			return nil, nil, err
		}
	}
	s.passes[""] = 1
	if err := r.widenReach(ctx); err != nil {
		return nil, nil, err
	}
	return s, nil, r.fitLimits(ctx)
}

// fitLimits raises the limits on a mutant until the original keeps within them. Its trace
// does not show everything: not what parallel subtests use, for one, nor child processes.
func (r runner) fitLimits(ctx context.Context) error {
	s := r.suite
	r.original = false
	for range 4 {
		if s.binary == "" {
			break
		}
		o, err := r.run(ctx, nil)
		switch {
		case err != nil:
			return err
		case o.outOfMemory():
			s.memory = 4 * o.limits.Memory
		case !s.patient && (o.limit() != "" || o.Stop == sandbox.OutOfCPU):
			s.patient = true
		default:
			return nil
		}
	}
	return nil
}

// embeddedIn returns the mutated packages that have a source file embedded in a suite's binary.
func (j *judge) embeddedIn(suite *project.Package) map[*project.Package]bool {
	embedded := map[*project.Package]bool{}
	for _, embedder := range j.project.Packages {
		for _, name := range embedder.Embeds {
			for _, pkg := range j.project.Packages {
				if suite.Links[embedder.Path] && len(pkg.Mutants) > 0 && slices.Contains(pkg.Files, name) {
					embedded[pkg] = true
				}
			}
		}
	}
	return embedded
}

// spoiling returns a runner in whose box the mutated files of some packages are no longer Go.
func (r runner) spoiling(pkgs ...*project.Package) runner {
	r.files = map[string][]byte{}
	maps.Copy(r.files, r.Tests)
	for _, pkg := range pkgs {
		for _, m := range pkg.Mutants {
			r.files[m.Position.Filename] = []byte("?\n")
		}
	}
	return r
}

// repeat runs all tests until they pass, a few times at most.
// It returns the last run, and the tests that failed each time and some of the time.
func (r runner) repeat(ctx context.Context) (last outcome, always, sometimes []string, err error) {
	counts, runs := map[string]int{}, 0
	for spent := time.Duration(0); runs < 2 || runs < 8 && spent < 3*time.Second; spent += last.Time {
		if last, err = r.run(ctx, nil); err != nil {
			return last, nil, nil, err
		}
		if runs++; last.passed() {
			break
		}
		for _, name := range last.culprits() {
			counts[name]++
		}
		if last.Stop != sandbox.Exited {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] == runs {
			always = append(always, name)
		} else {
			sometimes = append(sometimes, name)
		}
	}
	return last, always, sometimes, nil
}

// diagnose sets aside flaky tests, and those that only the switches make fail, until the rest pass.
func (r runner) diagnose(ctx context.Context) (failure, err error) {
	s := r.suite
	var plain *outcome
	seen := parseTrace("")
	for {
		var last outcome
		var always, sometimes []string
		if s.binary != "" {
			if last, always, sometimes, err = r.repeat(ctx); err != nil {
				return nil, err
			}
			seen.merge(last.trace)
			aside := len(s.flakyTests())
			for _, name := range sometimes {
				s.markFlaky(name)
			}
			if last.passed() {
				s.usual = last
				break
			}
			if len(always) == 0 && len(s.flakyTests()) > aside {
				continue
			}
		}
		if plain == nil {
			plain = new(outcome)
			if *plain, failure, err = r.plainBaseline(ctx); failure != nil || err != nil {
				return failure, err
			}
		}
		if len(always) == 0 || slices.Contains(s.disturbed, always[0]) {
			s.binary, s.disturbed, s.usual = "", nil, *plain
			return nil, nil
		}
		s.disturbed = append(s.disturbed, always...)
	}
	s.usual.trace.merge(seen)
	if plain == nil {
		return nil, nil
	}
	s.usual.Time = max(s.usual.Time, plain.Time)
	return nil, r.findFelt(ctx)
}

func (r runner) plainBaseline(ctx context.Context) (o outcome, failure, err error) {
	r.plain, err = r.project.BuildPlain(ctx, r.box, r.suite.Package, "original", r.Tests)
	if output, refused := project.Refusal(err); refused {
		return o, r.project.DoesNotBuild(output), nil
	}
	if err != nil {
		return o, nil, err
	}
	o, _, sometimes, err := r.repeat(ctx)
	for _, name := range sometimes {
		r.suite.markFlaky(name)
	}
	if err != nil || o.passed() {
		return o, nil, err
	}
	return o, r.explain(o), nil
}

func (r runner) explain(o outcome) *TestFailure {
	lines := strings.Split(strings.TrimSpace(r.project.Localize(o.Output)), "\n")
	if len(lines) > 30 {
		lines = append(lines[:30], "...")
	}
	remedy := "Make the tests pass, and run again"
	if len(o.failed) > 0 {
		remedy = fmt.Sprintf("Fix that, or leave it out with -skip '^(%s)$'", strings.Join(o.failed, "|"))
	}
	switch {
	case o.Stop == sandbox.OutOfTime:
		remedy = fmt.Sprintf("They took more than %v: raise -timeout, or try -short", o.limits.Time)
	case regexp.MustCompile(`(?i)permission denied|operation not permitted`).MatchString(o.Output):
		remedy = "Tests may write only to their copy of the module and to $TMPDIR. If they need more, allow it with -writable PATH"
	case regexp.MustCompile(`no such file or directory|not a git repository`).MatchString(o.Output):
		remedy += ". They run in a copy that has no .git and, in a large repository, nothing outside the module"
	}
	return &TestFailure{o.failed, fmt.Sprintf("%s with no mutant:\n%s\n%s", o.cause(), project.Indent(strings.Join(lines, "\n")), remedy)}
}

// findReaders looks into a first run that failed, though the tests pass with the source intact.
func (r runner) findReaders(ctx context.Context, first outcome) error {
	s := r.suite
	fails := func(pkgs ...*project.Package) (bool, error) {
		o, _, _, err := r.spoiling(pkgs...).repeat(ctx)
		return !o.passed(), err
	}
	if s.binary == "" {
		return nil
	}
	if reads, err := fails(r.project.Packages...); err != nil || !reads {
		for _, name := range first.culprits() {
			if !slices.Contains(s.disturbed, name) {
				s.markFlaky(name)
			}
		}
		return err
	}
	for _, pkg := range r.project.Packages {
		if len(pkg.Mutants) == 0 {
			continue
		}
		reads, err := fails(pkg)
		if err != nil {
			return err
		}
		if reads {
			s.readsSource[pkg] = true
		}
	}
	return nil
}

// findFelt asks a plain coverage build which functions the disturbed tests run.
// Their own trace will not do, since they may have stopped early.
func (r runner) findFelt(ctx context.Context) (err error) {
	s := r.suite
	var linked []string
	for _, pkg := range r.project.Packages {
		if s.Links[pkg.Path] {
			linked = append(linked, pkg.Path)
		}
	}
	r.plain, err = r.project.BuildPlain(ctx, r.box, s.Package, "cover", r.Tests, "-coverpkg="+strings.Join(linked, ","))
	if _, refused := project.Refusal(err); refused || err != nil {
		return ctx.Err()
	}
	profile := r.box.Path(r.project.HomeFile("cover"))
	r.args = []string{"-test.coverprofile=" + profile}
	o, err := r.run(ctx, s.disturbed)
	profiles, unreadable := cover.ParseProfiles(profile)
	if err != nil || unreadable != nil || !o.passed() {
		return err
	}
	blocks := map[string][]cover.ProfileBlock{}
	for _, p := range profiles {
		blocks[p.FileName] = slices.DeleteFunc(p.Blocks, func(b cover.ProfileBlock) bool { return b.Count == 0 })
	}
	s.felt = map[function]bool{}
	for _, m := range r.Mutants {
		line := m.Position.Line
		covers := func(b cover.ProfileBlock) bool { return b.StartLine <= line && line <= b.EndLine }
		// Coverage does not see the initializers of package-level variables.
		on, switched := r.build.Switches[m]
		if switched && s.usual.trace.outside[on.Site] || slices.ContainsFunc(blocks[path.Join(m.Package.Path, filepath.Base(m.Position.Filename))], covers) {
			s.felt[function{m.Package, m.Function}] = true
		}
	}
	return nil
}

// widenReach runs a fast suite a few more times, since tests that use chance or goroutines
// reach other code each time. That also gives a truer time than the first, cold run.
func (r runner) widenReach(ctx context.Context) error {
	s := r.suite
	for i := 0; i < 3 && s.binary != "" && s.usual.Time < 300*time.Millisecond; i++ {
		o, err := r.run(ctx, nil)
		if err != nil {
			return err
		}
		s.usual.trace.merge(o.trace)
		if !o.passed() {
			for _, name := range o.culprits() {
				s.markFlaky(name)
			}
			continue
		}
		s.countPass("", 1)
		for name, d := range o.trace.times {
			s.usual.trace.times[name] = min(d, s.usual.trace.times[name])
		}
	}
	return nil
}
