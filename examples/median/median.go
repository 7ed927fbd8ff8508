// Package median is an example for nprog-gen. It has a bug, and tests that pass all the same.
package median

// Median returns the middle one of three numbers.
func Median(a, b, c int) int {
	if a < b {
		if b <= c {
			return b
		}
		if a < c {
			return c
		}
		return a
	}
	if b >= c {
		return b
	}
	if a <= c {
		return c
	}
	return a
}
