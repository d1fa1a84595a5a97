package pytorch

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/philox"
)

// Bernoulli is Tensor.bernoulli_ with a number for p, on a tensor of n elements of T.
// Whatever T is, the result has a byte for each, of 0 or 1. For torch.bool, let T be uint8.
func Bernoulli[T Value](g *Generator, p float64, n int) (Tensor[uint8], error) {
	const call = "bernoulli"
	if err := checkProbability(call, p); err != nil {
		return Tensor[uint8]{}, err
	}
	f := formula{Kind: bernoulliKind, Limit: float64(float32(p))}
	if isFloat64[T]() {
		f = formula{Kind: wideBernoulliKind, Limit: p}
	}
	t, err := next[T](g, call, n, f)
	return Tensor[uint8](t), err
}

// DropoutMask is the mask of torch.nn.functional.dropout in training, for a new contiguous tensor of
// n elements of T. It has a byte for each: 1 if the element is kept, which has the chance 1 − p.
func DropoutMask[T Float](g *Generator, p float64, n int) (Tensor[uint8], error) {
	const (
		call      = "dropout_mask"
		loadBytes = 16 // the most that one of PyTorch's threads loads at once
	)
	if err := checkProbability(call, p); err != nil {
		return Tensor[uint8]{}, err
	}
	f := formula{Kind: bernoulliKind, Limit: float64(float32(1 - p))}
	if isFloat64[T]() {
		f.Limit = 1 - p
	}
	if p == 0 {
		f.Limit = math.Inf(1) // since a uniform may be 1
	}
	if g != nil && (p == 0 || p == 1) { // PyTorch draws nothing for these
		g = new(*g)
	}
	t, err := next[T](g, call, n, f)
	// A thread takes as many neighbouring elements as one load holds, or fewer if that leaves none over.
	t.neighbours = min(loadBytes/dtypeOf[T]().size, n&-n)
	return Tensor[uint8](t), err
}

func checkProbability(call string, p float64) error {
	if !(p >= 0 && p <= 1) {
		return inputerr.Errorf("%s: p: %v is not from 0 to 1", call, p)
	}
	return nil
}

// oneIfBelow is an element of a mask.
func oneIfBelow[F float32 | float64](uniform, limit F) uint8 {
	if uniform < limit {
		return 1
	}
	return 0
}

// float32Limit rounds up, so that the same float32s lie below it.
func float32Limit(limit float64) float32 {
	rounded := float32(limit)
	if float64(rounded) < limit {
		return math.Float32frombits(math.Float32bits(rounded) + 1)
	}
	return rounded
}

// dropoutArgs are a window of a mask in which each of PyTorch's threads takes some neighbouring elements in a round.
// An item is one block of Philox. If there are 8 neighbours they take two blocks, and if 2, half of one.
type dropoutArgs struct {
	Out                      backend.Buffer[uint8]
	Seed, Block              uint64 // where each thread's stream starts
	First                    uint32 // the element at which Out starts
	Threads                  uint32
	WordsUsed, BlocksInRound uint32
	Limit                    float32
}

//lockstep:kernel
func pytorch_dropout(i int, a *dropoutArgs) {
	item := a.First/a.WordsUsed + uint32(i)
	group := item / a.BlocksInRound // of neighbours
	round, thread := group/a.Threads, group%a.Threads
	block := a.Block + uint64(round*a.BlocksInRound+item%a.BlocksInRound)
	drawn := philox.Block(words{uint32(block), uint32(block >> 32), thread}, [2]uint32{uint32(a.Seed), uint32(a.Seed >> 32)})
	for k := range uint32(blockWords) {
		at := int(item*a.WordsUsed+k) - int(a.First)
		if k < a.WordsUsed && at >= 0 && at < a.Out.Len() {
			a.Out.Data()[at] = oneIfBelow(randconv.Uniform(drawn[k]), a.Limit)
		}
	}
}

// fillNeighbours is GenerateInto for such a mask.
func fillNeighbours(ctx context.Context, t Tensor[uint8], dst backend.Buffer[uint8], first int) error {
	used := min(t.neighbours, blockWords)
	args := dropoutArgs{
		Out: dst, Seed: t.seed, Block: t.block, First: uint32(first), Threads: uint32(t.threads),
		WordsUsed: uint32(used), BlocksInRound: uint32(t.neighbours / used), Limit: float32Limit(t.formula.Limit),
	}
	items := divideUp(first+dst.Len(), used) - first/used
	return pytorch_dropoutKernel.Run(ctx, dst.Device(), items, args, backend.QuickItems())
}
