package p

import "time"

func wait(short, long time.Duration) {
	short = 0
	long = 0
	<-time.After(short + long)
}
