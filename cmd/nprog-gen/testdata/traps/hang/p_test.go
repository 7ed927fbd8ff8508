package p

import (
	"testing"
	"time"
)

func TestWait(t *testing.T) { wait(3*time.Second, time.Hour) }
