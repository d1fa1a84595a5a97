// leukocyte does the heavy steps of finding and following white blood cells, from the gradient of an image.
//
// To find cells, it scores each pixel as the centre of one by the gradient inverse coefficient of variation (GICOV),
// and dilates the scores with a disc. A pixel that keeps its score is then the best in its neighbourhood.
// To follow a cell, it finds the motion gradient vector flow (MGVF) in a window around it: a field that spreads out
// from the edges, mostly along the cell's line of motion, and whose slope would draw a contour to them.

package programs

import (
	"context"
	"math"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

const (
	leukocyteCircles        = 7   // whose radii rise by one pixel
	leukocyteSamples        = 150 // on each circle
	leukocyteLeastRadius    = 8
	leukocyteGreatestRadius = leukocyteLeastRadius + leukocyteCircles - 1
	leukocyteDiscRadius     = 12

	leukocyteMaxWindow     = 41 // the greatest side of a cell's window
	leukocyteThreads       = 256
	leukocyteMaxIterations = 500
	leukocyteSettled       = 1e-4 // the mean change of the field at which the iterations end
	leukocyteSpread        = 0.1  // how fast the field evens out
	leukocytePull          = 0.2  // how fast it returns to the edges
	leukocyteSharpness     = 100  // of the step function
)

// leukocyteSample is a point of a circle: its offset from the centre, and the inward normal there.
type leukocyteSample struct {
	X, Y             int32
	NormalX, NormalY float32
}

type leukocyteCell struct {
	X, Y                 int32 // at least half a window from the image's edges
	VelocityX, VelocityY float32
}

type leukocyteArgs struct {
	GradientX, GradientY backend.Buffer[float32] // square images, in rows
	Side                 int

	Samples         backend.Buffer[leukocyteSample] // circle by circle
	Scores, Dilated backend.Buffer[float32]

	Cells  backend.Buffer[leukocyteCell]
	Window int                     // the side of a cell's window
	Fields backend.Buffer[float32] // a window for each cell
}

// leukocyteScore gives a pixel the best score of the circles around it: the mean of the inward gradient, over its standard deviation.
// Near the image's edges the circles do not fit, and the score is 0.
//
//lockstep:kernel
func leukocyteScore(x, y int, a *leukocyteArgs) {
	if min(x, y) < leukocyteGreatestRadius || max(x, y) >= a.Side-leukocyteGreatestRadius {
		a.Scores.Data()[y*a.Side+x] = 0
		return
	}
	var best float32
	for circle := range leukocyteCircles {
		var sum, squares float32
		for _, sample := range a.Samples.Data()[circle*leukocyteSamples:][:leukocyteSamples] {
			at := (y+int(sample.Y))*a.Side + x + int(sample.X)
			inward := a.GradientX.Data()[at]*sample.NormalX + a.GradientY.Data()[at]*sample.NormalY
			sum += inward
			squares += inward * inward
		}
		mean := sum / leukocyteSamples
		if variance := (squares - mean*sum) / (leukocyteSamples - 1); variance > 0 {
			best = max(best, mean*kmath.Rsqrt(variance))
		}
	}
	a.Scores.Data()[y*a.Side+x] = best
}

// leukocyteDilate gives a pixel the greatest score in the disc around it.
//
//lockstep:kernel
func leukocyteDilate(x, y int, a *leukocyteArgs) {
	const radius = leukocyteDiscRadius
	var best float32
	for dy := -radius; dy <= radius; dy++ {
		row := y + dy
		if row < 0 || row >= a.Side {
			continue
		}
		for dx := -radius; dx <= radius; dx++ {
			if column := x + dx; dx*dx+dy*dy <= radius*radius && column >= 0 && column < a.Side {
				best = max(best, a.Scores.Data()[row*a.Side+column])
			}
		}
	}
	a.Dilated.Data()[y*a.Side+x] = best
}

// leukocyteStep rises smoothly from 0 to 1 as z passes 0.
func leukocyteStep(z float32) float32 {
	return 0.5 + kmath.Atan(leukocyteSharpness*z)*(1/math.Pi)
}

// leukocyteInflow adds up the differences between a pixel of a field and its eight neighbours, weighted by how each lies to the cell's motion.
func leukocyteInflow(field []float32, side, x, y int, cell leukocyteCell) float32 {
	var inflow float32
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if dx == 0 && dy == 0 {
				continue
			}
			column := min(max(x+dx, 0), side-1)
			row := min(max(y+dy, 0), side-1)
			difference := field[row*side+column] - field[y*side+x]
			along := float32(dx)*cell.VelocityX + float32(dy)*cell.VelocityY
			inflow += leukocyteStep(along*difference) * difference
		}
	}
	return inflow
}

// leukocyteFlow iterates the field of one cell until it settles. The iterations go back and forth between two arrays.
//
//lockstep:kernel
func leukocyteFlow(i int, a *leukocyteArgs) {
	cell, area := a.Cells.Data()[i], a.Window*a.Window
	left, top := int(cell.X)-a.Window/2, int(cell.Y)-a.Window/2

	// The field starts as the strength of the edges, which is scaled to at most 1. So a window must have some gradient.
	var edges [leukocyteMaxWindow * leukocyteMaxWindow]float32
	var fields [2][leukocyteMaxWindow * leukocyteMaxWindow]float32
	var strongest float32
	backend.Together(leukocyteThreads, func(t int) {
		for k := t; k < area; k += leukocyteThreads {
			at := (top+k/a.Window)*a.Side + left + k%a.Window
			x, y := a.GradientX.Data()[at], a.GradientY.Data()[at]
			edges[k] = kmath.Sqrt(x*x + y*y)
			reduce.AtomicMax(&strongest, edges[k])
		}
	})
	backend.Together(leukocyteThreads, func(t int) {
		for k := t; k < area; k += leukocyteThreads {
			edges[k] /= strongest
			fields[0][k] = edges[k]
		}
	})

	latest := 0
	var changes [leukocyteThreads]float32
	for range leukocyteMaxIterations {
		from, to := &fields[latest], &fields[1-latest]
		backend.Together(leukocyteThreads, func(t int) {
			var change float32
			for k := t; k < area; k += leukocyteThreads {
				inflow := leukocyteInflow(from[:], a.Window, k%a.Window, k/a.Window, cell)
				step := leukocyteSpread*inflow - leukocytePull*edges[k]*(from[k]-edges[k])
				to[k] = from[k] + step
				change += kmath.Abs(step)
			}
			changes[t] = change
		})
		latest = 1 - latest
		for half := leukocyteThreads / 2; half > 0; half /= 2 {
			backend.Together(leukocyteThreads/2, func(t int) {
				if t < half {
					changes[t] += changes[t+half]
				}
			})
		}
		if changes[0] < leukocyteSettled*float32(area) {
			break
		}
	}

	backend.Together(leukocyteThreads, func(t int) {
		for k := t; k < area; k += leukocyteThreads {
			a.Fields.Data()[i*area+k] = fields[latest][k]
		}
	})
}

// leukocyteAnalyse fills in the scores, their dilation and the fields.
func leukocyteAnalyse(ctx context.Context, dev backend.Device, a leukocyteArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := leukocyteScoreKernel.Run(ctx, dev, a.Side, a.Side, a); err != nil {
			return err
		}
		if err := leukocyteDilateKernel.Run(ctx, dev, a.Side, a.Side, a); err != nil {
			return err
		}
		return leukocyteFlowKernel.Run(ctx, dev, a.Cells.Len(), a)
	})
}
