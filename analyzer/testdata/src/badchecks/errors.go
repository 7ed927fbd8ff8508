package badchecks

//nprog:requires x > limit // want `undefined: limit`
//nprog:requires x + 1 // want `x \+ 1 is not a condition: its type is int`
//nprog:requires x > 0 ==> s // want `s is not a condition`
//nprog:requires x = 1 // want `write == to compare`
//nprog:requires x > 0 => x < 9 // want `write an implication as ==>`
//nprog:requires (x > 0 // want `this \( is not closed`
//nprog:requires x > // want `expected operand`
//nprog:requires // want `a condition is missing`
//nprog:requires n > 0 // want `n is a result, which only ensures sees`
//nprog:requires result0 > 0 // want `only ensures sees results`
//nprog:requires old(x) > 0 // want `old is only for ensures`
//nprog:ensures result > 0 // want `go up to result1`
//nprog:ensures old(n) > 0 // want `a result has no old value`
//nprog:ensures local > 0 // want `undefined: local`
//nprog:ensures forall x in s: x > 0 // want `write this as forall i, x := range xs: CONDITION`
//nprog:ensures forall i := range s: s[i] == old(s[i]) // want `write old\(s\)\[i\]`
//nprog:ensures x == "1" // want `mismatched types`
//nprog:ensures strings.Nothing("") // want `undefined: strings.Nothing`
//nprog:inverse x // want `x is not a function`
//nprog:inverse length // want `length gives back 1 values, but errors takes 2`
//nprog:inverse length within -1 // want `the tolerance is negative`
func errors(x int, s []int) (n int, err error) {
	local := x
	//nprog:assert later > 0 // want `undefined: later`
	later := local
	return later, nil
}

func length(n int) int { return n }

//nprog:invariant n > 0 // want `the value is called self`
type Count struct{ n int }

//nprog:ensures result > zero // want `invalid operation`
func generic[T any](zero T) T { return zero }

//nprog:invariant self != nil // want `has no effect here`
type Shape interface{ Area() int }

//nprog:requires v > 0 // want `has no effect here`
var v int

//nprog:frobnicate // want `there is no directive //nprog:frobnicate`
func unknown() {}

//nprog:handler // want `func\(error\)`
func handler(string) {}

func cases(n int) {
	switch n {
	case 1:
		n++
	//nprog:assert n > 0 // want `not above a case`
	case 2:
	}
}
