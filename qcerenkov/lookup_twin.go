package qcerenkov

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/texvector"
)

// eachBlock visits the strips as rectangles at most widest texels wide.
func eachBlock(r backend.Range, width, height, widest int, visit func(left, right, top, bottom int)) {
	for strip := r.Lo; strip < r.Hi; {
		left, top := strip%width, strip/width*stripRows
		right := min(width, left+r.Hi-strip, left+widest)
		visit(left, right, top, min(top+stripRows, height))
		strip += right - left
	}
}

func lookupTwin[T backend.Texel](r backend.Range, a *lookupArgs[T]) {
	width, height := a.Table.Width(), a.Table.Height()
	table, vectors := texvector.NewTable(r.Path, &a.Table)
	var tile texvector.Tile
	tile.SetTable(table)
	eachBlock(r, width, height, texvector.Capacity(memview.Size[T]()), func(left, right, top, bottom int) {
		for i := left; i < right && vectors; i++ {
			tile.SetX(i-left, centre(float32(i), width))
		}
		for j := top; j < bottom; j++ {
			row, y := a.Out.Data()[j*width:][left:right], centre(float32(j), height)
			if !vectors {
				for i := range row {
					row[i] = a.Table.At(centre(float32(left+i), width), y)
				}
				continue
			}
			tile.SetRow(len(row), y)
			tile.Sample(r.Path, a.Table.Options().Filter, memview.As[float32](row))
		}
	})
}

func checkTwin(r backend.Range, a *checkArgs) {
	width := int(a.Width)
	eachBlock(r, width, int(a.Height), width, func(left, right, top, bottom int) {
		for j := top; j < bottom; j++ {
			row := a.Out.Data()[j*width:][left:right]
			for i := range row {
				row[i][0], row[i][1] = uint32(left+i), uint32(j)
			}
		}
	})
}
