package count_test

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/count"
)

func Example() {
	fmt.Println(count.Parse("2.5M"))
	// Output: 2500000 <nil>
}
