// Winograd passes square images through a chain of 3 by 3 filters, by Winograd's minimal filtering F(2x2, 3x3).
//
// A layer applies one filter g to every image: out[y][x] is the sum of g[i][j]·in[y+i][x+j]. There is no padding, so each layer takes 2 off the side.
// A tile is 2 by 2 pixels of the result, and its patch d is the 4 by 4 pixels that it depends on. The tile is Aᵀ·((G·g·Gᵀ) ⊙ (Bᵀ·d·B))·A,
// where ⊙ multiplies element by element. That takes 16 products in place of 36, since A and B hold only 0, 1 and −1.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
)

// winogradG multiplies a vector by G.
func winogradG(g0, g1, g2 float32) [4]float32 {
	return [4]float32{g0, (g0 + g1 + g2) / 2, (g0 - g1 + g2) / 2, g2}
}

// winogradB multiplies a vector by Bᵀ.
func winogradB(d0, d1, d2, d3 float32) [4]float32 {
	return [4]float32{d0 - d2, d1 + d2, d2 - d1, d1 - d3}
}

// winogradA multiplies a vector by Aᵀ.
func winogradA(m0, m1, m2, m3 float32) (float32, float32) {
	return m0 + m1 + m2, m1 - m2 - m3
}

type winogradPrepareArgs struct {
	Filters  backend.Buffer[[3][3]float32]
	Prepared backend.Buffer[[4][4]float32]
}

// winogradPrepare finds G·g·Gᵀ for the filter of one layer.
//
//lockstep:kernel portable
func winogradPrepare(layer int, a *winogradPrepareArgs) {
	g := a.Filters.Data()[layer]
	var columns [3][4]float32
	for j := range columns {
		columns[j] = winogradG(g[0][j], g[1][j], g[2][j])
	}
	for i := range 4 {
		a.Prepared.Data()[layer][i] = winogradG(columns[0][i], columns[1][i], columns[2][i])
	}
}

type winogradTileArgs struct {
	In, Out  backend.Buffer[float32]
	Prepared backend.Buffer[[4][4]float32]
	Layer    int
	Side     int // of an image in In
}

// winogradTile makes one tile of one image.
//
//lockstep:kernel
func winogradTile(x, y, image int, a *winogradTileArgs) {
	patch := a.In.Data()[(image*a.Side+2*y)*a.Side+2*x:]
	filter := &a.Prepared.Data()[a.Layer]

	var rows [4][4]float32 // d·B
	for i := range rows {
		d := patch[i*a.Side:][:4]
		rows[i] = winogradB(d[0], d[1], d[2], d[3])
	}

	// Each column is multiplied by Bᵀ, then by the filter, and then by Aᵀ.
	var top, bottom [4]float32
	for j := range 4 {
		v := winogradB(rows[0][j], rows[1][j], rows[2][j], rows[3][j])
		for i := range v {
			v[i] *= filter[i][j]
		}
		top[j], bottom[j] = winogradA(v[0], v[1], v[2], v[3])
	}

	side := a.Side - 2
	tile := a.Out.Data()[(image*side+2*y)*side+2*x:]
	tile[0], tile[1] = winogradA(top[0], top[1], top[2], top[3])
	tile[side], tile[side+1] = winogradA(bottom[0], bottom[1], bottom[2], bottom[3])
}

type winogradJob struct {
	Images, Side int // Side is even, and is that of the images in In
	In, Out      backend.Buffer[float32]
	Filters      backend.Buffer[[3][3]float32] // one for each layer

	// Room to work in.
	Prepared backend.Buffer[[4][4]float32] // as long as Filters
	Between  [2]backend.Buffer[float32]    // each as long as In
}

// winogradRun leaves the result of the last layer in job.Out.
func winogradRun(ctx context.Context, dev backend.Device, job winogradJob) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		layers := job.Filters.Len()
		if err := winogradPrepareKernel.Run(ctx, dev, layers, winogradPrepareArgs{job.Filters, job.Prepared}); err != nil {
			return err
		}
		a := winogradTileArgs{In: job.In, Prepared: job.Prepared, Side: job.Side}
		for a.Layer = range layers {
			a.Out = job.Between[a.Layer%2]
			if a.Layer == layers-1 {
				a.Out = job.Out
			}
			tiles := (a.Side - 2) / 2
			if err := winogradTileKernel.Run(ctx, dev, tiles, tiles, job.Images, a); err != nil {
				return err
			}
			a.In = a.Out
			a.Side -= 2
		}
		return nil
	})
}
