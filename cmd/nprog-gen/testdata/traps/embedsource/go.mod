module example.test/embedsource

go 1.24
