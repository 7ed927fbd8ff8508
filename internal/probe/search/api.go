//go:build go1.22

package search

// An API is what a harness hands to the search.
type API struct {
	Ops []Op
	// Objects has a nil pointer to each type whose values cannot be made up, and come only from operations.
	Objects []any
	// Constants are the declared constants of the named types among the parameters.
	Constants []any
}

// An Op is one thing that a caller can do: call a function or method, read or set a field, make a stub.
type Op struct {
	Name   string // F or T.M, as the woven code reports it
	Do     any    // a function that does it
	Views  string // a View for each result
	After  []int  // the parameters that are compared after the call
	Sizes  []int  // those whose names say that they are sizes, counts or positions
	Chars  []int  // those that are declared as byte or rune
	Traits Trait
}

// A View is a way to observe a result.
type View = byte

// The views.
const (
	NoView     View = '-'
	ValueView  View = 'v'
	ErrorView  View = 'e' // its message, or "" for nil
	NilView    View = 'n' // whether it is nil
	LengthView View = 'l'
	PrintView  View = 'p' // how %#v prints it, if that shows nothing hidden
)

// A Trait is a fact about an operation.
type Trait uint32

// The traits.
const (
	Own       Trait = 1 << iota // it runs the code of the package
	Method                      // its first argument is a variable, and not nil
	Look                        // it only reads
	Literal                     // it puts its argument into a variable
	Stub                        // it makes an argument, without the package
	Raw                         // it makes a zero value, of a type that has to be set up
	Inits                       // it sets up its receiver
	Meddles                     // it assigns to a field or an element
	Shared                      // it reads a package-level variable
	Unruly                      // it makes a stub that breaks the contract of its interface
	Failing                     // it makes a reader or a writer that fails
	Tireless                    // it makes a stub that can keep a loop going for ever
	Ambient                     // its result may depend on more than its arguments
	Excused                     // its crashes are not worth a report
	Demanding                   // its documentation makes demands on the arguments
	Trusting                    // it warns that it checks nothing, so no later crash is worth a report either
	Greedy                      // large numbers make it take the process down
	Banned                      // it must not be used
)

// Has reports whether t has any of some traits.
func (t Trait) Has(some Trait) bool { return t&some != 0 }
