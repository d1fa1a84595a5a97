package shard_test

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/shard"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	var last shard.Shard
	Must(0, last.Set("999999/1000000"))
	fmt.Println(last.Window(1e12))
	// Output: 999999000000 1000000
}
