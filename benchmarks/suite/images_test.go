package suite

import "sync/atomic"

func (t *trial) imageSize() (w, h int) { return t.size(45, 960, 7680), t.size(9, 540, 4320) }

func setUpBlur(t *trial) {
	w, h := t.imageSize()
	radius, image, blurred := t.size(2, 2, 2), values(w*h, t.byte), make([]byte, w*h)
	use(t, blurKernel, w*h, imageArgs{in(t, image), out(t, blurred), w, h, radius})
	t.parts, t.plain = h, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range w {
				sum, count := 0, 0
				for dy := -radius; dy <= radius; dy++ {
					for dx := -radius; dx <= radius; dx++ {
						if u, v := x+dx, y+dy; u >= 0 && u < w && v >= 0 && v < h {
							sum += int(image[v*w+u])
							count++
						}
					}
				}
				blurred[y*w+x] = uint8(sum / count)
			}
		}
	}
}

func setUpSobel(t *trial) {
	w, h := t.imageSize()
	image, edges := values(w*h, t.byte), make([]byte, w*h)
	use(t, sobelKernel, w*h, imageArgs{In: in(t, image), Out: out(t, edges), W: w, H: h})
	t.parts, t.plain = h, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for x := range w {
				at := func(dx, dy int) int { return int(image[min(max(y+dy, 0), h-1)*w+min(max(x+dx, 0), w-1)]) }
				gx := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
				gy := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
				edges[y*w+x] = uint8(min(abs(gx)+abs(gy), 255))
			}
		}
	}
}

func setUpGray(t *trial) {
	w, h := t.imageSize()
	rgb, shades := values(3*w*h, t.byte), make([]byte, w*h)
	use(t, grayKernel, w*h, imageArgs{In: in(t, rgb), Out: out(t, shades)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			shades[i] = uint8((77*int(rgb[3*i]) + 150*int(rgb[3*i+1]) + 29*int(rgb[3*i+2])) / 256)
		}
	}
}

func setUpMedian(t *trial) {
	w, h := t.imageSize()
	h /= t.size(1, 4, 1)
	image, smooth := values(w*h, t.byte), make([]byte, w*h)
	use(t, medianKernel, w*h, imageArgs{In: in(t, image), Out: out(t, smooth), W: w, H: h})
	t.parts, t.plain = h-2, func(lo, hi int) {
		for y := lo + 1; y <= hi; y++ {
			for x := 1; x < w-1; x++ {
				var sorted [9]uint8
				for k := range 9 {
					pixel := image[(y+k/3-1)*w+x+k%3-1]
					j := k
					for ; j > 0 && sorted[j-1] > pixel; j-- {
						sorted[j] = sorted[j-1]
					}
					sorted[j] = pixel
				}
				smooth[y*w+x] = sorted[4]
			}
		}
	}
}

func setUpHistogram(t *trial) {
	w, h := t.imageSize()
	image, counts := values(w*h, t.byte), make([]uint32, 256*h)
	use(t, histogramKernel, w*h, histogramArgs{in(t, image), out(t, counts), w})
	t.parts, t.plain = h, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			for _, shade := range image[y*w : (y+1)*w] {
				atomic.AddUint32(&counts[y*256+int(shade)], 1)
			}
		}
	}
}
