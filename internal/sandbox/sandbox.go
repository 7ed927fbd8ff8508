// Package sandbox runs untrusted test binaries in disposable copies of the user's tree.
//
// A [Sandbox] holds one snapshot of the tree, in which packages are loaded and built and
// nothing is run, and a [Box] for each worker, which is put back as it was after every process.
package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// Config describes a sandbox.
type Config struct {
	// Roots are the files and directories to copy, as absolute paths without symbolic links.
	Roots []string
	// Around, if not empty, holds the roots and is copied whole if it is small. Tests may read from it.
	Around string
	// Writable are paths outside the copy that processes may write to.
	Writable []string
	// Jobs is the number of processes that compute at once.
	Jobs int
}

// A Sandbox is a snapshot and its boxes.
type Sandbox struct {
	config Config
	top    string // the user's directory that the snapshot mirrors
	dir    string
	tmp    string // short, since the path of a socket is limited
	lock   *flock.Flock
	tree   manifest
	guard  *guardian

	cores chan struct{} // a token for each process that is computing
	mu    sync.Mutex
	boxes []*Box
	idle  []*Box
}

// snapshotName and the names of the boxes have one length, so a binary is moved by replacing bytes.
const snapshotName = "w000"

// Open takes the snapshot. Its path is the same from run to run, so the go command's cache serves it.
func Open(ctx context.Context, config Config) (_ *Sandbox, err error) {
	s := &Sandbox{config: config, cores: make(chan struct{}, config.Jobs)}
	if s.tree, s.top, err = survey(ctx, config, CacheDir()); err != nil {
		return nil, err
	}
	if err := s.claim(); err != nil {
		return nil, fmt.Errorf("making a scratch directory: %w", err)
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.tmp, err = os.MkdirTemp("", tmpPrefix); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "tmp"), []byte(s.tmp), 0o600); err != nil {
		return nil, err
	}
	if s.guard, err = startGuardian(); err != nil {
		return nil, err
	}
	if err := s.tree.snapshot(ctx, s.top, s.Map(s.top)); err != nil {
		return nil, fmt.Errorf("copying %s: %w", s.top, err)
	}
	return s, nil
}

const tmpPrefix = "nprog"

// CacheDir returns the directory that holds the copies.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err == nil {
		dir = filepath.Join(dir, "nprog")
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		dir = filepath.Join(os.TempDir(), fmt.Sprint("nprog-cache-", os.Getuid()))
		_ = os.MkdirAll(dir, 0o700) // its first use reports a failure
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// claim locks a directory that no other run uses, and clears away those of runs that were killed.
func (s *Sandbox) claim() error {
	work := filepath.Join(CacheDir(), "work")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return err
	}
	gate := flock.New(work + ".lock")
	if err := gate.Lock(); err != nil {
		return err
	}
	defer func() { _ = gate.Unlock() }()

	entries, err := os.ReadDir(work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		dir := filepath.Join(work, entry.Name())
		lock := flock.New(filepath.Join(dir, "lock"))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = lock.Unlock()
			discard(dir)
		}
	}
	sum := sha256.Sum256([]byte(s.top))
	for n := 0; ; n++ {
		s.dir = filepath.Join(work, fmt.Sprintf("%x-%d", sum[:4], n))
		if err := os.Mkdir(s.dir, 0o700); !errors.Is(err, fs.ErrExist) {
			s.lock = flock.New(filepath.Join(s.dir, "lock"))
			return errors.Join(err, s.lock.Lock())
		}
	}
}

func discard(dir string) {
	if tmp, err := os.ReadFile(filepath.Join(dir, "tmp")); err == nil && strings.HasPrefix(filepath.Base(string(tmp)), tmpPrefix) {
		_ = removeAll(string(tmp))
	}
	_ = removeAll(dir) // the next run tries again
}

// Close removes everything. No process may be running.
func (s *Sandbox) Close() {
	for _, b := range s.boxes {
		b.close()
	}
	s.guard.stop()
	// The lock goes last, and under the gate, so that no other run takes the directory meanwhile.
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			_ = removeAll(filepath.Join(s.dir, entry.Name()))
		}
	}
	gate := flock.New(filepath.Dir(s.dir) + ".lock")
	_ = gate.Lock()
	_ = s.lock.Unlock()
	discard(s.dir)
	_ = gate.Unlock()
}

