package weave

import (
	"path/filepath"
	"regexp"
	"strconv"
)

// Omissions are, by file, the lines that the compiler has refused in their woven form.
type Omissions map[string]map[int]bool

// everyLine stands for the whole file.
const everyLine = 0

// The attempts at a build: the first few leave out lines, and the rest whole files.
const (
	attemptsByLine = 4
	maxAttempts    = 7
)

// Add takes in the output of the n-th attempt at building woven files from dir,
// and reports whether another attempt is worth making.
func (o Omissions) Add(output, dir string, woven map[string][]byte, n int) (again bool) {
	for _, match := range regexp.MustCompile(`(?m)^(.+?\.go):(\d+):`).FindAllStringSubmatch(output, -1) {
		name := match[1]
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		if woven[name] == nil {
			continue
		}
		if o[name] == nil {
			o[name] = map[int]bool{}
		}
		line, _ := strconv.Atoi(match[2])
		o[name][line], o[name][everyLine], again = true, o[name][everyLine] || n > attemptsByLine, true
	}
	return again && n < maxAttempts
}
