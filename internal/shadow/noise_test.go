package shadow

import "testing"

func TestNoiseIsWhatTheOriginalsDisagreeOn(t *testing.T) {
	for _, tt := range []struct {
		a, b, got string
		fits      bool
	}{
		{"same", "same", "same", true},
		{"same", "same", "same\n", false},
		{`{"id":"a1","n":5}`, `{"id":"b2","n":5}`, `{"id":"c3","n":5}`, true},
		{`{"id":"a1","n":5}`, `{"id":"b2","n":5}`, `{"id":"c3","n":6}`, false},
		{`{"id":"a1","n":5}`, `{"id":"b2","n":5}`, `{"id":"c3","n":5,"m":1}`, false},
		{`{"id":"a1","n":5}`, `{"id":"b2","n":5}`, `{"id":"c3"}`, false},
		{`{"at":1001,"n":5}`, `{"at":1002,"n":5}`, `{"at":1003,"n":6}`, false},
		{"at 12:00:01.5 ok", "at 12:00:01.7 ok", "at 12:00:02.1 ok", true},
		{"id 1\nsum 5", "id 2\nsum 5", "id 3\nsum 5\nmore", false},
		{"top\nx\nend", "top\ny\nz\nend", "top\nq\nr\ns\nend", true},
		{"top\nx\nend", "top\ny\nz\nend", "top\nq\nEND", false},
		{"", "x", "y", true},
	} {
		if got := fits([]string{tt.a, tt.b}, tt.got, 0); got != tt.fits {
			t.Errorf("beside %q and %q, %q fits: %v", tt.a, tt.b, tt.got, got)
		}
	}
}

func TestFilesWithRandomNamesAreNoise(t *testing.T) {
	run := func(file, stdout string) observation {
		return observation{parts: []part{{name: "stdout", text: stdout}, {name: file, text: "data"}}}
	}
	if got := departures([]observation{run("f1", "a"), run("f2", "a")}, run("f3", "b")); len(got) != 1 || got[0] != "stdout" {
		t.Errorf("with random names, the news is %q", got)
	}
	if got := departures([]observation{run("f1", "a"), run("f1", "a")}, run("f3", "a")); len(got) != 2 {
		t.Errorf("with a fixed name, the news is %q", got)
	}
}

func FuzzFits(f *testing.F) {
	f.Add("a 1\nb", "a 2\nb\n", "a 3")
	f.Add("", "\xff", "\n")
	f.Fuzz(func(t *testing.T, a, b, got string) {
		if fits([]string{a, b}, got, 0) != fits([]string{b, a}, got, 0) || fits([]string{a, a}, got, 0) != (got == a) {
			t.Error("the order of the originals matters, or equal ones leave room for noise")
		}
	})
}
