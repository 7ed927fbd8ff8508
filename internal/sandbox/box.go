package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// A Box is one worker's copy of the tree. Only the task that holds it may use it.
type Box struct {
	sandbox   *Sandbox
	name      string
	dir, tmp  string
	computing bool // it holds one of the sandbox's cores
	held      bool // it needs none; see Hold

	changes   *watcher
	stale     bool
	binaries  map[string]string    // by the path of the original
	launchers map[string]*launcher // by their rules
}

func newBox(s *Sandbox, n int) *Box {
	name := fmt.Sprintf("w%03d", n)
	return &Box{
		sandbox: s, name: name, dir: filepath.Join(s.dir, name), tmp: filepath.Join(s.tmp, fmt.Sprint(n)),
		stale: true, binaries: map[string]string{}, launchers: map[string]*launcher{},
	}
}

func (b *Box) open(ctx context.Context) error {
	return errors.Join(os.MkdirAll(filepath.Join(b.dir, "src"), 0o755), os.MkdirAll(b.tmp, 0o755), b.Reset(ctx))
}

func (b *Box) close() {
	b.changes.close()
	for _, l := range b.launchers {
		l.close()
	}
}

// Path returns the box's counterpart of a path in the snapshot.
func (b *Box) Path(snapshot string) string {
	if rel, ok := below(filepath.Join(b.sandbox.dir, snapshotName), snapshot); ok {
		return filepath.Join(b.dir, rel)
	}
	return snapshot
}

// Reset undoes whatever was done to the box.
func (b *Box) Reset(ctx context.Context) error {
	s := b.sandbox
	if b.changes.fired() || b.stale {
		from := s.Map(s.top)
		to := b.Path(from)
		err := errors.Join(clearDir(b.dir, "src", "home"), clearDir(filepath.Dir(to), filepath.Base(to)), s.tree.restore(ctx, from, to))
		if err := errors.Join(err, os.MkdirAll(b.Path(s.Home()), 0o755)); err != nil {
			return fmt.Errorf("restoring the copy of %s: %w", s.top, err)
		}
		dirs := []string{b.dir, filepath.Dir(to)}
		for rel, e := range s.tree {
			if e.mode.IsDir() {
				dirs = append(dirs, filepath.Join(to, rel))
			}
		}
		b.changes, b.stale = b.changes.watch(dirs), false
	}
	return clearDir(b.tmp)
}

// Changes returns what has become of the files that processes have written, made or removed since
// the last Reset, by their path in the snapshot. It reads only the start of a long one.
func (b *Box) Changes(limit int64) map[string]Change {
	if b.stale = b.stale || b.changes.fired(); !b.stale {
		return nil
	}
	from := b.sandbox.Map(b.sandbox.top)
	changes, seen := map[string]Change{}, map[string]bool{}
	_ = filepath.WalkDir(b.Path(from), func(path string, d fs.DirEntry, _ error) error { // what cannot be read counts as removed
		rel, _ := below(b.Path(from), path)
		want, known := b.sandbox.tree[rel]
		if seen[rel] = d != nil; d == nil || known && want.describes(path, d) {
			return nil
		}
		if c := readChange(path, limit); !known || c != readChange(filepath.Join(from, rel), limit) {
			changes[filepath.Join(from, rel)] = c
		}
		return nil
	})
	for rel := range b.sandbox.tree {
		if !seen[rel] {
			changes[filepath.Join(from, rel)] = Change{Removed: true}
		}
	}
	return changes
}

// A Change is the new state of a file.
type Change struct {
	Removed bool
	Mode    fs.FileMode
	Content string // of a link, its target
}

func readChange(path string, limit int64) Change {
	info, err := os.Lstat(path)
	if err != nil {
		return Change{Removed: true}
	}
	c := Change{Mode: info.Mode()}
	if !info.Mode().IsRegular() {
		c.Content, _ = os.Readlink(path) // if it is one
	} else if f, err := os.Open(path); err == nil {
		text, _ := io.ReadAll(io.LimitReader(f, limit))
		c.Content, _ = string(text), f.Close()
	}
	return c
}

// clearDir empties a directory, but for the subdirectories named.
func clearDir(dir string, keep ...string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		_ = os.Chmod(dir, 0o755)
		return os.MkdirAll(dir, 0o755)
	}
	for _, e := range entries {
		if !e.IsDir() || !slices.Contains(keep, e.Name()) {
			err = errors.Join(err, removeAll(filepath.Join(dir, e.Name())))
		}
	}
	return err
}

// Put replaces the box's counterpart of a file in the snapshot, until the next Reset.
func (b *Box) Put(snapshot string, content []byte) error {
	path := b.Path(snapshot)
	if path == snapshot {
		return fmt.Errorf("%s is outside the copy", snapshot)
	}
	_ = os.Remove(path) // creating it tells if that mattered
	return writeFile(path, 0o644, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

// Output returns a path for the box to build into, which its processes cannot write to.
func (b *Box) Output(slot, name string) (string, error) {
	dir := filepath.Join(b.sandbox.dir, b.name+"-bin", slot)
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o755)
}

// Adopt returns a copy of a binary built in the snapshot, as if it had been built in the box.
// Tests find their files by runtime.Caller, so the paths compiled in must lead to the box.
func (b *Box) Adopt(ctx context.Context, binary string) (string, error) {
	if own, ok := b.binaries[binary]; ok {
		return own, nil
	}
	content, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	from := filepath.Join(b.sandbox.dir, snapshotName)
	content = bytes.ReplaceAll(content, []byte(from), []byte(b.dir))
	if slashed := filepath.ToSlash(from); slashed != from {
		content = bytes.ReplaceAll(content, []byte(slashed), []byte(filepath.ToSlash(b.dir)))
	}
	own := filepath.Join(b.sandbox.dir, b.name+"-bin", fmt.Sprint(len(b.binaries)), filepath.Base(binary))
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o755), writeExecutable(own, content)); err != nil {
		return "", err
	}
	if runtime.GOOS == "darwin" { // which runs no binary whose signature is out of date
		if out, err := exec.CommandContext(ctx, "codesign", "--force", "--sign", "-", own).CombinedOutput(); err != nil {
			return "", fmt.Errorf("codesign: %w: %s", err, strings.TrimSpace(string(out)))
		}
	}
	b.binaries[binary] = own
	return own, nil
}

func writeExecutable(path string, content []byte) error {
	// A child forked meanwhile would hold the file open for writing, and then it cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, content, 0o755)
}
