package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
)

// Most textures with the linear filter are tables of curves, one to a row. A sample then lies on a
// row, away from the edges, between two texels that have one sign and one exponent. No address mode
// matters there, and the filter is a plain interpolation of the texels' bits, in a quarter of the instructions.

// onCurves sets the results if all the needed lanes are like that. It gives some of the others, or no lanes.
func (s sampler) onCurves(results []*code.Variable, needed, x, y *code.Value) *code.Value {
	v, isInsideY := s.inside(y, 1)
	isOnRow := s.both(s.is(unsafe.Offsetof(modes.Linear)), s.equal(s.and(v, s.u32(255)), s.u32(0)))
	left := &code.Variable{Class: code.Mask, Value: s.butNot(needed, s.both(isInsideY, isOnRow))}

	depth := s.Depth()
	s.If(code.IfNone, code.Immediates{}, left.Value)
	u, isInsideX := s.inside(x, 0)
	isInside := s.both(isInsideX, isInsideY)
	share := s.and(u, s.u32(255))
	first := s.keep(isInside, s.add(s.startOfRow(s.shr(v, 8)), s.shr(u, 8)))
	second := s.step(code.Increment, s.both(isInside, s.lessS(s.u32(0), share)), first)
	isPlain := isInside
	for channel, result := range results {
		from, to := s.texel(first, channel), s.texel(second, channel)
		isNormal := s.lessU(s.sub(s.and(from, s.u32(infinity)), s.u32(leastNormal)), s.u32(infinity-leastNormal))
		isPlain = s.both(isPlain, s.both(isNormal, s.equal(s.shr(s.xor(from, to), fractionBits), s.u32(0))))
		s.Set(result, s.add(from, s.sar(s.add(s.mul(s.sub(to, from), share), s.u32(128)), 8)))
	}
	s.Set(left, s.butNot(needed, isPlain))
	s.CloseTo(depth)
	return left.Value
}

// inside gives 256ths of a texel from the first one's centre, which is right in the lanes that lie from there to the last one's.
func (s sampler) inside(x *code.Value, axis int) (at, isInside *code.Value) {
	isNormalized := s.lessS(s.u32(0), s.mode(unsafe.Offsetof(modes.Shift), 0))
	end := s.choose(isNormalized, s.f32(1), s.emit(code.SignedToFloat, s.add(s.last(axis), s.u32(1))))
	fixed := s.emit(code.FloatToSigned, s.emit(code.Float32.Mul, x, s.mode(unsafe.Offsetof(modes.Scale), 0)))
	at = s.fromCentre(s.inTexels(fixed, axis))
	// As unsigned words, negative floats and NaNs come after all the others.
	return at, s.both(s.lessU(x, end), s.lessU(at, s.add(s.shl(s.last(axis), 8), s.u32(1))))
}
