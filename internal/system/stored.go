package system

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/source"
)

// The limits of a stored system.
const (
	formatVersion = 1
	MaxVariants   = 100
	maxFileSize   = 64 << 20
)

type stored struct {
	Version   int              `json:"version"`
	Algorithm string           `json:"algorithm"`
	Variants  int              `json:"variants"`
	Functions []storedFunction `json:"functions"`
}

type storedFunction struct {
	Name  string       `json:"name"`
	Hash  string       `json:"hash"` // of its tokens
	Edits []storedEdit `json:"edits"`
}

type storedEdit struct {
	ID        string            `json:"id"`
	Operator  analyzer.Operator `json:"operator"`
	Donor     string            `json:"donor,omitempty"`
	Variants  []int             `json:"variants"` // counted from 1
	Uncovered bool              `json:"uncovered,omitempty"`
	Known
}

// errLater marks a file that must not be replaced.
var errLater = errors.New("is from a later nprog-gen; upgrade this one")

// read returns nil if there is no file. Name is what errors call it.
func read(path, name string) (*stored, []byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err == nil && info.Size() > maxFileSize {
		return nil, nil, fmt.Errorf("%s:1: it is larger than %d MiB; remove it, and run nprog-gen variants with -k", name, maxFileSize>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	s, err := decode(text, name)
	return s, text, err
}

func decode(text []byte, name string) (*stored, error) {
	text = bytes.TrimPrefix(text, []byte(source.BOM))
	damaged := func(offset int64, what any) error {
		line := 1 + bytes.Count(text[:min(max(0, offset), int64(len(text)))], []byte("\n"))
		return fmt.Errorf("%s:%d: %v; restore the file, or run nprog-gen variants to write it anew", name, line, what)
	}
	var s stored
	err := json.Unmarshal(text, &s)
	if s.Version > formatVersion {
		return nil, fmt.Errorf("%s:1: version %d %w", name, s.Version, errLater)
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, damaged(e.Offset-1, e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, damaged(e.Offset-1, fmt.Sprintf("%q cannot be a %s", e.Field, e.Value))
	}
	switch {
	case err != nil:
		return nil, damaged(0, err)
	case s.Version < 1:
		return nil, damaged(0, "it has no version")
	case s.Variants < 0 || s.Variants > MaxVariants:
		return nil, damaged(int64(bytes.Index(text, []byte(`"variants"`))), fmt.Sprint("the number of variants must be from 0 to ", MaxVariants))
	}
	for _, fn := range s.Functions {
		for _, e := range fn.Edits {
			if slices.ContainsFunc(e.Variants, func(n int) bool { return n < 1 || n > s.Variants }) {
				return nil, damaged(int64(bytes.Index(text, []byte(e.ID))), fmt.Sprintf("edit %q names a variant that there is not", e.ID))
			}
		}
	}
	return &s, nil
}

// encode gives each edit a line, so that the files diff and merge well.
func (s *stored) encode() []byte {
	var out bytes.Buffer
	put := func(v any) {
		enc := json.NewEncoder(&out)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(v) // strings and numbers into memory
		out.Truncate(out.Len() - 1)
	}
	comma := func(i int) string { return ","[:min(i, 1)] }
	fmt.Fprintf(&out, "{\n \"version\": %d,\n \"algorithm\": ", formatVersion)
	put(s.Algorithm)
	fmt.Fprintf(&out, ",\n \"variants\": %d,\n \"functions\": [", s.Variants)
	for i, fn := range s.Functions {
		out.WriteString(comma(i) + "\n  {\"name\": ")
		put(fn.Name)
		out.WriteString(`, "hash": `)
		put(fn.Hash)
		out.WriteString(`, "edits": [`)
		for j, e := range fn.Edits {
			out.WriteString(comma(j) + "\n   ")
			put(e)
		}
		out.WriteString("\n  ]}")
	}
	out.WriteString("\n ]\n}\n")
	return out.Bytes()
}
