module example.test/muchslower

go 1.24
