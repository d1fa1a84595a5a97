package qcerenkov

import (
	"github.com/lockstep/lockstep/backend"
)

// eachBlock visits the strips as rectangles.
func eachBlock(r backend.Range, width, height int, visit func(left, right, top, bottom int)) {
	for strip := r.Lo; strip < r.Hi; {
		left, top := strip%width, strip/width*stripRows
		right := min(width, left+r.Hi-strip)
		visit(left, right, top, min(top+stripRows, height))
		strip += right - left
	}
}

func lookupTwin[T backend.Texel](row *backend.Twin[rowArgs[T]]) func(backend.Range, *lookupArgs[T]) {
	return func(r backend.Range, a *lookupArgs[T]) {
		width, height := a.Table.Width(), a.Table.Height()
		eachBlock(r, width, height, func(left, right, top, bottom int) {
			for j := top; j < bottom; j++ {
				row.Do(backend.Range{Lo: left, Hi: right, Path: r.Path}, &rowArgs[T]{a.Out.Data()[j*width:], a.Table, centre(float32(j), height)})
			}
		})
	}
}

// rowArgs is one row of the look-up, whose items are the columns.
type rowArgs[T backend.Texel] struct {
	Out   []T
	Table backend.Texture[T]
	Y     float32
}

func (a *rowArgs[T]) lookUp(i int) {
	a.Out[i] = a.Table.At(centre(float32(int32(i)), a.Table.Width()), a.Y)
}

//lockstep:kernel cpu
func lookUpOne(i int, a *rowArgs[float32]) { a.lookUp(i) }

//lockstep:kernel cpu
func lookUpFour(i int, a *rowArgs[[4]float32]) { a.lookUp(i) }
