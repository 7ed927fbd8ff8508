// Package store changes the user's files, so that a crash or a full disk leaves each either as it was or complete.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged says that a file is no longer what the new content was made from.
var ErrChanged = errors.New("changed during the run, so it was left alone; run the command again")

// Replace gives a file new content, provided that it still holds old. A nil old stands for no file.
// The file keeps its permissions, and a symbolic link stays one.
func Replace(name string, old, content []byte) (err error) {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	// The go command ignores a name that starts with a dot, should this one be left behind.
	tmp, err := os.CreateTemp(filepath.Dir(name), ".nprog-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(tmp.Name()) }()
	_, err = tmp.Write(content)
	if err := errors.Join(err, tmp.Chmod(mode), tmp.Sync(), tmp.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}

	now, err := os.ReadFile(name)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !missing:
		return err
	case !missing && bytes.Equal(now, content):
		return nil
	case missing != (old == nil) || !bytes.Equal(now, old):
		return fmt.Errorf("%s %w", name, ErrChanged)
	}
	return os.Rename(tmp.Name(), name)
}
