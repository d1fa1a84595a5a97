package reduce_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func holding(values ...float64) (a reduce.Accumulator) {
	Must(0, a.Add(values...))
	return a
}

func TestShardsMergeToTheBytesOfTheWhole(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		Property(t, func(t *rapid.T) {
			rng := seeded(rapid.Int().Draw(t, "seed"))
			values := hardValues[float64](rng, 1+rng.IntN(3000))
			if rng.IntN(4) == 0 {
				values[rng.IntN(len(values))] = math.Inf(rng.IntN(2) - 1)
			}
			shards := slices.Collect(slices.Chunk(values, 1+len(values)/(1+rng.IntN(8))))
			var merged reduce.Accumulator
			for _, k := range rng.Perm(len(shards)) {
				var task, read reduce.Accumulator
				x := shifted(dev, k, shards[k])
				Must(0, errors.Join(reduce.Accumulate(background, &task, x), x.Close()))
				Must(0, errors.Join(read.UnmarshalBinary(Must(task.MarshalBinary())), merged.Merge(read)))
			}
			SameBits(t, Must(merged.MarshalBinary()), Must(holding(values...).MarshalBinary()))
			if merged.Count() != uint64(len(values)) {
				t.Fatalf("it counts %d of %d", merged.Count(), len(values))
			}
		})
	})
}

func TestMean(t *testing.T) {
	Property(t, func(t *rapid.T) {
		rng := seeded(rapid.Int().Draw(t, "seed"))
		values := hardValues[float64](rng, 1+rng.IntN(100))
		exact := exactSum(values)
		sameFloat(t, holding(values...).Mean(), rounded(exact.Quo(exact, big.NewRat(int64(len(values)), 1))), "mean", len(values))
	})
	sameFloat(t, holding().Mean(), theNaN, "mean", 0)
	sameFloat(t, holding(math.MaxFloat64, math.MaxFloat64).Mean(), math.MaxFloat64, "mean", 2)
	sameFloat(t, holding(0.1, 0.1, 0.1).Mean(), 0.1, "mean", 3)
	sameFloat(t, holding(1, math.Inf(-1)).Mean(), math.Inf(-1), "mean", 2)
}

func TestACopyIsIndependent(t *testing.T) {
	original := holding(1)
	copied := original
	Must(0, copied.Add(2))
	if original.Sum() != 1 || copied.Sum() != 3 {
		t.Error(original.Sum(), copied.Sum())
	}
}

func TestTheFullestAccumulator(t *testing.T) {
	var full reduce.Accumulator
	for range 64 {
		Must(0, errors.Join(full.Merge(full), full.Add(-math.MaxFloat64)))
	}
	if err := full.Add(1); !errors.Is(err, backend.ErrOverflow) {
		t.Errorf("one more value gave %v", err)
	}
	var read reduce.Accumulator
	Must(0, read.UnmarshalBinary(Must(full.MarshalBinary())))
	if read.Count() != math.MaxUint64 || read.Mean() != -math.MaxFloat64 || !math.IsInf(read.Sum(), -1) {
		t.Error(read.Count(), read.Mean(), read.Sum())
	}
}

func TestAFailedCallLeavesTheAccumulator(t *testing.T) {
	x, total := Buffer(t, Open(t, "cpu"), 5.0), holding(1)
	Refused(t, reduce.Accumulate(t.Context(), nil, x), "nil")
	Must(0, x.Close())
	if err := reduce.Accumulate(t.Context(), &total, x); err == nil || total.Sum() != 1 || total.Count() != 1 {
		t.Error(err, total.Sum(), total.Count())
	}
}

