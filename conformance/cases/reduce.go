package cases

import (
	"errors"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/reduce"
	"github.com/lockstep/lockstep/sphoton"
)

func reduceCases() []conformance.Case {
	return slices.Concat(
		seeded("dot32", "finite", 2, runDot[float32]), seeded("dot64", "finite", 2, runDot[float64]),
		sumCases[float32]("reduce_sum32"), sumCases[float64]("reduce_sum64"),
		numberCases[float32]("float32"), numberCases[float64]("float64"),
		integerCases[int8]("int8"), integerCases[int16]("int16"), integerCases[int32]("int32"), integerCases[int64]("int64"),
		integerCases[uint8]("uint8"), integerCases[uint16]("uint16"), integerCases[uint32]("uint32"), integerCases[uint64]("uint64"),
		seeded("reduce_compact", "bytes", 1, runCompact[[3]uint8]), seeded("reduce_compact", "short", 1, runCompact[uint16]),
		seeded("reduce_compact", "word", 3, runCompact[uint32]), seeded("reduce_compact", "double", 1, runCompact[float64]),
		seeded("reduce_compact", "photon", 2, runCompact[sphoton.Photon]))
}

// drawReducedLength is often many tiles, so that blocks wait for one another.
func drawReducedLength(t *conformance.Trial) int {
	return oneOf(t, drawSize(t, 1<<18), 1<<16+t.Rand.IntN(1<<18))
}

func anyBits[T any](t *conformance.Trial, n int) []T {
	return memview.As[T](fill(n*memview.Size[T]()/8+1, t.Rand.Uint64))[:n]
}

// unaligned is Input after a few other elements.
func unaligned[T any](t *conformance.Trial, values []T) backend.Buffer[T] {
	shift := t.Rand.IntN(4)
	// This fails only if Input did, which the trial then reports.
	part, _ := conformance.Input(t, append(anyBits[T](t, shift), values...)).Slice(shift, shift+len(values))
	return part
}

func sumCases[T reduce.Float](kernel string) []conformance.Case {
	sumOf := func(draw func(t *conformance.Trial, n int) []T) func(*conformance.Trial) error {
		return func(t *conformance.Trial) error {
			var total reduce.Accumulator
			if err := reduce.Accumulate(t.Context, &total, unaligned(t, draw(t, drawReducedLength(t)))); err != nil {
				return err
			}
			exact, err := total.MarshalBinary()
			conformance.Record(t, "sum", total.Sum())
			conformance.Record(t, "accumulator", exact...)
			return err
		}
	}
	return slices.Concat(
		seeded(kernel, "ordinary", 2, sumOf(func(t *conformance.Trial, n int) []T {
			return fill(n, func() T { return T(t.Rand.Int64()-1<<62) * 0x1p-60 })
		})),
		seeded(kernel, "every-exponent", 2, sumOf(finiteBits[T])),
		seeded(kernel, "odd", 4, sumOf(func(t *conformance.Trial, n int) []T {
			values := finiteBits[T](t, n)
			values[t.Rand.IntN(n)] = T(oneOf(t, math.Inf(1), math.Inf(-1)))
			values[t.Rand.IntN(n)] = T(drawOddFloat(t))
			return values
		})))
}

// runDot scales one vector down, so that few products overflow.
func runDot[T reduce.Float](t *conformance.Trial) error {
	n := drawReducedLength(t)
	x, y := finiteBits[T](t, n), fill(n, func() T { return T(t.Rand.Int64()-1<<62) * 0x1p-90 })
	dot, err := reduce.Dot(t.Context, unaligned(t, x), unaligned(t, y))
	conformance.Record(t, "dot product", dot)
	return err
}

// finiteBits are any numbers but NaNs and infinities.
func finiteBits[T reduce.Number](t *conformance.Trial, n int) []T {
	values := anyBits[T](t, n)
	for i, x := range values {
		if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
			values[i] = 0
		}
	}
	return values
}

func numberCases[T reduce.Number](name string) []conformance.Case {
	return slices.Concat(
		seeded("reduce_minmax", name, 1, func(t *conformance.Trial) error {
			for _, values := range [][]T{finiteBits[T](t, drawReducedLength(t)), anyBits[T](t, drawSize(t, 1<<12))} {
				least, greatest, err := reduce.MinMax(t.Context, unaligned(t, values))
				if err != nil {
					return err
				}
				conformance.Record(t, "least and greatest", least, greatest)
			}
			return nil
		}),
		seeded("reduce_histogram", name+"-few-bins", 1, func(t *conformance.Trial) error { return runHistogram[T](t, drawSize(t, 1<<13)) }),
		seeded("reduce_histogram", name+"-many-bins", 1, func(t *conformance.Trial) error { return runHistogram[T](t, 1<<14+drawSize(t, 1<<14)) }))
}

// runHistogram has one of the values at each end of its span.
func runHistogram[T reduce.Number](t *conformance.Trial, bins int) error {
	ends := finiteBits[T](t, 2)
	lo, hi := float64(slices.Min(ends)), float64(slices.Max(ends))
	if width := hi - lo; width < 0x1p-900 || math.IsInf(width, 0) {
		lo, hi = -1, 100
	}
	x := unaligned(t, append(anyBits[T](t, drawReducedLength(t)), ends...))
	outside, err := reduce.HistogramInto(t.Context, conformance.InOut(t, "counts", anyBits[uint64](t, bins)), x, lo, hi)
	conformance.Record(t, "outside", outside)
	return err
}

func integerCases[T reduce.Integer](name string) []conformance.Case {
	kernel := "reduce_scan"
	if memview.Size[T]() == 8 {
		kernel = "reduce_scan64"
	}
	return append(numberCases[T](name), conformance.Case{Kernel: kernel, Name: name, Run: func(t *conformance.Trial) error {
		misalign(t)
		values := anyBits[T](t, drawReducedLength(t))
		inPlace := conformance.InOut(t, "sums in place", values)
		total, apartErr := reduce.ScanInto(t.Context, conformance.Output[T](t, "sums", len(values)), inPlace)
		again, inPlaceErr := reduce.ScanInto(t.Context, inPlace, inPlace)
		conformance.Record(t, "totals", total, again)
		return errors.Join(apartErr, inPlaceErr)
	}})
}

func runCompact[T any](t *conformance.Trial) error {
	misalign(t)
	n := 1 + drawReducedLength(t)/max(memview.Size[T]()/8, 1)
	oneIn := oneOf[uint32](t, 1, 2, 2, 50)
	flags := fill(n, func() uint32 { return (1 - min(t.Rand.Uint32N(oneIn), 1)) << t.Rand.IntN(32) })
	flags[t.Rand.IntN(n)] = 1
	src, keep := unaligned(t, anyBits[T](t, n)), unaligned(t, flags)
	kept, err := reduce.CompactInto(t.Context, conformance.InOut(t, "kept, and what follows", anyBits[T](t, n)), src, keep)
	if err != nil || kept < 1 {
		return errors.Join(errors.New("something should have been kept"), err)
	}
	fitting, err := reduce.CompactInto(t.Context, conformance.Output[T](t, "the first that fit", t.Rand.IntN(kept)), src, keep)
	short, ok := errors.AsType[*reduce.ShortError](err)
	if !ok {
		return errors.Join(errors.New("a short destination gave no ShortError"), err)
	}
	conformance.Record(t, "kept, fitting and needed", int64(kept), int64(fitting), int64(short.Needed))
	return nil
}
