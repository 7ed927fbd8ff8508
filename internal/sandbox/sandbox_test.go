//go:build unix

package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nprog/nprog/internal/fixture"
)

// inBox opens a sandbox on the directory m of a tree, and gives use a way to run shell scripts there.
func inBox(t *testing.T, dir string, use func(sh func(script string, c Command) Result)) {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root := filepath.Join(dir, "m")
	s, err := Open(t.Context(), Config{Roots: []string{root}, Jobs: 1})
	fixture.Must(t, err)
	defer s.Close()
	fixture.Must(t, s.Each(t.Context(), 1, func(ctx context.Context, b *Box, _ int) error {
		use(func(script string, c Command) Result {
			c.Path, c.Args, c.Dir = "/bin/sh", []string{"-c", script}, s.Map(root)
			err := b.Reset(ctx)
			var r Result
			if err == nil {
				r, err = b.Run(ctx, c)
			}
			if err != nil {
				t.Errorf("%s: %v", script, err)
			}
			return r
		})
		return nil
	}))
}

const tree = "-- m/a --\none\n-- m/d/b --\ntwo\n-- m/.git/HEAD --\n-- outside/c --\nthree\n"

func TestNothingOutlivesAProcess(t *testing.T) {
	const look = `ls -AR . .. "$TMPDIR"; cat a d/b; ls -l a | cut -c1-10`
	inBox(t, fixture.Tree(t, tree), func(sh func(string, Command) Result) {
		want := sh(look, Command{}).Output
		if strings.Contains(want, ".git") || !strings.Contains(want, "one\ntwo\n") {
			t.Errorf("the copy is:\n%s", want)
		}
		for _, damage := range []string{
			"echo uno > a", "rm a; mkdir a", "rm -r d; ln -s . d", "chmod 0 a d", "mv d e", "touch new d/new ../new $TMPDIR/new",
			"rm -rf ../m", "echo again >> d/b",
		} {
			if r := sh(damage, Command{}); !r.OK() {
				t.Errorf("%s: %s", damage, r.Output)
			}
			if got := sh(look, Command{}).Output; got != want {
				t.Errorf("after %s the copy is:\n%s", damage, got)
			}
		}
	})
}

func TestLinksDoNotLeadBack(t *testing.T) {
	dir := fixture.Tree(t, tree)
	for link, target := range map[string]string{"abs": filepath.Join(dir, "m", "a"), "out": "../outside", "file": "../outside/c", "up": "..", "loop": "loop"} {
		fixture.Must(t, os.Symlink(target, filepath.Join(dir, "m", link)))
	}
	inBox(t, dir, func(sh func(string, Command) Result) {
		if r := sh("cat abs out/c file; echo x > abs; echo x > out/c; echo x > file; cat a", Command{}); r.Output != "one\nthree\nthree\nx\n" {
			t.Errorf("output: %q", r.Output)
		}
	})
	if got := string(fixture.Read(t, filepath.Join(dir, "m", "a"))) + string(fixture.Read(t, filepath.Join(dir, "outside", "c"))); got != "one\nthree\n" {
		t.Errorf("the originals hold %q", got)
	}
}

func TestBrokenLinkStaysBroken(t *testing.T) {
	dir := fixture.Tree(t, tree)
	fixture.Must(t, os.Symlink(filepath.Join(dir, "outside", "gone"), filepath.Join(dir, "m", "broken")))
	inBox(t, dir, func(sh func(string, Command) Result) {
		if r := sh(`test -L broken && ! test -e broken && ! (echo x > broken) && readlink broken | grep -v ^/`, Command{}); !r.OK() {
			t.Errorf("the link is missing, or leads out: %s", r.Output)
		}
	})
}

func TestConfinement(t *testing.T) {
	if !strings.Contains(Protection(), "Landlock lets") {
		t.Skip(Protection())
	}
	dir := fixture.Tree(t, tree)
	inBox(t, dir, func(sh func(string, Command) Result) {
		for _, script := range []string{"echo x > $D/m/a", "rm $D/m/a", "mkdir $D/new", "mv $D/outside/c .", "ln -s $D/m/a l; echo x > l"} {
			if sh(script, Command{Env: []string{"D=" + dir}}).OK() {
				t.Errorf("%s succeeded", script)
			}
		}
	})
	fixture.Write(t, filepath.Join(dir, "m", "a"), []byte("we ourselves are not confined"))
}

func TestLimits(t *testing.T) {
	inBox(t, fixture.Tree(t, tree), func(sh func(string, Command) Result) {
		if r := sh("sleep 60", Command{Limits: Limits{Time: 100 * time.Millisecond}}); r.Stop != OutOfTime {
			t.Errorf("sleep: %v", r.Stop)
		}
		if r := sh("yes", Command{Limits: Limits{Output: 1 << 20}}); r.Stop != OutOfOutput || len(r.Output) > 4*kept {
			t.Errorf("yes: %v, with %d bytes kept", r.Stop, len(r.Output))
		}
		if runtime.GOOS != "linux" {
			return
		}
		for _, script := range []string{"sleep 60 & echo $!", "setsid sleep 60 & echo $!; wait"} {
			child := strings.TrimSpace(sh(script, Command{Limits: Limits{Time: time.Second}}).Output)
			if stat, err := os.ReadFile("/proc/" + child + "/stat"); err == nil && strings.Contains(string(stat), ") S ") {
				t.Errorf("%s: the child lives on: %s", script, stat)
			}
		}
	})
}

func TestSleepersDoNotStarveEachOther(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, jobs := range []int{1, 2} {
		s, err := Open(t.Context(), Config{Roots: []string{fixture.Tree(t, tree)}, Jobs: jobs})
		fixture.Must(t, err)
		fixture.Must(t, s.Each(t.Context(), s.maxBoxes()+2, func(ctx context.Context, b *Box, _ int) error {
			b.lend()
			time.Sleep(20 * time.Millisecond)
			return b.Compute(ctx)
		}))
		if s.Close(); jobs == 1 && len(s.boxes) != 1 {
			t.Errorf("one job used %d boxes", len(s.boxes))
		}
	}
}

func TestRunsDoNotShareACopy(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	config := Config{Roots: []string{fixture.Tree(t, tree)}, Jobs: 1}
	open := func() *Sandbox {
		s, err := Open(t.Context(), config)
		fixture.Must(t, err)
		return s
	}
	abandoned := filepath.Join(CacheDir(), "work", "dead-0")
	fixture.Write(t, filepath.Join(abandoned, "w000", "f"), nil)
	first, second := open(), open()
	if _, err := os.Stat(abandoned); err == nil || first.dir == second.dir {
		t.Errorf("the runs have %s and %s, and the abandoned copy: %v", first.dir, second.dir, err)
	}
	fixture.Read(t, first.Map(filepath.Join(config.Roots[0], "m", "a")))
	first.Close()
	second.Close()
	third := open()
	third.Close()
	if left, _ := os.ReadDir(filepath.Dir(third.dir)); third.dir != first.dir || len(left) > 0 {
		t.Errorf("a later run has %s, not %s, and leaves %v", third.dir, first.dir, left)
	}
}
