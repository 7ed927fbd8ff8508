//go:build bench

package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
)

// BenchmarkWovenChecks is described in docs/benchmarks.md.
func BenchmarkWovenChecks(b *testing.B) {
	for _, policy := range []string{"panic", "log"} {
		b.Run(policy, func(b *testing.B) {
			dir := fixture.Module(b, string(fixture.Read(b, "testdata/overhead.txtar")))
			measure(b, dir, "nprog-gen", "build", "-onviolation="+policy, "-o", "overhead")
			for b.Loop() {
				least, allocs := leastTimes(b, dir)
				for name, ns := range least {
					if subject, ok := strings.CutSuffix(name, "Woven"); ok {
						b.ReportMetric(ns, subject+"-ns")
						b.ReportMetric(ns/least[subject+"ByHand"], subject+"-ratio")
					}
				}
				b.ReportMetric(least["ClampWoven"]/least["ClampBare"], "Clamp-ratio-to-bare")
				b.ReportMetric(least["Deferring"], "Deferring-ns")
				b.ReportMetric(allocs, "most-allocs")
				b.ReportMetric(0, "ns/op")
			}
		})
	}
}

// leastTimes lets the functions take turns, so that a busy moment falls on all of them.
func leastTimes(b *testing.B, dir string) (least map[string]float64, mostAllocs float64) {
	least = map[string]float64{}
	for range 25 {
		out, _, _ := measure(b, dir, "./overhead")
		for line := range strings.Lines(string(out)) {
			var name string
			var ns, allocs float64
			_, err := fmt.Sscan(line, &name, &ns, &allocs)
			fixture.Must(b, err)
			least[name], mostAllocs = min(ns, cmp.Or(least[name], ns)), max(mostAllocs, allocs)
		}
	}
	return least, mostAllocs
}
