package witness

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"testing"
)

func TestFuzzCorpusGivesItsValues(t *testing.T) {
	var crop harvest
	crop.addFile("\ufeffgo test fuzz v1\r\n[]byte(\"a\\x00(b)\")\r\nint64(-7)\r\nfloat64(0.5)\r\nstring(`x`)")
	if !slices.Equal(crop.samples, []string{"a\x00(b)", "x"}) || !slices.Equal(crop.ints, []int64{-7}) || !slices.Equal(crop.floats, []float64{0.5}) {
		t.Errorf("got %+v", crop)
	}
}

func TestMatchMatches(t *testing.T) {
	for _, pattern := range []string{`^v?(\d+)\.(\d+)(-[a-z]{2,}|\+\w*)?$`, `(?i)^#[0-9a-f]{6}$`, `^[^,]+,.$`} {
		re, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(20) {
			if text := match(re, rand.New(rand.NewPCG(seed, 0))); !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%s does not match %q", pattern, text)
			}
		}
	}
}

func FuzzHarvest(f *testing.F) {
	f.Add("go test fuzz v1\nstring(\"a\")\nrune('(')\n(")
	f.Add(`package p; var _ = "a"`)
	f.Fuzz(func(t *testing.T, text string) {
		var crop harvest
		crop.addFile(text)
		crop.addTests([]byte(text))
		if slices.ContainsFunc(crop.samples, func(s string) bool { return s == "" || len(s) > maxSample }) {
			t.Errorf("samples: %q", crop.samples)
		}
	})
}
