// Command randn prints, with no GPU, what PyTorch gives for
//
//	torch.manual_seed(42); torch.randn(4, device="cuda")
//
// Element i is the first normal of Philox subsequence i. That holds for the
// first call after seeding, up to the card's resident threads (270,336 on an H100).
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/variate"
)

func randn(seed, n uint64) ([]float32, error) {
	dev, err := cpu.Open(cpu.Options{})
	if err != nil || n == 0 {
		return nil, err
	}
	defer dev.Close()
	return philox.Generate(context.Background(), dev, variate.Normal, variate.Options{Seed: seed, Streams: n, Length: 1})
}

func main() {
	seed, n := flag.Uint64("seed", 42, "torch.manual_seed"), flag.Uint64("n", 4, "number of values")
	flag.Parse()
	values, err := randn(*seed, *n)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
}
