package reduce_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
	"github.com/lockstep/lockstep/reduce"
)

// everywhere is Each, and then cpu:source and the PTX runner.
func everywhere(t *testing.T, test func(t *testing.T, dev backend.Device)) {
	Each(t, test)
	t.Run("cpu:source", func(t *testing.T) { test(t, Open(t, "cpu:source")) })
	t.Run("runner", func(t *testing.T) {
		runner := Must(kerneltest.OpenRunner())
		t.Cleanup(func() { runner.Close() })
		test(t, runner)
	})
}

func newTally[T reduce.Float](t *testing.T, dev backend.Device, cells int, opts ...reduce.TallyOption) reduce.Tally[T] {
	tally := Must(reduce.NewTally[T](dev, "dose", cells, opts...))
	t.Cleanup(func() { tally.Close() })
	return tally
}

func termKernels[T reduce.Float]() (scatter, total *backend.Kernel[specimens.TermArgs[T]]) {
	scatter, isNarrow := any(specimens.Scatter32Kernel).(*backend.Kernel[specimens.TermArgs[T]])
	if isNarrow {
		return scatter, any(specimens.Total32Kernel).(*backend.Kernel[specimens.TermArgs[T]])
	}
	return any(specimens.Scatter64Kernel).(*backend.Kernel[specimens.TermArgs[T]]), any(specimens.Total64Kernel).(*backend.Kernel[specimens.TermArgs[T]])
}

// scatter adds each term so many times to its cell.
func scatter[T reduce.Float](dev backend.Device, tally reduce.Tally[T], cells []int, terms []T, times int) error {
	args := specimens.TermArgs[T]{Tally: tally, Terms: shifted(dev, 0, terms), Cells: shifted(dev, 0, cells), Times: times}
	defer args.Terms.Close()
	defer args.Cells.Close()
	kernel, _ := termKernels[T]()
	return kernel.Run(background, dev, len(terms), args)
}

// total has so many items add the terms, which repeat, to one cell.
func total[T reduce.Float](dev backend.Device, tally reduce.Tally[T], cell int, terms []T, items int) error {
	args := specimens.TermArgs[T]{Tally: tally, Terms: shifted(dev, 0, terms), Cell: cell}
	defer args.Terms.Close()
	_, kernel := termKernels[T]()
	return kernel.Run(background, dev, items, args)
}

func saved[T reduce.Float](tally reduce.Tally[T]) []byte {
	var data bytes.Buffer
	Must(0, tally.Save(background, &data))
	return data.Bytes()
}

func repeat(exact *big.Rat, times int64) *big.Rat { return exact.Mul(exact, big.NewRat(times, 1)) }

// checkCells holds a tally with no quantum to the exact sums: when rounded, and in every bit.
func checkCells[T reduce.Float](t fataler, tally reduce.Tally[T], exact []*big.Rat) {
	for cell, sum := range Must(tally.Sums(background)) {
		sameFloat(t, sum, rounded(exact[cell]), "sum in a cell", cell)
	}
	if want := savedByTheManual[T](0, 0, exact...); !bytes.Equal(saved(tally), want) {
		t.Fatalf("it saves\n%x, want\n%x", saved(tally), want)
	}
}

// checkDrain32 clears the tally.
func checkDrain32[T reduce.Float](t fataler, dev backend.Device, tally reduce.Tally[T], exact []*big.Rat) {
	dst := Must(backend.Alloc[float32](dev, "narrow", len(exact)))
	defer dst.Close()
	Must(0, tally.Drain32Into(background, dst))
	for cell, sum := range Values(dst) {
		want, _ := exact[cell].Float32()
		sameFloat(t, float64(sum), float64(want), "narrow sum in a cell", cell)
	}
}

// checkSplit deals the terms out to cells, runs and shards, and merges those.
func checkSplit[T reduce.Float](t fataler, dev backend.Device, rng *rand.Rand, terms []T) {
	cells := []int{1, 2, 40}[rng.IntN(3)]
	shards := drawn(1+rng.IntN(3), func() reduce.Tally[T] { return Must(reduce.NewTally[T](dev, "shard", cells)) })
	byCell := make([][]T, cells)
	for len(terms) > 0 {
		run, shard := terms[:1+rng.IntN(len(terms))], shards[rng.IntN(len(shards))]
		places := drawn(len(run), func() int { return rng.IntN(cells) })
		if terms = terms[len(run):]; rng.IntN(2) == 0 {
			Must(0, scatter(dev, shard, places, run, 1))
		} else {
			places = slices.Repeat(places[:1], len(run))
			Must(0, total(dev, shard, places[0], run, len(run)))
		}
		for k, x := range run {
			byCell[places[k]] = append(byCell[places[k]], x)
		}
	}
	for _, shard := range shards[1:] {
		Must(0, errors.Join(shards[0].Merge(background, bytes.NewReader(saved(shard))), shard.Close()))
	}
	defer shards[0].Close()
	var exact []*big.Rat
	for _, own := range byCell {
		exact = append(exact, exactSum(own))
	}
	checkCells(t, shards[0], exact)
	checkDrain32(t, dev, shards[0], exact)
}

