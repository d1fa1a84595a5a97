package cases

import (
	_ "embed"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/xorwow"
)

// Kernels that exist only to be compared: CUDA's functions against package
// cumath, and the device headers against the Go packages.

//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx probes.cu

//go:embed probes.ptx
var probesPTX string

// mathFunctions are numbered as in probes.cu.
var mathFunctions = []struct {
	name  string
	model func(float32) float32
}{
	{"sinf", cumath.Sin}, {"cosf", cumath.Cos}, {"logf", cumath.Log},
	{"__sinf", cumath.FastSin}, {"__cosf", cumath.FastCos}, {"sqrtf", cumath.Sqrt},
	{"sincosf.sin", func(x float32) float32 { sin, _ := cumath.Sincos(x); return sin }},
	{"sincosf.cos", func(x float32) float32 { _, cos := cumath.Sincos(x); return cos }},
	{"normal_radius", func(word float32) float32 {
		return randconv.Radius(math.Float32bits(word))
	}},
}

// mathArgs takes a function at the floats whose bits are First + i·Step.
type mathArgs struct {
	Out                   backend.Buffer[float32]
	Function, First, Step uint32
}

var mathKernel = backend.NewKernel("cumath", probesPTX, func(r backend.Range, a *mathArgs) {
	out, model := a.Out.Data(), mathFunctions[a.Function].model
	for i := r.Lo; i < r.Hi; i++ {
		out[i] = model(math.Float32frombits(a.First + uint32(i)*a.Step))
	}
})

type fmaArgs struct {
	Out backend.Buffer[float32]
	In  backend.Buffer[[3]float32]
}

var fmaKernel = backend.NewKernel("fma", probesPTX, func(r backend.Range, a *fmaArgs) {
	for i := r.Lo; i < r.Hi; i++ {
		x := a.In.Data()[i]
		a.Out.Data()[i] = cumath.FMA(x[0], x[1], x[2])
	}
})

// draws is one of each kind of draw from a generator.
type draws struct {
	Uniform64 float64
	Word      uint32
	Uniform   float32
	Normal    [3]float32
	Normal2   [2]float32
	Last      uint32
}

type generator interface {
	Uint32() uint32
	Uniform() float32
	Uniform64() float64
	Normal() float32
	Normal2() [2]float32
}

func drawFrom(g generator) draws {
	return draws{g.Uniform64(), g.Uint32(), g.Uniform(), [3]float32{g.Normal(), g.Normal(), g.Normal()}, g.Normal2(), g.Uint32()}
}

type drawsArgs struct {
	Philox, Xorwow backend.Buffer[draws]
	States         backend.Buffer[xorwow.State]
	Jumps          backend.Buffer[uint32]
	Seed, Offset   uint64
}

var drawsKernel = backend.NewKernel("header_draws", probesPTX, func(r backend.Range, a *drawsArgs) {
	for i := r.Lo; i < r.Hi; i++ {
		a.Philox.Data()[i] = drawFrom(philox.New(a.Seed, uint64(i), a.Offset+uint64(i)))
		g := &a.States.Data()[i]
		g.Skip(a.Offset)
		g.SkipSubsequences(a.Seed)
		a.Xorwow.Data()[i] = drawFrom(g)
	}
})

// wideDraws is the draws that only Philox has, taken between skips.
type wideDraws struct {
	Doubles           [2]float64
	Words             [4]uint32
	Uniforms, Normals [4]float32
	First, Spare      float32 // one pair of normals, from before and after all the rest
}

type wideDrawsArgs struct {
	Out   backend.Buffer[wideDraws]
	Seed  uint64
	Skips [4]uint64 // enough to reach the end of a subsequence
}

var wideDrawsKernel = backend.NewKernel("header_wide_draws", probesPTX, func(r backend.Range, a *wideDrawsArgs) {
	for i := r.Lo; i < r.Hi; i++ {
		g := philox.New(a.Seed, uint64(i), uint64(i))
		d := &a.Out.Data()[i]
		d.First = g.Normal()
		for _, skip := range a.Skips {
			g.Skip(skip)
		}
		d.Words = g.Uint32x4()
		d.Uniforms = g.Uniform4()
		g.SkipSubsequences(a.Seed)
		d.Normals = g.Normal4()
		g.Skip(uint64(i % 9))
		d.Doubles = g.Uniform64x2()
		d.Spare = g.Normal()
	}
})

// viewsArgs runs composed views over In, which has at least 9 elements.
type viewsArgs struct {
	Out, In backend.Buffer[uint32]
}

const viewsOutput = 38

var viewsKernel = backend.NewKernel("header_views", probesPTX, func(_ backend.Range, a *viewsArgs) {
	out, in := a.Out.Data()[:0], ranges.Of(a.In.Data())
	// No interval here is out of range, and a wrong view would not match the GPU's.
	interval := func(a, b uint32) ranges.View[uint32] { v, _ := ranges.Iota(a, b); return v }
	part, _ := ranges.Subrange(in, 1, 4)
	indices, _ := ranges.StaticJoin(interval(3, 3), interval(2, 4), interval(7, 9))
	picked, _ := ranges.Pick(in, indices)
	for e := range ranges.Enumerate(part, math.MaxUint32).All() {
		out = append(out, e.Index, e.Value)
	}
	for e := range picked.All() {
		out = append(out, e.Index, e.Value)
	}
	tuples, _ := ranges.Product(interval(0, 2), part)
	for e := range tuples.All() {
		out = append(out, e.First, e.Second)
	}
	joined, _ := ranges.Join(ranges.Of([]ranges.View[uint32]{part, {}, part, part}))
	middle, _ := ranges.Subrange(joined, 1, 8)
	for e := range middle.All() {
		out = append(out, e)
	}
	last, _ := joined.Last()
	copy(a.Out.Data()[len(out):], []uint32{last, uint32(joined.Len()), math.MaxUint32, 7, a.In.Data()[2]})
})
