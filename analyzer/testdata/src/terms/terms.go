package terms

func Dropped(a, b, c bool) bool {
	return a && b && c // want `dropterm: a && b && c -> a && b` `dropterm: a && b -> a` `dropterm: a && b -> b`
}

func LastUse(a bool) bool {
	b := !a
	return a || b // want `dropterm: a \|\| b -> b`
}

func Added(a, b int) bool {
	if a < 0 { // want `addterm: a < 0 -> a < 0 && b > 1` `addterm: a < 0 -> a < 0 && !\(b > 1\)` `addterm: a < 0 -> a < 0 \|\| b > 1`
		return b > 1
	}
	c := a
	return c == 2
}
