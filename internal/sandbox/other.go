//go:build !linux

package sandbox

import "os/exec"

// Systems other than Linux get no confinement, no figures on a running process, and a walk of the copy after each.

// Protection says what keeps a process from the user's files on this machine.
func Protection() string {
	return "tests run in a disposable copy; on this system nothing stops a write to a path outside it"
}

type launcher struct{}

func newLauncher([]string, bool) (*launcher, error) { return &launcher{}, nil }
func (*launcher) start(cmd *exec.Cmd) error         { return cmd.Start() }
func (*launcher) close()                            {}

func limitResources(int, Limits) {}
func killStrays(int)             {}
func usageOf(int) usage          { return usage{} }

type watcher struct{}

func (*watcher) watch([]string) *watcher { return nil }
func (*watcher) fired() bool             { return true }
func (*watcher) close()                  {}
