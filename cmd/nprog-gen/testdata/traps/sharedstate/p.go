package p

var depth, config int

func enter()    { depth++ }
func leave()    { depth-- }
func set(v int) { config = v }
