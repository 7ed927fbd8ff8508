package system

import (
	"bytes"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
)

func TestVersion1OpensWhole(t *testing.T) {
	sample := fixture.Read(t, "testdata/v1.json")
	windows := "\ufeff" + strings.ReplaceAll(strings.TrimSpace(string(sample)), "\n", "\r\n")
	for _, text := range [][]byte{sample, []byte(windows)} {
		s, err := decode(text, "v1.json")
		fixture.Must(t, err)
		if got := s.encode(); !bytes.Equal(got, sample) {
			t.Errorf("it is written back as\n%s", got)
		}
	}
}

func TestDamageIsReportedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "f:1: unexpected end",
		"{}":                                    "f:1: it has no version",
		"{\"version\": 1,\n\"variants\": \"\"}": `f:2: "variants" cannot be a string`,
		"{\"version\": 1,\n\"variants\": 1000}": "f:2: the number of variants",
		"{\"version\": 1, \"functions\": [{\"edits\": [\n\n{\"id\": \"abcd\", \"variants\": [1]}]}]}": `f:3: edit "abcd" names a variant`,
	} {
		if _, err := decode([]byte(text), "f"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture.Read(f, "testdata/v1.json"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := decode(text, "f")
		if err != nil {
			return
		}
		again, err := decode(s.encode(), "f")
		if err != nil || !bytes.Equal(again.encode(), s.encode()) {
			t.Errorf("what was written does not read back: %v\n%s", err, s.encode())
		}
	})
}
