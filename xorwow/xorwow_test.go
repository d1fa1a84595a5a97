package xorwow_test

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"math"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

func TestStatesAreCuRANDs(t *testing.T) {
	for start, want := range map[[3]uint64]string{
		{0, 0, 0}:    "[2abc4dd5 58213ed2 455f2458 f8a42704 dcd8f87c 511db0d6] bd7f03b6",
		{0, 1, 0}:    "[2abc4dd5 cb27a3a7 6d6a3988 59ebe38c bd9e650c d1a9f43f] ebc63fb7",
		{1234, 5, 7}: "[31bf7872 0524b80e 2fab9f87 1f8ca51b 6f619938 7e73e19b] c7c04273",
		{0x0123456789abcdef, math.MaxUint64, math.MaxUint64}: "[feab84c0 02885c84 db1c4c45 48ef9818 11338b22 83649148] b20465ac",
	} {
		g := xorwow.New(start[0], start[1], start[2])
		if got := fmt.Sprintf("%08x %08x", memview.As[uint32](Must(g.MarshalBinary()))[:6], g.Uint32()); got != want {
			t.Errorf("%v: got %s, want %s", start, got, want)
		}
	}
}

func TestFirstThreeMillionStatesHaveOpticksMD5(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		sum := md5.New()
		var records []byte
		for states, err := range xorwow.StateBatches(t.Context(), dev, xorwow.StateOptions{Count: 3_000_000}) {
			for i := range Must(states, err) {
				records = Must(states[i].AppendBinary(records[:0]))
				sum.Write(records)
			}
		}
		if got := hex.EncodeToString(sum.Sum(nil)); got != "c5a80f522e9393efe0302b916affda06" {
			t.Errorf("got %s", got)
		}
	})
}

func TestDrawingFromStatesEqualsAnOffset(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		const streams, length, event = 500, 51, 3
		states, got := Buffer(t, dev, make([]xorwow.State, streams)...), Buffer(t, dev, make([]float32, streams*length)...)
		Must(0, xorwow.GenerateStatesInto(t.Context(), states, xorwow.StateOptions{Seed: 7, First: 1 << 33, Offset: 2}))
		Must(0, xorwow.DrawInto(t.Context(), got, variate.Normal, states, event*sphoton.EventSkip))
		opts := variate.Options{Seed: 7, Subsequence: 1 << 33, Offset: 2 + event*100000, Streams: streams, Length: length}
		SameBits(t, Values(got), Must(xorwow.Generate(t.Context(), dev, variate.Normal, opts)))
		SameBits(t, Values(states), Must(xorwow.GenerateStates(t.Context(), dev, xorwow.StateOptions{Seed: 7, First: 1 << 33, Offset: 2, Count: streams})))

		Refused(t, xorwow.DrawInto(t.Context(), Must(got.Slice(0, 7)), variate.Normal, states, 0), "states:")
		Refused(t, xorwow.GenerateStatesInto(t.Context(), states, xorwow.StateOptions{First: math.MaxUint64}), "2^64")
	})
}

func Example() {
	rng := xorwow.New(0, 0, 0) // curand_init(0, 0, 0, &state)
	fmt.Printf("%.9f %08x\n", rng.Uniform(), rng.Uint32())
	// Output: 0.740219355 703e556d
}
