package checked

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Copy writes a copy of the module, with the checks of the packages named woven in, to a new or empty directory.
func Copy(ctx context.Context, config Config, dir string) ([]Change, error) {
	return keep(ctx, config, func(k *keeper) error {
		if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is not an empty directory; remove it, or name another", dir)
		}
		units, err := k.units(ctx)
		if err != nil || len(units) == 0 {
			return cmp.Or(err, errNoChecks)
		}
		files := map[string][]byte{}
		var woven []string
		for _, u := range units {
			rewrites, err := u.readable()
			support, failure := keptSupport(u.module.Dir)
			if maps.Copy(files, support); err != nil || failure != nil {
				return errors.Join(err, failure)
			}
			for _, r := range rewrites {
				files[r.name], woven = r.new, append(woven, r.name)
			}
		}
		top := k.top()
		if err := k.copyTree(ctx, top, dir, files); err != nil {
			return err
		}
		for _, name := range woven {
			k.did("Wove", filepath.Join(dir, strings.TrimPrefix(name, top)))
		}
		return nil
	})
}

// top returns the directory that holds all the roots.
func (t *tree) top() string {
	top := t.Roots[0]
	for top != filepath.Dir(top) && slices.ContainsFunc(t.Roots, func(root string) bool { return !isBelow(root, top) }) {
		top = filepath.Dir(top)
	}
	return top
}

func isBelow(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}

// copyTree makes the copy beside its place, and then moves it there.
func (t *tree) copyTree(ctx context.Context, top, dir string, files map[string][]byte) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".nprog-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	put := func(name string, mode fs.FileMode, text []byte) error {
		target := filepath.Join(work, strings.TrimPrefix(name, top))
		if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
			return err
		}
		_ = os.Remove(target) // a link must not be written through
		if mode&fs.ModeSymlink != 0 {
			return os.Symlink(string(text), target)
		}
		return os.WriteFile(target, text, mode.Perm())
	}
	for _, root := range t.Roots {
		err = errors.Join(err, filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return cmp.Or(err, map[bool]error{true: fs.SkipDir}[d != nil && (d.Name() == ".git" || d.Name() == filepath.Base(work))])
			}
			info, err := d.Info()
			var text []byte
			switch {
			case err != nil:
			case info.Mode().IsRegular():
				text, err = os.ReadFile(name)
			case info.Mode()&fs.ModeSymlink != 0:
				var link string
				link, err = os.Readlink(name)
				text = []byte(link)
			default:
				return nil
			}
			if err != nil {
				return err
			}
			return put(name, info.Mode(), text)
		}))
	}
	for name, text := range files {
		err = errors.Join(err, put(name, 0o644, text))
	}
	if err = errors.Join(err, os.Chmod(work, 0o755)); err != nil {
		return err
	}
	_ = os.Remove(dir) // if it is there, it is empty
	return os.Rename(work, dir)
}
