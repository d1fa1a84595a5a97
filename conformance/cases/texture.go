package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/texture"
)

func runSample[T backend.Texel](t *conformance.Trial, width, height int, texels []float32, opts backend.TextureOptions, points [][2]float32) error {
	if !opts.Normalized {
		points = slices.Clone(points)
		for i, p := range points {
			points[i] = [2]float32{p[0] * float32(width), p[1] * float32(height)}
		}
	}
	return texture.SampleInto(t.Context, conformance.Output[T](t, "samples", len(points)), conformance.Texture(t, width, height, memview.As[T](texels), opts), conformance.Input(t, points))
}

func textureCases(l *loader) (cases []conformance.Case) {
	points, _ := l.array("texture_xy.npy")
	for i, e := range l.entries("texture.json") {
		texels, shape := l.array(e.Table)
		opts := backend.TextureOptions{
			Filter:     cumath.Filter(slices.Index([]string{"point", "linear"}, e.Filter)),
			Address:    cumath.Address(slices.Index([]string{"wrap", "clamp", "mirror", "border"}, e.Address)),
			Normalized: e.Normalized,
		}
		kernel, run := "sampleFloat", runSample[float32]
		if len(shape) == 3 {
			kernel, run = "sampleFloat4", runSample[[4]float32]
		}
		cases = append(cases, recordedCase(kernel, fmt.Sprintf("recorded-%d-%s-%s", i, e.Filter, e.Address), func(t *conformance.Trial) error {
			return run(t, int(shape[1]), int(shape[0]), texels, opts, memview.As[[2]float32](points))
		}, &conformance.Recording{SHA256: []string{e.SHA256}}))
	}
	return slices.Concat(cases,
		seeded("sampleFloat", "random", 16, runRandomSamples[float32]), seeded("sampleFloat4", "random", 8, runRandomSamples[[4]float32]),
		seeded("sampleFloat", "curves", 12, runCurves[float32]), seeded("sampleFloat4", "curves", 4, runCurves[[4]float32]),
		seeded("lookup_float", "random", 4, runLookup[float32]), seeded("lookup_float4", "random", 4, runLookup[[4]float32]),
		seeded("check", "random", 3, func(t *conformance.Trial) error {
			width, height := drawTableSize(t)
			return qcerenkov.CheckInto(t.Context, conformance.Output[[2]uint32](t, "indices", width*height), width)
		}))
}

// drawTableSize reaches CUDA's limits, and both sides of each change in the precision of coordinates.
func drawTableSize(t *conformance.Trial) (width, height int) {
	long := oneOf(t, drawSize(t, 300), drawSize(t, 300), drawSize(t, backend.MaxTextureWidth), 8192, 8193, 65536, 65537, backend.MaxTextureWidth)
	short := min(drawSize(t, 1<<18/long), 300)
	if long <= backend.MaxTextureHeight && t.Rand.IntN(2) == 0 {
		return short, long
	}
	return long, short
}

func drawTexels(t *conformance.Trial, n int) []float32 {
	return fill(n, oneOf(t,
		func() float32 { return drawBetween(t, -2, 2) },
		func() float32 { return float32(math.Ldexp(float64(drawBetween(t, -2, 2)), t.Rand.IntN(60)-30)) },
		// Blends of these round to just below or just onto the smallest normal float.
		func() float32 {
			return math.Float32frombits(oneOf[uint32](t, 0, 1<<23, 1<<23+1, 2<<23-1, 2<<23, 3<<23-1, 0x80800000))
		},
		func() float32 {
			edge := math.Float32bits(0x1p-126*(256/float32(1+t.Rand.IntN(255)))) - t.Rand.Uint32N(4)
			return math.Float32frombits(oneOf(t, 0, edge, edge|1<<31))
		},
		func() float32 { return oneOf(t, drawOddFloat(t), negativeZero, drawBetween(t, -2, 2)) }))
}

// samplesPerTable is the number of points in a random texture case.
const samplesPerTable = 1 << 15

func runRandomSamples[T backend.Texel](t *conformance.Trial) error {
	width, height := drawTableSize(t)
	opts := backend.TextureOptions{Filter: oneOf(t, cumath.Point, cumath.Linear, cumath.Linear), Address: cumath.Address(t.Rand.IntN(4)), Normalized: t.Rand.IntN(2) == 0}
	coordinate := func(n int) float32 {
		switch t.Rand.IntN(8) {
		case 0:
			return drawOddFloat(t)
		case 1:
			return drawBetween(t, -3, 3)
		case 2: // on a step of the filter's weights
			return float32(t.Rand.IntN(512*n+1024)-512) / float32(512*n)
		case 3:
			return float32(t.Rand.IntN(2*n+5)-2) / float32(2*n)
		}
		return drawBetween(t, 0, 1)
	}
	points := fill(samplesPerTable, func() [2]float32 { return [2]float32{coordinate(width), coordinate(height)} })
	return runSample[T](t, width, height, drawTexels(t, width*height*memview.Size[T]()/4), opts, points)
}

// runCurves samples along the rows of a smooth table, where vector code takes a shorter way, and on past their ends.
func runCurves[T backend.Texel](t *conformance.Trial) error {
	width, height := drawTableSize(t)
	opts := backend.TextureOptions{Filter: cumath.Linear, Address: cumath.Address(t.Rand.IntN(4)), Normalized: t.Rand.IntN(2) == 0}
	// The walk starts near a change of exponent, of which some lead to subnormals or infinities.
	bits, stride := oneOf[uint32](t, 1, 2, 127, 127, 127, 255)<<23|t.Rand.Uint32()<<31, 1+t.Rand.Uint32N(1<<t.Rand.IntN(22))
	texels := fill(width*height*memview.Size[T]()/4, func() float32 {
		bits += t.Rand.Uint32N(2*stride+1) - stride
		return math.Float32frombits(bits)
	})
	var points [][2]float32
	for len(points) < samplesPerTable {
		y := (float32(t.Rand.IntN(height+2)) - 0.5) / float32(height)
		x, step := oneOf(t, 0, 1, drawBetween(t, 0, 1), drawBetween(t, 0, 1)), drawBetween(t, -0.1, 0.1)/float32(width)
		for i := range 64 {
			points = append(points, [2]float32{cumath.FMA(float32(i-32), step, x), y})
		}
	}
	return runSample[T](t, width, height, texels, opts, points)
}

func runLookup[T backend.Texel](t *conformance.Trial) error {
	width, height := drawTableSize(t)
	opts := backend.TextureOptions{Filter: oneOf(t, cumath.Point, cumath.Linear), Normalized: true}
	table := conformance.Texture(t, width, height, memview.As[T](drawTexels(t, width*height*memview.Size[T]()/4)), opts)
	return qcerenkov.LookupInto(t.Context, conformance.Output[T](t, "values", width*height), table)
}
