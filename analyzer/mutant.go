package analyzer

import (
	"go/token"

	"github.com/nprog/nprog/internal/source"
)

// An Operator names a kind of edit.
type Operator string

// The operators.
const (
	Delete     Operator = "delete"     // remove a statement
	Append     Operator = "append"     // add a copy of another statement after it
	Boundary   Operator = "boundary"   // < and <=, > and >=
	Negate     Operator = "negate"     // turn a comparison or condition into its opposite
	Arithmetic Operator = "arithmetic" // + and -, * and /, % to *, -x to x
	Bitwise    Operator = "bitwise"    // & and |, ^ and &^ to &, << and >>, ^x to x
	Logical    Operator = "logical"    // && and ||
	Assignment Operator = "assignment" // += and -=, and so on
	Increment  Operator = "increment"  // ++ and --
	Integer    Operator = "integer"    // a literal, one higher or lower
	Boolean    Operator = "boolean"    // true and false
	Return     Operator = "return"     // return a nil error or a zero value
	Branch     Operator = "branch"     // break and continue
	Constant   Operator = "constant"   // the literal of a constant declaration
	Regexp     Operator = "regexp"     // a regular expression accepts a little more or less
	DropTerm   Operator = "dropterm"   // one side of an && or || goes
	AddTerm    Operator = "addterm"    // a condition gains a comparison from elsewhere in its function
	String     Operator = "string"     // a string literal becomes empty, or a set of characters loses one
	Guard      Operator = "guard"      // return early on nil, an empty value, a zero or an index out of bounds
	Clamp      Operator = "clamp"      // bring a parameter or an index into range
	Normalize  Operator = "normalize"  // trim a string parameter, or make it lower case
	Copy       Operator = "copy"       // copy a parameter on entry, or a result on return
)

// Operators returns every operator.
func Operators() []Operator {
	return append(DefaultOperators(), DropTerm, AddTerm, String, Guard, Clamp, Normalize, Copy)
}

// DefaultOperators returns those whose survivors point to a missing test more often than to missing code.
func DefaultOperators() []Operator {
	return []Operator{
		Delete, Append, Boundary, Negate, Arithmetic, Bitwise, Logical,
		Assignment, Increment, Integer, Boolean, Return, Branch, Constant, Regexp,
	}
}

// An Edit replaces the bytes of a file from Start up to End with Text.
type Edit = source.Edit

// A Mutant is one small change to one file.
type Mutant struct {
	// ID depends on the package path, the function's name and the edit,
	// so it outlives changes to other functions.
	ID       string
	Operator Operator
	// Function is the enclosing declaration: F, T.M, or a package-level variable or constant.
	Function string
	// Position is where Original starts in the file itself, whatever //line comments say.
	Position token.Position

	// Replacement stands in the place of Original.
	Original, Replacement string
	// Donor is where the statement that an Append copies starts. It is not valid if that is gone; see [Kept].
	Donor token.Position

	// Edit makes the change, and Repairs take care of the imports, variables and
	// labels that it orphans. Together they leave every line its number.
	Edit    Edit
	Repairs []Edit

	Host Host

	// Equivalent is set if the mutant provably behaves like the original, so that no test can tell them apart.
	// Many equivalent mutants lack it.
	Equivalent bool
}

// A Host is the code that a switch replaces as a whole to bring a mutant to life.
type Host struct {
	Kind       HostKind
	Start, End int    // byte offsets
	Type       string // of a ConstantHost or ValueHost, as it can be spelled at Start
}

// A HostKind says what may stand in the place of a [Host].
type HostKind int

// The kinds of host.
const (
	NoHost          HostKind = iota // none: the mutant needs a build of its own
	StatementHost                   // a statement in a list that declares nothing
	GapHost                         // the empty place after a statement in a list
	BeforeHost                      // the empty place before one
	FallthroughHost                 // a fallthrough statement, which must stay last
	ClauseHost                      // a simple statement in the header of another
	ConditionHost                   // a boolean expression
	ConstantHost                    // a constant expression where a variable would do
	ValueHost                       // any other expression
)

// A Result is what [Mutants] finds in a package.
type Result struct {
	Mutants []Mutant // in the order of the source
	Notes   []Note
}

// A Note tells of code that was passed over, or of a directive with no effect.
type Note struct {
	Position token.Position
	Message  string
}
