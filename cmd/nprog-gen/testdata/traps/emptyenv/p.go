package p

func Code(code int) int {
	code += 2
	code |= 0
	return code
}
