package witness

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/nprog/nprog/internal/probe/search"
)

const (
	maxPiece   = 32 // longer constants are mostly messages
	maxSample  = 2000
	maxSamples = 1000
	maxFiles   = 500 // of testdata
)

// A harvest gathers what inputs are made from.
type harvest struct {
	ints            []int64
	floats          []float64
	pieces, samples []string
	formats         map[string]bool // the functions that addFormat has seen
}

// literals gathers the constants of the package, and whole texts from its tests, their data and its comments.
func (h *hunt) literals() search.Literals {
	var crop harvest
	for _, file := range h.Package.Loaded.Syntax {
		crop.addConstants(h.Package.Loaded, file)
		for _, group := range file.Comments {
			for _, quoted := range regexp.MustCompile("\"[^\"\n]+\"|`[^`\n]+`").FindAllString(group.Text(), -1) {
				crop.addQuoted(quoted)
			}
		}
	}
	for _, p := range h.watched.Probes {
		for n := range ast.Preorder(p.Root) {
			if e, ok := n.(ast.Expr); ok {
				crop.addConstant(e, p.Info.Types[e])
			}
		}
	}
	for _, name := range h.Package.TestFiles {
		if src, err := h.project.Source(name); err == nil {
			crop.addTests(src)
		}
	}
	crop.addData(filepath.Join(h.Package.Dir, "testdata"))

	l := search.Literals{Ints: distinct(crop.ints), Floats: distinct(crop.floats)}
	for _, text := range distinct(crop.pieces) {
		l.Texts = append(l.Texts, []byte(text))
	}
	for _, text := range evenly(distinct(crop.samples), maxSamples) {
		l.Samples = append(l.Samples, []byte(text))
	}
	return l
}

func (crop *harvest) addConstants(pkg *packages.Package, file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
			switch fn := typeutil.Callee(pkg.TypesInfo, call); {
			case fn == nil:
			case fn.Name() == "panic" || fn.Name() == "Errorf" || fn.Name() == "New" && fn.Pkg().Name() == "errors":
				return false
			case fn.Pkg() != nil && fn.Pkg().Path() == "regexp":
				crop.addMatches(pkg.TypesInfo.Types[call.Args[0]].Value)
			case fn.Pkg() != nil:
				crop.addFormat(pkg, fn)
			}
		}
		if e, ok := n.(ast.Expr); ok {
			crop.addConstant(e, pkg.TypesInfo.Types[e])
		}
		return true
	})
}

func (crop *harvest) addConstant(e ast.Expr, tv types.TypeAndValue) {
	if tv.Value == nil {
		return
	}
	switch tv.Value.Kind() {
	case constant.String:
		if text := constant.StringVal(tv.Value); len(text) <= maxPiece {
			crop.pieces = append(crop.pieces, text)
		}
	case constant.Int:
		n, exact := constant.Int64Val(tv.Value)
		if exact {
			crop.ints = append(crop.ints, n)
		}
		if lit, ok := e.(*ast.BasicLit); (ok && lit.Kind == token.CHAR || isCharacter(tv.Type)) && n >= 0 && n <= utf8.MaxRune {
			if crop.pieces = append(crop.pieces, string(rune(n))); n <= math.MaxUint8 {
				crop.pieces = append(crop.pieces, string([]byte{byte(n)}))
			}
		}
	case constant.Float:
		if f, _ := constant.Float64Val(tv.Value); !math.IsInf(f, 0) {
			crop.floats = append(crop.floats, f)
		}
	}
}

func isCharacter(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && (basic.Name() == "rune" || basic.Name() == "byte")
}

// addMatches adds texts that a regular expression matches. Its matcher counts no steps, so coverage cannot lead there.
func (crop *harvest) addMatches(pattern constant.Value) {
	re, err := syntax.Parse(stringOf(pattern), syntax.Perl)
	for seed := uint64(0); err == nil && seed < 12; seed++ {
		crop.addSample(match(re, rand.New(rand.NewPCG(seed, 0))))
	}
}

// stringOf returns "" for anything but a constant string.
func stringOf(v constant.Value) string {
	if v == nil || v.Kind() != constant.String {
		return ""
	}
	return constant.StringVal(v)
}

func match(re *syntax.Regexp, random *rand.Rand) string {
	var text strings.Builder
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		if len(re.Rune) == 0 {
			return ""
		}
		at := 2 * random.IntN(len(re.Rune)/2)
		return string(min(max(re.Rune[at], ' ')+random.Int32N(3), re.Rune[at+1]))
	case syntax.OpAlternate:
		return match(re.Sub[random.IntN(len(re.Sub))], random)
	case syntax.OpStar, syntax.OpQuest:
		times = random.IntN(2)
	case syntax.OpPlus:
		times += random.IntN(2)
	case syntax.OpRepeat:
		times = re.Min
	}
	for i := 0; i < times && text.Len() <= maxSample; i++ {
		for _, sub := range re.Sub {
			text.WriteString(match(sub, random))
		}
	}
	return text.String()
}

func (crop *harvest) addSample(text string) {
	if text != "" && len(text) <= maxSample {
		crop.samples = append(crop.samples, text)
	}
}

func (crop *harvest) addQuoted(quoted string) {
	if text, err := strconv.Unquote(quoted); err == nil {
		crop.addSample(text)
	}
}

// addTests takes the strings of a test file, but for its messages. They include what tests pass inside readers and objects.
func (crop *harvest) addTests(src []byte) {
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	if err != nil {
		return
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.CallExpr:
			method, ok := n.Fun.(*ast.SelectorExpr)
			return !ok || !slices.Contains([]string{"Error", "Fatal", "Log", "Skip"}, strings.TrimSuffix(method.Sel.Name, "f"))
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				crop.addQuoted(n.Value)
			}
		}
		return true
	})
}

// addData takes the small files of a directory. Those of go test's fuzz corpora give each of their values.
func (crop *harvest) addData(dir string) {
	files := 0
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what cannot be read only weakens the search
		if files == maxFiles {
			return filepath.SkipAll
		}
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil && info.Size() <= 4*maxSample {
				text, _ := os.ReadFile(path)
				crop.addFile(string(text))
				files++
			}
		}
		return nil
	})
}

func (crop *harvest) addFile(text string) {
	values, isCorpus := strings.CutPrefix(strings.TrimPrefix(text, "\ufeff"), "go test fuzz v1")
	if !isCorpus {
		crop.addSample(text)
		return
	}
	for line := range strings.Lines(values) {
		_, literal, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), ")"), "(")
		if n, err := strconv.ParseInt(literal, 0, 64); err == nil {
			crop.ints = append(crop.ints, n)
		} else if f, err := strconv.ParseFloat(literal, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			crop.floats = append(crop.floats, f)
		} else {
			crop.addQuoted(literal)
		}
	}
}

func distinct[T int64 | float64 | string](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

// evenly returns at most n elements, from all over a list.
func evenly[T any](list []T, n int) []T {
	picked := make([]T, min(n, len(list)))
	for i := range picked {
		picked[i] = list[i*len(list)/len(picked)]
	}
	return picked
}
