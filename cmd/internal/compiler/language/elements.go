package language

import (
	"math"

	"github.com/lockstep/lockstep/backend"
)

// The kernels of this file have many items, and buffers of the types that Go's sized numbers leave out.

type flagged struct {
	Flags [4]bool
	Count uint32
}

type flagArgs struct {
	In, Not backend.Buffer[bool]
	Records backend.Buffer[flagged]
	Sums    backend.Buffer[int]
	Sizes   backend.Buffer[uint]
}

//lockstep:kernel
func flags(i int, a *flagArgs) {
	a.Not.Data()[i] = !a.In.Data()[i]
	if record := a.Records.Data()[i]; record.Flags[i&3] == a.In.Data()[i] {
		a.Sums.Data()[i] -= int(a.Sizes.Data()[i] + uint(record.Count))
	}
}

var quarterTurns = [4]complex64{1, 1i, -1, -1i}

type complexArgs struct {
	Narrow backend.Buffer[complex64]
	Wide   backend.Buffer[complex128]
	By     complex128
}

//lockstep:kernel
func turn(i int, a *complexArgs) {
	z := a.Narrow.Data()[i] * quarterTurns[i&3]
	a.Narrow.Data()[i] = complex(imag(z), real(z)) - 1
	a.Wide.Data()[i] = -complex128(z) / a.By
}

type planeArgs struct {
	Planes [9]backend.Buffer[int32]
	Total  backend.Buffer[int32]
}

//lockstep:kernel
func planes(i int, a *planeArgs) {
	for k, plane := range a.Planes {
		a.Total.Data()[i] += int32(k) * plane.Data()[i]
	}
	for k := 1; k < len(a.Planes); k += 2 {
		a.Planes[k].Data()[i] = 0
	}
}

func ofMath(x, y float64) [8]float64 {
	fraction, exponent := math.Frexp(x)
	whole, rest := math.Modf(x)
	return [8]float64{math.Mod(x, y), math.Max(x, y), math.Min(x, y), math.Ldexp(y, exponent), fraction, float64(exponent), whole, rest}
}

type mathArgs struct {
	In  backend.Buffer[[2]float64]
	Out backend.Buffer[[8]float64]
}

//lockstep:kernel
func exactMath(i int, a *mathArgs) { a.Out.Data()[i] = ofMath(a.In.Data()[i][0], a.In.Data()[i][1]) }
