// streamcluster improves a k-median clustering by local search, as an online clustering does for each batch of its stream.
// A point costs its weight times its squared distance from its centre, and each open centre costs a fixed fee.
//
// Each of a series of candidate points is considered as a centre. The points that are nearer to it would switch to it.
// An open centre would close if its fee is more than the extra cost of sending its other points there too.
// If those savings together are more than the candidate's own fee, it opens, and the points are reassigned.
//
// A centre is known by its place among the candidates. The first is open at the start, and has all the points.

package programs

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

type streamclusterArgs struct {
	Coordinates backend.Buffer[float32] // each dimension in turn, for all points
	Weights     backend.Buffer[float32]
	Candidates  backend.Buffer[int32] // distinct points
	Points      int
	Dimensions  int
	Fee         float64

	// These are the results.
	Centres backend.Buffer[int32]   // of each point
	Costs   backend.Buffer[float32] // of each point
	Gains   backend.Buffer[float64] // of each candidate but the first. It was opened if this is above 0

	Candidate      int
	Offers         backend.Buffer[float32] // what each point would cost at the candidate
	ExtraTally     reduce.Tally[float32]   // for each centre, the extra cost of sending away the points that would not switch
	Extras         backend.Buffer[float64] // what that tally held
	GainTally      reduce.Tally[float64]   // one cell
	IsOpen, Closes backend.Buffer[bool]    // for each centre
}

// offer is what point i would cost at the candidate.
func (a *streamclusterArgs) offer(i int) float32 {
	coordinates := a.Coordinates.Data()
	candidate := int(a.Candidates.Data()[a.Candidate])
	var squares float32
	for d := range a.Dimensions {
		difference := coordinates[d*a.Points+i] - coordinates[d*a.Points+candidate]
		squares += difference * difference
	}
	return a.Weights.Data()[i] * squares
}

// streamclusterBegin gives a point to the first candidate.
//
//lockstep:kernel
func streamclusterBegin(i int, a *streamclusterArgs) {
	a.Centres.Data()[i] = 0
	a.Costs.Data()[i] = a.offer(i)
	if i == 0 {
		a.IsOpen.Data()[0] = true
	}
}

// streamclusterCompare adds up what a point would save by switching, or else what it would cost to send it away.
//
//lockstep:kernel
func streamclusterCompare(i int, a *streamclusterArgs) {
	offer, cost := a.offer(i), a.Costs.Data()[i]
	a.Offers.Data()[i] = offer
	if offer < cost {
		a.GainTally.Add(0, float64(cost-offer))
	} else {
		a.ExtraTally.Add(int(a.Centres.Data()[i]), offer-cost)
	}
}

// streamclusterJudge finds whether a centre would close, and adds its part of the gain.
//
//lockstep:kernel portable
func streamclusterJudge(centre int, a *streamclusterArgs) {
	saving := a.Fee - a.Extras.Data()[centre]
	closes := a.IsOpen.Data()[centre] && saving > 0
	a.Closes.Data()[centre] = closes
	if closes {
		a.GainTally.Add(0, saving)
	}
	if centre == a.Candidate {
		a.GainTally.Add(0, -a.Fee)
	}
}

// opens tells whether the candidate is worth its fee.
func (a *streamclusterArgs) opens() bool { return a.Gains.Data()[a.Candidate-1] > 0 }

// streamclusterReassign moves a point to a candidate that opens, if that is nearer or the point's centre closes.
//
//lockstep:kernel
func streamclusterReassign(i int, a *streamclusterArgs) {
	if !a.opens() {
		return
	}
	offer := a.Offers.Data()[i]
	if offer < a.Costs.Data()[i] || a.Closes.Data()[a.Centres.Data()[i]] {
		a.Centres.Data()[i] = int32(a.Candidate)
		a.Costs.Data()[i] = offer
	}
}

// streamclusterSettle records that a centre has opened or closed.
//
//lockstep:kernel portable
func streamclusterSettle(centre int, a *streamclusterArgs) {
	if !a.opens() {
		return
	}
	if centre == a.Candidate {
		a.IsOpen.Data()[centre] = true
	} else if a.Closes.Data()[centre] {
		a.IsOpen.Data()[centre] = false
	}
}

// allocate makes the scratch buffers, which Close frees.
func (a *streamclusterArgs) allocate(dev backend.Device) error {
	centres := a.Candidates.Len()
	var errs [6]error
	a.Offers, errs[0] = backend.Alloc[float32](dev, "offers", a.Points)
	a.ExtraTally, errs[1] = reduce.NewTally[float32](dev, "extra tally", centres)
	a.Extras, errs[2] = backend.Alloc[float64](dev, "extras", centres)
	a.GainTally, errs[3] = reduce.NewTally[float64](dev, "gain tally", 1)
	a.IsOpen, errs[4] = backend.Alloc[bool](dev, "is open", centres)
	a.Closes, errs[5] = backend.Alloc[bool](dev, "closes", centres)
	return errors.Join(errs[:]...)
}

func (a *streamclusterArgs) Close() error {
	return errors.Join(a.Offers.Close(), a.ExtraTally.Close(), a.Extras.Close(), a.GainTally.Close(), a.IsOpen.Close(), a.Closes.Close())
}

// streamclusterSearch goes through all the candidates. Each decision stays on the device, so nothing waits.
func streamclusterSearch(ctx context.Context, dev backend.Device, a streamclusterArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		a.Candidate = 0
		if err := backend.FillInto(ctx, a.IsOpen, false); err != nil {
			return err
		}
		if err := streamclusterBeginKernel.Run(ctx, dev, a.Points, a); err != nil {
			return err
		}
		for a.Candidate = 1; a.Candidate < a.Candidates.Len(); a.Candidate++ {
			if err := streamclusterConsider(ctx, dev, a); err != nil {
				return err
			}
		}
		return nil
	})
}

func streamclusterConsider(ctx context.Context, dev backend.Device, a streamclusterArgs) error {
	gain, err := a.Gains.Slice(a.Candidate-1, a.Candidate)
	if err != nil {
		return err
	}
	centres := a.Candidates.Len()
	return errors.Join(
		streamclusterCompareKernel.Run(ctx, dev, a.Points, a),
		a.ExtraTally.DrainInto(ctx, a.Extras),
		streamclusterJudgeKernel.Run(ctx, dev, centres, a),
		a.GainTally.DrainInto(ctx, gain),
		streamclusterReassignKernel.Run(ctx, dev, a.Points, a),
		streamclusterSettleKernel.Run(ctx, dev, centres, a),
	)
}
