//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

// Systems other than Linux get no confinement, no figures on a running process, and a walk of the copy after each.

// Protection says what keeps a process from the user's files on this machine.
func Protection() string {
	return "tests run in a disposable copy; on this system nothing stops a write to a path outside it"
}

// Check says why this machine cannot hold a process to the network given, or returns nil.
func (n Network) Check() error {
	if n.Access != Unrestricted {
		return errors.New("only Linux can keep a process from the network")
	}
	return nil
}

type launcher struct{}

func newLauncher(rules) (*launcher, error)  { return &launcher{}, nil }
func (*launcher) start(cmd *exec.Cmd) error { return cmd.Start() }
func (*launcher) close()                    {}

func limitResources(int, Limits) {}
func killStrays(int)             {}
func usageOf(int) usage          { return usage{} }

type watcher struct{}

func (*watcher) watch([]string) *watcher { return nil }
func (*watcher) fired() bool             { return true }
func (*watcher) close()                  {}
