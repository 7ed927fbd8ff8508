package triangle

import "testing"

// Plain go test passes. Under nprog-gen test, the check fails for the sliver.
func TestRoomy(t *testing.T) {
	for _, tt := range []struct {
		name    string
		a, b, c Point
		want    bool
	}{
		{"large", Point{0, 0}, Point{30, 0}, Point{0, 40}, true},
		{"small", Point{0, 0}, Point{3, 0}, Point{0, 4}, false},
		{"sliver", Point{0, 0}, Point{10000, 9999}, Point{20001, 19999}, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := Roomy(tt.a, tt.b, tt.c); got != tt.want {
				t.Errorf("Roomy(%v, %v, %v) = %v, want %v", tt.a, tt.b, tt.c, got, tt.want)
			}
		})
	}
}
