// The inputs of heartwall, and the same job in plain Go.

package programs

import (
	"context"
	"math"
)

func setUpHeartwall(t *trial) {
	side := t.size("side", 48, 256, 1024)
	points := t.size("points", 2, 32, 4096)
	frames := t.size("frames", 3, 6, 33)
	film := heartwallFilm(t, side, frames)
	// A template stays within the frame, though its search window may not.
	const margin = heartwallRadius + heartwallReach
	starts := values(2*points, func() int32 { return int32(margin + t.IntN(side-2*margin)) })
	places := make([]int32, 2*points)
	moves := make([]int32, 2*points*(frames-1))
	scores := make([]float32, points*(frames-1))

	a := heartwallArgs{
		Film:   in(t, "film", film),
		Places: out(t, "places", places, 0),
		Moves:  out(t, "moves", moves, 0),
		Scores: out(t, "scores", scores, 3e-7),
		Side:   side,
		Points: points,
		Frames: frames,
	}
	startsOnDevice := in(t, "starts", starts)
	t.run = func(ctx context.Context) error { return heartwallTrack(ctx, t.dev, startsOnDevice, a) }
	t.plain = func() {
		copy(places, starts)
		for frame := range frames - 1 {
			from, to := film[frame*side*side:], film[(frame+1)*side*side:]
			for point := range points {
				place, at := places[2*point:], frame*points+point
				moveX, moveY, score := heartwallPlainMove(from, to, side, int(place[0]), int(place[1]))
				moves[2*at], moves[2*at+1], scores[at] = moveX, moveY, score
				place[0] += moveX
				place[1] += moveY
			}
		}
	}
}

// heartwallFilm shows a speckled tissue that shakes, with new noise in each frame.
// The true move has a far better score than any other, so the winner does not depend on rounding.
func heartwallFilm(t *trial, side, frames int) []uint8 {
	tissueSide := side + heartwallReach
	tissue := values(tissueSide*tissueSide, func() uint8 { return uint8(t.Uint32N(224)) })
	film := make([]uint8, 0, frames*side*side)
	for range frames {
		left, top := t.IntN(heartwallReach+1), t.IntN(heartwallReach+1)
		for y := range side {
			for _, shade := range tissue[(top+y)*tissueSide+left:][:side] {
				film = append(film, shade+uint8(t.Uint32N(32)))
			}
		}
	}
	return film
}

// heartwallPlainCut fills a square patch with the pixels around a place in a frame.
func heartwallPlainCut(patch []float32, radius int, frame []uint8, side, centreX, centreY int) {
	k := 0
	for y := centreY - radius; y <= centreY+radius; y++ {
		row := frame[min(max(y, 0), side-1)*side:]
		for x := centreX - radius; x <= centreX+radius; x++ {
			patch[k] = float32(row[min(max(x, 0), side-1)]) - heartwallGrey
			k++
		}
	}
}

func heartwallPlainMove(from, to []uint8, side, x, y int) (moveX, moveY int32, best float32) {
	var template [heartwallTemplateArea]float32
	var window [heartwallWindowSide * heartwallWindowSide]float32
	heartwallPlainCut(template[:], heartwallRadius, from, side, x, y)
	heartwallPlainCut(window[:], heartwallRadius+heartwallReach, to, side, x, y)
	var templateSum, templateSquares float32
	for _, pixel := range template {
		templateSum += pixel
		templateSquares += pixel * pixel
	}
	templateMean := templateSum / heartwallTemplateArea
	templateSpread := templateSquares - templateMean*templateSum

	best = float32(math.Inf(-1))
	for shiftY := range heartwallSearchSide {
		for shiftX := range heartwallSearchSide {
			var sum, squares, products, score float32
			for row := range heartwallTemplateSide {
				templateRow := template[row*heartwallTemplateSide:][:heartwallTemplateSide]
				windowRow := window[(shiftY+row)*heartwallWindowSide+shiftX:][:heartwallTemplateSide]
				for k, pixel := range windowRow {
					sum += pixel
					squares += pixel * pixel
					products += pixel * templateRow[k]
				}
			}
			if spreads := templateSpread * (squares - sum*sum/heartwallTemplateArea); spreads > 0 {
				score = (products - templateMean*sum) / float32(math.Sqrt(float64(spreads)))
			}
			if score > best {
				moveX, moveY, best = int32(shiftX-heartwallReach), int32(shiftY-heartwallReach), score
			}
		}
	}
	return moveX, moveY, best
}
