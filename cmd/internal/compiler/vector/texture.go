package vector

import (
	"unsafe"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// sampler is cumath.Tex2D for one texture. Every mode is a number in its kernelabi.Sampling.
type sampler struct {
	*lowering
	texture *ir.Memory
}

// modes is only for the offsets of its fields.
var modes kernelabi.Sampling

const (
	infinity    = 0x7F800000
	leastNormal = 1 << 23
)

func (s sampler) mode(field uintptr, axis int) *code.Value {
	return s.emitAt(code.FrameWord, s.placeOf(s.texture)+int64(unsafe.Offsetof(kernelabi.Place{}.Sampling)+field)+4*int64(axis))
}

func (s sampler) is(field uintptr) *code.Value { return s.equal(s.mode(field, 0), s.u32(1)) }

func (s sampler) last(axis int) *code.Value { return s.mode(unsafe.Offsetof(modes.Last), axis) }

// sample gives each channel, in the lanes that are needed. It reads only within the texture, whatever the coordinates.
func (l *lowering) sample(texture *ir.Memory, needed, x, y *code.Value) (channels []*code.Value) {
	s := sampler{l, texture}
	results := make([]*code.Variable, texture.Size/4)
	for channel := range results {
		results[channel] = &code.Variable{Uniform: x.Uniform && y.Uniform}
	}
	left := s.onCurves(results, needed, x, y)
	depth := l.Depth()
	l.If(code.IfAny, code.Immediates{}, left)
	s.anywhere(results, x, y)
	l.CloseTo(depth)
	for _, result := range results {
		channels = append(channels, result.Value)
	}
	return channels
}

func (s sampler) anywhere(results []*code.Variable, x, y *code.Value) {
	u, v := s.position(x, 0), s.position(y, 1)
	for _, condition := range []*code.Op{code.IfAny, code.IfNone} {
		depth, filter := s.Depth(), s.linear
		if condition == code.IfNone {
			filter = s.point
		}
		s.If(condition, code.Immediates{}, s.is(unsafe.Offsetof(modes.Linear)))
		for channel, result := range results {
			s.Set(result, filter(u, v, channel))
		}
		s.CloseTo(depth)
	}
}

// position is in 512ths of a texel.
func (s sampler) position(x *code.Value, axis int) *code.Value {
	f, size := code.Float32, s.and(x, s.u32(signBit-1))
	x = s.keep(s.both(s.lessS(s.u32(leastNormal-1), size), s.lessS(size, s.u32(infinity+1))), x)
	lowest, highest := s.mode(unsafe.Offsetof(modes.Lowest), axis), s.mode(unsafe.Offsetof(modes.Highest), axis)
	x = s.floats(ir.F32).limit(value{low: x}, value{low: lowest}, value{low: highest}).low
	scaled := s.emit(f.Floor, s.emit(f.Mul, x, s.mode(unsafe.Offsetof(modes.Scale), 0)))
	repeats := s.emit(f.Floor, s.emit(f.Mul, scaled, s.mode(unsafe.Offsetof(modes.PerRepeat), 0)))
	fixed := s.emit(code.FloatToSigned, s.emit(f.FNMA, repeats, s.mode(unsafe.Offsetof(modes.Repeat), 0), scaled))
	return s.inTexels(fixed, axis)
}

// inTexels is fixed·factor >> shift, in two parts that each fit in 32 bits.
func (s sampler) inTexels(fixed *code.Value, axis int) *code.Value {
	shift, factor := s.mode(unsafe.Offsetof(modes.Shift), 0), s.mode(unsafe.Offsetof(modes.Factor), axis)
	high := s.shift(code.ShrS, fixed, shift)
	low := s.sub(fixed, s.shift(code.Shl, high, shift))
	return s.add(s.mul(high, factor), s.shift(code.ShrU, s.mul(low, factor), shift))
}

// texelIndex is an index that is safe to read, and the lanes where it is not the border.
type texelIndex struct{ i, present *code.Value }

func (s sampler) resolve(i *code.Value, axis int) texelIndex {
	period := s.mode(unsafe.Offsetof(modes.Period), axis)
	lastInPeriod := s.sub(period, s.u32(1))
	i = s.add(i, s.and(period, s.sar(i, 31)))
	i = s.sub(i, s.keep(s.lessS(lastInPeriod, i), period))
	i = s.choose(s.is(unsafe.Offsetof(modes.Mirror)), s.emit(code.MinS, i, s.sub(lastInPeriod, i)), i)
	inside := s.emit(code.MinS, s.emit(code.MaxS, i, s.u32(0)), s.last(axis))
	return texelIndex{inside, s.either(s.equal(inside, i), s.not(s.is(unsafe.Offsetof(modes.Border))))}
}

func (s sampler) fetch(column, row texelIndex, channel int) *code.Value {
	return s.keep(s.both(column.present, row.present), s.texel(s.add(s.startOfRow(row.i), column.i), channel))
}

func (s sampler) startOfRow(row *code.Value) *code.Value {
	return s.mul(row, s.add(s.last(0), s.u32(1)))
}

// texel takes an index that is within the texture in every lane.
func (s sampler) texel(index *code.Value, channel int) *code.Value {
	if s.texture.Size > 4 {
		index = s.shl(index, 2)
	}
	return s.Emit(code.Lookup, code.Immediates{s.placeOf(s.texture), 4 * int64(channel), 4, 2}, index)
}

// fromCentre turns a position into 256ths of a texel from the first one's centre.
func (s sampler) fromCentre(position *code.Value) *code.Value {
	return s.sar(s.sub(position, s.u32(255)), 1)
}

func (s sampler) point(u, v *code.Value, channel int) *code.Value {
	return s.fetch(s.resolve(s.sar(u, 9), 0), s.resolve(s.sar(v, 9), 1), channel)
}

// neighbours gives the two texels around a position, and the second one's share in 256ths.
func (s sampler) neighbours(position *code.Value, axis int) (first, second texelIndex, share *code.Value) {
	at := s.fromCentre(position)
	clamped := s.emit(code.MinS, s.emit(code.MaxS, at, s.u32(0)), s.shl(s.last(axis), 8))
	at = s.choose(s.is(unsafe.Offsetof(modes.Clamp)), clamped, at)
	return s.resolve(s.sar(at, 8), axis), s.resolve(s.sar(s.add(at, s.u32(255)), 8), axis), s.and(at, s.u32(255))
}

func (s sampler) linear(u, v *code.Value, channel int) *code.Value {
	i0, i1, a := s.neighbours(u, 0)
	j0, j1, b := s.neighbours(v, 1)
	w11 := s.shr(s.add(s.mul(a, b), s.u32(128)), 8)
	weights := [4]*code.Value{s.add(s.sub(s.sub(s.u32(256), b), a), w11), s.sub(a, w11), s.sub(b, w11), w11}
	texels := [4]*code.Value{s.fetch(i0, j0, channel), s.fetch(i1, j0, channel), s.fetch(i0, j1, channel), s.fetch(i1, j1, channel)}

	largest := s.and(texels[0], s.u32(signBit-1))
	for _, t := range texels[1:] {
		largest = s.emit(code.MaxS, largest, s.and(t, s.u32(signBit-1)))
	}
	return s.unlessCold(ir.F32, s.lessS(s.u32(infinity-1), largest), value{low: s.blend(texels, weights)}, func() value {
		plus, minus := s.truth(false), s.truth(false)
		for _, t := range texels {
			plus, minus = s.either(plus, s.equal(t, s.u32(infinity))), s.either(minus, s.equal(t, s.u32(signBit|infinity)))
		}
		isNaN := s.either(s.lessS(s.u32(infinity), largest), s.both(plus, minus))
		return value{low: s.choose(isNaN, s.u32(uint32(ir.F32.NaN())), s.or(s.keep(minus, s.u32(signBit)), s.u32(infinity)))}
	}).low
}

// blend is right for finite texels. Each is cut to a multiple of 2^-27 of the largest one's leading bit.
func (w *words) blend(texels, weights [4]*code.Value) *code.Value {
	f, zero := code.Float32, w.u32(0)
	top, allNegativeZeros := zero, w.truth(true)
	var exponents [4]*code.Value
	for i, t := range texels {
		exponents[i] = w.keep(w.lessS(zero, weights[i]), w.shr(w.shl(t, 1), 24))
		top = w.emit(code.MaxS, top, exponents[i])
		allNegativeZeros = w.both(allNegativeZeros, w.equal(w.shr(t, 23), w.u32(signBit>>23)))
	}
	// The sum has 37 bits, so it is kept in two parts.
	high, low := zero, zero
	for i, t := range texels {
		significand := w.shr(w.or(w.shl(t, 8), w.u32(signBit)), 4)
		cut := w.keep(w.lessS(zero, exponents[i]), w.shift(code.ShrU, significand, w.sub(top, exponents[i])))
		cut = w.sub(w.xor(cut, w.sar(t, 31)), w.sar(t, 31))
		high, low = w.add(high, w.mul(w.sar(cut, 14), weights[i])), w.add(low, w.mul(w.and(cut, w.u32(1<<14-1)), weights[i]))
	}
	big := w.emit(f.Mul, w.emit(code.SignedToFloat, w.add(high, w.shr(low, 14))), w.f32(1<<14))
	small := w.emit(code.SignedToFloat, w.and(low, w.u32(1<<14-1)))
	sum := w.emit(f.Add, big, small)
	sign, size := w.and(sum, w.u32(signBit)), w.and(sum, w.u32(signBit-1))
	excess := w.xor(w.emit(f.Sub, w.emit(f.Sub, sum, big), small), sign)

	// From the nearest float, first toward zero and then with ties away from it.
	lessHalfAStep := w.emit(f.Mul, w.emit(f.Sub, size, w.add(size, w.u32(1))), w.f32(0.5))
	rounded := w.step(code.Increment, w.emit(f.LessEqual, excess, lessHalfAStep), size)
	scale := w.shl(w.sub(top, w.u32(127+27+8)), 23)
	isKept := w.lessS(w.u32(leastNormal-2), w.add(w.towardZero(size, excess), scale))
	result := w.or(w.keep(isKept, w.emit(code.MaxS, w.add(rounded, scale), w.u32(leastNormal))), sign)
	return w.choose(w.lessS(zero, size), result, w.keep(allNegativeZeros, w.u32(signBit)))
}
