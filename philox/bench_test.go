package philox_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/xorwow"
)

// BenchmarkDraws times single draws from ordinary Go, beside math/rand/v2.
func BenchmarkDraws(b *testing.B) {
	p, x, plain := philox.New(1, 0, 0), xorwow.New(1, 0, 0), rand.New(rand.NewPCG(1, 0))
	for _, draw := range []struct {
		name string
		next func() float32
	}{
		{"plain/normal", func() float32 { return float32(plain.NormFloat64()) }},
		{"philox/normal", p.Normal}, {"xorwow/normal", x.Normal},
		{"plain/uniform", plain.Float32}, {"philox/uniform", p.Uniform}, {"xorwow/uniform", x.Uniform},
	} {
		b.Run(draw.name, func(b *testing.B) {
			for b.Loop() {
				draw.next()
			}
		})
	}
}
