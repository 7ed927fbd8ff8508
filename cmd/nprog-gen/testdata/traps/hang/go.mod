module example.test/hang

go 1.24
