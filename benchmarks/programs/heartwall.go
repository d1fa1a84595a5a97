// heartwall follows points through a film. The square of pixels around a point in one frame is its template.
// In the next frame the point moves to the place nearby that has the greatest normalized cross-correlation with that.

package programs

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
	"github.com/lockstep/lockstep/reduce"
)

const (
	heartwallRadius = 10 // of a template
	heartwallReach  = 7  // the furthest that a point moves along an axis, from one frame to the next

	heartwallTemplateSide = 2*heartwallRadius + 1
	heartwallTemplateArea = heartwallTemplateSide * heartwallTemplateSide
	heartwallSearchSide   = 2*heartwallReach + 1
	heartwallShifts       = heartwallSearchSide * heartwallSearchSide
	heartwallWindowSide   = heartwallTemplateSide + 2*heartwallReach

	heartwallThreads = 256 // at least one for each shift

	// heartwallGrey is taken from each pixel. That keeps the sums of products over a template exact in float32.
	heartwallGrey = 128
)

type heartwallArgs struct {
	Film   backend.Buffer[uint8]   // square frames, in rows
	Places backend.Buffer[int32]   // the x and y of each point, which move with it
	Moves  backend.Buffer[int32]   // the x and y by which each point moves, for each frame but the last
	Scores backend.Buffer[float32] // the correlation of each of those moves

	Side, Points, Frames int
	Frame                int // the one that the points move from
}

// pixel repeats the edges of a frame beyond them.
func (a *heartwallArgs) pixel(frame, x, y int) int32 {
	x = min(max(x, 0), a.Side-1)
	y = min(max(y, 0), a.Side-1)
	return int32(a.Film.Data()[(frame*a.Side+y)*a.Side+x]) - heartwallGrey
}

// heartwallMove moves one point on to the next frame. Each t scores one shift of the template within the search window.
//
//lockstep:kernel
func heartwallMove(point int, a *heartwallArgs) {
	place := a.Places.Data()[2*point:]
	left, top := int(place[0])-heartwallRadius, int(place[1])-heartwallRadius

	var template [heartwallTemplateSide][heartwallTemplateSide]float32
	var window [heartwallWindowSide][heartwallWindowSide]float32
	var templateSum, templateSquares int32
	backend.Together(heartwallThreads, func(t int) {
		var sum, squares int32
		for k := t; k < heartwallTemplateArea; k += heartwallThreads {
			x, y := k%heartwallTemplateSide, k/heartwallTemplateSide
			pixel := a.pixel(a.Frame, left+x, top+y)
			template[y][x] = float32(pixel)
			sum += pixel
			squares += pixel * pixel
		}
		atomic.AddInt32(&templateSum, sum)
		atomic.AddInt32(&templateSquares, squares)
		for k := t; k < heartwallWindowSide*heartwallWindowSide; k += heartwallThreads {
			x, y := k%heartwallWindowSide, k/heartwallWindowSide
			window[y][x] = float32(a.pixel(a.Frame+1, left-heartwallReach+x, top-heartwallReach+y))
		}
	})
	templateMean := float32(templateSum) / heartwallTemplateArea
	templateSpread := float32(templateSquares) - templateMean*float32(templateSum)

	var scores [heartwallShifts]float32
	best := float32(math.Inf(-1))
	backend.Together(heartwallShifts, func(t int) {
		shiftX, shiftY := t%heartwallSearchSide, t/heartwallSearchSide
		var sum, squares, products float32
		for y := range heartwallTemplateSide {
			for x := range heartwallTemplateSide {
				pixel := window[shiftY+y][shiftX+x]
				sum += pixel
				squares += pixel * pixel
				products += pixel * template[y][x]
			}
		}
		// A patch of one shade has no spread, and keeps a score of 0.
		if spreads := templateSpread * (squares - sum*sum/heartwallTemplateArea); spreads > 0 {
			scores[t] = (products - templateMean*sum) * kmath.Rsqrt(spreads)
		}
		reduce.AtomicMax(&best, scores[t])
	})

	// Of shifts with equal scores, the first wins.
	winner := int32(heartwallShifts)
	backend.Together(heartwallShifts, func(t int) {
		if scores[t] == best {
			reduce.AtomicMin(&winner, int32(t))
		}
	})

	moveX := winner%heartwallSearchSide - heartwallReach
	moveY := winner/heartwallSearchSide - heartwallReach
	at := a.Frame*a.Points + point
	a.Moves.Data()[2*at] = moveX
	a.Moves.Data()[2*at+1] = moveY
	a.Scores.Data()[at] = best
	place[0] += moveX
	place[1] += moveY
}

// heartwallTrack follows the points from where they start in the first frame to the last.
func heartwallTrack(ctx context.Context, dev backend.Device, starts backend.Buffer[int32], a heartwallArgs) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, a.Places, starts); err != nil {
			return err
		}
		for a.Frame = range a.Frames - 1 {
			if err := heartwallMoveKernel.Run(ctx, dev, a.Points, a); err != nil {
				return err
			}
		}
		return nil
	})
}