// Map returns the place in the snapshot of a path of the user's. A path that is outside stays as it is.
func (s *Sandbox) Map(path string) string {
	if rel, ok := below(s.top, path); ok {
		return filepath.Join(s.dir, snapshotName, "src", mirrorName(s.top), rel)
	}
	return path
}

// mirrorName keeps the name of the top directory, which tests may look at.
func mirrorName(top string) string {
	if name := filepath.Base(top); filepath.IsLocal(name) {
		return name
	}
	return "root"
}

// Unmap replaces each path of a copy in text by the user's own.
func (s *Sandbox) Unmap(text string) string {
	if !strings.Contains(text, s.dir) {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		text = strings.ReplaceAll(text, b.Path(s.Map(s.top)), s.top)
	}
	return strings.ReplaceAll(text, s.Map(s.top), s.top)
}

// Home returns a directory beside the snapshot. Its counterpart in a box is for talking to the process there.
func (s *Sandbox) Home() string { return filepath.Join(s.dir, snapshotName, "home") }

// TempDir makes a directory that lasts until Close, and that no box can write to.
func (s *Sandbox) TempDir() (string, error) { return os.MkdirTemp(s.dir, "t") }

// Rewrite replaces a file of the snapshot. It must be called before the first task.
func (s *Sandbox) Rewrite(path string, content []byte) error {
	return errors.Join(os.Remove(path), os.WriteFile(path, content, 0o666))
}

// Each calls task for 0 up to n, in parallel, each time with a box of its own, until one fails.
func (s *Sandbox) Each(ctx context.Context, n int, task func(ctx context.Context, b *Box, i int) error) error {
	group, tasks := errgroup.WithContext(ctx)
	// A box comes before a core, or we could hold the core that a task with a box is waiting for.
	boxes := make(chan struct{}, s.maxBoxes())
	for i := 0; i < n && acquire(tasks, boxes) == nil && acquire(tasks, s.cores) == nil; i++ {
		group.Go(func() error {
			defer func() { <-boxes }()
			b, err := s.take(tasks)
			if err != nil {
				<-s.cores
				return err
			}
			b.computing = true
			defer s.give(b)
			return task(tasks, b, i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Once is Each for one task.
func (s *Sandbox) Once(ctx context.Context, task func(context.Context, *Box) error) error {
	return s.Each(ctx, 1, func(ctx context.Context, b *Box, _ int) error { return task(ctx, b) })
}

// Hold calls task with a box that does not count against the jobs, for a process that mostly waits. Where
// the system allows, such a process gives way to all others.
func (s *Sandbox) Hold(ctx context.Context, task func(*Box) error) error {
	b, err := s.take(ctx)
	if err != nil {
		return err
	}
	b.held, b.computing = true, false
	defer func() {
		b.held = false
		s.give(b)
	}()
	return task(b)
}

// maxBoxes bounds the tasks that are under way. One whose process sleeps lends its core to
// another, which is worth up to a gigabyte of further copies: hanging mutants do little else.
func (s *Sandbox) maxBoxes() int {
	if s.config.Jobs == 1 {
		return 1 // the user wants tests to run one at a time
	}
	size := int64(16 << 20) // for a binary
	for _, e := range s.tree {
		size += e.size + 4096
	}
	return s.config.Jobs + int(min(1<<30/size, 16*int64(s.config.Jobs)))
}

func acquire(ctx context.Context, tokens chan<- struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Sandbox) take(ctx context.Context) (*Box, error) {
	s.mu.Lock()
	if n := len(s.idle); n > 0 {
		b := s.idle[n-1]
		s.idle = s.idle[:n-1]
		s.mu.Unlock()
		return b, nil
	}
	b := newBox(s, len(s.boxes)+1)
	s.boxes = append(s.boxes, b)
	s.mu.Unlock()
	return b, b.open(ctx)
}

func (s *Sandbox) give(b *Box) {
	computing := b.computing
	s.mu.Lock()
	s.idle = append(s.idle, b)
	s.mu.Unlock()
	if computing {
		<-s.cores
	}
}

// below returns path relative to dir, if it is dir or inside it.
func below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
