package p

import _ "embed"

//go:embed p.go
var source string

func Same(n int) int {
	n++
	n--
	return n
}
