package checked

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/nprog/nprog/internal/contract"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/store"
)

// A record is what it takes to undo the weaving of one directory.
type record struct {
	Version int            `json:"version"`
	Files   []recordedFile `json:"files"`
}

type recordedFile struct {
	Name     string `json:"name"`
	Original string `json:"original"`
	Woven    string `json:"woven"`
}

const recordVersion = 1

func recordPath(dir string) string { return filepath.Join(dir, "testdata", "nprog", "woven.json") }

func decodeRecord(text []byte, name string) (r record, _ error) {
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte(source.BOM)), &r); err != nil || r.Version < 1 {
		return r, fmt.Errorf("%s:1: the record of the weaving is damaged; restore it, or the sources, from version control", name)
	}
	if r.Version > recordVersion {
		return r, fmt.Errorf("%s:1: the file has version %d; install a later nprog-gen", name, r.Version)
	}
	if i := slices.IndexFunc(r.Files, func(f recordedFile) bool { return filepath.Base(f.Name) != f.Name || !strings.HasSuffix(f.Name, ".go") }); i >= 0 {
		return r, fmt.Errorf("%s:1: %q is not a Go file of the package", name, r.Files[i].Name)
	}
	return r, nil
}

// InPlace weaves the checks into the user's own files, after it has recorded how to undo that.
func InPlace(ctx context.Context, config Config) ([]Change, error) {
	return keep(ctx, config, func(k *keeper) error {
		units, err := k.units(ctx)
		if err != nil || len(units) == 0 {
			return cmp.Or(err, errNoChecks)
		}
		var all []rewrite
		records := map[string]*record{}
		for _, u := range units {
			rewrites, err := u.readable()
			if all = append(all, rewrites...); err != nil {
				return err
			}
			for _, r := range rewrites {
				name := recordPath(filepath.Dir(r.name))
				if _, err := os.Stat(name); err == nil {
					return fmt.Errorf("%s is left from an earlier weaving; run nprog-gen instrument -undo first", name)
				}
				records[name] = cmp.Or(records[name], &record{Version: recordVersion})
				records[name].Files = append(records[name].Files, recordedFile{filepath.Base(r.name), string(r.old), string(r.new)})
			}
		}
		if err := k.addSupport(units); err != nil {
			return err
		}
		for name, r := range records {
			text, err := json.MarshalIndent(r, "", " ")
			if err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755)); err == nil {
				err = store.Replace(name, nil, append(text, '\n'))
			}
			if err != nil {
				return err
			}
		}
		for _, r := range all {
			if err := store.Replace(r.name, r.old, r.new); err != nil {
				return err
			}
			k.did("Wove", r.name)
		}
		return nil
	})
}

// Undo takes out all that [InPlace] and [Commit] have put into the packages named.
func Undo(ctx context.Context, config Config) ([]Change, error) {
	return keep(ctx, config, func(k *keeper) (err error) {
		modules := map[string]bool{}
		for _, l := range k.listed {
			err, modules[l.Module.Dir] = errors.Join(err, k.unweave(l.Dir), k.removeTwins(l.Dir, nil)), true
		}
		for dir := range modules {
			err = errors.Join(err, k.removeSupport(dir))
		}
		return err
	})
}

// unweave restores the files of a directory: all of them, or none.
func (k *keeper) unweave(dir string) error {
	text, err := os.ReadFile(recordPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	r, damage := decodeRecord(text, recordPath(dir))
	if err = cmp.Or(err, damage); err != nil {
		return err
	}
	var rewrites []rewrite
	for _, f := range r.Files {
		name := filepath.Join(dir, f.Name)
		now, err := os.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is gone, so nothing in the package was restored; give it its name back or, if you have deleted it, remove its entry from %s", name, recordPath(dir))
		}
		restored, failure := f.restore(now)
		if err = cmp.Or(err, failure); err != nil {
			return fmt.Errorf("%s:%w", name, err)
		}
		rewrites = append(rewrites, rewrite{name, now, restored})
	}
	for _, r := range rewrites {
		if err := store.Replace(r.name, r.old, r.new); err != nil {
			return err
		}
		if !bytes.Equal(r.old, r.new) {
			k.did("Restored", r.name)
		}
	}
	err = os.Remove(recordPath(dir))
	removeEmpty(filepath.Dir(recordPath(dir)), dir)
	return err
}

// restore returns the original of a file, with the changes that were made while it was woven.
func (f recordedFile) restore(now []byte) ([]byte, error) {
	if string(now) == f.Woven {
		return []byte(f.Original), nil
	}
	if !bytes.Contains(now, []byte("nprogcheck")) && !bytes.Contains(now, []byte(".nprog")) {
		return now, nil // it has been restored in another way
	}
	text, keepEnds := source.Plain(now)
	woven, _ := source.Plain([]byte(f.Woven))
	original, _ := source.Plain([]byte(f.Original))
	ours, theirs := lineEdits(string(woven), string(original)), lineEdits(string(woven), string(text))
	for _, e := range theirs {
		if slices.ContainsFunc(ours, func(o source.Edit) bool { return o.Start < e.End && e.Start < o.End }) {
			line := 1 + bytes.Count(woven[:e.Start], []byte("\n"))
			return nil, fmt.Errorf("%d: woven code has been changed near here, so nothing in the package was restored; take that change back, or carry it over by hand", line)
		}
	}
	return keepEnds(source.Splice(woven, slices.Concat(ours, theirs)...)), nil
}

// lineEdits returns the edits of whole lines that turn one text into another.
func lineEdits(before, after string) (edits []source.Edit) {
	for _, e := range udiff.Lines(before, after) {
		edits = append(edits, source.Edit{Start: e.Start, End: e.End, Text: e.New})
	}
	return edits
}

// removeSupport removes the support from a module, once nothing imports it.
func (k *keeper) removeSupport(module string) error {
	dir := filepath.Join(module, contract.SupportDir)
	names, _ := filepath.Glob(filepath.Join(dir, "*.go")) // a pattern that is malformed matches nothing
	if len(names) == 0 {
		return nil
	}
	used := false
	err := filepath.WalkDir(module, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && name != module {
			if _, missing := os.Stat(filepath.Join(name, "go.mod")); missing == nil || d.Name() == ".git" {
				return fs.SkipDir
			}
		}
		if err == nil && !used && strings.HasSuffix(name, ".go") {
			text, _ := os.ReadFile(name) // what cannot be read is not built either
			used = bytes.Contains(text, []byte("/"+contract.SupportDir+`"`))
		}
		return err
	})
	if err != nil || used {
		return err
	}
	for _, name := range names {
		if text, _ := os.ReadFile(name); isOurs(text) {
			err = errors.Join(err, os.Remove(name))
		}
	}
	removeEmpty(dir, module)
	k.did("Removed", dir)
	return err
}

// removeEmpty removes a directory and those above it, up to a top, as long as they are empty.
func removeEmpty(dir, top string) {
	for ; dir != top; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			return
		}
	}
}
