// Package analyzer holds the go/analysis passes of nprog-gen.
//
// [Mutants] finds the places where a package can be mutated, and describes each
// mutant as data: a byte edit, the repairs that keep the file compiling, and the
// piece of code that a run-time switch has to choose between. Package instrument
// turns that description into source. Static rules mark the mutants that provably
// change nothing.
//
// No mutant is made in test files, generated files, files that use cgo, or under
// a //nprog:skip comment.
//
// [Checks] parses, type-checks and lints the //nprog: directives. It is the pass
// that nprog-gen vet and go vet -vettool run.
package analyzer
