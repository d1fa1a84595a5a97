package hostmem_test

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/hostmem"
)

func Example() {
	_, err := hostmem.Make[uint64](1 << 62)
	fmt.Println(errors.Is(err, hostmem.ErrOverflow))
	// Output: true
}
