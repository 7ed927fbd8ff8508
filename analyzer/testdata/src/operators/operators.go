package operators

import "errors"

const limit = 8 // want `constant: 8 -> 9` `constant: 8 -> 7`

const first = 0 // 1 would be out of range below

const shared = 1 // want `constant: 1 -> 2`

var table = [shared]int{first: limit}[0]

func compare(a, b int) {
	_, _ = a < b, a == b // want `boundary: a < b -> a <= b` `negate: a < b -> a >= b` `negate: a == b -> a != b`
}

func shape(a, b, c bool, x, y, z int) {
	_ = a || b && c // want `logical: a \|\| b && c -> a && \(b && c\)` `logical: b && c -> \(b \|\| c\)` `negate: a -> !a` `negate: b -> !b` `negate: c -> !c`
	_ = x &^ y      // want `bitwise: x &\^ y -> x & y`
	_ = z - x&y     // want `arithmetic: z - x&y -> z \+ x&y` `bitwise: x&y -> \(x\|y\)`
	_ = -x          // want `arithmetic: -x -> x`
}

func types(s string, x uint8, f float64) {
	_ = s + s
	s += s
	x *= 0   // want `integer: 0 -> 1`
	x = 0xff // want `integer: 0xff -> 0xfe`
	f /= 1   // want `assignment: f /= 1 -> f \*= 1` `integer: 1 -> 2` `integer: 1 -> 0`
	x %= 1   // want `assignment: x %= 1 -> x \*= 1` `integer: 1 -> 2`
	x++      // want `increment: x\+\+ -> x--`
}

func cases(n int) {
	switch n {
	case 1: // want `integer: 1 -> 0`
	case 2: // want `integer: 2 -> 3`
	}
}

type point struct{ x int }

func results(p point) (point, bool, error) {
	return p, true, errors.New("no") // want `return: p -> point\{\}` `boolean: true -> false` `return: errors.New\("no"\) -> nil`
}

func zeros() (point, string, error) { return point{}, "", nil }

func generic[T any](v T) T {
	return v // want `return: v -> \*new\(T\)`
}

func branches(c chan int) int {
	for range c {
		break // want `branch: break -> continue`
	}
	switch {
	default:
		break
	}
	for {
		continue // a break would leave the function without a return
	}
}
