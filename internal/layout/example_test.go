package layout_test

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/layout"
)

func Example() {
	type args struct {
		Seed   uint64
		Origin [2]float32
	}
	for _, leaf := range layout.Of[args]().Leaves() {
		fmt.Println(leaf.Offset, leaf.Path, leaf.Type.Name)
	}
	// Output:
	// 0 Seed uint64
	// 8 Origin[0] float32
	// 12 Origin[1] float32
}
