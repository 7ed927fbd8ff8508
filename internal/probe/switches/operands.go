//go:build go1.22

package switches

// Operands are converted to these types, since the package may have redefined int64 and string.
type (
	// Int is an operand that is a number.
	Int int64
	// Text is an operand that is a string or a slice of bytes.
	Text string
)

// Comparing says whether comparisons pass their operands to Ints and Texts.
var Comparing bool

// Hooks, which are set before Comparing is.
var (
	OnInts  func(comparison uint16, a, b int64)
	OnTexts func(comparison uint16, a, b string)
)

// Ints reports the operands of a comparison. It returns true, so that it can stand before it in an &&.
//
//go:noinline
func Ints(comparison uint16, a, b Int) bool {
	OnInts(comparison, int64(a), int64(b))
	return true
}

// Texts is Ints for text.
//
//go:noinline
func Texts(comparison uint16, a, b Text) bool {
	OnTexts(comparison, string(a), string(b))
	return true
}

// PassInt reports an operand that can be evaluated only once, and returns it.
func PassInt(comparison uint16, constant Int, operand int) int {
	_ = Comparing && Ints(comparison, Int(operand), constant)
	return operand
}

// PassText is PassInt for text.
func PassText(comparison uint16, constant Text, operand string) string {
	_ = Comparing && Texts(comparison, Text(operand), constant)
	return operand
}
