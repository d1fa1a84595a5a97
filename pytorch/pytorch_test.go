package pytorch_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/pytorch"
)

// This is torch.manual_seed(42), and then torch.randn(4, device="cuda") on an H100.
func Example() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	g, err := pytorch.NewGenerator(42, "H100")
	if err != nil {
		log.Fatal(err)
	}
	tensor, err := pytorch.Randn[float32](g, 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Generate(context.Background(), dev))
	// Output: [0.1940188 2.1613736 -0.17205022 0.8490601] <nil>
}

// byThreads does a call as PyTorch's threads would, and gives the offset after it.
func byThreads[T any](g pytorch.Generator, n int, draw func(*philox.State) []T) ([]T, uint64) {
	threads, out, words := min(g.Threads, (n+255)/256*256), make([]T, n), uint64(0)
	for thread := range threads {
		rng := philox.New(g.Seed, uint64(thread), g.Offset)
		for i := thread; i < n; {
			for _, value := range draw(rng) {
				if i < n {
					out[i] = value
				}
				i += threads
			}
			if thread == 0 {
				words += 4
			}
		}
	}
	return out, g.Offset + words
}

func TestAnyCardAndBatchAgainstItsThreads(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		Property(t, func(p *rapid.T) {
			g := pytorch.Generator{
				Seed: rapid.Uint64().Draw(p, "seed"), Offset: 4 * rapid.Uint64Max(1<<61).Draw(p, "block"), Threads: 256 * rapid.IntRange(1, 5).Draw(p, "blocks"),
			}
			n, size := rapid.IntRange(0, 12000).Draw(p, "n"), rapid.IntRange(100, 5000).Draw(p, "batch")

			normals, offset := byThreads(g, n, func(rng *philox.State) []float32 {
				x := rng.Normal4()
				return []float32{x[0] + 0, x[1] + 0, x[2] + 0, x[3] + 0}
			})
			tensor := Must(pytorch.Randn[float32](&g, n))
			SameBits(p, []uint64{g.Offset}, []uint64{offset})
			SameBits(p, Must(tensor.Generate(t.Context(), dev)), normals)
			SameBits(p, Must(Gather(tensor.Batches(t.Context(), dev, size))), normals)

			integers, offset := byThreads(g, n, func(rng *philox.State) []int64 {
				w := rng.Uint32x4()
				value := func(high, low uint32) int64 { return math.MinInt64 + int64((uint64(high)<<32|uint64(low))%(1<<63+5)) }
				return []int64{value(w[0], w[1]), value(w[2], w[3])}
			})
			wide := Must(pytorch.Randint[int64](&g, math.MinInt64, 5, n))
			SameBits(p, []uint64{g.Offset}, []uint64{offset})
			SameBits(p, Must(Gather(wide.Batches(t.Context(), dev, size))), integers)
		})
	})
}

func TestAnyWindowOfAMask(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		Property(t, func(p *rapid.T) {
			g := pytorch.Generator{Seed: rapid.Uint64().Draw(p, "seed"), Offset: 4 * (1<<32 - 2), Threads: 256 * rapid.IntRange(1, 2).Draw(p, "blocks")}
			neighbours := 1 << rapid.IntRange(0, 3).Draw(p, "log of neighbours")
			n := neighbours * (2*rapid.IntRange(0, 1500).Draw(p, "pairs") + 1)
			threads, want := min(g.Threads, (n+255)/256*256), make([]uint8, n)
			for thread := range threads {
				rng := philox.New(g.Seed, uint64(thread), g.Offset)
				for first := thread * neighbours; first < n; first += threads * neighbours {
					for i := range neighbours {
						if rng.Uniform() < 0.75 {
							want[first+i] = 1
						}
					}
					if neighbours == 2 { // the rest of the block is not used
						rng.Uniform()
						rng.Uniform()
					}
				}
			}
			mask := Must(pytorch.DropoutMask[pytorch.Float16](&g, 0.25, n))
			SameBits(p, Must(Gather(mask.Batches(t.Context(), dev, rapid.IntRange(100, 5000).Draw(p, "batch")))), want)
		})
	})
}

