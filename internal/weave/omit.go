package weave

import (
	"maps"
	"path/filepath"
	"regexp"
	"strconv"
)

// Omissions are, by file, the lines that the compiler has refused in their woven form.
type Omissions map[string]map[int]bool

// everyLine stands for the whole file.
const everyLine = 0

// maxAttempts bounds the attempts at one build.
const maxAttempts = 12

// Add takes in the output of the n-th attempt at building woven files from dir, and reports whether
// another is worth making. If leaving out a line has not helped, its file goes, and then its package.
func (o Omissions) Add(output, dir string, woven map[string][]byte, n int) (again bool) {
	before := Omissions{}
	for name, lines := range o {
		before[name] = maps.Clone(lines)
	}
	omit := func(name string, line int) {
		if o[name] == nil {
			o[name] = map[int]bool{}
		}
		again, o[name][line] = again || !o[name][line], true
	}
	for _, match := range regexp.MustCompile(`(?m)^(\S.*?\.go):(\d+):`).FindAllStringSubmatch(output, -1) {
		name := match[1]
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		switch line, _ := strconv.Atoi(match[2]); {
		case woven[name] != nil && !before[name][line]:
			omit(name, line)
		case woven[name] != nil && !before[name][everyLine]:
			omit(name, everyLine)
		default:
			for other := range woven {
				if filepath.Dir(other) == filepath.Dir(name) {
					omit(other, everyLine)
				}
			}
		}
	}
	return again && n < maxAttempts
}
