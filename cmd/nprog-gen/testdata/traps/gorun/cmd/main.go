package main

func main() {
	var n int
	n++
	n += 0
	println(n)
}
