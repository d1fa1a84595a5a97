package programs

import (
	"context"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpStreamcluster(t *trial) {
	n := t.size("points", 300, 16_000, 1_000_000)
	dimensions := t.size("dimensions", 16, 32, 32)
	clusters := t.size("clusters", 4, 12, 24)
	count := t.size("count", 12, 48, 128) // of candidates
	// This fee, which the peer has too, is less than a cluster's first centre saves, and more than its second does.
	fee := 2000 * float64(n)

	// Coordinates are whole numbers below 256, and weights whole numbers up to 8. Every cost is then
	// below 2^24 and exact, so rounding cannot decide which of two centres is nearer.
	corners := values(clusters*dimensions, func() int { return t.IntN(192) })
	byPoint := make([]float32, n*dimensions)
	byDimension := make([]float32, n*dimensions)
	for i := range n {
		corner := corners[t.IntN(clusters)*dimensions:][:dimensions]
		for d, least := range corner {
			x := float32(least + t.IntN(64))
			byPoint[i*dimensions+d] = x
			byDimension[d*n+i] = x
		}
	}
	weights := values(n, func() float32 { return float32(1 + t.IntN(8)) })
	candidates := make([]int32, count)
	for k, point := range t.Perm(n)[:count] {
		candidates[k] = int32(point)
	}
	centres := make([]int32, n)
	costs := make([]float32, n)
	gains := make([]float64, count-1)

	a := streamclusterArgs{
		Coordinates: in(t, "coordinates", byDimension),
		Weights:     in(t, "weights", weights),
		Candidates:  in(t, "candidates", candidates),
		Points:      n,
		Dimensions:  dimensions,
		Fee:         fee,
		Centres:     out(t, "centres", centres, 0),
		Costs:       out(t, "costs", costs, 0),
		Gains:       out(t, "gains", gains, 2e-7), // the peer sums each block's part in float32
	}
	Must(0, a.allocate(t.dev))
	t.own(&a)
	t.run = func(ctx context.Context) error { return streamclusterSearch(ctx, t.dev, a) }

	point := func(i int) []float32 { return byPoint[i*dimensions:][:dimensions] }
	offers := make([]float32, n)
	extras := make([]float64, count)
	isOpen := make([]bool, count)
	closes := make([]bool, count)
	t.plain = func() {
		clear(centres)
		clear(isOpen)
		isOpen[0] = true
		first := point(int(candidates[0]))
		for i, weight := range weights {
			costs[i] = weight * streamclusterSquaredDistance(point(i), first)
		}
		for candidate := 1; candidate < count; candidate++ {
			place := point(int(candidates[candidate]))
			gain := -fee
			clear(extras)
			for i, cost := range costs {
				offer := weights[i] * streamclusterSquaredDistance(point(i), place)
				offers[i] = offer
				if offer < cost {
					gain += float64(cost - offer)
				} else {
					extras[centres[i]] += float64(offer - cost)
				}
			}
			for centre, extra := range extras {
				closes[centre] = isOpen[centre] && extra < fee
				if closes[centre] {
					gain += fee - extra
				}
			}
			gains[candidate-1] = gain
			if gain <= 0 {
				continue
			}
			for i, offer := range offers {
				if offer < costs[i] || closes[centres[i]] {
					centres[i] = int32(candidate)
					costs[i] = offer
				}
			}
			for centre := range isOpen {
				isOpen[centre] = isOpen[centre] && !closes[centre]
			}
			isOpen[candidate] = true
		}
	}
}

func streamclusterSquaredDistance(p, q []float32) (squares float32) {
	q = q[:len(p)]
	for d, x := range p {
		difference := x - q[d]
		squares += difference * difference
	}
	return squares
}