func tallyProperties[T reduce.Float](t *testing.T, dev backend.Device) {
	property := func(name string, draw func(rng *rand.Rand) []T) {
		t.Run(name, func(t *testing.T) {
			if dev.Info().Emulated { // which is slow
				for seed := range 6 {
					checkSplit(t, dev, seeded(seed), draw(seeded(seed)))
				}
				return
			}
			Property(t, func(t *rapid.T) {
				rng := seeded(rapid.Int().Draw(t, "seed"))
				checkSplit(t, dev, rng, draw(rng))
			})
		})
	}
	property("hard values", func(rng *rand.Rand) []T { return hardValues[T](rng, 1+rng.IntN(3000)) })
	property("terms of like size", func(rng *rand.Rand) []T {
		spread := 1 + rng.IntN(120)
		least := rng.IntN(topExponent[T]() - spread)
		return drawn(1+rng.IntN(200), func() T { return withExponent[T](rng, least, least+spread) })
	})
	property("cancellation", func(rng *rand.Rand) []T {
		values := hardValues[T](rng, 1+rng.IntN(1000))
		for _, x := range values {
			values = append(values, -x)
		}
		return append(values, hardValues[T](rng, rng.IntN(3))...)
	})
	t.Run("each exponent, and ties", func(t *testing.T) {
		rng, exponents := seeded(0), topExponent[T]()+1
		var cells []int
		var terms []T
		var exact []*big.Rat
		for cell := range 2 * exponents {
			own := drawn(3, func() T { return withExponent[T](rng, cell/2, cell/2) })
			if _, exponent := math.Frexp(float64(own[0])); cell%2 == 1 {
				own[1], own[2] = T(math.Ldexp(1, exponent-54)), T(rng.IntN(3)-1)*withExponent[T](rng, 0, 0)
			}
			cells, terms, exact = append(cells, cell, cell, cell), append(terms, own...), append(exact, exactSum(own))
		}
		tally := newTally[T](t, dev, len(exact))
		Must(0, scatter(dev, tally, cells, terms, 1))
		checkCells(t, tally, exact)
	})
	t.Run("a float32 is not rounded twice", func(t *testing.T) {
		rows := [][]T{{1, 0x1p-24, 0x1p-60}, {1, 0x1p-24, -0x1p-60}, {-1, -0x1p-24, -0x1p-140}, {1, 0x1p-24}, {1, 0x1p-23, 0x1p-24, -0x1p-70}}
		tally, dst := newTally[T](t, dev, len(rows)), Buffer(t, dev, make([]float32, len(rows))...)
		for cell, row := range rows {
			Must(0, scatter(dev, tally, slices.Repeat([]int{cell}, len(row)), row, 1))
		}
		Must(0, tally.Drain32Into(background, dst))
		SameBits(t, Values(dst), []float32{1 + 0x1p-23, 1, -1 - 0x1p-23, 1, 1 + 0x1p-23})
		SameBits(t, Must(tally.Sums(background)), make([]float64, len(rows)))
	})
	t.Run("what is not finite", func(t *testing.T) {
		inf, nan, minusZero := T(math.Inf(1)), T(math.NaN()), T(math.Copysign(0, -1))
		rows := [][]T{{1, inf}, {-inf, 1, -inf}, {inf, -inf}, {-nan, 1}, {inf, nan}, {minusZero, minusZero}, {-1, 1}}
		want := []float64{math.Inf(1), math.Inf(-1), theNaN, theNaN, theNaN, 0, 0}
		apart, together, merged := newTally[T](t, dev, len(rows)), newTally[T](t, dev, len(rows)), newTally[T](t, dev, len(rows))
		for cell, row := range rows {
			Must(0, scatter(dev, apart, slices.Repeat([]int{cell}, len(row)), row, 1))
			Must(0, total(dev, together, cell, row, 2000*len(row)))
			for _, x := range row {
				one := newTally[T](t, dev, len(rows))
				Must(0, scatter(dev, one, []int{cell}, []T{x}, 1))
				Must(0, merged.Merge(background, bytes.NewReader(saved(one))))
			}
		}
		for _, tally := range []reduce.Tally[T]{apart, together, merged} {
			SameBits(t, Must(tally.Sums(background)), want)
			SameBits(t, saved(tally), saved(apart))
		}
	})
}

