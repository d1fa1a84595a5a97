package programs

import (
	"context"
	"math"
	"math/rand/v2"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpParticlefilter(t *trial) {
	count := t.size("particles", 4000, 20_000, 1<<20)
	frames := t.size("frames", 3, 10, 40)
	side := t.size("side", 64, 128, 128)

	start := particlefilterPoint{X: float32(side / 4), Y: float32(side / 4)} // the peer starts here too
	disc := particlefilterDisc(side)
	pixels := particlefilterFilm(t, start, disc, side, frames)
	phases := values(frames, t.Float32)
	track := make([]float32, 2*frames)

	a := particlefilterArgs{
		Pixels: in(t, "pixels", pixels),
		Disc:   in(t, "disc", disc),
		Phases: in(t, "phases", phases),
		// Plain Go draws other random numbers, so the tracks agree only within the error of sampling.
		Track: out(t, "track", track, 3e-3),
		Start: start,
		Side:  side,
		Count: count,
	}
	Must(0, a.allocate(t.dev))
	t.own(&a)
	t.run = func(ctx context.Context) error { return particlefilterFollow(ctx, t.dev, a) }

	particles := make([]particlefilterPoint, count)
	moved := make([]particlefilterPoint, count)
	brightness := make([]int32, count)
	cumulative := make([]float64, count)
	t.plain = func() {
		rng := rand.New(rand.NewPCG(particlefilterSeed, 0))
		for i := range particles {
			particles[i] = start
		}
		for frame, phase := range phases {
			image := pixels[frame*side*side:][:side*side]
			var brightest int32
			for i, p := range particles {
				p.X = particlefilterConfine(p.X+particlefilterDriftX+particlefilterSpread*float32(rng.NormFloat64()), side)
				p.Y = particlefilterConfine(p.Y+particlefilterDriftY+particlefilterSpread*float32(rng.NormFloat64()), side)
				moved[i] = p
				brightness[i] = particlefilterPlainBrightness(image, disc, int(p.Y+0.5)*side+int(p.X+0.5))
				brightest = max(brightest, brightness[i])
			}

			var total, sumOfX, sumOfY float64
			for i, p := range moved {
				weight := math.Exp(-float64(particlefilterGain) * float64(brightest-brightness[i]))
				total += weight
				cumulative[i] = total
				sumOfX += weight * float64(p.X)
				sumOfY += weight * float64(p.Y)
			}
			track[2*frame] = float32(sumOfX / total)
			track[2*frame+1] = float32(sumOfY / total)

			// The marks rise, so one walk along the particles finds all the parents.
			spacing := total / float64(count)
			parent := 0
			for i := range particles {
				mark := (float64(i) + float64(phase)) * spacing
				for parent < count-1 && cumulative[parent] <= mark {
					parent++
				}
				particles[i] = moved[parent]
			}
		}
	}
}

func particlefilterPlainBrightness(image []uint8, disc []int32, centre int) (brightness int32) {
	for _, offset := range disc {
		brightness += int32(image[centre+int(offset)])
	}
	return brightness
}

// particlefilterDisc gives the offsets of a disc's pixels from its centre.
func particlefilterDisc(side int) (offsets []int32) {
	const radius = particlefilterRadius
	for y := -radius; y <= radius; y++ {
		for x := -radius; x <= radius; x++ {
			if x*x+y*y < radius*radius {
				offsets = append(offsets, int32(y*side+x))
			}
		}
	}
	return offsets
}

// particlefilterFilm makes the frames. The disc wanders less than the particles do, so they do not lose it.
func particlefilterFilm(t *trial, p particlefilterPoint, disc []int32, side, frames int) []uint8 {
	const background = 120
	pixels := values(frames*side*side, func() uint8 {
		level := background + particlefilterNoise*t.NormFloat64()
		return uint8(min(max(level, 0), 255-particlefilterContrast))
	})
	for frame := range frames {
		p.X = particlefilterConfine(p.X+particlefilterDriftX+float32(t.NormFloat64()), side)
		p.Y = particlefilterConfine(p.Y+particlefilterDriftY+float32(t.NormFloat64()), side)
		centre := (frame*side+int(p.Y+0.5))*side + int(p.X+0.5)
		for _, offset := range disc {
			pixels[centre+int(offset)] += particlefilterContrast
		}
	}
	return pixels
}
