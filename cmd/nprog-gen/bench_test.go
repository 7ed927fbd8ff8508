//go:build bench

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
)

// BenchmarkBesideGremlins is described in docs/benchmarks.md.
func BenchmarkBesideGremlins(b *testing.B) {
	if _, err := exec.LookPath("gremlins"); err != nil {
		b.Fatal("first: go install github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0")
	}
	for _, pkg := range strings.Fields("path encoding/csv text/tabwriter container/list text/scanner") {
		b.Run(path.Base(pkg), func(b *testing.B) {
			// Neither tool pays for the standard library; both pay for the package, which is new to the cache each time.
			fixture.MustGo(b, subject(b, pkg), "test")
			measure(b, subject(b, "container/ring"), "nprog-gen", "run", "-ops=boundary")
			for b.Loop() {
				out, ours, _ := measure(b, subject(b, pkg), "nprog-gen", "run", "-json", "-search=0", "-ops=delete,append", "-donors=5")
				ourCount := judged(b, out)
				_, _, wall := measure(b, subject(b, pkg), "nprog-gen", "run")
				out, theirs, _ := measure(b, subject(b, pkg), "gremlins", "unleash", "--timeout-coefficient", "10")
				theirCount := tried(b, out)

				ourEach, theirEach := 1000*ours.Seconds()/ourCount, 1000*theirs.Seconds()/theirCount
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ourCount, "our-mutants")
				b.ReportMetric(ourEach, "our-CPU-ms/mutant")
				b.ReportMetric(theirCount, "their-mutants")
				b.ReportMetric(theirEach, "their-CPU-ms/mutant")
				b.ReportMetric(theirEach/ourEach, "ratio")
				b.ReportMetric(wall.Seconds(), "default-run-s")
			}
		})
	}
}

// subject copies a package of the standard library into a module of its own.
func subject(b *testing.B, pkg string) string {
	dir, module := b.TempDir(), "example.test/"+path.Base(pkg)
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(fixture.MustGo(b, ".", "env", "GOROOT")), "src", pkg, "*.go"))
	fixture.Must(b, err)
	fixture.Write(b, filepath.Join(dir, "go.mod"), fmt.Appendf(nil, "module %s\n\ngo 1.26\n", module))
	for _, name := range files {
		text := strings.NewReplacer(`"`+pkg+"\"\n", `"`+module+"\"\n", `"internal/bytealg"`, `"strings"`).Replace(string(fixture.Read(b, name)))
		text = regexp.MustCompile(`bytealg\.(\w+)String\(`).ReplaceAllString(text, "strings.$1(")
		fixture.Write(b, filepath.Join(dir, filepath.Base(name)), []byte(text))
	}
	return dir
}

// measure runs a tool under a memory limit, since gremlins sets none on its mutants.
func measure(b *testing.B, dir string, args ...string) (out []byte, cpu, wall time.Duration) {
	cmd := exec.CommandContext(b.Context(), "sh", append([]string{"-c", `ulimit -d 4194304; exec "$@"`, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "NO_COLOR=1")
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start)
}

// judged counts the mutants that tests were run on. Uncovered ones cost neither tool a run.
func judged(b *testing.B, out []byte) (n float64) {
	var r finding.Report
	fixture.Must(b, json.Unmarshal(out, &r))
	for _, m := range r.Mutants {
		if m.Status == finding.Killed || m.Status == finding.Survived {
			n++
		}
	}
	return n
}

func tried(b *testing.B, out []byte) (n float64) {
	for _, match := range regexp.MustCompile(`(?:Killed|Lived|Timed out|Not viable): (\d+)`).FindAllSubmatch(out, -1) {
		count, err := strconv.Atoi(string(match[1]))
		fixture.Must(b, err)
		n += float64(count)
	}
	return n
}
