package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxFileSize keeps a process that writes without end from filling the disk.
const maxFileSize = 4 << 30

// limitResources backs up the polling of resident memory, and bounds the size of files.
// Setting a limit fails only if a lower one holds, or the process has exited already.
func limitResources(pid int, limits Limits) {
	if limits.Memory == 0 {
		return
	}
	_ = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: maxFileSize, Max: maxFileSize}, nil)
	if mapped := uint64(2 * limits.Memory); !limits.Reserves {
		_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: mapped, Max: mapped}, nil)
	}
}

func usageOf(pid int) (u usage) {
	u.add(fmt.Sprint("/proc/", pid))
	return u
}

func (u *usage) add(process string) {
	if statm := fields(process + "/statm"); len(statm) > 1 {
		u.resident += number(statm[1]) * int64(os.Getpagesize())
	}
	threads, _ := os.ReadDir(process + "/task")
	for _, t := range threads {
		thread := process + "/task/" + t.Name()
		if times := fields(thread + "/schedstat"); len(times) > 1 {
			u.known = true
			u.running += time.Duration(number(times[0]))
			u.waiting += time.Duration(number(times[1]))
		}
		stat, _ := os.ReadFile(thread + "/stat")
		u.active = u.active || strings.Contains(string(stat), ") R ") || strings.Contains(string(stat), ") D ")
		for _, child := range fields(thread + "/children") {
			u.add("/proc/" + child)
		}
	}
}

// killStrays ends the descendants of a live process, which includes those that have left its group.
func killStrays(pid int) {
	lists, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/task/*/children"))
	for _, list := range lists {
		for _, field := range fields(list) {
			if child := int(number(field)); child > 1 {
				killStrays(child)
				_ = unix.Kill(child, unix.SIGKILL) // it may be gone already
			}
		}
	}
}

// fields reads a file of a process that may have gone.
func fields(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.Fields(string(text))
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
