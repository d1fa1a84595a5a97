package cumath

import (
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/internal/gpumodel/texunit"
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
	precision := texunit.Precision(width, height)
	u, v := s.position(x, width, precision), s.position(y, height, precision)
	fetch := func(i, j int) (border T) {
		if i < 0 || j < 0 {
			return border
		}
		return texels[j*width+i]
	}
	if s.Filter == Point {
		return fetch(s.Address.resolve(u>>9, width), s.Address.resolve(v>>9, height))
	}

	i0, i1, a := s.Address.neighbours(u, width)
	j0, j1, b := s.Address.neighbours(v, height)
	bits := func(texel *T, c uintptr) uint32 { return math.Float32bits(*channel(texel, c)) }
	t00, t10, t01, t11 := fetch(i0, j0), fetch(i1, j0), fetch(i0, j1), fetch(i1, j1)
	for c := range unsafe.Sizeof(out) / 4 {
		*channel(&out, c) = fromBits(blend(bits(&t00, c), bits(&t10, c), bits(&t01, c), bits(&t11, c), a, b))
	}
	return out
}

// channel is known to lockstep-gen, which has no unsafe pointers of its own.
func channel[T Texel](texel *T, c uintptr) *float32 {
	return (*float32)(unsafe.Add(unsafe.Pointer(texel), 4*c))
}

// position is a coordinate on an axis of size n, in 512ths of a texel, rounded down.
func (s Sampler) position(x float32, n int, precision uint) int {
	const farOutside = 1 << 20
	repeats := s.Address == Wrap || s.Address == Mirror
	switch size := Abs(x); {
	case size >= 0x1p-126 && size <= farOutside:
	case !(size > farOutside) || repeats && size >= 1<<24: // from 2^24 on, every float is even
		return 0
	case !repeats:
		x = fromBits(math.Float32bits(x)&signBit | math.Float32bits(farOutside))
	}
	if !s.Normalized {
		return floor(x * 512)
	}
	fixed := floor(x * fromBits(uint32(127+precision)<<23))
	if repeats {
		fixed &= 2<<(precision&31) - 1
	}
	return fixed * n >> ((precision - 9) & 31)
}

func floor(x float32) int {
	i := int(x)
	if float32(i) > x {
		i--
	}
	return i
}

// neighbours gives the two texels around a position, and the second one's share
// in 256ths. With no share the hardware does not fetch the second texel, which
// is the same as fetching the first one twice.
func (a Address) neighbours(position, n int) (first, second int, share int64) {
	k := (position+1)>>1 - 128
	if a == Clamp {
		k = min(max(k, 0), 256*(n-1))
	}
	return a.resolve(k>>8, n), a.resolve((k+255)>>8, n), int64(k & 255)
}

// resolve maps an index into the texture, or to -1 for the border.
func (a Address) resolve(i, n int) int {
	if uint(i) < uint(n) {
		return i
	}
	return a.resolveOutside(i, n)
}

func (a Address) resolveOutside(i, n int) int {
	switch a {
	case Clamp:
		return min(max(i, 0), n-1)
	case Wrap:
		return (i%n + n) % n
	case Mirror:
		m := (i%(2*n) + 2*n) % (2 * n)
		return min(m, 2*n-1-m)
	}
	return -1
}

// blend filters one channel, given the shares of the second column and row.
// The texels and the result are float32 bits.
func blend(t00, t10, t01, t11 uint32, a, b int64) uint32 {
	if max(t00<<1, t10<<1, t01<<1, t11<<1) >= infBits<<1 {
		return blendNonFinite(&[4]uint32{t00, t10, t01, t11})
	}
	w11 := (a*b + 128) >> 8
	w00, w10, w01 := 256-a-b+w11, a-w11, b-w11
	// counted is zero for a texel of no weight, and for a subnormal.
	counted := func(t uint32, weight int64) uint32 { return t & uint32(-weight>>63) & uint32(-int32(t&infBits)>>31) }
	c00, c10, c01, c11 := counted(t00, w00), counted(t10, w10), counted(t01, w01), counted(t11, w11)

	// Each texel is cut to a multiple of 2^-27 of the largest one's leading bit.
	top := max(c00<<1, c10<<1, c01<<1, c11<<1) >> 24
	perUnit := math.Float64frombits(uint64(1023+127+27-top) << 52)
	cut := func(t uint32) int64 { return int64(float64(fromBits(t)) * perUnit) }
	sum := cut(c00)*w00 + cut(c10)*w10 + cut(c01)*w01 + cut(c11)*w11
	if sum == 0 {
		if (t00|t10|t01|t11)&infBits == 0 {
			return t00 & t10 & t01 & t11 & signBit
		}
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
