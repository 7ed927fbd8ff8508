package gotool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// An Overlay puts stored files in the place of others, for one build.
type Overlay struct {
	Flag      string
	originals map[string]string // by the base name of the stand-in
}

// WriteOverlay stores files in dir, to stand in for their keys.
func WriteOverlay(dir string, files map[string][]byte) (Overlay, error) {
	path := filepath.Join(dir, "overlay.json")
	o, replace := Overlay{"-overlay=" + path, map[string]string{}}, map[string]string{}
	for name, content := range files {
		base := fmt.Sprintf("overlaid%d.go", len(replace))
		o.originals[base], replace[name] = name, filepath.Join(dir, base)
		if err := os.WriteFile(replace[name], content, 0o600); err != nil {
			return o, err
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return o, err
	}
	return o, os.WriteFile(path, text, 0o600)
}

// Undo makes the compiler's messages name the original files, not their stand-ins.
func (o Overlay) Undo(output string) string {
	return regexp.MustCompile(`(?m)^.*?\boverlaid\d+\.go`).ReplaceAllStringFunc(output, func(path string) string {
		return cmp.Or(o.originals[filepath.Base(path)], path)
	})
}
