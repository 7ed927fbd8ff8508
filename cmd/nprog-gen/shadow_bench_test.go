//go:build bench && linux

package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
)

// BenchmarkWithheld is described in docs/benchmarks.md.
func BenchmarkWithheld(b *testing.B) {
	for _, pkg := range []string{"path", "encoding/csv"} {
		for _, percent := range []int{10, 30, 50, 70, 90} {
			b.Run(fmt.Sprint(path.Base(pkg), "/", percent), func(b *testing.B) {
				dir := subject(b, pkg)
				cases := splitTables(b, dir)
				rand.New(rand.NewPCG(uint64(percent), 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
				n := len(cases) * percent / 100
				only := func(tests []string) string { return "-run=^(" + strings.Join(tests, "|") + ")$" }
				for b.Loop() {
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(float64(n), "withheld")
					for _, paper := range []bool{false, true} {
						buildVariants(b, dir, fmt.Sprint("-paper=", paper), only(cases[n:]))
						if kept := alarmedTests(b, dir, only(cases[n:])); kept > 0 {
							b.Errorf("%d of the validating tests raise an alarm", kept)
						}
						b.ReportMetric(100*float64(alarmedTests(b, dir, only(cases[:n])))/float64(n), map[bool]string{false: "%default", true: "%paper"}[paper])
					}
				}
			})
		}
	}
}

func alarmedTests(b *testing.B, dir, selection string) int {
	out, _ := tool(b, dir, "shadow", "test", "-json", selection).Output() // an alarm makes it fail
	var r finding.Shadowing
	if err := json.Unmarshal(out, &r); err != nil || len(r.Errors) > 0 {
		b.Fatal(err, r.Errors)
	}
	tests := map[string]bool{}
	for _, a := range r.Alarms {
		for _, name := range a.Tests {
			tests[name] = true
		}
	}
	return len(tests)
}

// splitTables adds a test for each row of each package-level table, which runs the table's first test on that row alone.
func splitTables(b *testing.B, dir string) (tests []string) {
	names, err := filepath.Glob(filepath.Join(dir, "*_test.go"))
	fixture.Must(b, err)
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		fixture.Must(b, err)
		rows, text := map[string]int{}, fixture.Read(b, name)
		for _, decl := range file.Decls {
			for n := range ast.Preorder(decl) {
				if spec, ok := n.(*ast.ValueSpec); ok && len(spec.Values) == 1 && strings.HasSuffix(strings.ToLower(spec.Names[0].Name), "tests") {
					rows[spec.Names[0].Name] = len(spec.Values[0].(*ast.CompositeLit).Elts)
				}
				fn, _ := decl.(*ast.FuncDecl)
				if id, ok := n.(*ast.Ident); ok && fn != nil && strings.HasPrefix(fn.Name.Name, "Test") {
					for i := range rows[id.Name] {
						tests = append(tests, fmt.Sprint(fn.Name, "Row", i))
						text = fmt.Appendf(text, "\nfunc %s(t *testing.T) { all := %s; %[2]s = all[%d:][:1]; %s(t); %[2]s = all }\n", tests[len(tests)-1], id.Name, i, fn.Name)
					}
					delete(rows, id.Name)
				}
			}
		}
		fixture.Write(b, name, text)
	}
	return tests
}

// BenchmarkProxyLatency is described in docs/benchmarks.md.
func BenchmarkProxyLatency(b *testing.B) {
	dir := example(b, "shipping")
	buildVariants(b, dir, "-search=0", "-n=8")
	fixture.MustGo(b, dir, "build", "-o", "server")
	free, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	fixture.Must(b, err)
	fixture.Must(b, free.Close())
	server := exec.CommandContext(b.Context(), filepath.Join(dir, "server"))
	server.Env = append(os.Environ(), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
	fixture.Must(b, server.Start())
	p := startProxy(b, dir)

	const requests, pause = 2000, 5 * time.Millisecond
	for b.Loop() {
		b.ReportMetric(0, "ns/op")
		var direct float64
		// A POST takes the same way through the proxy, but is not mirrored.
		for _, way := range []struct{ name, method, url string }{{"direct", "GET", "http://" + free.Addr().String()}, {"proxied", "POST", p.url}, {"mirrored", "GET", p.url}} {
			var times []float64
			for range requests {
				start := time.Now()
				if got := ask(b, way.method, way.url+"/quote?grams=2500"); !strings.HasSuffix(got, ":640}") {
					b.Fatal(got)
				}
				times = append(times, float64(time.Since(start).Microseconds()))
				time.Sleep(pause)
			}
			slices.Sort(times)
			if way.name == "direct" {
				direct = times[requests/2]
			}
			b.ReportMetric(times[requests/2], way.name+"-median-µs")
			b.ReportMetric(times[requests*99/100], way.name+"-p99-µs")
			b.ReportMetric(times[requests/2]/direct, way.name+"-ratio")
		}
	}
	b.ReportMetric(float64(p.stop(exitDone).Compared), "compared")
}
