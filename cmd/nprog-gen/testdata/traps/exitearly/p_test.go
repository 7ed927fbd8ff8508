package p

import "testing"

func TestRun(t *testing.T) { run(false) }
