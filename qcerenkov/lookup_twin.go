package qcerenkov

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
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

// centre is the normalized coordinate of texel i of n.
func centre(i float32, n int) float32 { return (i + 0.5) / float32(n) }

func lookupTwin[T backend.Texel](r backend.Range, a *lookupArgs[T]) {
	width, height := a.Table.Width(), a.Table.Height()
	table, vectors := newVectorTable(r.Path, &a.Table)
	tile := sampleTile{table: table}
	eachBlock(r, width, height, 4*tileValues/memview.Size[T](), func(left, right, top, bottom int) {
		for i := left; i < right && vectors; i++ {
			tile.spread(&tile.x, i-left, centre(float32(i), width))
		}
		for j := top; j < bottom; j++ {
			row, y := a.Out.Data()[j*width:][left:right], centre(float32(j), height)
			if !vectors {
				for i := range row {
					row[i] = a.Table.At(centre(float32(left+i), width), y)
				}
				continue
			}
			values := memview.As[float32](row)
			tile.y[0] = y
			for n := 1; n < len(values); n *= 2 {
				copy(tile.y[n:], tile.y[:n])
			}
			tile.sample(r.Path, a.Table.Options().Filter, values)
		}
	})
}

func sampleTwin[T backend.Texel](r backend.Range, a *sampleArgs[T]) {
	out, points := a.Out.Data()[r.Lo:r.Hi], a.Points.Data()[r.Lo:r.Hi]
	table, vectors := newVectorTable(r.Path, &a.Table)
	if !vectors {
		for i, p := range points {
			out[i] = a.Table.At(p[0], p[1])
		}
		return
	}
	tile := sampleTile{table: table}
	for len(out) > 0 {
		n := min(len(out), tileValues/int(table.channels))
		for i, p := range points[:n] {
			tile.spread(&tile.x, i, p[0])
			tile.spread(&tile.y, i, p[1])
		}
		tile.sample(r.Path, a.Table.Options().Filter, memview.As[float32](out[:n]))
		out, points = out[n:], points[n:]
	}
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
