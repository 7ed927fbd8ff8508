package sandbox

import "golang.org/x/sys/unix"

// A watcher tells whether a tree was touched, which saves a walk of it after nearly every process.
// A nil watcher always says yes.
type watcher struct{ fd int }

// watch returns a watcher of dirs that has not fired, or nil if the system has no room for one.
func (w *watcher) watch(dirs []string) *watcher {
	if w == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return nil
		}
		w = &watcher{fd}
	}
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	for _, dir := range dirs {
		if _, err := unix.InotifyAddWatch(w.fd, dir, changes); err != nil {
			w.close()
			return nil
		}
	}
	w.fired()
	return w
}

// fired reports whether anything has changed since it was last called.
func (w *watcher) fired() (fired bool) {
	if w == nil {
		return true
	}
	var events [4096]byte
	for {
		if _, err := unix.Read(w.fd, events[:]); err != nil {
			return fired || err != unix.EAGAIN
		}
		fired = true
	}
}

func (w *watcher) close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}
