package testdev_test

import (
	"fmt"

	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	batches := func(yield func([]int, error) bool) { _ = yield([]int{1, 2}, nil) && yield([]int{3}, nil) }
	fmt.Println(Must(Gather(batches)))
	// Output: [1 2 3]
}
