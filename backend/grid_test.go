package backend_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/testsupport/specimens"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func TestEachItemOfAGridGetsItsCoordinates(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		for _, sides := range [][3]int{{1, 1, 1}, {1, 70, 2}, {70, 1, 3}, {33, 17, 5}, {256, 3, 2}, {0, 5, 5}, {5, 0, 5}} {
			w, h, d := sides[0], sides[1], sides[2]
			want := make([][3]int, w*h*d)
			for i := range want {
				want[i] = [3]int{i % w, i / w % h, i / w / h}
			}
			args := specimens.GridArgs{Out: Buffer(t, dev, make([][3]int, w*h)...), W: w, H: h}
			Must(0, specimens.PlaneKernel.Run(t.Context(), dev, w, h, args))
			SameBits(t, Values(args.Out), want[:w*h])

			args.Out = Buffer(t, dev, make([][3]int, w*h*d)...)
			Must(0, specimens.CubeKernel.Run(t.Context(), dev, w, h, d, args))
			SameBits(t, Values(args.Out), want)
		}
	})
}

func TestAFailureOnAGridNamesItsPlace(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		args := specimens.GridArgs{Out: Buffer(t, dev, make([][3]int, 123)...), W: 10, H: 5}
		for place, err := range map[string]error{
			"item 123 (x 3, y 12): ":     specimens.PlaneKernel.Run(t.Context(), dev, 10, 1<<40, args),
			"item 123 (x 3, y 2, z 2): ": specimens.CubeKernel.Run(t.Context(), dev, 10, 5, 4, args),
		} {
			if failsAt(t, err, 123, "index out of range at grids.go:"); !strings.Contains(err.Error(), place) {
				t.Errorf("%v lacks %q", err, place)
			}
		}
	})
}

// The widths lie around those from which each path takes a row at a time.
func TestSumsWithinAndAcrossRowsAndAFailureAmongThem(t *testing.T) {
	everywhere(t, func(t *testing.T, dev backend.Device) {
		const h = 23
		values := []float32{1, 2, 4, 8, 16}
		for _, w := range []int{15, 16, 31, 32, 63, 64, 65, 301} {
			places, want := make([]int32, w*h), make([]float64, 1+h)
			for i := range places {
				places[i] = int32(i * i % len(values))
				want[0] += float64(i/w) * float64(values[places[i]])
				want[1+i/w] += float64(values[places[i]])
			}
			args := specimens.LookUpArgs{Places: Buffer(t, dev, places...), Values: Buffer(t, dev, values...), Sum: Must(reduce.NewTally[float32](dev, "sum", 1+h)), W: w}
			Must(0, specimens.LookUpKernel.Run(t.Context(), dev, w, h, args))
			SameBits(t, Must(args.Sum.Sums(t.Context())), want)

			places[7*w-1], places[7*w] = -1, -1
			Must(0, args.Places.Upload(places))
			failsAt(t, specimens.LookUpKernel.Run(t.Context(), dev, w, h, args), 7*w-1, "index out of range at grids.go:")
			Must(0, args.Sum.Close())
		}
	})
}

func TestAGridWithABadSideIsRefused(t *testing.T) {
	dev, none := Open(t, "cpu"), specimens.GridArgs{}
	Refused(t, specimens.PlaneKernel.Run(t.Context(), dev, 0, -1, none), "height -1")
	Refused(t, specimens.CubeKernel.Run(t.Context(), dev, -2, -2, 1, none), "width -2")
	if err := specimens.CubeKernel.Run(t.Context(), dev, 1<<32, 1<<31, 1, none); !errors.Is(err, backend.ErrOverflow) {
		t.Error(err)
	}
	Must(0, specimens.CubeKernel.Run(t.Context(), dev, math.MaxInt, math.MaxInt, 0, none))
}
