package verdict

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// mayRecurseFar reports whether a stack overflow, at our low limit, may be of a recursion that would have ended.
// One that walks data is bounded by the data, for which the limit has room. One that counts is not:
// a power function that has lost its halving goes a million calls deep, and is only slower.
func (j *judge) mayRecurseFar(output string) bool {
	_, stack, overflowed := strings.Cut(output, "fatal error: stack overflow")
	if !overflowed {
		return false
	}
	stack, _, _ = strings.Cut(stack, "frames elided")
	seen := map[string]int{}
	for _, frame := range regexp.MustCompile(`(?m)^\t(.+\.go):(\d+)`).FindAllStringSubmatch(stack, -1) {
		line, _ := strconv.Atoi(frame[2])
		if seen[frame[0]]++; seen[frame[0]] == 3 && j.takesNumber(frame[1], line) {
			return true
		}
	}
	return false
}

// takesNumber reports whether a function around a line has a numeric parameter other than a character.
func (j *judge) takesNumber(file string, line int) (found bool) {
	for _, pkg := range j.project.Packages {
		if pkg.Loaded == nil {
			continue
		}
		fset, info := pkg.Loaded.Fset, pkg.Loaded.TypesInfo
		counts := func(field *ast.Field) bool {
			if _, generic := info.TypeOf(field.Type).(*types.TypeParam); generic {
				return true
			}
			basic, ok := info.TypeOf(field.Type).Underlying().(*types.Basic)
			return ok && basic.Info()&types.IsNumeric != 0 && basic.Name() != "rune" && basic.Name() != "byte"
		}
		for _, syntax := range pkg.Loaded.Syntax {
			if filepath.Base(fset.File(syntax.FileStart).Name()) != filepath.Base(file) {
				continue
			}
			ast.Inspect(syntax, func(n ast.Node) bool {
				around := n != nil && fset.Position(n.Pos()).Line <= line && line <= fset.Position(n.End()).Line
				switch n := n.(type) {
				case *ast.FuncDecl:
					found = found || around && (slices.ContainsFunc(n.Type.Params.List, counts) || n.Recv != nil && counts(n.Recv.List[0]))
				case *ast.FuncLit:
					found = found || around && slices.ContainsFunc(n.Type.Params.List, counts)
				}
				return around
			})
		}
	}
	return found
}
