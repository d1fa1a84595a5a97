package reduce_test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func bitsOfKey[K reduce.WideNumber](key K) (bits uint64) {
	*memview.View[K](&bits) = key
	return bits
}

// totalOrder is that of IEEE 754 for floats, as its text defines it.
func totalOrder[K reduce.WideNumber](x, y K) int {
	if x == x && y == y && (x != 0 || y != 0) {
		return cmp.Compare(x, y)
	}
	rank := func(key K) (side int, payload int64) {
		sign := uint64(1) << (8*memview.Size[K]() - 1)
		side, payload = 1, int64(bitsOfKey(key)&^sign)
		if key != key {
			side = 2
		}
		if bitsOfKey(key)&sign != 0 {
			return -side, -payload
		}
		return side, payload
	}
	sideX, payloadX := rank(x)
	sideY, payloadY := rank(y)
	return cmp.Or(cmp.Compare(sideX, sideY), cmp.Compare(payloadX, payloadY))
}

// drawKeys have some digits in which all agree, or many that are equal, or every special float.
func drawKeys[K reduce.WideNumber](rng *rand.Rand, n int) []K {
	top := 8*memview.Size[K]() - 1
	exponent := map[int]uint64{31: 0xFF << 23, 63: 0x7FF << 52}[top]
	specials := []uint64{0, 1, exponent - 1, exponent, exponent + 1, exponent | exponent>>1, 1<<top - 1}
	common, varying, kind := rng.Uint64(), uint64(0), rng.IntN(4)
	for digit := range 8 {
		varying |= []uint64{0, 0xFF, 0xFF, 0x81}[rng.IntN(4)] << (8 * digit)
	}
	return drawn(n, func() K {
		bits := rng.Uint64()
		switch kind {
		case 0, 1:
			bits = common&^varying | bits&varying
		case 2:
			bits = specials[rng.IntN(len(specials))] | bits&(1<<top)
		}
		return *memview.View[K](&bits)
	})
}

func checkSort[K reduce.WideNumber, V any](t *testing.T, dev backend.Device, rng *rand.Rand, n int) {
	t.Helper()
	keys, order := drawKeys[K](rng, n), make([]int, n)
	values := memview.As[V](drawn(n*memview.Size[V]()/8+1, rng.Uint64))[:n]
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return totalOrder(keys[i], keys[j]) })
	wantKeys, wantValues := make([]K, n), make([]V, n)
	for i, from := range order {
		wantKeys[i], wantValues[i] = keys[from], values[from]
	}
	alone, paired, onDevice := shifted(dev, rng.IntN(4), keys), shifted(dev, rng.IntN(4), keys), shifted(dev, rng.IntN(4), values)
	defer func() { Must(0, errors.Join(alone.Close(), paired.Close(), onDevice.Close())) }()
	Must(0, errors.Join(reduce.Sort(t.Context(), alone), reduce.SortByKey(t.Context(), paired, onDevice)))
	t.Logf("%d of %T and %T", n, keys, values)
	SameBits(t, Values(alone), wantKeys)
	SameBits(t, Values(paired), wantKeys)
	SameBits(t, Values(onDevice), wantValues)
}

// onCPUAndGPU takes one path of the CPU, since a sort has no vector code.
func onCPUAndGPU(t *testing.T, test func(*testing.T, backend.Device)) {
	for _, name := range []string{"cpu", "cuda"} {
		t.Run(name, func(t *testing.T) { test(t, Open(t, name)) })
	}
}

func TestSortsOfEveryTypeAreStable(t *testing.T) {
	type level float32
	checks := []func(*testing.T, backend.Device, *rand.Rand, int){
		checkSort[uint32, uint32], checkSort[float32, int], checkSort[float64, uint32], checkSort[int64, uint64], checkSort[int32, uint8],
		checkSort[int, [3]uint32], checkSort[uint, [4]float32], checkSort[level, [4]uint8], checkSort[uint64, [7]uint16], checkSort[float32, [2]uint32],
	}
	onCPUAndGPU(t, func(t *testing.T, dev backend.Device) {
		rng := seeded(30)
		lengths := []int{0, 1, 2, 31, 32, 33, 255, 256, 257, 511, 512, 513, 4095, 4096, 4097, 8191, 8193, 32767, 32768, 32769, 70_001}
		if !dev.Info().HostMemory { // the last has more than one group of segments
			lengths = slices.Concat(slices.Repeat(lengths, 3), []int{131_071, 131_072, 131_073})
		}
		for turn, n := range lengths {
			for k := range 2 {
				checks[(2*turn+k+turn/len(checks))%len(checks)](t, dev, rng, n)
			}
		}
		checkSort[uint32, [1100]uint8](t, dev, rng, 300)
	})
}

