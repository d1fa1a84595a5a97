package probe

import (
	"math"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

// ULPs is the error of a float32, from a truth whose own error is a small part of that type's ULP.
// It counts an infinity as 2^128, and a wrong sign or a wrong NaN as infinite.
func ULPs(got float32, want float64) float64 {
	switch {
	case math.IsNaN(want) && math.Float32bits(got) == math.MaxInt32:
		return 0
	case math.IsNaN(want) || math.IsNaN(float64(got)) || math.Signbit(want) != math.Signbit(float64(got)):
		return math.Inf(1)
	}
	size, wanted := min(math.Abs(float64(got)), 0x1p128), min(math.Abs(want), 0x1p128)
	binade := math.Float64frombits(math.Float64bits(wanted) &^ (1<<52 - 1))
	return math.Abs(size-wanted) / (min(max(binade, 0x1p-126), 0x1p127) * 0x1p-23)
}

// Errors are counted in thousandths of a ULP, rounded up, from a half to MaxError.
const (
	ErrorUnit = 0.001
	MaxError  = 4000
)

// Sweep is what it takes to judge the float32 functions by the float64 ones, on a device.
type Sweep struct {
	First  uint32
	Narrow backend.Buffer[float32]
	Wide   backend.Buffer[float64]
	Errors backend.Buffer[uint64] // how many results have each
}

//lockstep:kernel
func count(i int, a *Sweep) {
	x := math.Float32frombits(a.First + uint32(i))
	a.Narrow.Data()[i], a.Wide.Data()[i] = x, float64(x)
}

//lockstep:kernel
func judge(i int, a *Sweep) {
	if ulps := ULPs(a.Narrow.Data()[i], a.Wide.Data()[i]); ulps > 0.5 {
		atomic.AddUint64(&a.Errors.Data()[min(int(math.Ceil(ulps/ErrorUnit)), MaxError)], 1)
	}
}
