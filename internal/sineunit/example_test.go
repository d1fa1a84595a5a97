package sineunit_test

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/sineunit"
)

func Example() {
	// A segment's constant term is the sine at its start, in units of 2^-26.
	fmt.Printf("%.5f %.5f\n", float64(sineunit.Segments[32].A)/(1<<26), math.Sin(math.Pi/4))
	// Output: 0.70711 0.70711
}
