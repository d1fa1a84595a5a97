package texunit_test

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/texunit"
)

func Example() {
	fmt.Println(texunit.Precision(761, 4), texunit.Precision(131072, 1))
	// Output: 21 23
}
