module example.test/leftbehind

go 1.24
