package p

func Busy(n int) {
	n++
	n--
	n *= 2
	n /= 2
}
