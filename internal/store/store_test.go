package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/nprog/nprog/internal/fixture"
	"github.com/nprog/nprog/internal/store"
)

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	name, link := filepath.Join(dir, "f"), filepath.Join(dir, "link")
	fixture.Must(t, store.Replace(name, nil, []byte("one")))
	fixture.Must(t, os.Chmod(name, 0o600))
	fixture.Must(t, os.Symlink("f", link))
	fixture.Must(t, store.Replace(link, []byte("one"), []byte("two")))

	for _, old := range [][]byte{nil, []byte("one")} {
		if err := store.Replace(name, old, []byte("three")); !errors.Is(err, store.ErrChanged) {
			t.Errorf("replacing %q: %v", old, err)
		}
	}
	if err := store.Replace(filepath.Join(dir, "gone"), []byte("one"), []byte("two")); !errors.Is(err, store.ErrChanged) {
		t.Errorf("replacing a removed file: %v", err)
	}
	info, err := os.Stat(name)
	fixture.Must(t, err)
	entries, err := os.ReadDir(dir)
	fixture.Must(t, err)
	if got := string(fixture.Read(t, name)); got != "two" || info.Mode().Perm() != 0o600 || len(entries) != 2 {
		t.Errorf("the file holds %q with mode %v, among %v", got, info.Mode(), entries)
	}
}
