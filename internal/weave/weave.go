// Package weave writes the throw-away source in which every mutant stands behind a switch.
//
// It only inserts text, and never a line break, so every line of the original keeps its
// number and its comments. What it inserts needs no recent language feature and no
// predeclared name, which the package may have redefined.
package weave

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/internal/enforce"
	"github.com/nprog/nprog/internal/probe/switches"
	"github.com/nprog/nprog/internal/source"
)

// probe is the name under which woven files import package switches.
const probe = "_nprog"

// A Meter is a way to keep a mutant from running for ever.
type Meter int

// The meters.
const (
	// Loops counts the turns of each loop, and marks the start and end of each test.
	Loops Meter = iota
	// Steps counts each block entered, and on request reports arguments, assigned values and the operands of comparisons.
	Steps
)

// A Weaver numbers the switches of one build.
type Weaver struct {
	Switches string // the import path of package switches
	Meter    Meter

	sites, loops, blocks int
}

// Sites returns the number of switch sites so far.
func (w *Weaver) Sites() int { return w.sites }

// A File is a source file of a package or of its tests.
type File struct {
	Name    string
	Source  []byte
	Mutants []*analyzer.Mutant // each must have a host
	// Omit holds the lines that get no switch and no counter. It comes from [Omissions].
	Omit map[int]bool
	// Syntax and Types, if set, are of the type-checked Source. With them, Steps also reports the operands of comparisons.
	Syntax *ast.File
	Types  *types.Info
	// Marks are statements of Syntax, before which the number given is reported, whatever is omitted.
	Marks map[token.Pos]int
	// LogAs, if set, is the import path under which calls from outside the package are logged.
	LogAs string
	// Checks, if set, are woven in too. They must be insertions only.
	Checks *enforce.File
}

// Package weaves the files of one package. It returns the new text of those that change, and adds
// each mutant's switch to assigned. A file that does not parse is left for the compiler to report.
func (w *Weaver) Package(files []File, assigned map[*analyzer.Mutant]switches.Switch) (map[string][]byte, error) {
	fset := token.NewFileSet()
	var texts []*text
	var trees []*ast.File
	for _, f := range files {
		if tree, err := parser.ParseFile(fset, f.Name, f.Source, parser.SkipObjectResolution); err == nil {
			texts, trees = append(texts, &text{Weaver: w, File: f, tree: tree, tok: fset.File(tree.FileStart)}), append(trees, tree)
		}
	}
	woven, waiting, tested := map[string][]byte{}, waitingNames(trees), namesInTests(texts)
	for _, t := range texts {
		t.addSwitches(assigned)
		switch isTest := strings.HasSuffix(t.Name, "_test.go"); {
		case t.Omit[everyLine]:
		case w.Meter == Loops:
			if isTest {
				t.markTests()
			} else if t.LogAs != "" {
				t.logCalls(tested)
			}
			t.countTurns(waiting)
		case !isTest:
			t.countSteps()
		}
		if t.passMarks(); len(t.inserts) > 0 || t.Checks != nil {
			woven[t.Name] = t.render()
		}
	}
	if w.sites > switches.MaxSites {
		return nil, fmt.Errorf("more than %d places to mutate; name fewer packages", switches.MaxSites)
	}
	return woven, nil
}

// A text gathers the insertions into one file.
type text struct {
	*Weaver
	File
	tree    *ast.File
	tok     *token.File
	inserts []insert
	logs    bool
}

type insert struct {
	offset int
	layer  layer
	depth  int // within a layer
	code   string
}

// A layer orders the insertions at one offset so that they nest.
type layer int

const (
	closing layer = iota
	after
	before
	opening
)

func (t *text) insert(pos token.Pos, format string, args ...any) {
	t.inserts = append(t.inserts, insert{t.tok.Offset(pos), before, 0, fmt.Sprintf(format, args...)})
}

func (t *text) omits(pos token.Pos) bool {
	return t.Omit[everyLine] || t.Omit[t.tok.PositionFor(pos, false).Line]
}

func (t *text) wrap(h analyzer.Host, open, end string) {
	// Of two hosts with the same text, the statement is the outer one.
	size := 16*(h.End-h.Start) - int(h.Kind)
	t.inserts = append(t.inserts, insert{h.Start, opening, -size, open}, insert{h.End, closing, size, end})
}

