package suite

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
)

type imageArgs struct {
	In, Out      backend.Buffer[uint8]
	W, H, Radius int
}

// blur averages the pixels of a square that lie within the image.
//
//lockstep:kernel
func blur(i int, a *imageArgs) {
	x, y := i%a.W, i/a.W
	sum, count := 0, 0
	for dy := -a.Radius; dy <= a.Radius; dy++ {
		for dx := -a.Radius; dx <= a.Radius; dx++ {
			if u, v := x+dx, y+dy; u >= 0 && u < a.W && v >= 0 && v < a.H {
				sum += int(a.In.Data()[v*a.W+u])
				count++
			}
		}
	}
	a.Out.Data()[i] = uint8(sum / count)
}

func abs(x int) int { return max(x, -x) }

// sobel finds the strength of an edge.
//
//lockstep:kernel
func sobel(i int, a *imageArgs) {
	x, y := i%a.W, i/a.W
	at := func(dx, dy int) int {
		return int(a.In.Data()[min(max(y+dy, 0), a.H-1)*a.W+min(max(x+dx, 0), a.W-1)])
	}
	gx := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
	gy := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
	a.Out.Data()[i] = uint8(min(abs(gx)+abs(gy), 255))
}

// gray weighs the red, green and blue of a pixel.
//
//lockstep:kernel
func gray(i int, a *imageArgs) {
	rgb := a.In.Data()
	a.Out.Data()[i] = uint8((77*int(rgb[3*i]) + 150*int(rgb[3*i+1]) + 29*int(rgb[3*i+2])) / 256)
}

// median sorts the nine pixels around one, by insertion.
//
//lockstep:kernel
func median(i int, a *imageArgs) {
	x, y := i%a.W, i/a.W
	if x == 0 || y == 0 || x == a.W-1 || y == a.H-1 {
		return
	}
	var sorted [9]uint8
	for k := range 9 {
		pixel := a.In.Data()[(y+k/3-1)*a.W+x+k%3-1]
		j := k
		for ; j > 0 && sorted[j-1] > pixel; j-- {
			sorted[j] = sorted[j-1]
		}
		sorted[j] = pixel
	}
	a.Out.Data()[i] = sorted[4]
}

type histogramArgs struct {
	In     backend.Buffer[uint8]
	Counts backend.Buffer[uint32]
	W      int
}

// histogram counts the shades in each row.
//
//lockstep:kernel
func histogram(i int, a *histogramArgs) {
	atomic.AddUint32(&a.Counts.Data()[i/a.W*256+int(a.In.Data()[i])], 1)
}
