package philox_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/philox"
)

func TestRandom123Vectors(t *testing.T) {
	const ones = math.MaxUint32
	for _, v := range []struct {
		counter [4]uint32
		key     [2]uint32
		want    [4]uint32
	}{
		{[4]uint32{}, [2]uint32{}, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{[4]uint32{ones, ones, ones, ones}, [2]uint32{ones, ones}, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [2]uint32{0xa4093822, 0x299f31d0}, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		if got := philox.Block(v.counter, v.key); got != v.want {
			t.Errorf("got %08x, want %08x", got, v.want)
		}
	}
}

func TestFirstWordsAreCuRANDs(t *testing.T) {
	for start, want := range map[[3]uint64]string{
		{1234, 5, 7}: "[72c26332 26a9bd1b d88ecb0d 088f2111]",
		{0x0123456789abcdef, math.MaxUint64, math.MaxUint64}: "[24263e72 ff1d51b3 28d81633 6fa8e028]",
	} {
		if got := fmt.Sprintf("%08x", philox.New(start[0], start[1], start[2]).Uint32x4()); got != want {
			t.Errorf("%v: got %s, want %s", start, got, want)
		}
	}
}

func TestWideFormsTakeSuccessiveWordsFromAnyLane(t *testing.T) {
	for lane := range uint64(4) {
		wide, narrow := philox.New(3, 4, lane), philox.New(3, 4, lane)
		uniforms, normals, doubles := wide.Uniform4(), wide.Normal4(), wide.Uniform64x4()
		SameBits(t, uniforms[:], []float32{narrow.Uniform(), narrow.Uniform(), narrow.Uniform(), narrow.Uniform()})
		SameBits(t, normals[:], []float32{narrow.Normal(), narrow.Normal(), narrow.Normal(), narrow.Normal()})
		for _, got := range doubles {
			z := uint64(narrow.Uint32()) ^ uint64(narrow.Uint32())<<21
			SameBits(t, []float64{got}, []float64{(float64(z) + 0.5) / (1 << 53)})
		}
	}
}

func TestMarshalledStateHasCuRANDsLayout(t *testing.T) {
	words := memview.As[uint32](Must(philox.New(0x0B0000000A, 0x0D0000000C, 4*7+2).MarshalBinary()))
	out := philox.Block([4]uint32{7, 0, 0xC, 0xD}, [2]uint32{0xA, 0xB})
	SameBits(t, words, []uint32{7, 0, 0xC, 0xD, out[0], out[1], out[2], out[3], 0xA, 0xB, 2, 0, 0, 0, 0, 0})
}

func Example() {
	rng := philox.New(0, 0, 0) // curand_init(0, 0, 0, &state)
	fmt.Printf("%.9f %08x\n", rng.Uniform(), rng.Uint32())
	// Output: 0.399046481 e169c58d
}
