package p

func fill(seed byte) *[64]byte {
	b := new([64]byte)
	b[0] = seed
	b[1] = seed
	return b
}

func First(seed byte) byte { return fill(seed)[0] }

func Double(n int) int {
	n *= 2
	return n
}

func Unused(n int) int {
	n--
	return n
}
