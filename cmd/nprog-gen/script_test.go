package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nprog/nprog/internal/finding"
	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/sandbox"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"nprog-gen": main}) }

func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	root, err := filepath.Abs("../..")
	fixture.Must(t, err)
	cache := strings.TrimSpace(fixture.MustGo(t, ".", "env", "GOCACHE"))
	testscript.Run(t, testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// Scripts run in the module m, so that what they keep beside it is not copied.
			env.Cd = filepath.Join(env.WorkDir, "m")
			env.Vars = append(env.Vars, "ROOT="+root, "GOCACHE="+cache, "HOME="+filepath.Join(env.WorkDir, ".home"), "GOPROXY=off", "GOTOOLCHAIN=local")
			if _, err := os.Stat(filepath.Join(env.Cd, "go.mod")); err == nil {
				return nil
			}
			return errors.Join(os.MkdirAll(env.Cd, 0o755), os.WriteFile(filepath.Join(env.Cd, "go.mod"), []byte("module example.test/p\n\ngo 1.24\n"), 0o644))
		},
		Condition: func(cond string) (bool, error) {
			switch cond {
			case "landlock":
				return strings.Contains(sandbox.Protection(), "Landlock lets"), nil
			case "cgo":
				return fixture.MustGo(t, ".", "env", "CGO_ENABLED") == "1\n", nil
			}
			return false, errors.New("unknown condition")
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "mutant": mutant, "await": await, "signal": signalFirst, "replace": replace, "which": which,
		},
	})
}

// status N ARG... runs nprog-gen, and demands that exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec("nprog-gen", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// mutant PATTERN looks in the JSON on stdout for a mutant whose line matches, and sets $ID to its id. The line is
// FILE OPERATOR ORIGINAL => REPLACEMENT: STATUS (REASON), and then CALL = ORIGINAL not MUTANT or why there is no witness.
func mutant(ts *testscript.TestScript, neg bool, args []string) {
	var report finding.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	var lines []string
	for _, m := range report.Mutants {
		line := m.File + " " + m.Operator + " " + m.Original + " => " + m.Replacement + ": " + string(m.Status) + " (" + m.Reason + ") " + m.Search
		if w := m.Witness; w != nil {
			line += w.Call + " = " + w.Original + " not " + w.Mutant + map[bool]string{false: " unwritable: " + w.Why}[w.Writable]
		}
		line = strings.Join(strings.Fields(line), " ")
		if lines = append(lines, line); regexp.MustCompile(args[0]).MatchString(line) {
			if neg {
				ts.Fatalf("unexpected mutant %s", line)
			}
			ts.Setenv("ID", m.ID)
			return
		}
	}
	if !neg {
		ts.Fatalf("no such mutant among:\n%s", strings.Join(lines, "\n"))
	}
}

// await FILE waits until a file holds the id of a process; ! await waits until that process is gone.
func await(ts *testscript.TestScript, neg bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		pid, _ := os.ReadFile(ts.MkAbs(args[0]))
		stat, err := os.ReadFile("/proc/" + string(pid) + "/stat")
		if alive := err == nil && !strings.Contains(string(stat), ") Z "); len(pid) > 0 && alive != neg {
			return
		}
	}
	ts.Fatalf("waited in vain")
}

// signal TERM|INT|KILL signals the first command in the background.
func signalFirst(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.BackgroundCmds()[0].Process.Signal(map[string]os.Signal{"TERM": syscall.SIGTERM, "INT": os.Interrupt, "KILL": os.Kill}[args[0]]))
}

// replace FILE OLD NEW replaces a text that the file has.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
}

// which NAME sets $FOUND to the path of a program.
func which(ts *testscript.TestScript, _ bool, args []string) {
	path, err := exec.LookPath(args[0])
	ts.Check(err)
	ts.Setenv("FOUND", path)
}