func TestATensorOfExactly2GiB(t *testing.T) {
	g := Must(pytorch.NewGenerator(5, "H100"))
	tensor := Must(pytorch.Rand[float32](g, 1<<29))
	Must(0, tensor.GenerateInto(t.Context(), Buffer[float32](t, Open(t, "cpu"), 0), 1<<29-1))
	if g.Offset != 1988 { // as in PyTorch 2.11
		t.Errorf("the offset has become %d", g.Offset)
	}
}

func TestTheNamesOfCards(t *testing.T) {
	for name, want := range map[string]int{"H100": 270336, " h200 ": 270336, "NVIDIA H100 80GB HBM3": 270336, "NVIDIA A100-SXM4-80GB": 221184,
		"NVIDIA H100 PCIe": 233472, "Tesla T4": 40960, "NVIDIA GeForce RTX 4090": 196608, "rtx4090": 196608, "NVIDIA RTX A6000": 129024, "A10": 110592, "A10G": 122880} {
		if got := Must(pytorch.NewGenerator(0, name)).Threads; got != want {
			t.Errorf("%q has %d threads", name, got)
		}
	}
	for _, name := range []string{"", "NVIDIA H100 NVL", "NVIDIA GeForce RTX 4090 Laptop GPU", "RTX 3090 Ti", "L40"} {
		_, err := pytorch.NewGenerator(0, name)
		Refused(t, err, "gpu", name, "multiprocessors")
	}
}

func failure[T any](_ T, err error) error { return err }

func TestARefusedCallLeavesTheGenerator(t *testing.T) {
	g := Must(pytorch.NewGenerator(1, "H100"))
	for want, err := range map[string]error{
		"randn of float64 is not modelled":       failure(pytorch.Randn[float64](g, 1)),
		"exponential of float64 is not modelled": failure(pytorch.Exponential[float64](g, 1, 1)),
		"rand of more than 2 GiB":                failure(pytorch.Rand[float32](g, 1<<29+1)),
		"(2147483648 of uint8)":                  failure(pytorch.Randint[uint8](g, 0, 9, 1<<31)),
		"bernoulli: p: NaN":                      failure(pytorch.Bernoulli[float32](g, math.NaN(), 1)),
		"dropout_mask: p: -1":                    failure(pytorch.DropoutMask[float32](g, -1, 1)),
		"negative":                               failure(pytorch.Rand[float32](g, -1)),
		"std: -1":                                failure(pytorch.Normal[float32](g, 0, -1, 1)),
		"mean: NaN":                              failure(pytorch.Normal[float32](g, math.NaN(), 1, 1)),
		"must be at most high":                   failure(pytorch.Uniform[float32](g, 1, 0, 1)),
		"must fit in float16":                    failure(pytorch.Uniform[pytorch.Float16](g, -40000, 40000, 1)),
		"rate: 0":                                failure(pytorch.Exponential[float32](g, 0, 1)),
		"must be less than high":                 failure(pytorch.Randint[int64](g, 3, 3, 1)),
		"do not all fit in uint8":                failure(pytorch.Randint[uint8](g, 0, 257, 1)),
		"threads: 0":                             failure(pytorch.Rand[float32](&pytorch.Generator{}, 1)),
		"offset: 2":                              failure(pytorch.Rand[float32](&pytorch.Generator{Threads: 256, Offset: 2}, 1)),
		"past 2^64":                              failure(pytorch.Rand[float32](&pytorch.Generator{Threads: 256, Offset: 1<<64 - 4}, 1)),
		"nil":                                    failure(pytorch.Rand[float32](nil, 1)),
	} {
		Refused(t, err, want)
	}
	if g.Offset != 0 {
		t.Errorf("the offset has become %d", g.Offset)
	}
}

func TestAWindowPastTheEndAndACancelledCall(t *testing.T) {
	dev := Open(t, "cpu")
	tensor := Must(pytorch.Rand[float32](Must(pytorch.NewGenerator(1, "A100")), 3))
	Refused(t, tensor.GenerateInto(t.Context(), Buffer[float32](t, dev, 0, 0), 2), "past the tensor's 3")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tensor.Generate(ctx, dev); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
