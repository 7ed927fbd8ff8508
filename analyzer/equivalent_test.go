package analyzer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nprog/nprog/analyzer"
)

const equivalencePrelude = `package p
type counter int
func (c *counter) bump() { *c++ }
type point struct{ x, y int; c counter }
type link struct{ *point }
var global int
func use(...any) {}
func next() int { return global }
func each(yield func() bool) {}
`

// In the code of a case, «old→new» is the mutant: «old→» deletes a statement, and «→new» appends one.
// The code is a function without "func" and its name.
var equivalenceCases = map[string]struct{ equivalent, different []string }{
	"dead stores": {
		equivalent: []string{
			`(x int) { use(x); «x++→» }`,
			`(x, y int) { use(x)«→x = y/2 + 1»; x = 3; use(x) }`,
			`(x, y int) { use(x)«→if x < y { x = y } else { y-- }» }`,
			`(p point) { use(p)«→p.x++» }`,
			`(s []int) { use(s)«→s = s[:0]» }`,
			`(s []int) { for i := range s { use(i)«→i++» } }`,
			`() (x int) { use()«→x = 2»; return 1 }`,
			`() { x := «0→1»; x = next(); use(x) }`,
			`(x, y int) { x = «x + y→x - y» }`,
			`() { use(func(x int) { use(x)«→x++» }) }`,
		},
		different: []string{
			`(x int) { «x++→»; use(x) }`,
			`(x int) { for { use(x); «x++→» } }`,
			`(x int) { again: use(x); «x++→»; goto again }`,
			`(x int) { switch { case x > 0: «x++→»; fallthrough; default: use(x) } }`,
			`() { for i := 0; i < 9; i++ { use()«→i++» } }`,
			`() (x int) { «x = 2→»; return }`,
			`() (x int) { defer func() { recover() }(); «x = 2→»; use(); return 1 }`,
			`(x int) { defer func() { use(x) }(); «x++→» }`,
			`(x int) func() { return func() { use(x); «x++→» } }`,
			`(x int) { p := &x; «x++→»; use(*p) }`,
			`(p point) { q := &(p.x); «p.x++→»; use(*q) }`,
			`(c counter) { f := c.bump; «c = 1→»; f() }`,
			`(p point) { f := p.c.bump; «p.c = 1→»; f() }`,
			`(a, b [2]int) { s := a[:]; «a = b→»; use(s) }`,
			`[A ~[2]int](a, b A) { p := &a[0]; «a = b→»; use(p) }`,
			`(p *point) { «p.x++→» }`,
			`(l link) { «l.x++→» }`,
			`(p point) { «p.x = 1→»; p.y = 2; use(p) }`,
			`() { «global++→» }`,
			`(x int) { «x = global→» }`,
			`(x int) { «x = next()→» }`,
			`(x, y int) { «x /= y→» }`,
			`(x, y int) { «x = x << y→» }`,
			`(x, y int) { x = «x * y→x / y» }`,
			`(x, y int) { «x *= y→x /= y» }`,
			`(x, y int) { z := «x * y→x / y»; z = 1; use(z) }`,
			`(x int, s []int) { «x = s[0]→» }`,
			`(x int, p *point) { «x = p.x→» }`,
			`(x int, c chan int) { «x = <-c→» }`,
			`(s []int) { «s = s[:1]→» }`,
			`(b bool, x, y any) { «b = x == y→» }`,
			`(s string) { for { use()«→s += s» } }`,
			`(x int, s string, len func(string) int) { «x = len(s)→» }`,
			`(x int, s []int) { «x = 1→»; for x = range s {}; use(x) }`,
			`(i int, s []int) { for s[i] = range 3 { «i++→» } }`,
			`(x int, c chan int) { «x = 1→»; select { case x = <-c: default: }; use(x) }`,
			`(x int) { for range each { use(x); «x++→»; break } }`,
			`(x int, p *[2]int) { for _, v := range *p { «x = v→» } }`,
		},
	},
	"jumps": {
		equivalent: []string{
			`() { for range 3 { use(); «continue→» } }`,
			`(b bool) { for range 3 { if b { use()«→continue» } } }`,
			`(b bool) { for range 3 { use(); «if b { continue }→» } }`,
			`(x int) { switch x { case 1: use(); «break→»; case 2: next() }; use() }`,
			`(c chan int) { select { case <-c: use(); «break→» }; use() }`,
			`() { use(); «return→» }`,
			`(b bool) { if b { use()«→return» } }`,
			`(b bool, x int) int { if b { use()«→return x» }; return x }`,
			`(x int) { for range 3 { switch x { case 1: «break→continue» } } }`,
			`() { l: for range 3 { use(); «continue l→»; continue l } }`,
		},
		different: []string{
			`(b bool) { for range 3 { if b { «continue→» }; use() } }`,
			`() { for range 3 { use(); «break→» } }`,
			`() { for { «break→» }; use() }`,
			`() { for { «return→» } }`,
			`() { for { «break→continue» } }`,
			`() { again: { «return→» }; goto again }`,
			`() { for { const c = 1«→continue»; use(c) } }`,
			`() { for range 3 { use(); «continue→break» } }`,
			`() { for range 3 { use()«→return» } }`,
			`(x int) { for range 3 { switch x { case 1: «break→continue» }; use() } }`,
			`(x int) { l: for range 3 { switch x { case 1: «break l→continue l» } } }`,
			`(x int) { switch x { case 1: «fallthrough→»; case 2: use() } }`,
			`(b bool) { if b { «return→» }; select {} }`,
			`(b bool) { if b { «return→» }; for {} }`,
			`(b bool) { if b { «return→» }; defer use() }`,
			`() { for range 3 { «if next() > 0 { continue }→» } }`,
			`(b bool, x int) int { { x := 1; if b { «return x→» }; use(x) }; return x }`,
			`(b bool) any { if b { «return counter(1)→» }; return 1 }`,
			`(b bool, x int) int { «if b { x++; return x }→»; return x }`,
			`() (x int) { for range each { «return 1→»; break }; return 1 }`,
		},
	},
	"known values": {
		equivalent: []string{
			`() { var x int; use()«→x = 0»; use(x) }`,
			`() (err error) { use()«→err = nil»; return }`,
			`(x, y int) { x = y; use()«→x = y»; use(x) }`,
			`() { x := 1; use(); «x = 1→»; use(x) }`,
			`(err error) { if err != nil { return }; use()«→if err != nil { panic(err) }» }`,
			`(a, b int) { if a > 0 && b > 0 { return }; use()«→if a > 0 && b > 0 { panic(1) }» }`,
			`(x int) { if x > 5 { use()«→if x < 0 && next() > 0 { panic(x) }» } }`,
			`(s string) { for len(s) > 0 { use()«→if 0 == len(s) { panic(s) }»; s = s[1:] } }`,
			`(x int) { switch x { case 1: use()«→x = 1» }; use(x) }`,
			`(b bool) { if !b { use()«→if b { panic(b) }» } }`,
		},
		different: []string{
			`() { var x int; for { use()«→x = 0»; x++; use(x) } }`,
			`() { x := 0; again: use()«→x = 0»; x++; use(x); goto again }`,
			`(b bool) { x := 0; if b { x = 1 }; use()«→x = 0»; use(x) }`,
			`(x, y int) { x = y; y++; use()«→x = y»; use(x) }`,
			`(x, y int) { x, y = y, x; use()«→x = y»; use(x) }`,
			`(x int) { x, x = 1, 2; use()«→x = 1»; use(x) }`,
			`(x int) { x = x + 1; use()«→x = x + 1»; use(x) }`,
			`(p, q point) { p.x = 1; p = q; use()«→p.x = 1»; use(p) }`,
			`(a, b [2]int) { a = b; a[0]++; use()«→a = b»; use(a) }`,
			`() { var c counter; c.bump()«→c = 0»; use(c) }`,
			`() { x := 0; use(func() { x++ })«→x = 0»; use(x) }`,
			`() { x := 0; { x := next(); use()«→x = 0»; use(x) }; use(x) }`,
			`(s []int) { x := 0; for x = range s { use()«→x = 0»; use(x) } }`,
			`(s []int) { for _, x := range s { use()«→x = 0»; use(x); x = 0 } }`,
			`() { var x any; var p *int; use()«→x = p»; use(x, p) }`,
			`(p *int) { var x any = p; if p == nil { use()«→if x != nil { panic(1) }» }; use(x) }`,
			`(x float64) { if x == 0 { use()«→x = 0» }; use(x) }`,
			`(x float64) { if x < 0 { return }; use()«→if !(x >= 0) { panic(x) }» }`,
			`[T int | float64](x T) { use()«→if x != x { panic(x) }» }`,
			`(x int) { if x > 0 { use()«→if x+1 < 0 { panic(x) }» } }`,
			`(x int) { if x >= 5 { use()«→if x <= 5 { panic(x) }» } }`,
			`(x int) { if x != 5 { use()«→if x == 6 { panic(x) }» } }`,
			`(x int) { if 5 > x { use()«→if x < 0 { panic(x) }» } }`,
			`(n uint) { if int8(1<<n) == 0 { use()«→if int64(1<<n) != 0 { panic(n) }» } }`,
			`(a, b bool) { if a && b { return }; use()«→if a { panic(a) }» }`,
			`(x int) { if x > 0 { use()«→if next() > 0 && x < 0 { panic(x) }» } }`,
			`(x int) { if x > 0 { use()«→if x < 0 { panic(x) } else { next() }» } }`,
			`(x int) { if x > 0 { use()«→if x := -x; x < 0 { panic(x) }» } }`,
			`(x int) { switch x { case 0: fallthrough; case 1: use()«→x = 1» }; use(x) }`,
			`(x int) { switch x { case 0, 1: use()«→x = 1» }; use(x) }`,
			`(b, c bool) { switch c { case b: use()«→if !b { panic(b) }» } }`,
			`(m map[int]int) { if len(m) == 0 { use(m)«→if len(m) != 0 { panic(m) }» } }`,
			`(p *point) { if p.x == 0 { use(p)«→if p.x != 0 { panic(p) }» } }`,
			`(nil *int) { var p *int; use()«→p = nil»; use(p) }`,
			`() { x := 0; for { use()«→if x == 0 { x = 1 } else { return }» }; use(x) }`,
			`() { «if false { use(global) }→» }`,
		},
	},
	"clamps": {
		equivalent: []string{
			`(a, b int) int { if «a > b→a >= b» { a = b }; return a }`,
			`(n int, p *point) int { if «p.x <= n→p.x < n» { n = p.x }; return n }`,
			`(a, b string) string { if «a < b→a <= b» { return a }; return b }`,
			`(a int) int { if «a < 0→a <= 0» { return 0 } else { return a } }`,
		},
		different: []string{
			`(a, b float64) float64 { if «a > b→a >= b» { a = b }; return a }`,
			`[T int | float64](a, b T) T { if «a < b→a <= b» { return a }; return b }`,
			`(a, b int) int { if «a > b→a <= b» { a = b }; return a }`,
			`(a, b int) int { if «a > b→a >= b» { a = b; use() }; return a }`,
			`(a, b int) int { if «a > b→a >= b» { a = b } else { use() }; return a }`,
			`(a, b int) int { if «a > b→a >= b» { a += b }; return a }`,
			`(a int) int { if «a > next()→a >= next()» { a = next() }; return a }`,
			`(a int, c chan int) int { if «a > <-c→a >= <-c» { a = <-c }; return a }`,
			`(p *point) { if «p.x > 9→p.x >= 9» { p.x = 9 } }`,
			`(a int64) any { if «a < 5→a <= 5» { return a }; return 5 }`,
			`(a, b int) int { if b := next(); «a < b→a <= b» { return a }; return b }`,
		},
	},
	"identities": {
		equivalent: []string{
			`(x int) int { return «x * 1→x / 1» }`,
			`(x int) int { return «x - 0→x + 0» }`,
			`(x *uint) { «*x <<= 0→*x >>= 0» }`,
			`() int { return «2 & 2→2 | 2» }`,
			`() int { return «8→9» / 4 }`,
		},
		different: []string{
			`(x int) int { return «1 * x→1 / x» }`,
			`(x int) int { return «x % 1→x * 1» }`,
			`(x int) int { return x * «1→2» }`,
			`(x float64) float64 { return «x + 0→x - 0» }`,
			`[T int | float64](x T) T { return «x + 0→x - 0» }`,
			`() int { return «8→7» / 4 }`,
			`() float64 { return «8→9» / 4.0 }`,
			`() int { const ( a = iota * «1→2»; b ); return a + b }`,
		},
	},
}

