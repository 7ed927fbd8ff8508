package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Protection says what keeps a process from the user's files on this machine.
func Protection() string {
	if landlockVersion() == 0 {
		return "tests run in a disposable copy; this kernel has no Landlock, so nothing stops a write to a path outside it"
	}
	return "tests run in a disposable copy, and Landlock lets them write only to scratch space"
}

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	// The first version forbids moving a file between directories, which tests do.
	if errno != 0 || version < 2 {
		return 0
	}
	return int(version)
}

// A launcher starts processes from a thread of its own. Landlock and seccomp restrict a thread
// and whatever it starts, so confining that thread once confines every process at no further cost.
// (The go-landlock package restricts all threads, which would need a helper process for each run.)
type launcher struct {
	requests chan *exec.Cmd
	replies  chan error
}

func newLauncher(r rules) (*launcher, error) {
	l := &launcher{make(chan *exec.Cmd), make(chan error)}
	go l.serve(r)
	if err := <-l.replies; err != nil {
		return nil, fmt.Errorf("confining the tests: %w", err)
	}
	return l, nil
}

func (l *launcher) serve(r rules) {
	runtime.LockOSThread()
	if unix.Gettid() == unix.Getpid() {
		// The main thread stands for the process, so keep it busy while another is chosen.
		defer runtime.UnlockOSThread()
		done := make(chan struct{})
		go func() {
			runtime.LockOSThread()
			close(done)
			l.serve(r)
		}()
		<-done
		return
	}
	// The thread is never unlocked, so it ends with this goroutine.
	err := confineThread(r)
	if l.replies <- err; err != nil {
		return
	}
	for cmd := range l.requests {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
		l.replies <- cmd.Start()
	}
}

func (l *launcher) start(cmd *exec.Cmd) error {
	l.requests <- cmd
	return <-l.replies
}

func (l *launcher) close() {
	if l != nil {
		close(l.requests)
	}
}

func confineThread(r rules) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if r.humble {
		_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), 19) // it is only a courtesy
	}
	if r.network.Access != Unrestricted {
		if err := filterSockets(r.network); err != nil {
			return err
		}
	}
	version := landlockVersion()
	if version == 0 {
		return nil
	}
	var onFiles uint64 = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	if version >= 3 {
		onFiles |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: onFiles | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_SYM}
	if len(r.network.Ports) > 0 {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= 6 {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()

	for _, port := range r.network.Ports {
		if err := allowPort(ruleset, port); err != nil {
			return err
		}
	}
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"} {
		_ = allow(ruleset, device, onFiles) // not every machine has them all
	}
	for _, path := range r.writable {
		access := onFiles
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			access = handled.Handled_access_fs
		}
		if err := allow(ruleset, path, access); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
