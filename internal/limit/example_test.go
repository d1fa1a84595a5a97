package limit_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/limit"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	dev := Must(lockstep.Open("cpu"))
	defer dev.Close()
	words := Must(backend.Alloc[uint32](dev, "words", 67))
	defer words.Close()
	Must(0, limit.Fill(context.Background(), words, 7))
	fmt.Println(slices.Compact(Values(words)))
	// Output: [7]
}
