//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A group is a process with all its descendants.
type group int

func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) } // it may be gone already

// A guardian is a process that ends our groups if we die without doing so.
// It is told of them through a pipe, and acts when the pipe closes.
type guardian struct {
	mu     sync.Mutex
	cmd    *exec.Cmd
	pipe   io.WriteCloser
	groups map[group]bool
}

const guardianScript = `while read -r line; do groups=$line; done; for g in $groups; do kill -s KILL -- "-$g"; done`

func startGuardian() (*guardian, error) {
	cmd := exec.Command("/bin/sh", "-c", guardianScript) //nolint:noctx // it has to outlive us
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the process that cleans up after a crash: %w", err)
	}
	return &guardian{cmd: cmd, pipe: pipe, groups: map[group]bool{}}, nil
}

func (g *guardian) start(cmd *exec.Cmd, start func(*exec.Cmd) error) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := start(cmd); err != nil {
		return 0, err
	}
	g.update(func() { g.groups[group(cmd.Process.Pid)] = true })
	return group(cmd.Process.Pid), nil
}

func (g *guardian) end(ended group) {
	ended.kill()
	g.update(func() { delete(g.groups, ended) })
}

func (g *guardian) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	list := fmt.Sprint(slices.Collect(maps.Keys(g.groups)))
	_, _ = io.WriteString(g.pipe, strings.Trim(list, "[]")+"\n") // without a guardian we still end them ourselves
}

func (g *guardian) stop() {
	if g != nil {
		_ = g.pipe.Close()
		_ = g.cmd.Wait()
	}
}