// byTheManual writes version 1 as docs/formats.md gives it.
func byTheManual(infinities, sign byte, count uint64, magnitude *big.Int) []byte {
	data := append([]byte("LKSTPSUM\x01"), infinities, sign)
	data = binary.BigEndian.AppendUint64(data, count)
	data = append(data, magnitude.FillBytes(make([]byte, 271))...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func TestVersionOneOfTheBinaryForm(t *testing.T) {
	one, none := new(big.Int).Lsh(big.NewInt(1), 1074), new(big.Int)
	for _, c := range []struct {
		data   []byte
		values []float64
	}{
		{byTheManual(0, 0, 0, none), nil},
		{byTheManual(0, 0, 2, one), []float64{3, -2}},
		{byTheManual(0, 1, 2, new(big.Int).Add(one, big.NewInt(1))), []float64{-1, -math.SmallestNonzeroFloat64}},
		{byTheManual(1, 0, 2, none), []float64{-7, math.Inf(1)}},
		{byTheManual(2, 0, 1, none), []float64{math.Inf(-1)}},
		{byTheManual(3, 0, 1, none), []float64{math.NaN()}},
	} {
		want, read := holding(c.values...), holding(99)
		SameBits(t, Must(want.MarshalBinary()), c.data)
		Must(0, read.UnmarshalBinary(c.data))
		sameFloat(t, read.Sum(), want.Sum(), "sum", len(c.values))
	}
}

func TestDamageIsRefused(t *testing.T) {
	good, kept := Must(holding(1, 2).MarshalBinary()), holding(7)
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 0x10
		Refused(t, kept.UnmarshalBinary(flipped), "accumulator")
		Refused(t, kept.UnmarshalBinary(good[:i]), "accumulator")
	}
	one, huge := big.NewInt(1), new(big.Int).Lsh(big.NewInt(1), 1074+1024)
	for says, data := range map[string][]byte{
		`starts with "\x93NUMPY"`: []byte("\x93NUMPY"),
		"is empty":                nil,
		"UnmarshalText":           Must(kept.MarshalText()),
		"version is 2":            []byte("LKSTPSUM\x02"),
		"588 bytes, not 294":      slices.Concat(good, good),
		"infinities are 4":        byTheManual(4, 0, 1, new(big.Int)),
		"magnitude must be 0":     byTheManual(1, 0, 1, one),
		"sign is 1":               byTheManual(0, 1, 1, new(big.Int)),
		"sign is 2":               byTheManual(0, 2, 1, one),
		"more than 0 values":      byTheManual(0, 0, 0, one),
		"more than 1 values":      byTheManual(0, 0, 1, huge),
	} {
		Refused(t, kept.UnmarshalBinary(data), says)
	}
	Refused(t, kept.UnmarshalText([]byte("3.14")), "base64")
	Refused(t, kept.UnmarshalText(good), "UnmarshalBinary")
	if kept.Sum() != 7 {
		t.Errorf("it now holds %v", kept.Sum())
	}
}

func TestEqualStatesCompareEqual(t *testing.T) {
	if holding(1, -3) != holding(-1, -1) || holding() != (reduce.Accumulator{}) || holding(1, math.Inf(1)) != holding(math.Inf(1), 2) {
		t.Error("equal states differ")
	}
	if a, b := holding(1, 1e-300), holding(1, 0); a == b || a.String() != "1 from 2 values" {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestTextAndJSON(t *testing.T) {
	type result struct{ Energy reduce.Accumulator }
	sent := result{holding(1e100, 0.5, -1e100)}
	var received result
	Must(0, json.Unmarshal(Must(json.Marshal(sent)), &received))
	SameBits(t, Must(received.Energy.MarshalBinary()), Must(sent.Energy.MarshalBinary()))

	line := Must(sent.Energy.MarshalText())
	var read reduce.Accumulator
	Must(0, read.UnmarshalText(slices.Concat([]byte("\uFEFF\n "), line[:76], []byte("\r\n  "), line[76:], []byte("\t\r\n"))))
	sameFloat(t, read.Sum(), 0.5, "sum", 3)
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(Must(holding(1, -2.5).MarshalBinary()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if body := len(data) - 4; body > 0 {
			data = binary.BigEndian.AppendUint32(data[:body:body], crc32.ChecksumIEEE(data[:body]))
		}
		var a reduce.Accumulator
		if err := a.UnmarshalBinary(data); err != nil {
			Refused(t, err)
			return
		}
		SameBits(t, Must(a.MarshalBinary()), data)
	})
}
