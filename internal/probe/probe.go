// Package probe hands out the source of the run-time support, to be overlaid into a user's module.
//
// That support is the packages below this one. They import only the standard library and
// each other, and name their language version in a build constraint, since they are
// compiled as part of a module with any go line.
package probe

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed switches/*.go value/*.go search/*.go calls/*.go check/*.go watch/*.go
var sources embed.FS

const ownPath = "github.com/nprog/nprog/internal/probe"

// Files returns the support by slash-separated path, for a directory whose import path is root.
// A program built with it takes its orders from the directory home, and reports there.
func Files(root, home string) (map[string][]byte, error) {
	names, err := fs.Glob(sources, "*/*.go")
	if err != nil {
		return nil, err
	}
	// The path is compiled in so that a child process finds it, whatever its environment.
	files := map[string][]byte{
		"switches/home.go": fmt.Appendf(nil, "package switches\n\nfunc init() { Start(%q) }\n", home),
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[name] = []byte(strings.ReplaceAll(string(text), `"`+ownPath+"/", `"`+root+"/"))
	}
	return files, nil
}

// Checks returns, by name, the files of package check alone, as a package with another name.
func Checks(name string) (map[string][]byte, error) {
	all, err := Files("", "")
	files := map[string][]byte{}
	for path, text := range all {
		if base, ok := strings.CutPrefix(path, "check/"); ok {
			files[base] = []byte(strings.NewReplacer("\npackage check\n", "\npackage "+name+"\n", "// Package check ", "// Package "+name+" ").Replace(string(text)))
		}
	}
	return files, err
}
