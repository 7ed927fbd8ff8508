package fixes

//nprog:require n > 0 // want `did you mean //nprog:requires`
//nprog: ensures result > 0 // want `did you mean //nprog:ensures`
//nprog ensures result > 1 // want `did you mean`
//nprog-gen:ensures result > 2 // want `did you mean`
//nporg:ensures result > 3 // want `did you mean`
//nprog:assert n > 1 // want `no effect here`
func spelling(n int) int {
	// NPROG:Assert n > 2 // want `in just this way`
	n++
	//nprog:requires n > 3 // want `no effect here`
	return n
}

//nprog:requires n > 0 // want `no effect here`

func detached(n int) {}

//nprog:ensures result*result == x+1 // want `computed floats`
func root(x float32) float32 { return x }

//nprog:inverse celsius // want `add a tolerance`
func fahrenheit(c float64) float64 { return c*9/5 + 32 }

func celsius(f float64) float64 { return (f - 32) * 5 / 9 }
