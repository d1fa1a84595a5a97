package backend_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/ranges"
)

// docs/your-kernel.md shows how to write a kernel.
func Example() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	count := func(ctx context.Context, dst backend.Buffer[uint32], first uint64) error {
		return ranges.IotaInto(ctx, dst, uint32(first))
	}
	for batch, err := range backend.Batches(context.Background(), dev, 5, 3, count) {
		fmt.Println(batch, err)
	}
	// Output:
	// [0 1 2] <nil>
	// [3 4] <nil>
}
