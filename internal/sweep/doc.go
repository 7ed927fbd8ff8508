// Package sweep has one long test, behind the build tag sweep: it weaves every mutant into
// each package of the standard library and of golang.org/x/tools, and builds the result.
package sweep
