package p

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "child" {
		os.Exit(Code(1))
	}
	m.Run()
}

func TestChild(t *testing.T) {
	self, _ := os.Executable()
	binary, _ := os.ReadFile(self)
	cmd := exec.Command(filepath.Join(t.TempDir(), "child"))
	cmd.Env, cmd.Dir = []string{}, t.TempDir()
	if err := os.WriteFile(cmd.Path, binary, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 3 {
		t.Error(err)
	}
}
