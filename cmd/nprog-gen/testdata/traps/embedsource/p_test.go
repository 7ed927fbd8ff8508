package p

import (
	"strings"
	"testing"
)

func TestSource(t *testing.T) {
	if !strings.Contains(source, "{\n\tn++") {
		t.Error(source)
	}
}