func TestTallyAgainstMathBig(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		t.Run("float32", func(t *testing.T) { tallyProperties[float32](t, dev) })
		t.Run("float64", func(t *testing.T) { tallyProperties[float64](t, dev) })
	})
}

// These terms fill a digit soonest. The two busy cells want the same row of a GPU's cache, so one goes without.
func fullDigits[T reduce.Float](t *testing.T, dev backend.Device, greatest T, items, times int) {
	const first, second = 1000, 1000 + 2048 - 37 // apart by the cache's rows, less its skew
	tally, exact := newTally[T](t, dev, 4097), drawn(4097, func() *big.Rat { return new(big.Rat) })
	Must(0, scatter(dev, tally, slices.Repeat([]int{first, second}, items), slices.Repeat([]T{greatest, -greatest}, items), times))
	Must(0, total(dev, tally, 1, []T{-greatest}, items*times))
	exact[first] = repeat(exactSum([]T{greatest}), int64(items*times))
	exact[1], exact[second] = new(big.Rat).Neg(exact[first]), new(big.Rat).Neg(exact[first])
	checkCells(t, tally, exact)
}

func TestDigitsCarry(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		fullDigits(t, dev, math.Float64frombits(1024<<52-1), 300, 40)
		fullDigits(t, dev, math.MaxFloat64, 300, 40)
		if info := dev.Info(); !info.Emulated && info.Name != "cpu:source" && !testing.Short() {
			fullDigits(t, dev, math.Float32frombits(128<<23-1), 1<<12, 5000)
		}
	})
}

// On the PTX runner a launch is short, so only a card has threads that empty their columns more than once.
func TestTwoToThe33TermsInOneCell(t *testing.T) {
	gpu := Open(t, "cuda")
	t.Run("float32", func(t *testing.T) {
		manyTerms(t, gpu, []float32{math.MaxFloat32, math.Float32frombits(128<<23 - 1), 0x1p-149, 0.1})
	})
	t.Run("float64", func(t *testing.T) {
		manyTerms(t, gpu, []float64{math.Float64frombits(1024<<52 - 1), -0x1p-1074, 1e290, 0.1})
	})
	t.Run("all alike", func(t *testing.T) { manyTerms(t, gpu, []float32{math.Float32frombits(128<<23 - 1)}) })
}

func manyTerms[T reduce.Float](t *testing.T, dev backend.Device, pattern []T) {
	const terms, items = 1 << 33, 1 << 20
	tally := newTally[T](t, dev, 2)
	Must(0, total(dev, tally, 0, pattern, terms))
	Must(0, scatter(dev, tally, slices.Repeat([]int{1}, items), slices.Repeat(pattern, items/len(pattern)), terms/items))
	exact := repeat(exactSum(pattern), terms/int64(len(pattern)))
	checkCells(t, tally, []*big.Rat{exact, exact})
}

func TestManyFixedCells(t *testing.T) {
	x, exact := drawn(3000, seeded(1).NormFloat64), []*big.Rat{}
	for powers := slices.Repeat([]float64{1}, len(x)); len(exact) < 12; {
		exact = append(exact, exactSum(powers))
		for i := range powers {
			powers[i] *= x[i]
		}
	}
	everywhere(t, func(t *testing.T, dev backend.Device) {
		args := specimens.MomentArgs{X: Buffer(t, dev, x...), Powers: newTally[float64](t, dev, len(exact))}
		Must(0, specimens.MomentsKernel.Run(background, dev, len(x), args))
		checkCells(t, args.Powers, exact)
	})
}

// A CPU's worker has room for only some pages of this.
func TestALargeMesh(t *testing.T) {
	const cells = 3 << 20
	rng, want := seeded(2), make([]float64, cells)
	places := drawn(1<<17, func() int { return rng.IntN(cells) })
	terms := drawn(len(places), func() float32 { return float32(rng.IntN(1000)) })
	for k, cell := range places {
		want[cell] += float64(terms[k])
	}
	for _, name := range []string{"cuda", "cpu"} {
		t.Run(name, func(t *testing.T) {
			dev := Open(t, name)
			tally, merged := newTally[float32](t, dev, cells, reduce.Quantum(1, 1000)), newTally[float32](t, dev, cells, reduce.Quantum(1, 1000))
			Must(0, scatter(dev, tally, places, terms, 1))
			Must(0, merged.Merge(background, bytes.NewReader(saved(tally))))
			if !slices.Equal(Must(merged.Sums(background)), want) {
				t.Error("the sums differ")
			}
		})
	}
}

