package p

import "syscall"

func run(stay bool) {
	stay = true
	if !stay {
		syscall.Exit(0)
	}
}
