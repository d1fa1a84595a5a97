// Command randn prints, with no GPU, what PyTorch gives for
//
//	torch.manual_seed(42); torch.randn(4, device="cuda")
//
// Element i is the first normal of Philox subsequence i. That holds for the
// first call after seeding, up to the threads that the card runs at once: its
// multiprocessors times the threads of each, so 132 × 2048 = 270,336 on an H100 SXM.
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

const mean = 0

func randn(seed, n uint64) ([]float32, error) {
	dev, err := cpu.Open(cpu.Options{})
	if err != nil || n == 0 {
		return nil, err
	}
	defer dev.Close()
	values, err := philox.Generate(context.Background(), dev, variate.Normal, variate.Options{Seed: seed, Streams: n, Length: 1})
	for i := range values {
		values[i] += mean // as PyTorch does, which turns -0 into +0
	}
	return values, err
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
