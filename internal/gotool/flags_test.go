package gotool

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestGOFLAGSAreDefaults(t *testing.T) {
	own := Flags{Build: []string{"-tags=own"}, Run: "Own"}
	got, kept, err := own.withDefaults(`-cover -coverpkg=./... --race "-ldflags=-X a=b" -run=Env -skip=Slow -short -json -modcacherw -count=2`)
	want := Flags{
		Build: []string{"-race=true", "-ldflags=-X a=b", "-tags=own"}, Test: []string{"-test.short=true"},
		Run: "Own", Skip: "Slow", Timeout: 10 * time.Minute,
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || kept != "-buildvcs=false -modcacherw" {
		t.Errorf("kept %q, error %v, flags (-want +got):\n%s", kept, err, diff)
	}
}

func FuzzGOFLAGS(f *testing.F) {
	f.Add(`-tags=a '-gcflags=-N -l' -cover "`)
	f.Fuzz(func(t *testing.T, goflags string) {
		if _, kept, err := (Flags{}).withDefaults(goflags + " -cover"); err == nil && !strings.ContainsAny(goflags, `"'`) && slices.Contains(strings.Split(kept, " "), "-cover") {
			t.Errorf("%q keeps %q", goflags, kept)
		}
	})
}

func TestTestArgs(t *testing.T) {
	all := []string{"TestA", "TestB", "TestC"}
	for _, tt := range []struct {
		flags      Flags
		only, skip []string
		want       string
	}{
		{Flags{}, nil, nil, ""},
		{Flags{Run: "Test"}, []string{"TestA", "TestB"}, nil, "-test.run=^(TestA|TestB)$"},
		{Flags{Run: "Test/sub", Skip: "X/y"}, []string{"TestA"}, nil, "-test.run=Test/sub -test.skip=^(TestB|TestC)$|X/y"},
		{Flags{}, nil, []string{"TestC"}, "-test.skip=^(TestC)$"},
	} {
		if got := strings.Join(tt.flags.TestArgs(all, tt.only, tt.skip)[3:], " "); got != tt.want {
			t.Errorf("%+v, only %v, skip %v: %q, want %q", tt.flags, tt.only, tt.skip, got, tt.want)
		}
	}
}

func TestCheckVersion(t *testing.T) {
	for toolchain, want := range map[string]string{"go1.21.9": "or later", "go1.22.0": "", "go1.26.9": "", "go1.27rc1": "install nprog-gen again", "devel": ""} {
		if err := checkVersion(toolchain, "go1.26.1"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", toolchain, err, want)
		}
	}
}