func (t *text) render() []byte {
	if len(t.inserts) > 0 {
		t.insert(t.tree.Name.End(), "; import %s %q", probe, t.Switches)
	}
	if t.Checks != nil {
		t.addChecks()
	}
	if t.logs {
		t.insert(t.tree.Name.End(), "; import %s %q", logger, path.Join(path.Dir(t.Switches), "calls"))
	}
	slices.SortStableFunc(t.inserts, func(a, b insert) int {
		return cmp.Or(a.offset-b.offset, int(a.layer-b.layer), a.depth-b.depth)
	})
	edits := make([]source.Edit, len(t.inserts))
	for i, in := range t.inserts {
		edits[i] = source.Edit{Start: in.offset, End: in.offset, Text: in.code}
	}
	return source.Splice(t.Source, edits...)
}

// addChecks puts the checks outside the switches of the statements that they stand beside.
func (t *text) addChecks() {
	for _, e := range append([]enforce.Edit{t.Checks.ImportEdit()}, t.Checks.Edits...) {
		in := insert{e.Start, before, 0, e.Text}
		if e.Rank <= enforce.AfterStatement {
			in.layer, in.depth = after, 2
		}
		t.inserts = append(t.inserts, in)
	}
}

func (t *text) addSwitches(assigned map[*analyzer.Mutant]switches.Switch) {
	var hosts []analyzer.Host
	byHost := map[analyzer.Host][]*analyzer.Mutant{}
	for _, m := range t.Mutants {
		if byHost[m.Host] == nil {
			hosts = append(hosts, m.Host)
		}
		byHost[m.Host] = append(byHost[m.Host], m)
	}
	for _, h := range hosts {
		if t.omits(t.tok.Pos(h.Start)) || t.omits(t.tok.Pos(h.End)) {
			t.sites++ // the other sites keep their numbers
			continue
		}
		var choices []string
		for i, m := range byHost[h] {
			assigned[m] = switches.Switch{Site: t.sites, Choice: i + 1}
			code := string(t.Source[h.Start:m.Edit.Start]) + m.Edit.Text + string(t.Source[m.Edit.End:h.End])
			if code = strings.Trim(source.OneLine(code), "; "); t.Meter == Steps {
				code = t.withLoopSteps(code)
			}
			choices = append(choices, code)
		}
		t.addSwitch(h, choices)
		t.sites++
	}
}

func (t *text) addSwitch(h analyzer.Host, choices []string) {
	at := fmt.Sprintf("%s.At(%d)", probe, t.sites)
	is := func(i int) string { return fmt.Sprintf("%s.Choice[%d] == %d", probe, t.sites, i+1) }
	// An if, unlike a switch, leaves the meaning of break alone.
	chain := func(verb string) string {
		var code strings.Builder
		for i, choice := range choices[:len(choices)-1] {
			fmt.Fprintf(&code, "if %s { %s%s } else ", is(i), verb, choice)
		}
		return fmt.Sprintf("if %s != 0 { %s{ %s%s } }", at, &code, verb, choices[len(choices)-1])
	}
	switch h.Kind {
	case analyzer.StatementHost:
		t.wrap(h, chain("")+" else { ", " }")
	case analyzer.GapHost:
		t.inserts = append(t.inserts, insert{h.End, after, 0, "; " + chain("")})
	case analyzer.BeforeHost:
		t.inserts = append(t.inserts, insert{h.Start, before, 1, chain("") + "; "})
	case analyzer.FallthroughHost:
		t.wrap(h, "if "+at+" != 0 { break }; ", "")
	case analyzer.ClauseHost:
		t.wrap(h, "func() { "+chain("")+" else { ", " } }()")
	case analyzer.ConditionHost:
		var others strings.Builder
		for i, choice := range choices {
			fmt.Fprintf(&others, " || %s && (%s)", is(i), choice)
		}
		t.wrap(h, "("+at+" == 0 && (", ")"+others.String()+")")
	case analyzer.ConstantHost:
		t.wrap(h, "([...]"+h.Type+"{", ", "+strings.Join(choices, ", ")+"}["+at+"])")
	case analyzer.ValueHost:
		t.wrap(h, " func() "+h.Type+" { "+chain("return ")+"; return ", " }()")
	}
}

func (t *text) markTests() {
	for _, decl := range t.tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || fn.Body == nil {
			continue
		}
		name := fn.Name.Name
		if name == "TestMain" && !strings.HasSuffix(strings.TrimRight(t.code(fn.Type), ") ,"), "T") {
			continue
		}
		if strings.HasPrefix(name, "Test") || strings.HasPrefix(name, "Fuzz") || strings.HasPrefix(name, "Example") {
			t.insert(fn.Body.Lbrace+1, "defer %s.Test(%q%s)();", probe, name, arguments(fn.Type))
		}
	}
}

func (t *text) code(n ast.Node) string {
	return source.OneLine(string(t.Source[t.tok.Offset(n.Pos()):t.tok.Offset(n.End())]))
}
