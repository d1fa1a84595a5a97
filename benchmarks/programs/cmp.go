// cmp finds the speed of sound in the ground from seismic records, by the common midpoint method.
//
// A trace is what one receiver recorded of one shot, as samples at even times. Its offset is the distance from the shot to the receiver.
// A gather is the traces that have the same midpoint between the two, and the fold is their number. An echo that would come at the time t0
// with no offset comes at √(t0² + offset²/velocity²), which is a hyperbola across the gather.
//
// For each gather, t0 and trial velocity, the job takes a window of samples around the hyperbola from each trace, by linear interpolation.
// The semblance says how alike the windows are, from 0 to 1: it is the energy of their sum, over their number times the sum of their
// energies. Energy is a sum of squares. The stack is the mean of the traces on the hyperbola itself. For each gather and t0, the job then
// keeps the velocity of the greatest semblance, with that semblance and its stack. All times are counted in samples.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

const (
	cmpReach  = 5 // of a window, to each side of the hyperbola
	cmpWindow = 2*cmpReach + 1
)

type cmpShape struct {
	Gathers, Fold, Samples int
	FirstTime, Times       int // the values of t0
}

type cmpArgs struct {
	cmpShape
	Traces     backend.Buffer[float32] // by gather, trace and sample
	Offsets    backend.Buffer[float32] // by gather and trace, in metres
	Slownesses backend.Buffer[float32] // 1 over each trial velocity, in samples a metre

	Semblances, Stacks backend.Buffer[float32] // by gather, velocity and t0

	BestVelocities             backend.Buffer[int32] // by gather and t0
	BestSemblances, BestStacks backend.Buffer[float32]
}

// cmpMeasure finds the semblance and the stack of one hyperbola.
//
//lockstep:kernel
func cmpMeasure(time, velocity, gather int, a *cmpArgs) {
	t0 := float32(a.FirstTime + time)
	slowness := a.Slownesses.Data()[velocity]
	var sums [cmpWindow]float32
	var energies, used float32
	for trace := gather * a.Fold; trace < (gather+1)*a.Fold; trace++ {
		delay := a.Offsets.Data()[trace] * slowness
		arrival := kmath.Sqrt(t0*t0 + delay*delay)
		whole := int(arrival)
		first := whole - cmpReach
		if first < 0 || first+cmpWindow >= a.Samples {
			continue // the window is not within the trace
		}
		fraction := arrival - float32(whole)
		samples := a.Traces.Data()[trace*a.Samples+first:][:cmpWindow+1]
		for k := range sums {
			value := samples[k] + fraction*(samples[k+1]-samples[k])
			sums[k] += value
			energies += value * value
		}
		used++
	}

	var semblance, stack float32
	if energies > 0 {
		var energyOfSum float32
		for _, sum := range sums {
			energyOfSum += sum * sum
		}
		semblance = energyOfSum / (used * energies)
		stack = sums[cmpReach] / used
	}
	place := (gather*a.Slownesses.Len()+velocity)*a.Times + time
	a.Semblances.Data()[place] = semblance
	a.Stacks.Data()[place] = stack
}

// cmpPick keeps the first velocity that has the greatest semblance.
//
//lockstep:kernel
func cmpPick(time, gather int, a *cmpArgs) {
	velocities := a.Slownesses.Len()
	first := gather*velocities*a.Times + time
	best, greatest := 0, float32(0)
	for velocity := range velocities {
		if semblance := a.Semblances.Data()[first+velocity*a.Times]; semblance > greatest {
			best, greatest = velocity, semblance
		}
	}
	place := gather*a.Times + time
	a.BestVelocities.Data()[place] = int32(best)
	a.BestSemblances.Data()[place] = greatest
	a.BestStacks.Data()[place] = a.Stacks.Data()[first+best*a.Times]
}

func cmpRun(ctx context.Context, dev backend.Device, a cmpArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := cmpMeasureKernel.Run(ctx, dev, a.Times, a.Slownesses.Len(), a.Gathers, a); err != nil {
			return err
		}
		return cmpPickKernel.Run(ctx, dev, a.Times, a.Gathers, a)
	})
}
