module example.test/emptyenv

go 1.24
