package median

import "testing"

func TestMedian(t *testing.T) {
	tests := []struct{ a, b, c, want int }{
		{5, 6, 7, 6},
		{5, 8, 3, 5},
		{5, 9, 9, 9},
		{4, 4, 0, 4},
	}
	for _, tt := range tests {
		if got := Median(tt.a, tt.b, tt.c); got != tt.want {
			t.Errorf("Median(%d, %d, %d) = %d, want %d", tt.a, tt.b, tt.c, got, tt.want)
		}
	}
}
