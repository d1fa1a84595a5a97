package texture_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/texture"
)

// cuda.h says that only clamping is supported without normalized coordinates.
// A card does turn wrap and mirror into clamp, but it keeps the border.
func TestAddressModesWithoutNormalizedCoordinates(t *testing.T) {
	Each(t, func(t *testing.T, dev backend.Device) {
		points := [][2]float32{{-1.5, 0.5}, {0.5, 0.5}, {2, 0.5}, {2.5, 0.5}, {0.5, 1.5}}
		for sampler, want := range map[backend.TextureOptions][]float32{
			{Address: cumath.Border}:                        {0, 4, 0, 0, 0},
			{Address: cumath.Border, Filter: cumath.Linear}: {0, 4, 4, 0, 0},
			{Address: cumath.Clamp}:                         {4, 4, 8, 8, 4},
			{Address: cumath.Wrap}:                          {4, 4, 8, 8, 4},
			{Address: cumath.Mirror, Filter: cumath.Linear}: {4, 4, 8, 8, 4},
		} {
			table := Must(backend.NewTexture(dev, "table", 2, 1, []float32{4, 8}, sampler))
			SameBits(t, Must(texture.Sample(t.Context(), table, points)), want)
			Refused(t, texture.SampleInto(t.Context(), Buffer[float32](t, dev, 0), table, Buffer(t, dev, points...)))
			table.Close()
		}
	})
}

// The linear filter has weights of 8 bits, so a third of the way from 0 to 256 is 85.
func ExampleSample() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	table, err := backend.NewTexture(dev, "ramp", 2, 1, []float32{0, 256}, backend.TextureOptions{Filter: cumath.Linear})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(texture.Sample(context.Background(), table, [][2]float32{{0.5 + 1.0/3, 0.5}}))
	// Output: [85] <nil>
}
