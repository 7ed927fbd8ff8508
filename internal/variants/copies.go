package variants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/types"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nprog/nprog/analyzer"
	"github.com/nprog/nprog/instrument"
	"github.com/nprog/nprog/internal/effects"
	"github.com/nprog/nprog/internal/project"
	"github.com/nprog/nprog/internal/source"
	"github.com/nprog/nprog/internal/system"
	"github.com/nprog/nprog/testgen"
)

// This file decides what of a variant may be written out. It will run in the user's own go test, with no
// sandbox and beside their other tests, so it has to be code that only computes.

// objection says why code with some effects must not run there, or returns "".
func objection(e effects.Effects) string {
	switch {
	case e.Harm != "":
		return "it can reach " + e.Harm
	case e.Writes != "":
		return "it sets " + e.Writes
	case e.Spawns:
		return "it starts goroutines"
	case e.Ambient != "":
		return "it depends on " + e.Ambient
	}
	return ""
}

// chooseRoots finds the functions whose variants can be compared.
func (w *writer) chooseRoots(ctx context.Context) (err error) {
	pkg := w.Package.Loaded.Types
	for methods := -1; methods != w.caller.Methods() && err == nil; {
		methods = w.caller.Methods()
		w.api = testgen.NewAPI(pkg, testgen.Options{Refuse: func(obj types.Object) string {
			e, failure := w.caller.Use(ctx, obj)
			err = errors.Join(err, failure)
			return objection(e)
		}})
	}
	refused := map[string][]string{}
	for _, name := range pkg.Scope().Names() {
		if fn, ok := pkg.Scope().Lookup(name).(*types.Func); !ok || !fn.Exported() && (!w.api.Inside() || name == "main") {
			continue
		}
		if _, why := w.api.CanCompare(name); why != nil {
			refused[why.Error()] = append(refused[why.Error()], name)
		} else {
			w.roots = append(w.roots, name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(refused)) {
		w.note("not compared: %s (%s)", strings.Join(refused[why], ", "), why)
	}
	return err
}

// chooseEdits leaves out those that could harm, or leave something behind.
func (w *writer) chooseEdits(ctx context.Context) error {
	safe := map[*project.Mutant]bool{}
	for _, m := range w.Edits() {
		path, _ := w.Package.Enclosing(m.Position)
		decl, ok := path[len(path)-2].(*ast.FuncDecl)
		if safe[m] = ok && !w.caller.KeepsState(decl) && !w.synchronizes(decl); m.Operator != analyzer.Append || !safe[m] {
			continue
		}
		if safe[m] = m.Donor.IsValid(); safe[m] {
			donor := w.Package.StatementAt(m.Donor)
			e, err := w.caller.OfCode(ctx, donor)
			if err != nil {
				return err
			}
			safe[m] = objection(e) == "" && !w.synchronizes(donor)
		}
	}
	for _, edits := range w.Variants {
		w.safe = append(w.safe, slices.DeleteFunc(slices.Clone(edits), func(m *project.Mutant) bool { return !safe[m] }))
	}
	return nil
}

// synchronizes reports whether code uses locks, pools or channels. An edit there may block for ever.
func (w *writer) synchronizes(code ast.Node) bool {
	info := w.Package.Loaded.TypesInfo
	for n := range ast.Preorder(code) {
		if id, ok := n.(*ast.Ident); ok && info.Uses[id] != nil {
			obj := info.Uses[id]
			if _, channel := obj.Type().Underlying().(*types.Chan); channel || obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path()+"/", "sync/") {
				return true
			}
		}
	}
	return false
}

// isConstrained reports whether a file is only for some builds, so that copies from it would not compile in the others.
func (w *writer) isConstrained(name string) bool {
	text, _ := w.project.Source(name) // it has been read before
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }}
	everywhere, _ := nowhere.MatchFile("", filepath.Base(name))
	return !everywhere || filepath.Dir(name) != w.Package.Dir || regexp.MustCompile(`(?m)^\x{feff}?//(go:build| \+build) `).Match(text)
}

// copies writes the variants out. It returns the versions of each root, and all their code.
func (w *writer) copies(qualify types.Qualifier) (versions map[string][]testgen.Version, _ string, _ error) {
	files, err := w.project.Sources(w.Package)
	if err != nil {
		return nil, "", err
	}
	var code strings.Builder
	versions, w.inEffect = map[string][]testgen.Version{}, map[*project.Mutant]bool{}
	for i, edits := range w.safe {
		variant := instrument.Copies{
			Package: w.Package.Loaded.Types, Files: files, Roots: w.roots, Fixed: w.isConstrained,
			Prefix: "nprog" + strings.ToUpper(system.Name(i)) + "_", Step: testgen.StepFunc, Qualify: qualify,
		}
		for _, m := range edits {
			variant.Mutants = append(variant.Mutants, guarded(m.Mutant))
		}
		copies, err := variant.Write()
		if err != nil {
			return nil, "", fmt.Errorf("writing variant %s: %w", system.Name(i), err)
		}
		for _, c := range copies {
			var ids []string
			for _, m := range edits {
				if m.Function == c.Of {
					ids, w.inEffect[m] = append(ids, m.ID), true
				}
			}
			versions[c.Of] = append(versions[c.Of], testgen.Version{Label: system.Name(i), Function: c.Name})
			fmt.Fprintf(&code, "// %s is %s in variant %s. Its edits: %s.\n%s\n\n", c.Name, c.Of, system.Name(i), cmp.Or(strings.Join(ids, ", "), "none"), c.Code)
		}
	}
	return versions, code.String(), nil
}

// guarded keeps an appended jump from making the rest of its block unreachable in the eyes of go vet.
func guarded(m analyzer.Mutant) analyzer.Mutant {
	if donor, ok := strings.CutPrefix(m.Edit.Text, "; "); ok && regexp.MustCompile(`^(return|break|continue|panic|switch|select)\b|^\{|\belse\b`).MatchString(donor) {
		m.Edit.Text = "; if true { " + donor + " }"
	}
	return m
}

// dropEditsAt leaves out the edits that are on the last of some lines of the generated file.
func (w *writer) dropEditsAt(lines []string) {
	join := func(code string) string { return strings.Join(source.Tokens(code), " ") }
	for _, line := range slices.Backward(lines) {
		match := regexp.MustCompile(`^// \S+ is (\S+) in variant (\w+)\. Its edits`).FindStringSubmatch(line)
		if match == nil {
			continue
		}
		i, _ := system.Index(match[2])
		flagged := join(lines[len(lines)-1])
		w.safe[i] = slices.DeleteFunc(w.safe[i], func(m *project.Mutant) bool {
			edit := join(m.Edit.Text)
			return m.Function == match[1] && edit != "" && (strings.Contains(flagged, edit) || strings.Contains(edit, flagged))
		})
		return
	}
}

// taken returns a test of whether the generated file must avoid a name. An import must not be hidden by a local variable.
func (w *writer) taken(generated string) func(string) bool {
	declared, locals := w.project.DeclaredByTests(w.Package, nil, generated, true), map[string]bool{}
	for id, obj := range w.Package.Loaded.TypesInfo.Defs {
		if _, imported := obj.(*types.PkgName); obj != nil && obj.Parent() != nil && !imported {
			locals[id.Name] = true
		}
	}
	return func(name string) bool { return declared(name) || locals[name] }
}
