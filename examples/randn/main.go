// Command randn prints, with no GPU, what PyTorch gives on one for
//
//	torch.manual_seed(42); torch.randn(4, device="cuda")
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/pytorch"
)

func randn(seed uint64, gpu string, n int) ([]float32, error) {
	g, err := pytorch.NewGenerator(seed, gpu)
	if err != nil {
		return nil, err
	}
	tensor, err := pytorch.Randn[float32](g, n)
	if err != nil {
		return nil, err
	}
	dev, err := lockstep.Open("cpu")
	if err != nil {
		return nil, err
	}
	defer dev.Close()
	return tensor.Generate(context.Background(), dev)
}

func main() {
	seed := flag.Uint64("seed", 42, "torch.manual_seed")
	gpu := flag.String("gpu", "H100", "the card that PyTorch would run on")
	n := flag.Int("n", 4, "number of values")
	flag.Parse()
	values, err := randn(*seed, *gpu, *n)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
}
