package p

import (
	"net"
	"testing"
	"time"
)

func TestListen(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:28417")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	Busy(1)
	time.Sleep(50 * time.Millisecond)
}
