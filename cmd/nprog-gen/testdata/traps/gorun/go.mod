module example.test/gorun

go 1.24
