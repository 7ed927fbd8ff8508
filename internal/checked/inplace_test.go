package checked

import (
	"go/build/constraint"
	"strings"
	"testing"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/fixture"
)

func TestRecordOfVersion1IsUndone(t *testing.T) {
	r, err := decodeRecord(fixture.Read(t, "testdata/woven-v1.json"), "f")
	fixture.Must(t, err)
	f := r.Files[0]
	for name, change := range map[string]func(string) string{
		"as it was": strings.Clone,
		"edited":    strings.NewReplacer("-3", "-4").Replace,
		"CRLF":      strings.NewReplacer("\n", "\r\n").Replace,
	} {
		if got, err := f.restore([]byte(change(f.Woven))); err != nil || string(got) != change(f.Original) {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestDamagedRecordsAreRefused(t *testing.T) {
	for _, text := range []string{"", "{}", `{"version": 2}`, `{"version": 1, "files": [{"name": "../p.go"}]}`} {
		if _, err := decodeRecord([]byte(text), "f"); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestConstraintComesOutAsItWentIn(t *testing.T) {
	for _, src := range []string{"package p", "// Doc.\npackage p\n", "\ufeff// Licence.\r\n\r\n//go:build a || b\r\n\r\npackage p\r\n", "\ufeffpackage p\r\n"} {
		text := []byte(src)
		for _, change := range []func(constraint.Expr) constraint.Expr{without, without, contract.Untagged} {
			var err error
			text, err = constrain("p.go", text, change)
			fixture.Must(t, err)
		}
		if string(text) != src {
			t.Errorf("%q has become %q", src, text)
		}
	}
}
