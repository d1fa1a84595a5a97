package raw_test

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/raw"
)

func Example() {
	fmt.Printf("%#x\n", raw.As[uint32]([]float32{1, -2}))
	// Output: [0x3f800000 0xc0000000]
}
