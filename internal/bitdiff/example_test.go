package bitdiff_test

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/bitdiff"
)

func Example() {
	one := uint64(math.Float32bits(1))
	fmt.Println(bitdiff.Float32.Distance(one, one+3), bitdiff.Float32.Distance(1, 1<<31|1))
	// Output: 3 2
}
