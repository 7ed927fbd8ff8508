module example.test/sharedstate

go 1.24
