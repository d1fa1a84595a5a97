package bench

import (
	"fmt"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/pytorch"
)

func tensors() []Benchmark {
	return []Benchmark{
		tensor("randn/float32", pytorch.Randn[float32]), tensor("randn/bfloat16", pytorch.Randn[pytorch.BFloat16]),
		tensor("rand/float32", pytorch.Rand[float32]), tensor("rand/float16", pytorch.Rand[pytorch.Float16]), tensor("rand/float64", pytorch.Rand[float64]),
		tensor("exponential/float32", func(g *pytorch.Generator, n int) (pytorch.Tensor[float32], error) {
			return pytorch.Exponential[float32](g, 1, n)
		}),
		integers[uint8](), integers[int8](), integers[int16](), integers[int32](), integers[int64](),
		tensor("dropout/float32", func(g *pytorch.Generator, n int) (pytorch.Tensor[uint8], error) {
			return pytorch.DropoutMask[float32](g, 0.1, n)
		}),
	}
}

func integers[T pytorch.Integer]() Benchmark {
	return tensor(fmt.Sprintf("randint/%T", T(0)), func(g *pytorch.Generator, n int) (pytorch.Tensor[T], error) {
		return pytorch.Randint[T](g, 0, 100, n)
	})
}

// tensor times an H100's call. Larger outputs take several, since a tensor has at most 2 GiB.
func tensor[T pytorch.Value](name string, call func(*pytorch.Generator, int) (pytorch.Tensor[T], error)) Benchmark {
	return Benchmark{"pytorch/" + name, Fill, shareOf[T](), func(r *Rig) Job {
		most := min(1<<30/memview.Size[T](), 1<<29) // as many as dropout takes of float32
		return into(r, func(dst backend.Buffer[T]) error {
			g, err := pytorch.NewGenerator(1, "H100")
			for first := 0; first < dst.Len() && err == nil; first += most {
				err = fillPart(r, g, call, dst, first, min(first+most, dst.Len()))
			}
			return err
		})
	}}
}

func fillPart[T pytorch.Value](r *Rig, g *pytorch.Generator, call func(*pytorch.Generator, int) (pytorch.Tensor[T], error), dst backend.Buffer[T], lo, hi int) error {
	part, err := dst.Slice(lo, hi)
	if err != nil {
		return err
	}
	t, err := call(g, part.Len())
	if err != nil {
		return err
	}
	return t.GenerateInto(r.ctx, part, 0)
}
