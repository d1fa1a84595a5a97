package reduce_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"math/big"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func sealed(data []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data))
}

func headerByTheManual[T reduce.Float](cells int, unit, limit float64) []byte {
	data := append([]byte("LKSTPTLY\x01"), byte(8*memview.Size[T]()))
	return Must(binary.Append(data, binary.BigEndian, []uint64{uint64(cells), math.Float64bits(unit), math.Float64bits(limit)}))
}

// savedByTheManual follows docs/formats.md, for finite cells.
func savedByTheManual[T reduce.Float](unit, limit float64, cells ...*big.Rat) []byte {
	data := headerByTheManual[T](len(cells), unit, limit)
	if unit == 0 {
		unit = map[int]float64{4: math.SmallestNonzeroFloat32, 8: math.SmallestNonzeroFloat64}[memview.Size[T]()]
	}
	for _, cell := range cells {
		if cell.Sign() == 0 {
			data = append(data, 0)
			continue
		}
		units := new(big.Rat).Quo(cell, new(big.Rat).SetFloat64(unit)).Num()
		odd := new(big.Int).Rsh(units, units.TrailingZeroBits()).Bytes()
		data = binary.AppendUvarint(append(data, map[int]byte{1: 4, -1: 5}[cell.Sign()]), uint64(units.TrailingZeroBits()))
		data = append(binary.AppendUvarint(data, uint64(len(odd))), odd...)
	}
	return sealed(data)
}

// versionOne has the cells 0, 1.5, −2^-149, +∞, −∞ and NaN. Every later release must read these very bytes.
const versionOne = "4c4b535450544c590120" + "0000000000000006" + "0000000000000000" + "0000000000000000" +
	"00" + "0494010103" + "05000101" + "01" + "02" + "03" + "0e56b5bb"

func TestVersionOneOfASavedTally(t *testing.T) {
	data := Must(hex.DecodeString(versionOne))
	tally := newTally[float32](t, Open(t, "cpu"), 6)
	Must(0, tally.Merge(background, iotest.OneByteReader(bytes.NewReader(data))))
	SameBits(t, Must(tally.Sums(background)), []float64{0, 1.5, -0x1p-149, math.Inf(1), math.Inf(-1), theNaN})
	SameBits(t, saved(tally), data)
}

func TestMergeChangesNothingIfItsInputIsWrong(t *testing.T) {
	dev, good := Open(t, "cpu"), Must(hex.DecodeString(versionOne))
	tally := newTally[float32](t, dev, 6)
	Must(0, scatter(dev, tally, []int{0, 5}, []float32{1, 2}, 1))
	before := saved(tally)
	refuses := func(data []byte, parts ...string) {
		t.Helper()
		Refused(t, tally.Merge(background, bytes.NewReader(data)), append(parts, `"dose"`)...)
		SameBits(t, saved(tally), before)
	}
	for i := range good {
		refuses(good[:i])
		for bit := range 8 {
			flipped := slices.Clone(good)
			flipped[i] ^= 1 << bit
			refuses(flipped)
		}
	}
	refuses(nil, "empty")
	refuses([]byte("dose\n1\n"), "no saved tally")
	refuses([]byte("LKSTPTLY\x02"), "version is 2")
	refuses(slices.Concat(good, good), "other data follows")
	refuses(saved(newTally[float64](t, dev, 6)), "6 cells of float32", "6 cells of float64")
	refuses(saved(newTally[float32](t, dev, 5)), "5 cells")
	refuses(saved(newTally[float32](t, dev, 6, reduce.Quantum(0.25, 3))), "no Quantum", "Quantum(0x1p-02, 3)")
	start := append(headerByTheManual[float32](6, 0, 0), 4, 0, 1, 1, 0, 0, 0, 0)
	for _, last := range []string{"", "\x00\x00", "\x06\x00\x01\x01", "\x04\x00\x00", "\x04\x00\x01\x02", "\x04\x00\x02\x00\x01", "\x04\x00\x02\x01", "\x04\xff\x7f\x01\x01"} {
		refuses(sealed(slices.Concat(start, []byte(last))), "saved tally")
	}
	broken := errors.New("the disk is gone")
	if err := tally.Merge(background, iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Error(err)
	}
}

func theFullestTally[T reduce.Float](t *testing.T, dev backend.Device, greatest T, unit float64) {
	var opts []reduce.TallyOption
	limit := 0.0
	if unit != 0 {
		limit, opts = float64(greatest), append(opts, reduce.Quantum(unit, float64(greatest)))
	}
	holding := func(first, second int64) []byte {
		return savedByTheManual[T](unit, limit, repeat(exactSum([]T{greatest}), first), repeat(exactSum([]T{greatest}), second))
	}
	tally := newTally[T](t, dev, 2, opts...)
	Must(0, tally.Merge(background, bytes.NewReader(holding(1<<50-5000, -1<<50+1))))
	Must(0, total(dev, tally, 0, []T{greatest}, 4999))
	if err := tally.Merge(background, bytes.NewReader(holding(1, -2))); !errors.Is(err, backend.ErrOverflow) {
		t.Errorf("got %v", err)
	}
	Must(0, tally.Merge(background, bytes.NewReader(holding(1, -1))))
	SameBits(t, saved(tally), holding(1<<50, -1<<50))
	SameBits(t, Must(tally.Sums(background)), []float64{float64(greatest) * (1 << 50), -float64(greatest) * (1 << 50)})
}

func TestACellHoldsTwoToThe50OfTheGreatestTerm(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		theFullestTally[float32](t, dev, math.MaxFloat32, 0)
		theFullestTally(t, dev, math.MaxFloat64, 0)
		theFullestTally[float64](t, dev, 1<<50, 1)
	})
}

// The input is sealed here, or the checksum would stop nearly all.
func FuzzMerge(f *testing.F) {
	good := Must(hex.DecodeString(versionOne))
	f.Add(good[:len(good)-4])
	f.Add(append(headerByTheManual[float32](6, 0, 0), 5, 200, 1, 3, 255, 0, 1, 0, 0, 0, 0, 0))
	dev := Open(f, "cpu:portable")
	f.Fuzz(func(t *testing.T, data []byte) {
		tally, again := newTally[float32](t, dev, 6), newTally[float32](t, dev, 6)
		if err := tally.Merge(background, bytes.NewReader(sealed(data))); err == nil {
			Must(0, again.Merge(background, bytes.NewReader(saved(tally))))
		} else if !errors.Is(err, backend.ErrInvalid) && !errors.Is(err, backend.ErrOverflow) {
			t.Fatal(err)
		}
		SameBits(t, saved(tally), saved(again))
		SameBits(t, Must(tally.Sums(background)), Must(again.Sums(background)))
	})
}
