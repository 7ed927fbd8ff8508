module example.test/exitearly

go 1.24
