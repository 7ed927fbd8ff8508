package e2e

import (
	"os/exec"
	"testing"
)

func TestCommand(t *testing.T) {
	if out, err := exec.Command("go", "run", "../cmd").CombinedOutput(); string(out) != "1\n" {
		t.Errorf("%v: %s", err, out)
	}
}
