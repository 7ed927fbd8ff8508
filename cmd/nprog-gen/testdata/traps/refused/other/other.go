package other

type size int

func Size() size { return 1 }