func TestEquivalentMutants(t *testing.T) {
	t.Parallel()
	for rule, cases := range equivalenceCases {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			all := slices.Concat(cases.equivalent, cases.different)
			src, edits := equivalenceSource(all)
			mutants := find(t, src, analyzer.Options{Donors: 1000}).Mutants
			for i, code := range all {
				at := slices.IndexFunc(mutants, func(m analyzer.Mutant) bool { return m.Edit == edits[i] })
				if want := i < len(cases.equivalent); at < 0 {
					t.Errorf("no such mutant: %s", code)
				} else if mutants[at].Equivalent != want {
					t.Errorf("Equivalent = %v, want %v: %s", !want, want, code)
				}
			}
		})
	}
}

// equivalenceSource returns a file with the cases, and the edit that each marks.
func equivalenceSource(cases []string) (src string, edits []analyzer.Edit) {
	src = equivalencePrelude
	for i, code := range cases {
		before, rest, _ := strings.Cut(code, "«")
		old, rest, _ := strings.Cut(rest, "→")
		text, after, _ := strings.Cut(rest, "»")
		donor := ""
		if old == "" {
			text = "; " + text
			donor = fmt.Sprintf("func donor%d%s%s%s\n", i, before, text, after)
		}
		src += fmt.Sprintf("func f%d%s", i, before)
		edits = append(edits, analyzer.Edit{Start: len(src), End: len(src) + len(old), Text: text})
		src += old + after + "\n" + donor
	}
	return src, edits
}
