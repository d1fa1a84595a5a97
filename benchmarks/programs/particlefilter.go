// particlefilter tracks a faint bright disc through noisy frames. Each particle is a guess at the disc's centre.
// For each frame the particles move at random, and are weighed by how well the pixels around them fit a disc.
// Their weighted mean is the estimate. Systematic resampling then copies each in proportion to its weight.

package programs

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/reduce"
)

const (
	particlefilterSeed   = 1
	particlefilterRadius = 5 // of the disc, in pixels

	// From frame to frame a particle moves by the drift, and by a normal step with this deviation.
	particlefilterDriftX = 1
	particlefilterDriftY = 0.5
	particlefilterSpread = 2

	// The disc is brighter than the background by the contrast, and each pixel has normal noise with this deviation.
	particlefilterContrast = 12
	particlefilterNoise    = 20

	// With such noise the logarithm of a place's likelihood is, but for a constant, the gain times its brightness:
	// the sum of the pixels in a disc around it.
	particlefilterGain = float32(particlefilterContrast) / (particlefilterNoise * particlefilterNoise)

	// A scan takes only integers, so a weight from 0 to 1 is also kept as a share from 0 to this.
	particlefilterFullShare = 1 << 32
)

// These are the cells of the tally.
const (
	particlefilterSumOfWeights = iota
	particlefilterSumOfX
	particlefilterSumOfY
	particlefilterSums
)

type particlefilterPoint struct{ X, Y float32 }

type particlefilterArgs struct {
	Pixels backend.Buffer[uint8]   // square frames, one after another
	Disc   backend.Buffer[int32]   // how far each pixel of a disc lies from its centre, in Pixels
	Phases backend.Buffer[float32] // for each frame, where in [0, 1) the resampling starts
	Track  backend.Buffer[float32] // for each frame, the estimate's x and y
	Start  particlefilterPoint
	Side   int // of a frame
	Count  int // of particles

	Particles, Moved backend.Buffer[particlefilterPoint]
	Brightness       backend.Buffer[int32]
	Brightest        backend.Buffer[int32]  // one element
	Shares           backend.Buffer[uint64] // after the scan, the sum of the shares before each particle
	Tally            reduce.Tally[float32]
	Sums             backend.Buffer[float64] // what the tally held
	Frame            int
	AllShares        uint64
}

// particlefilterConfine keeps the disc around a coordinate within the frame.
func particlefilterConfine(x float32, side int) float32 {
	return min(max(x, particlefilterRadius), float32(side-1-particlefilterRadius))
}

// particlefilterMove moves a particle, and finds the brightness of its new place.
//
//lockstep:kernel
func particlefilterMove(i int, a *particlefilterArgs) {
	rng := philox.New(particlefilterSeed, uint64(i), 4*uint64(a.Frame))
	normals := rng.Normal2()
	p := a.Particles.Data()[i]
	p.X = particlefilterConfine(p.X+particlefilterDriftX+particlefilterSpread*normals[0], a.Side)
	p.Y = particlefilterConfine(p.Y+particlefilterDriftY+particlefilterSpread*normals[1], a.Side)
	a.Moved.Data()[i] = p

	centre := (a.Frame*a.Side+int(p.Y+0.5))*a.Side + int(p.X+0.5)
	var brightness int32
	for _, offset := range a.Disc.Data() {
		brightness += int32(a.Pixels.Data()[centre+int(offset)])
	}
	a.Brightness.Data()[i] = brightness
	reduce.AtomicMax(&a.Brightest.Data()[0], brightness)
}

// particlefilterWeigh weighs a particle by its likelihood over the greatest, which cannot overflow.
//
//lockstep:kernel
func particlefilterWeigh(i int, a *particlefilterArgs) {
	shortfall := a.Brightest.Data()[0] - a.Brightness.Data()[i]
	weight := kmath.Exp(-particlefilterGain * float32(shortfall))
	a.Shares.Data()[i] = uint64(weight * particlefilterFullShare)
	p := a.Moved.Data()[i]
	a.Tally.Add(particlefilterSumOfWeights, weight)
	a.Tally.Add(particlefilterSumOfX, weight*p.X)
	a.Tally.Add(particlefilterSumOfY, weight*p.Y)
}

// particlefilterEstimate writes the weighted mean of one coordinate. It has two items.
//
//lockstep:kernel portable
func particlefilterEstimate(axis int, a *particlefilterArgs) {
	sums := a.Sums.Data()
	a.Track.Data()[2*a.Frame+axis] = float32(sums[particlefilterSumOfX+axis] / sums[particlefilterSumOfWeights])
}

// particlefilterResample lays evenly spaced marks along the shares, and copies the particle on which mark i falls.
//
//lockstep:kernel
func particlefilterResample(i int, a *particlefilterArgs) {
	spacing := float64(a.AllShares) / float64(a.Count)
	mark := (float64(i) + float64(a.Phases.Data()[a.Frame])) * spacing
	parent := backend.Segment(a.Shares, uint64(mark))
	a.Particles.Data()[i] = a.Moved.Data()[parent]
}

// allocate makes the scratch buffers, which Close frees.
func (a *particlefilterArgs) allocate(dev backend.Device) error {
	var errs [7]error
	a.Particles, errs[0] = backend.Alloc[particlefilterPoint](dev, "particles", a.Count)
	a.Moved, errs[1] = backend.Alloc[particlefilterPoint](dev, "moved", a.Count)
	a.Brightness, errs[2] = backend.Alloc[int32](dev, "brightness", a.Count)
	a.Brightest, errs[3] = backend.Alloc[int32](dev, "brightest", 1)
	a.Shares, errs[4] = backend.Alloc[uint64](dev, "shares", a.Count)
	a.Tally, errs[5] = reduce.NewTally[float32](dev, "tally", particlefilterSums)
	a.Sums, errs[6] = backend.Alloc[float64](dev, "sums", particlefilterSums)
	return errors.Join(errs[:]...)
}

func (a *particlefilterArgs) Close() error {
	return errors.Join(a.Particles.Close(), a.Moved.Close(), a.Brightness.Close(), a.Brightest.Close(),
		a.Shares.Close(), a.Tally.Close(), a.Sums.Close())
}

// particlefilterFollow fills the track.
func particlefilterFollow(ctx context.Context, dev backend.Device, a particlefilterArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.FillInto(ctx, a.Particles, a.Start); err != nil {
			return err
		}
		for a.Frame = range a.Phases.Len() {
			if err := particlefilterTakeFrame(ctx, dev, a); err != nil {
				return err
			}
		}
		return nil
	})
}

func particlefilterTakeFrame(ctx context.Context, dev backend.Device, a particlefilterArgs) error {
	err := errors.Join(
		backend.FillInto(ctx, a.Brightest, 0),
		particlefilterMoveKernel.Run(ctx, dev, a.Count, a),
		particlefilterWeighKernel.Run(ctx, dev, a.Count, a),
		a.Tally.DrainInto(ctx, a.Sums),
		particlefilterEstimateKernel.Run(ctx, dev, 2, a),
	)
	if err != nil {
		return err
	}
	if a.AllShares, err = reduce.ScanInto(ctx, a.Shares, a.Shares); err != nil {
		return err
	}
	return particlefilterResampleKernel.Run(ctx, dev, a.Count, a)
}
