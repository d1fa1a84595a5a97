package bench_test

import (
	"context"
	"fmt"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/internal/bench"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	dev := Must(lockstep.Open("cpu"))
	defer dev.Close()
	disc := bench.All()[0]
	result, err := disc.Measure(context.Background(), dev, nil, bench.MinSize)
	fmt.Println(result.Name, result.Items, result.Limit, err)
	// Output: torch/disc 16384 fill <nil>
}
