// Package triangle has a fault that no comparison of outputs shows, and a check that does.
//
// Heron's formula subtracts nearly equal numbers when three points are nearly on a line, and
// loses most of its digits. The area is then wrong, but so small that the answer stays right.
package triangle

import "math"

// A Point is a place on a grid.
type Point struct{ X, Y int16 }

// Roomy reports whether the triangle of three points has an area of more than 100.25.
func Roomy(a, b, c Point) bool {
	area := heron(distance(a, b), distance(b, c), distance(c, a))
	//nprog:assert math.Abs(area-shoelace(a, b, c)) <= 0.01
	return area > 100.25
}

func distance(p, q Point) float64 {
	return math.Hypot(float64(p.X)-float64(q.X), float64(p.Y)-float64(q.Y))
}

func heron(a, b, c float64) float64 {
	s := (a + b + c) / 2
	return math.Sqrt(s * (s - a) * (s - b) * (s - c))
}

// shoelace computes the area in another way, which is exact on the grid.
//
//nprog:skip only the check calls it
func shoelace(a, b, c Point) float64 { //nolint:unused // the check calls it
	twice := (int64(b.X)-int64(a.X))*(int64(c.Y)-int64(a.Y)) - (int64(c.X)-int64(a.X))*(int64(b.Y)-int64(a.Y))
	return math.Abs(float64(twice)) / 2
}