// These have many segments, and the last two have several tiles in each. They stand apart since racecheck is very slow on them.
func TestLargeSortsOnAGPU(t *testing.T) {
	dev, rng := Open(t, "cuda"), seeded(30)
	checkSort[float32, [2]uint32](t, dev, rng, 4096*256+1)
	checkSort[uint64, [7]uint16](t, dev, rng, 4096*256+1)
	checkSort[uint32, uint32](t, dev, rng, 4096*1024+1)
	checkSort[float32, int](t, dev, rng, 4096*1024+1)
	checkSort[float64, uint32](t, dev, rng, 7_000_003)
	checkSort[int64, uint64](t, dev, rng, 7_000_003)
}

func TestASortOfManySegments(t *testing.T) {
	dev := Must(cpu.Open(cpu.Options{Workers: 64}))
	defer dev.Close()
	const n = 257*32768 + 5
	rng := seeded(31)
	keys := drawn(n, func() uint32 { return rng.Uint32() & 0xF0F })
	onDevice := Buffer(t, dev, keys...)
	Must(0, reduce.SortByKey(t.Context(), onDevice, Buffer(t, dev, make([]uint8, n)...))) // such values take the twins
	var counts [0xF10]int
	for _, key := range keys {
		counts[key]++
	}
	var want []uint32
	for key, count := range counts {
		want = append(want, slices.Repeat([]uint32{uint32(key)}, count)...)
	}
	if !slices.Equal(Values(onDevice), want) {
		t.Error("the keys are not in order")
	}
}

// Floats of one sign take several passes by all workers, and the zeros make a large part of equal keys.
func TestLargePartsAreSplitAgain(t *testing.T) {
	dev, rng := Must(cpu.Open(cpu.Options{Workers: 5})), seeded(35)
	defer dev.Close()
	keys, places := drawn(400_000, func() float64 { return max(rng.NormFloat64()+0.5, 0) }), make([]int, 400_000)
	for i := range places {
		places[i] = i
	}
	onDevice, values := Buffer(t, dev, keys...), Buffer(t, dev, places...)
	Must(0, reduce.SortByKey(t.Context(), onDevice, values))
	slices.SortFunc(places, func(i, j int) int { return cmp.Or(cmp.Compare(keys[i], keys[j]), i-j) })
	SameBits(t, Values(values), places)
	SameBits(t, Values(onDevice), slices.Sorted(slices.Values(keys)))
}

func TestASortWithoutRoomChangesNothing(t *testing.T) {
	const n = 1 << 16
	dev := Must(cpu.Open(cpu.Options{Memory: 15 * n}))
	defer dev.Close()
	keys := drawKeys[uint32](seeded(32), n)
	onDevice, values := Buffer(t, dev, keys...), Buffer(t, dev, keys...)
	if err := reduce.SortByKey(t.Context(), onDevice, values); !errors.Is(err, backend.ErrOutOfMemory) {
		t.Fatalf("got %v", err)
	}
	SameBits(t, Values(onDevice), keys)
	SameBits(t, Values(values), keys)

	// There is room for the keys alone. The device keeps that, but gives it up for a buffer.
	Must(0, reduce.Sort(t.Context(), onDevice))
	if usage := Must(dev.Usage()); usage.Allocated != 8*n || usage.Cached < 4*n {
		t.Errorf("the usage is %+v", usage)
	}
	Buffer(t, dev, make([]byte, 6*n)...)
}

func TestBadSortsAreRefused(t *testing.T) {
	dev := Open(t, "cpu")
	keys := Buffer[int32](t, dev, 3, 2, 1)
	Refused(t, reduce.SortByKey(t.Context(), keys, Buffer(t, dev, 1.5)), "3 keys", "1 values")
	Refused(t, reduce.SortByKey(t.Context(), keys, keys), "overlap")
	if err := reduce.SortByKey(t.Context(), keys, Buffer(t, Open(t, "cpu"), 1, 2, 3)); !errors.Is(err, backend.ErrWrongDevice) {
		t.Errorf("values on another device give %v", err)
	}
	SameBits(t, Values(keys), []int32{3, 2, 1})
	Must(0, keys.Close())
	if err := reduce.Sort(t.Context(), keys); !errors.Is(err, backend.ErrClosed) {
		t.Errorf("closed keys give %v", err)
	}
	Must(0, reduce.Sort(t.Context(), backend.Buffer[float64]{}))
}

// Each queue needs a copy of its own, though a sort returns before it is done.
func TestSortsInQueuesAtOnce(t *testing.T) {
	onCPUAndGPU(t, func(t *testing.T, dev backend.Device) {
		var all sync.WaitGroup
		for seed := range 6 {
			keys := drawKeys[int64](seeded(seed), 3000)
			unsorted, sorted := Buffer(t, dev, keys...), Buffer(t, dev, keys...)
			all.Go(func() {
				Must(0, backend.Queue(t.Context(), dev, func(ctx context.Context) error {
					for range 10 {
						Must(0, errors.Join(backend.CopyInto(ctx, sorted, unsorted), reduce.Sort(ctx, sorted)))
					}
					return nil
				}))
				if !slices.Equal(Values(sorted), slices.Sorted(slices.Values(keys))) {
					t.Errorf("the keys of queue %d are not sorted", seed)
				}
			})
		}
		all.Wait()
	})
}
