package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Limits on what is copied.
const (
	maxFiles, maxBytes             = 500_000, 8 << 30
	maxAroundFiles, maxAroundBytes = 5_000, 100 << 20
)

var errTooLarge = errors.New("too large to copy")

// A manifest lists a tree by relative path.
type manifest map[string]entry

type entry struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
	link     string
}

// survey lists what is to be copied, relative to the directory that holds it all.
func survey(ctx context.Context, config Config, exclude string) (manifest, string, error) {
	if config.Around != "" {
		w := walker{top: config.Around, exclude: exclude, files: maxAroundFiles, bytes: maxAroundBytes}
		if tree, err := w.walkAll(ctx, []string{config.Around}); err == nil {
			return tree, config.Around, nil
		}
	}
	top := config.Roots[0]
	for _, root := range config.Roots {
		for _, ok := below(top, root); !ok; _, ok = below(top, root) {
			if top == filepath.Dir(top) {
				return nil, "", fmt.Errorf("%s and %s are on different drives; move them to one", config.Roots[0], root)
			}
			top = filepath.Dir(top)
		}
	}
	w := walker{top: top, exclude: exclude, files: maxFiles, bytes: maxBytes}
	tree, err := w.walkAll(ctx, config.Roots)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%s has more than %d files or %d GiB, and tests run in a copy of it; move what they do not need out of the module", top, maxFiles, maxBytes>>30)
	}
	return tree, top, err
}

type walker struct {
	top, exclude string
	files, bytes int64 // what may still be added
	roots        []string
	tree         manifest
}

func (w *walker) walkAll(ctx context.Context, roots []string) (manifest, error) {
	w.tree, w.roots = manifest{}, roots
	for _, root := range roots {
		rel, _ := below(w.top, root)
		if err := w.walk(ctx, rel, nil); err != nil {
			return nil, err
		}
		for rel != "." {
			rel = filepath.Dir(rel)
			w.tree[rel] = entry{mode: fs.ModeDir | 0o755}
		}
	}
	return w.tree, nil
}

// walk adds a file or directory. A link that leaves the roots is replaced by what it points to,
// so that no path in a copy leads back to the user's files. Followed holds the targets on the way here.
func (w *walker) walk(ctx context.Context, rel string, followed []string) error {
	path := filepath.Join(w.top, rel)
	info, err := os.Lstat(path)
	if err != nil || path == w.exclude || slices.Contains([]string{".git", ".hg", ".svn", ".jj"}, info.Name()) {
		return ctx.Err()
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return w.addDangling(rel)
		}
		if slices.ContainsFunc(w.roots, func(root string) bool { _, ok := below(root, target); return ok }) {
			link, err := filepath.Rel(filepath.Dir(path), target)
			w.tree[rel] = entry{mode: fs.ModeSymlink, link: link}
			return err
		}
		_, encloses := below(target, w.top)
		if info, err = os.Stat(target); err != nil || encloses || slices.Contains(followed, target) {
			return ctx.Err()
		}
		if info.IsDir() && len(followed) == 0 {
			return w.walkLinked(ctx, rel, target)
		}
		followed = append(followed, target)
	}
	switch {
	case info.Mode().IsRegular():
		w.tree[rel] = entry{mode: info.Mode().Perm() | 0o200, size: info.Size(), modified: info.ModTime()}
		if w.files, w.bytes = w.files-1, w.bytes-info.Size(); w.files < 0 || w.bytes < 0 {
			return errTooLarge
		}
	case info.IsDir():
		return w.walkDir(ctx, rel, followed)
	}
	return ctx.Err()
}

func (w *walker) walkDir(ctx context.Context, rel string, followed []string) error {
	w.tree[rel] = entry{mode: fs.ModeDir | 0o755}
	entries, _ := os.ReadDir(filepath.Join(w.top, rel)) // what we cannot read, no test can
	for _, e := range entries {
		if err := w.walk(ctx, filepath.Join(rel, e.Name()), followed); err != nil {
			return err
		}
	}
	return nil
}

// walkLinked adds a directory outside the tree if it is small. Build tools leave links to huge ones.
func (w *walker) walkLinked(ctx context.Context, rel, target string) error {
	linked := *w
	linked.tree, linked.files, linked.bytes = manifest{}, maxAroundFiles, maxAroundBytes
	if linked.walkDir(ctx, rel, []string{target}) == nil {
		maps.Copy(w.tree, linked.tree)
	}
	return ctx.Err()
}

// addDangling keeps a link to nothing, as test data may have. If writing through it would leave the copy, it leads to another nothing.
func (w *walker) addDangling(rel string) error {
	if link, err := os.Readlink(filepath.Join(w.top, rel)); err == nil {
		if filepath.IsAbs(link) || !filepath.IsLocal(filepath.Join(filepath.Dir(rel), link)) {
			link = filepath.Join(".nprog-nowhere", filepath.Base(link))
		}
		w.tree[rel] = entry{mode: fs.ModeSymlink, link: link}
	}
	return nil
}

// snapshot copies the listed files. One that has gone since, or cannot be read, is taken off the list.
func (m manifest) snapshot(ctx context.Context, from, to string) error {
	for _, rel := range slices.Sorted(maps.Keys(m)) {
		err := m[rel].create(filepath.Join(from, rel), filepath.Join(to, rel))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			delete(m, rel)
		} else if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// restore makes the tree at to equal to the one at from again, and touches only what differs.
func (m manifest) restore(ctx context.Context, from, to string) error {
	intact := make(map[string]bool, len(m))
	err := filepath.WalkDir(to, func(path string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		rel, _ := below(to, path)
		if want, ok := m[rel]; ok && err == nil && want.describes(path, d) {
			intact[rel] = true
			return nil
		}
		if err := removeAll(path); err != nil || !d.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil || len(intact) == len(m) {
		return err
	}
	for _, rel := range slices.Sorted(maps.Keys(m)) {
		if !intact[rel] {
			if err := errors.Join(m[rel].create(filepath.Join(from, rel), filepath.Join(to, rel)), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e entry) describes(path string, d fs.DirEntry) bool {
	info, err := d.Info()
	switch {
	case err != nil || info.Mode().Type() != e.mode.Type():
		return false
	case e.link != "":
		link, _ := os.Readlink(path)
		return link == e.link
	case info.IsDir():
		return info.Mode().Perm()&0o700 == 0o700
	}
	// A copy keeps the time of its original, so any write shows.
	return info.Mode() == e.mode && info.Size() == e.size && info.ModTime().Equal(e.modified)
}

func (e entry) create(from, to string) error {
	switch {
	case e.mode.IsDir():
		return os.MkdirAll(to, e.mode.Perm())
	case e.link != "":
		return os.Symlink(e.link, to)
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = src.Close() }()
	return writeFile(to, e.mode, func(dst *os.File) error {
		_, err := io.Copy(dst, src)
		return errors.Join(err, dst.Chmod(e.mode), os.Chtimes(to, time.Time{}, e.modified))
	})
}

// writeFile creates a file. It never writes through a link that a process may have left there.
func writeFile(path string, mode fs.FileMode, fill func(*os.File) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

// removeAll also removes directories that a process has made read-only.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
