// Package pytorch is PyTorch's CUDA generator. On any device it gives the bytes
// that torch.randn and its kin give on a GPU, call after call.
//
// Those depend on the card as well as on the seed, so a Generator is made for one
// kind of card. Each call, such as Randn, advances it and gives a Tensor, whose values
// are made only when they are asked for. So passing over a call costs nothing.
package pytorch

import (
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
)

//go:generate go tool lockstep-gen

// ErrNotModelled matches the error for a call whose bits are not known. That also matches backend.ErrInvalid.
var ErrNotModelled = inputerr.Errorf("not modelled")

// Generator is the state of PyTorch's generator on one GPU. A copy goes on from
// the same place. One goroutine at a time may use it.
type Generator struct {
	// Seed is that of torch.manual_seed.
	Seed uint64
	// Offset is that of torch.Generator.get_offset: a multiple of 4, and 0 after seeding.
	Offset uint64
	// Threads is the number that the card runs at once: in torch.cuda.get_device_properties,
	// multi_processor_count times max_threads_per_multi_processor.
	Threads int
}

const (
	blockThreads = 256 // in PyTorch's launches
	blockWords   = 4   // of Philox
	maxThreads   = 1 << 30
)

// NewGenerator is the state after torch.manual_seed on a card such as "H100" (the SXM form), "A100" or
// "RTX 4090": docs/pytorch.md lists them. For any other card, write a Generator with its Threads.
func NewGenerator(seed uint64, gpu string) (*Generator, error) {
	threads, err := threadsOf(gpu)
	if err != nil {
		return nil, err
	}
	return &Generator{Seed: seed, Threads: threads}, nil
}

// Validate refuses a state that PyTorch cannot be in.
func (g *Generator) Validate() error {
	switch {
	case g == nil:
		return inputerr.Errorf("the generator is nil")
	case g.Threads <= 0 || g.Threads > maxThreads || g.Threads%blockThreads != 0:
		return inputerr.Errorf("threads: %d is not a multiple of %d, from %[2]d to 2^30: give the card's multiprocessors times the threads of each", g.Threads, blockThreads)
	case g.Offset%blockWords != 0:
		return inputerr.Errorf("offset: %d is not a multiple of %d, as PyTorch's always is", g.Offset, blockWords)
	}
	return nil
}

// PyTorch splits a tensor whose last element starts at this byte or later, in a way that has not been measured.
const splitOffset = 1<<31 - 1

// next gives the tensor of a call, and moves g past it.
func next[T Value](g *Generator, call string, n int, f formula) (Tensor[T], error) {
	if err := g.Validate(); err != nil {
		return Tensor[T]{}, err
	}
	switch dtype := dtypeOf[T](); {
	case n < 0:
		return Tensor[T]{}, inputerr.Errorf("%s: the number of elements, %d, is negative", call, n)
	case n > divideUp(splitOffset, dtype.size):
		return Tensor[T]{}, inputerr.Errorf("%s of more than 2 GiB, or of 2^31 elements (%d of %s), is %w", call, n, dtype.name, ErrNotModelled)
	case n == 0:
		return Tensor[T]{}, nil
	}
	threads := min(g.Threads, blockThreads*divideUp(n, blockThreads))
	words := uint64(blockWords * divideUp(n, threads*f.Kind.valuesInBlock()))
	if g.Offset > math.MaxUint64-words {
		return Tensor[T]{}, inputerr.Errorf("offset: %s would take %d past 2^64", call, g.Offset)
	}
	t := Tensor[T]{n: n, threads: threads, seed: g.Seed, block: g.Offset / blockWords, formula: f}
	g.Offset += words
	return t, nil
}

func divideUp(n, unit int) int { return (n + unit - 1) / unit }
