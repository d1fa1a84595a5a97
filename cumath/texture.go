package cumath

import (
	"math"
	"unsafe"
)

// Texel is a float or a float4.
type Texel interface{ float32 | [4]float32 }

// Filter says how a texture is read between texel centres.
type Filter int

// The filters, numbered as in CUDA.
const (
	Point Filter = iota
	Linear
)

// Address says what lies beyond a texture's edge.
type Address int

// The address modes, numbered as in CUDA. Wrap and Mirror act as Clamp unless
// coordinates are normalized.
const (
	Wrap Address = iota
	Clamp
	Mirror
	Border
)

// Sampler says how a texture is sampled. Address holds for both axes.
type Sampler struct {
	Filter     Filter
	Address    Address
	Normalized bool // coordinates run from 0 to 1, not from 0 to the size
}

// Tex2D is tex2D on a CUDA array of height rows of width texels. It gives zero
// if texels is too short for that size.
func Tex2D[T Texel](texels []T, width, height int, s Sampler, x, y float32) (out T) {
	if width < 1 || height < 1 || len(texels) < width*height {
		return out
	}
	if !s.Normalized && s.Address != Border {
		s.Address = Clamp
	}
	precision := 0x1p21
	if side := max(width, height); side > 65536 {
		precision = 0x1p23
	} else if side > 8192 {
		precision = 0x1p22
	}
	i0, i1, a := s.locate(x, width, precision)
	j0, j1, b := s.locate(y, height, precision)
	fetch := func(i, j int) (texel T) {
		if i >= 0 && j >= 0 {
			texel = texels[j*width+i]
		}
		return texel
	}
	if s.Filter == Point {
		return fetch(i0, j0)
	}

	corners := [4]T{fetch(i0, j0), fetch(i1, j0), fetch(i0, j1), fetch(i1, j1)}
	w := (a*b + 128) >> 8
	weights := [4]int64{256 - a - b + w, a - w, b - w, w}
	channels := int(unsafe.Sizeof(out) / 4)
	in := unsafe.Slice((*uint32)(unsafe.Pointer(&corners)), 4*channels)
	result := unsafe.Slice((*uint32)(unsafe.Pointer(&out)), channels)
	for c := range result {
		result[c] = blend(&[4]uint32{in[c], in[channels+c], in[2*channels+c], in[3*channels+c]}, &weights)
	}
	return out
}

// locate gives the two texels of an axis of size n, and the second one's share
// in 256ths. With no share the hardware does not fetch the second texel, which
// is the same as fetching the first one twice. An index in the border is -1.
func (s Sampler) locate(x float32, n int, precision float64) (first, second int, share int64) {
	u := float64(x)
	repeats := s.Address == Wrap || s.Address == Mirror
	if !(Abs(x) >= 0x1p-126) || repeats && Abs(x) >= 1<<24 { // from 2^24 on, every float is even
		u = 0
	}
	if s.Normalized {
		u = math.Floor(u*precision) / precision
		if repeats {
			u -= 2 * math.Floor(u/2)
		}
		u *= float64(n)
	}
	const farOutside = 1 << 30
	if math.Abs(u) > farOutside {
		u = math.Copysign(farOutside, u)
	}
	if s.Filter == Point {
		return s.Address.resolve(int(math.Floor(u)), n), 0, 0
	}
	k := (int64(math.Floor(512*u))+1)>>1 - 128
	if s.Address == Clamp {
		k = min(max(k, 0), 256*int64(n-1))
	}
	first = s.Address.resolve(int(k>>8), n)
	if k&255 == 0 {
		return first, first, 0
	}
	return first, s.Address.resolve(int(k>>8)+1, n), k & 255
}

func (a Address) resolve(i, n int) int {
	switch {
	case 0 <= i && i < n:
		return i
	case a == Clamp:
		return min(max(i, 0), n-1)
	case a == Wrap:
		return (i%n + n) % n
	case a == Mirror:
		m := (i%(2*n) + 2*n) % (2 * n)
		return min(m, 2*n-1-m)
	}
	return -1
}

// blend filters one channel. The texels and the result are float32 bits.
func blend(texels *[4]uint32, weights *[4]int64) uint32 {
	var top uint32 // the largest exponent field that carries weight
	allNegativeZero := true
	for i, t := range texels {
		exponent := t >> 23 & 0xFF
		if exponent == 0xFF {
			return blendNonFinite(texels)
		}
		if weights[i] != 0 {
			top = max(top, exponent)
		}
		allNegativeZero = allNegativeZero && t>>23 == 0x100
	}
	if allNegativeZero {
		return signBit
	}
	var sum int64 // in units of 2^-27 of the largest texel's leading bit
	for i, t := range texels {
		if exponent := t >> 23 & 0xFF; exponent != 0 && weights[i] != 0 {
			term := int64((t&(1<<23-1)|1<<23)<<4>>(top-exponent)) * weights[i]
			if t&signBit != 0 {
				term = -term
			}
			sum += term
		}
	}
	if sum == 0 {
		return 0
	}
	// The sum is exact as a float64, where adding half a unit and cutting rounds ties away from zero.
	wide := math.Float64bits(float64(sum))
	sign := uint32(wide>>32) & signBit
	halves := int64(wide&^(1<<63)>>28) + (int64(top)-1023-27-8)<<24
	// Just below 2^-126 the hardware rounds as for a subnormal, a bit earlier, before it flushes to zero.
	if halves < 1<<24-2 {
		return sign
	}
	return sign | uint32(max((halves+1)>>1, 1<<23))
}

func blendNonFinite(texels *[4]uint32) (infinity uint32) {
	for _, t := range texels {
		if t&infBits != infBits {
			continue
		}
		if t&^signBit != infBits || infinity != 0 && infinity != t {
			return nanBits
		}
		infinity = t
	}
	return infinity
}
