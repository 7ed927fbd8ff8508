module example.test/race

go 1.24
