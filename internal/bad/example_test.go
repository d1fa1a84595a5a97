package bad_test

import (
	"errors"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/bad"
)

func Example() {
	err := fmt.Errorf("torch.json: %w", bad.Inputf("radius: %v is not finite", math.Inf(1)))
	fmt.Println(err, errors.Is(err, bad.ErrInput))
	// Output: torch.json: radius: +Inf is not finite true
}
