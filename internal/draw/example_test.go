package draw_test

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/draw"
)

func Example() {
	fmt.Println(draw.Uniform(0) == 0x1p-33, draw.Uniform(math.MaxUint32))
	// Output: true 1
}
