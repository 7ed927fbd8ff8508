//go:build bench

package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
)

// BenchmarkWovenChecks is described in docs/benchmarks.md.
func BenchmarkWovenChecks(b *testing.B) {
	const rounds = 15
	dir := fixture.Module(b, string(fixture.Read(b, "testdata/overhead.txtar")))
	if out, err := tool(b, dir, "test", "-c", "-o", "overhead.test").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for b.Loop() {
		// The ways take turns, so that a busy moment falls on all of them.
		times, allocs := map[string][]float64{}, 0.0
		for range rounds {
			out, _, _ := measure(b, dir, "./overhead.test", "-test.run=^$", "-test.bench=.", "-test.benchmem", "-test.benchtime=40ms")
			for _, m := range regexp.MustCompile(`Benchmark(\S+?)-?\d*\s+\d+\s+([\d.]+) ns/op.* (\d+) allocs/op`).FindAllStringSubmatch(string(out), -1) {
				ns, _ := strconv.ParseFloat(m[2], 64)
				n, _ := strconv.ParseFloat(m[3], 64)
				times[m[1]], allocs = append(times[m[1]], ns), max(allocs, n)
			}
		}
		for name, list := range times {
			if subject, ok := strings.CutSuffix(name, "Woven"); ok {
				b.ReportMetric(slices.Min(list), subject+"-ns")
				b.ReportMetric(slices.Min(list)/slices.Min(times[subject+"ByHand"]), subject+"-ratio")
				if bare := times[subject+"Bare"]; bare != nil {
					b.ReportMetric(slices.Min(list)/slices.Min(bare), subject+"-ratio-to-bare")
				}
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(allocs, "allocs/op")
		b.ReportMetric(slices.Min(times["Deferring"]), "Deferring-ns")
	}
}
