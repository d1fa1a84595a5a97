// The inputs of leukocyte, and the same job in plain Go.

package programs

import (
	"context"
	"math"
)

func setUpLeukocyte(t *trial) {
	side := t.size("side", 31, 72, 2048)
	cellCount := t.size("cellCount", 2, 6, 2048)
	window := t.size("window", 7, 21, leukocyteMaxWindow)
	cells := values(cellCount, func() leukocyteCell {
		x, y := window/2+t.IntN(side-window), window/2+t.IntN(side-window)
		return leukocyteCell{X: int32(x), Y: int32(y), VelocityX: 0.5 + t.Float32(), VelocityY: t.Float32() - 0.5}
	})
	gradientX, gradientY := leukocyteGradients(t, side, cells)
	samples := leukocyteSamplesOfCircles()
	scores := make([]float32, side*side)
	dilated := make([]float32, side*side)
	fields := make([]float32, cellCount*window*window)

	a := leukocyteArgs{
		GradientX: in(t, "gradientX", gradientX),
		GradientY: in(t, "gradientY", gradientY),
		Side:      side,
		Samples:   in(t, "samples", samples),
		Scores:    out(t, "scores", scores, 2e-6),
		Dilated:   out(t, "dilated", dilated, 5e-6),
		Cells:     in(t, "cells", cells),
		Window:    window,
		// Rounding may give a cell one iteration more or fewer.
		Fields: out(t, "fields", fields, 2e-4),
	}
	t.run = func(ctx context.Context) error { return leukocyteAnalyse(ctx, t.dev, a) }
	t.plain = func() {
		leukocytePlainScores(scores, gradientX, gradientY, side, samples)
		leukocytePlainDilate(dilated, scores, side)
		for i, cell := range cells {
			leukocytePlainFlow(fields[i*window*window:][:window*window], window, gradientX, gradientY, side, cell)
		}
	}
}

func leukocyteSamplesOfCircles() (samples []leukocyteSample) {
	for circle := range leukocyteCircles {
		radius := float64(leukocyteLeastRadius + circle)
		for k := range leukocyteSamples {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / leukocyteSamples)
			x, y := math.Round(radius*cos), math.Round(radius*sin)
			samples = append(samples, leukocyteSample{X: int32(x), Y: int32(y), NormalX: float32(-cos), NormalY: float32(-sin)})
		}
	}
	return samples
}

// leukocyteGradients paints the cells as bright discs with soft rims on a noisy ground, and takes the image's central differences.
func leukocyteGradients(t *trial, side int, cells []leukocyteCell) (gradientX, gradientY []float32) {
	image := values(side*side, func() float32 { return 0.3 * t.Float32() })
	const reach = leukocyteGreatestRadius + 6
	for _, cell := range cells {
		radius := float64(leukocyteLeastRadius + t.IntN(leukocyteCircles))
		centreX, centreY := int(cell.X), int(cell.Y)
		for y := max(centreY-reach, 0); y <= min(centreY+reach, side-1); y++ {
			for x := max(centreX-reach, 0); x <= min(centreX+reach, side-1); x++ {
				outside := math.Hypot(float64(x-centreX), float64(y-centreY)) - radius
				image[y*side+x] += float32(1 / (1 + math.Exp(outside)))
			}
		}
	}
	gradientX, gradientY = make([]float32, side*side), make([]float32, side*side)
	for y := 1; y < side-1; y++ {
		for x := 1; x < side-1; x++ {
			at := y*side + x
			gradientX[at] = (image[at+1] - image[at-1]) / 2
			gradientY[at] = (image[at+side] - image[at-side]) / 2
		}
	}
	return gradientX, gradientY
}

func leukocytePlainScores(scores, gradientX, gradientY []float32, side int, samples []leukocyteSample) {
	clear(scores)
	for y := leukocyteGreatestRadius; y < side-leukocyteGreatestRadius; y++ {
		for x := leukocyteGreatestRadius; x < side-leukocyteGreatestRadius; x++ {
			var best float32
			for circle := range leukocyteCircles {
				var sum, squares float32
				for _, sample := range samples[circle*leukocyteSamples:][:leukocyteSamples] {
					at := (y+int(sample.Y))*side + x + int(sample.X)
					inward := gradientX[at]*sample.NormalX + gradientY[at]*sample.NormalY
					sum += inward
					squares += inward * inward
				}
				mean := sum / leukocyteSamples
				if variance := (squares - mean*sum) / (leukocyteSamples - 1); variance > 0 {
					best = max(best, mean/float32(math.Sqrt(float64(variance))))
				}
			}
			scores[y*side+x] = best
		}
	}
}

func leukocytePlainDilate(dilated, scores []float32, side int) {
	const radius = leukocyteDiscRadius
	for y := range side {
		for x := range side {
			var best float32
			for dy := max(-radius, -y); dy <= min(radius, side-1-y); dy++ {
				row := scores[(y+dy)*side:][:side]
				for dx := max(-radius, -x); dx <= min(radius, side-1-x); dx++ {
					if dx*dx+dy*dy <= radius*radius && row[x+dx] > best {
						best = row[x+dx]
					}
				}
			}
			dilated[y*side+x] = best
		}
	}
}

func leukocytePlainFlow(field []float32, window int, gradientX, gradientY []float32, side int, cell leukocyteCell) {
	var edges, next [leukocyteMaxWindow * leukocyteMaxWindow]float32
	left, top := int(cell.X)-window/2, int(cell.Y)-window/2
	var strongest float32
	for y := range window {
		for x := range window {
			at := (top+y)*side + left + x
			edge := float32(math.Sqrt(float64(gradientX[at]*gradientX[at] + gradientY[at]*gradientY[at])))
			edges[y*window+x] = edge
			strongest = max(strongest, edge)
		}
	}
	for k := range field {
		edges[k] /= strongest
		field[k] = edges[k]
	}
	for range leukocyteMaxIterations {
		var change float64
		for y := range window {
			for x := range window {
				k := y*window + x
				inflow := leukocytePlainInflow(field, window, x, y, cell)
				step := leukocyteSpread*inflow - leukocytePull*edges[k]*(field[k]-edges[k])
				next[k] = field[k] + step
				change += math.Abs(float64(step))
			}
		}
		copy(field, next[:])
		if change < leukocyteSettled*float64(len(field)) {
			return
		}
	}
}

func leukocytePlainInflow(field []float32, side, x, y int, cell leukocyteCell) (inflow float32) {
	here := field[y*side+x]
	for dy := -1; dy <= 1; dy++ {
		row := field[min(max(y+dy, 0), side-1)*side:]
		for dx := -1; dx <= 1; dx++ {
			if dx == 0 && dy == 0 {
				continue
			}
			difference := row[min(max(x+dx, 0), side-1)] - here
			along := float32(dx)*cell.VelocityX + float32(dy)*cell.VelocityY
			weight := 0.5 + math.Atan(float64(leukocyteSharpness*along*difference))*(1/math.Pi)
			inflow += float32(weight) * difference
		}
	}
	return inflow
}
