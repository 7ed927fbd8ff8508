package skipped

import (
	"log"
	"strings"
)

//nprog:skip tuned by hand
func whole(n int) int { return -n }

func parts(n int, names []string) {
	//nprog:skip above
	n++
	n-- //nprog:skip beside
	// NPROG:Skip as gofmt leaves it
	if n < n {
		n++
	}
	n++ // want `increment`

	log.Println(n + 1)
	if n > 3 {
		log.Println("large")
	}
	names = make([]string, n, n+1)
	_ = make(map[int]int, 8)
	new(strings.Builder).Grow(n * 2)
	log.Fatal(-n) // want `arithmetic`
}

func fails(err error) (int, bool, error) {
	return 0, false, err // want `return: err -> nil`
}
