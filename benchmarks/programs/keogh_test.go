package programs

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpKeogh(t *trial) {
	subsequences := t.size("subsequences", 100, 40_000, 20_000_000)
	length := t.size("length", 16, 256, 256)
	radius := t.size("radius", 2, 12, 12)

	// The series and the query come from a random walk that is drawn weakly back to 0.
	var level float64
	walk := func() float32 {
		level = 0.999*level + t.NormFloat64()
		return float32(level)
	}
	series := values(subsequences+length-1, walk)
	query := values(length, walk)
	sum, squares := keoghPlainSums(query)
	mean, scale := keoghPlainNormalizer(sum, squares, length)
	for k, x := range query {
		query[k] = (x - mean) * scale
	}
	bounds := make([]float32, subsequences)

	a := keoghArgs{
		Series:   in(t, "series", series),
		Query:    in(t, "query", query),
		Envelope: Must(backend.Alloc[keoghRange](t.dev, "envelope", length)),
		Bounds:   out(t, "bounds", bounds, 3e-6),
		Radius:   radius,
	}
	t.own(a.Envelope)
	t.run = func(ctx context.Context) error { return keoghRun(ctx, t.dev, a) }
	t.plain = func() { keoghPlain(bounds, series, query, radius) }
}

func keoghPlain(bounds, series, query []float32, radius int) {
	length := len(query)
	envelope := make([]keoghRange, length)
	for place := range envelope {
		near := query[max(place-radius, 0):min(place+radius+1, length)]
		envelope[place] = keoghRange{slices.Min(near), slices.Max(near)}
	}

	// The sums slide along the series: one point enters them, and one leaves.
	sum, squares := keoghPlainSums(series[:length-1])
	for start := range bounds {
		points := series[start:][:length]
		entering := float64(points[length-1])
		sum += entering
		squares += entering * entering
		mean, scale := keoghPlainNormalizer(sum, squares, length)

		var bound float32
		for k, r := range envelope {
			z := (points[k] - mean) * scale
			if z > r.Upper {
				bound += (z - r.Upper) * (z - r.Upper)
			} else if z < r.Lower {
				bound += (z - r.Lower) * (z - r.Lower)
			}
		}
		bounds[start] = bound

		leaving := float64(points[0])
		sum -= leaving
		squares -= leaving * leaving
	}
}

func keoghPlainSums(points []float32) (sum, squares float64) {
	for _, x := range points {
		sum += float64(x)
		squares += float64(x) * float64(x)
	}
	return sum, squares
}

// keoghPlainNormalizer gives the mean of n points, and the reciprocal of their standard deviation.
func keoghPlainNormalizer(sum, squares float64, n int) (mean, scale float32) {
	m := sum / float64(n)
	variance := squares/float64(n) - m*m
	return float32(m), float32(1 / math.Sqrt(variance))
}
