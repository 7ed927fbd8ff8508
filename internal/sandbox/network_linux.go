package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Check says why this machine cannot hold a process to the network given, or returns nil.
func (n Network) Check() error {
	switch {
	case n.Access == Unrestricted:
	case runtime.GOARCH == "386" || runtime.GOARCH == "s390x":
		return errors.New("on this processor, sockets cannot be told apart")
	case len(n.Ports) > 0 && landlockVersion() < 4:
		return errors.New("allowing single ports takes Linux 6.7 or later, with Landlock")
	}
	return nil
}

// filterSockets leaves a thread no sockets, or only those of TCP. Landlock's own network rules cover nothing else.
func filterSockets(n Network) error {
	const deny, allow = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES), unix.SECCOMP_RET_ALLOW
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	argument := func(i uint32) unix.SockFilter { // its lower half
		return load(16 + 8*i + 4*uint32(binary.NativeEndian.Uint16([]byte{0, 1})&1))
	}
	skip := func(k uint32, ifEqual, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: k, Jt: ifEqual, Jf: ifNot}
	}
	answer := func(k uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: k} }

	filter := []unix.SockFilter{load(0)} // the number of the system call
	if len(n.Ports) == 0 {
		filter = append(filter, skip(unix.SYS_CONNECT, 0, 1), answer(deny))
	}
	filter = append(filter, skip(unix.SYS_SOCKET, 1, 0), answer(allow))
	if n.Access == Listening {
		const kind = 0xf // the rest are flags
		filter = append(filter,
			argument(0), skip(unix.AF_INET, 2, 0), skip(unix.AF_INET6, 1, 0), answer(deny),
			argument(1), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: kind}, skip(unix.SOCK_STREAM, 1, 0), answer(deny),
			argument(2), skip(0, 1, 0), skip(unix.IPPROTO_TCP, 0, 1), answer(allow))
	}
	filter = append(filter, answer(deny))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}

func allowPort(ruleset uintptr, port uint16) error {
	const netPortRule = 2
	rule := struct{ access, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, netPortRule, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return fmt.Errorf("port %d: %w", port, errno)
	}
	return nil
}
