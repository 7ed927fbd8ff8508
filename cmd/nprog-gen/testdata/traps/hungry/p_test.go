package p

import (
	"context"
	"testing"
	"time"
)

func TestAll(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	worker{ctx}.run()
	if _, line := where(0); line != 38 {
		t.Error(line)
	}
	t.Run("deep", func(t *testing.T) {
		t.Parallel()
		var l *node
		for range 1_000_000 {
			l = &node{l}
		}
		length(l)
	})
}
