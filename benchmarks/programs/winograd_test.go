package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpWinograd(t *trial) {
	images := t.size("images", 2, 2, 20)
	side := t.size("side", 16, 512, 1024)
	layers := t.size("layers", 3, 12, 24)
	pixels := values(images*side*side, func() float32 { return 2*t.Float32() - 1 })
	// The filters are near the identity, so that the images neither fade nor grow much along the chain.
	filters := values(layers, func() (g [3][3]float32) {
		for k := range 9 {
			g[k/3][k%3] = 0.2 * (t.Float32() - 0.5)
		}
		g[1][1] += 1
		return g
	})
	lastSide := side - 2*layers
	result := make([]float32, images*lastSide*lastSide)

	job := winogradJob{
		Images:   images,
		Side:     side,
		In:       in(t, "pixels", pixels),
		Out:      out(t, "result", result, 1e-6),
		Filters:  in(t, "filters", filters),
		Prepared: Must(backend.Alloc[[4][4]float32](t.dev, "prepared", layers)),
	}
	t.own(job.Prepared)
	for k := range job.Between {
		job.Between[k] = Must(backend.Alloc[float32](t.dev, "between", len(pixels)))
		t.own(job.Between[k])
	}
	t.run = func(ctx context.Context) error { return winogradRun(ctx, t.dev, job) }

	between := [2][]float32{make([]float32, side*side), make([]float32, side*side)}
	t.plain = func() {
		// An image goes through all the layers while it is in the cache.
		for image := range images {
			from := pixels[image*side*side:]
			for layer := range filters {
				to := between[layer%2]
				if layer == layers-1 {
					to = result[image*lastSide*lastSide:]
				}
				winogradPlainLayer(to, from, side-2*layer, &filters[layer])
				from = to
			}
		}
	}
}

// winogradPlainLayer filters one image of the given side.
func winogradPlainLayer(to, from []float32, side int, g *[3][3]float32) {
	c0 := winogradG(g[0][0], g[1][0], g[2][0])
	c1 := winogradG(g[0][1], g[1][1], g[2][1])
	c2 := winogradG(g[0][2], g[1][2], g[2][2])
	var u [4][4]float32
	for i := range u {
		u[i] = winogradG(c0[i], c1[i], c2[i])
	}

	// row multiplies one row of Bᵀ·d by B, then by the filter, and then by A.
	row := func(u *[4]float32, d0, d1, d2, d3 float32) (float32, float32) {
		return winogradA(u[0]*(d0-d2), u[1]*(d1+d2), u[2]*(d2-d1), u[3]*(d1-d3))
	}
	outSide := side - 2
	for y := 0; y < outSide; y += 2 {
		in0 := from[y*side:][:side]
		in1 := from[(y+1)*side:][:side]
		in2 := from[(y+2)*side:][:side]
		in3 := from[(y+3)*side:][:side]
		top := to[y*outSide:][:outSide]
		bottom := to[(y+1)*outSide:][:outSide]
		for x := 0; x < outSide; x += 2 {
			a, b, c, d := in0[x:x+4], in1[x:x+4], in2[x:x+4], in3[x:x+4]
			left0, right0 := row(&u[0], a[0]-c[0], a[1]-c[1], a[2]-c[2], a[3]-c[3])
			left1, right1 := row(&u[1], b[0]+c[0], b[1]+c[1], b[2]+c[2], b[3]+c[3])
			left2, right2 := row(&u[2], c[0]-b[0], c[1]-b[1], c[2]-b[2], c[3]-b[3])
			left3, right3 := row(&u[3], b[0]-d[0], b[1]-d[1], b[2]-d[2], b[3]-d[3])
			top[x], bottom[x] = winogradA(left0, left1, left2, left3)
			top[x+1], bottom[x+1] = winogradA(right0, right1, right2, right3)
		}
	}
}
