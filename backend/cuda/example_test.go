package cuda_test

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cuda"
)

func Example() {
	dev, err := cuda.Open(cuda.Options{Index: 99})
	if err == nil {
		defer dev.Close()
	}
	fmt.Println("unavailable:", errors.Is(err, backend.ErrUnavailable))
	// Output: unavailable: true
}
