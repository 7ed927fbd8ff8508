package sandbox

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object: a process with all its descendants.
type group windows.Handle

func (g group) kill() { _ = windows.TerminateJobObject(windows.Handle(g), 1) } // it may be gone already

// A guardian has nothing to do here: the system ends a job when its last handle closes.
type guardian struct{}

func startGuardian() (*guardian, error) { return &guardian{}, nil }

func (*guardian) start(cmd *exec.Cmd, start func(*exec.Cmd) error) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = start(cmd)
	}
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	// Joining fails only for a process that has exited already.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return group(job), nil
}

func (*guardian) end(g group) {
	g.kill()
	_ = windows.CloseHandle(windows.Handle(g))
}

func (*guardian) stop() {}
