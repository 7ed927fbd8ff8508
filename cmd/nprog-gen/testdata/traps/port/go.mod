module example.test/port

go 1.24
