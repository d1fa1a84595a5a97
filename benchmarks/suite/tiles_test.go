package suite

import (
	"context"
	"math"
	"math/bits"
)

var tileJobs = []job{{"tileTranspose", setUpTileTranspose}, {"tileNbody", setUpTileNbody}, {"align", setUpAlign}, {"fft", setUpFFT}}

func setUpTileTranspose(t *trial) {
	tiles := t.size(2, 31, 188)
	n := 32 * tiles
	a, c := values(n*n, t.Float32), make([]float32, n*n)
	args := gemmArgs{A: in(t, a), C: out(t, c), N: n}
	t.run = func() error { return tileTransposeKernel.Run(context.Background(), t.dev, tiles, tiles, args) }
	t.parts, t.plain = tiles*tiles, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			left, top := i%tiles*32, i/tiles*32
			for col := left; col < left+32; col++ {
				for row := top; row < top+32; row++ {
					c[col*n+row] = a[row*n+col]
				}
			}
		}
	}
}

func setUpTileNbody(t *trial) {
	n := t.size(2, 16, 528) * tileBodies
	use(t, tileNbodyKernel, n/tileBodies, setUpBodies(t, n))
	t.parts = n
}

func setUpAlign(t *trial) {
	pairs := t.size(2, 128, 20_000)
	base := func() uint8 { return t.byte() % 4 }
	queries, targets, scores := values(pairs*bases, base), values(pairs*bases, base), make([]int32, pairs)
	use(t, alignKernel, pairs, alignArgs{in(t, queries), in(t, targets), out(t, scores)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var above [bases]int32
			var best int32
			for _, query := range queries[i*bases:][:bases] {
				var left, diagonal int32
				for column, target := range targets[i*bases:][:bases] {
					match := int32(-1)
					if query == target {
						match = 2
					}
					left, diagonal = max(0, diagonal+match, above[column]-1, left-1), above[column]
					above[column], best = left, max(best, left)
				}
			}
			scores[i] = best
		}
	}
}

func setUpFFT(t *trial) {
	transforms := t.size(2, 512, 32768)
	signals := values(transforms*points, func() phasor { return phasor{t.Float32(), t.Float32()} })
	spectra, roots := make([]phasor, len(signals)), make([]phasor, points/2)
	for k := range roots {
		sin, cos := math.Sincos(-2 * math.Pi * float64(k) / points)
		roots[k] = phasor{float32(cos), float32(sin)}
	}
	use(t, fftKernel, transforms, fftArgs{in(t, signals), out(t, spectra), in(t, roots)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			x := spectra[i*points:][:points]
			for k, sample := range signals[i*points:][:points] {
				x[bits.Reverse32(uint32(k))>>(32-stages)] = sample
			}
			for half := 1; half < points; half *= 2 {
				step := points / 2 / half
				for start := 0; start < points; start += 2 * half {
					for k := range half {
						u, v, w := x[start+k], x[start+k+half], roots[k*step]
						turned := phasor{v.Re*w.Re - v.Im*w.Im, v.Re*w.Im + v.Im*w.Re}
						x[start+k], x[start+k+half] = phasor{u.Re + turned.Re, u.Im + turned.Im}, phasor{u.Re - turned.Re, u.Im - turned.Im}
					}
				}
			}
		}
	}
}
