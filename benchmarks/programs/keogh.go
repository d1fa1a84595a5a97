// Keogh finds LB_Keogh, a lower bound of the distance under dynamic time warping, between a query and every subsequence of a long series.
//
// A subsequence is a stretch of the series that is as long as the query. To z-normalize it is to subtract its mean, and divide by its standard deviation,
// which must not be 0. The query is given z-normalized. Warping may shift a point by at most a radius, so the query's envelope has, at each place, the least
// and the greatest value within that radius. The bound is the sum of the squares of how far the z-normalized points lie outside the envelope.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

// keoghRange is the envelope at one place.
type keoghRange struct {
	Lower, Upper float32
}

type keoghArgs struct {
	Series, Query backend.Buffer[float32]
	Envelope      backend.Buffer[keoghRange] // as long as Query
	Bounds        backend.Buffer[float32]    // one for each subsequence
	Radius        int
}

// keoghEnvelop finds the envelope at one place.
//
//lockstep:kernel
func keoghEnvelop(place int, a *keoghArgs) {
	query := a.Query.Data()
	first := max(place-a.Radius, 0)
	end := min(place+a.Radius+1, len(query))
	r := keoghRange{query[place], query[place]}
	for _, x := range query[first:end] {
		r.Lower = min(r.Lower, x)
		r.Upper = max(r.Upper, x)
	}
	a.Envelope.Data()[place] = r
}

// keoghBound finds the bound for the subsequence that begins at start.
//
//lockstep:kernel
func keoghBound(start int, a *keoghArgs) {
	envelope := a.Envelope.Data()
	points := a.Series.Data()[start:][:len(envelope)]

	// The moments are taken about the first point, so that a series far from 0 loses no digits.
	origin := points[0]
	var sum, squares float32
	for _, x := range points {
		d := x - origin
		sum += d
		squares += d * d
	}
	n := float32(len(points))
	shift := sum / n
	mean := origin + shift
	scale := kmath.Rsqrt(squares/n - shift*shift)

	var bound float32
	for k, r := range envelope {
		z := (points[k] - mean) * scale
		outside := z - min(max(z, r.Lower), r.Upper)
		bound += outside * outside
	}
	a.Bounds.Data()[start] = bound
}

// keoghRun fills a.Envelope and a.Bounds.
func keoghRun(ctx context.Context, dev backend.Device, a keoghArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := keoghEnvelopKernel.Run(ctx, dev, a.Query.Len(), a); err != nil {
			return err
		}
		return keoghBoundKernel.Run(ctx, dev, a.Bounds.Len(), a)
	})
}