func quantumOfType[T reduce.Float](t *testing.T, dev backend.Device, unit T) {
	limit := unit * (1 << 50)
	tally := newTally[T](t, dev, 9, reduce.Quantum(float64(unit), float64(limit)))
	var terms []T
	for _, units := range []T{0.5, 1.5, 2.5, -0.5, -1.5, 0.75, 0.25} {
		terms = append(terms, units*unit)
	}
	Must(0, scatter(dev, tally, []int{0, 1, 2, 3, 4, 5, 6}, terms, 3))
	Must(0, scatter(dev, tally, slices.Repeat([]int{7}, 100), slices.Repeat([]T{limit}, 100), 200)) // which wraps the first word
	Must(0, total(dev, tally, 8, []T{-limit}, 20000))
	var exact []*big.Rat
	for cell, units := range []float64{0, 6, 6, 0, -6, 3, 0, 20000 << 50, -20000 << 50} {
		exact = append(exact, new(big.Rat).Mul(new(big.Rat).SetFloat64(units), new(big.Rat).SetFloat64(float64(unit))))
		sameFloat(t, Must(tally.Sums(background))[cell], rounded(exact[cell]), "sum in a cell", cell)
	}
	SameBits(t, saved(tally), savedByTheManual[T](float64(unit), float64(limit), exact...))
}

func TestAQuantumRoundsEachTermToEven(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		quantumOfType[float32](t, dev, 0x1p-20)
		quantumOfType[float32](t, dev, 0x1p-147)
		quantumOfType[float64](t, dev, 0x1p-1072)
		quantumOfType[float64](t, dev, 0x1p973)
	})
}

func failsAt(t *testing.T, err error, item int, cause string) {
	t.Helper()
	if failure, ok := errors.AsType[*backend.ItemError](err); !ok || failure.Item != item || !strings.Contains(failure.Cause, cause) {
		t.Errorf("got %v, want item %d to fail with %q", err, item, cause)
	}
}

func TestABadTermFailsItsItemAndSpoilsTheTally(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		// The nearest float32 is above this limit.
		tally, clean := newTally[float32](t, dev, 2, reduce.Quantum(0x1p-10, 0.1)), saved(newTally[float32](t, dev, 2, reduce.Quantum(0x1p-10, 0.1)))
		withAt := func(item int, x float32) []float32 { return slices.Insert(make([]float32, 3000), item, x) }
		for cause, runs := range map[string][]func() error{
			"cell is out of range": {
				func() error { return scatter(dev, tally, slices.Insert(make([]int, 3000), 1500, 2), withAt(0, 0), 1) },
				func() error { return scatter(dev, tally, slices.Insert(make([]int, 3000), 1500, -1), withAt(0, 0), 1) },
			},
			"beyond the limit": {
				func() error { return scatter(dev, tally, make([]int, 3001), withAt(1500, 0.1), 1) },
				func() error { return total(dev, tally, 1, withAt(1500, -0.1), 3001) },
				func() error { return total(dev, tally, 1, withAt(1500, float32(math.NaN())), 3001) },
			},
		} {
			for _, run := range runs {
				failsAt(t, run(), 1500, cause)
				_, err := tally.Sums(background)
				for _, err := range []error{
					err, run(), tally.Save(background, &bytes.Buffer{}), tally.Merge(background, bytes.NewReader(clean)),
					tally.DrainInto(background, Buffer(t, dev, 0.0, 0.0)),
				} {
					Refused(t, err, `"dose"`, "call Clear")
				}
				Must(0, tally.Clear(background))
				SameBits(t, saved(tally), clean)
			}
		}
		failsAt(t, total(dev, tally, 2, []float32{0}, 5000), 0, "cell is out of range")
		failsAt(t, total(dev, reduce.Tally[float32]{}, 0, []float32{0}, 5), 0, "cell is out of range")
	})
}

func TestACancelledRunSpoilsItsTallyOnlyIfItHasStarted(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		args := specimens.TermArgs[float32]{Tally: newTally[float32](t, dev, 1), Terms: Buffer[float32](t, dev, 1), Cells: Buffer(t, dev, 0), Times: math.MaxInt}
		ctx, cancel := context.WithTimeout(background, 50*time.Millisecond)
		defer cancel()
		for _, isSpoiled := range []bool{true, false} {
			if err := specimens.Scatter32Kernel.Run(ctx, dev, 1000, args); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
			if _, err := args.Tally.Sums(background); (err != nil) != isSpoiled {
				t.Errorf("Sums gives %v", err)
			}
			Must(0, args.Tally.Clear(background))
		}
	})
}

func TestDrainIntoLeavesTheSumsAndClears(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		tally, dst := newTally[float64](t, dev, 3), Buffer(t, dev, 7.0, 7, 7)
		Must(0, scatter(dev, tally, []int{0, 0, 0, 2, 2}, []float64{1e300, -0.5, -1e300, 1, math.Inf(1)}, 1))
		closed := Buffer(t, dev, 0.0, 0, 0)
		Must(0, closed.Close())
		Refused(t, tally.DrainInto(background, Buffer(t, dev, 0.0)), "3 cells", "1 elements")
		if err := tally.DrainInto(background, closed); !errors.Is(err, backend.ErrClosed) {
			t.Error(err)
		}
		if err := tally.DrainInto(background, Buffer(t, Open(t, "cpu"), 0.0, 0, 0)); !errors.Is(err, backend.ErrWrongDevice) {
			t.Error(err)
		}
		Must(0, tally.DrainInto(background, dst))
		SameBits(t, Values(dst), []float64{-0.5, 0, math.Inf(1)})
		SameBits(t, saved(tally), saved(newTally[float64](t, dev, 3)))
	})
}

func TestRunsAndMergesFromManyGoroutines(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		tally, one := newTally[float64](t, dev, 1), newTally[float64](t, dev, 1)
		Must(0, total(dev, one, 0, []float64{1}, 1))
		part := saved(one)
		var all sync.WaitGroup
		for range 16 {
			all.Go(func() {
				for range 10 {
					Must(0, total(dev, tally, 0, []float64{1}, 999))
					Must(0, tally.Merge(background, bytes.NewReader(part)))
				}
			})
		}
		all.Wait()
		SameBits(t, Must(tally.Sums(background)), []float64{160_000})
	})
}

func TestATallysMemory(t *testing.T) {
	dev := Open(t, "cpu")
	takes := func(tally interface{ Close() error }, bytes int) {
		if got := Must(dev.Usage()).Allocated; got != 1000*bytes {
			t.Errorf("a thousand cells take %d bytes, and the manual says %d for each", got, bytes)
		}
		Must(0, tally.Close())
	}
	takes(newTally[float32](t, dev, 1000), 168)
	takes(newTally[float64](t, dev, 1000), 552)
	takes(newTally[float64](t, dev, 1000, reduce.Quantum(1, 1)), 16)
}

func TestTallyRefusals(t *testing.T) {
	dev := Open(t, "cpu")
	refusal := func(cells int, opts ...reduce.TallyOption) error {
		_, err := reduce.NewTally[float32](dev, "dose", cells, opts...)
		return err
	}
	Refused(t, refusal(-1), `"dose"`, "negative")
	for _, unit := range []float64{0, -1, 0.1, math.NaN(), math.Inf(1)} {
		Refused(t, refusal(1, reduce.Quantum(unit, 1)), "not a power of two")
	}
	for _, limit := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		Refused(t, refusal(1, reduce.Quantum(1, limit)), "not a positive, finite number")
	}
	Refused(t, refusal(1, reduce.Quantum(0.5, 1<<49+1)), "more than 2^50 units")
	Refused(t, refusal(1, reduce.Quantum(1024, 0x1p-30)), "the unit comes first")
	if err := refusal(math.MaxInt / 2); !errors.Is(err, backend.ErrOverflow) {
		t.Error(err)
	}
	_, err := reduce.NewTally[float32](nil, "dose", 1)
	Refused(t, err, "the device is nil")
	_, err = backend.Alloc[reduce.Tally[float32]](dev, "tallies", 1)
	Refused(t, err, "is a tally or a list")
	Refused(t, reduce.Tally[float32]{}.Clear(background), "not made by NewTally")

	empty := newTally[float32](t, dev, 0)
	Must(0, empty.Merge(background, bytes.NewReader(saved(empty))))
	Must(0, errors.Join(empty.DrainInto(background, backend.Buffer[float64]{}), empty.Clear(background), empty.Close()))
	if _, err := empty.Sums(background); !errors.Is(err, backend.ErrClosed) {
		t.Error(err)
	}
}
