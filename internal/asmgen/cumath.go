package main

import "math"

// The vector forms of package cumath and internal/randconv.

func horner(x *vec, coefficients ...uint32) *vec {
	p := x.k.u32(coefficients[0])
	for _, c := range coefficients[1:] {
		p = fma(p, x, x.k.u32(c))
	}
	return p
}

// logPositive is cumath.Log for a positive normal x.
func logPositive(x *vec) *vec {
	k := x.k
	exponent := x.minus(k.u32(0x3F2AAAAB)).and(k.u32(0xFF800000))
	f := x.minus(exponent).sub(k.f32(1))
	p := horner(f, 0xBE055027, 0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0xBF000000)
	return fma(exponent.sar(23).intToFloat(), k.u32(0x3F317218), fma(f.mul(p), f, f))
}

// towardZero undoes an upward rounding of a positive result, given exact minus rounded.
func towardZero(rounded, residue *vec) *vec { return rounded.plus(rounded.k.f32(0).greater(residue)) }

// fastSincos is cumath.FastSin and FastCos for 0 < x < 400.
func fastSincos(x *vec) (sin, cos *vec) {
	k := x.k
	perRadian := k.u32(0x3E22F983)
	turns := x.mul(perRadian)
	phase := towardZero(turns, fma(x, perRadian, turns.neg())).mul(k.f32(1 << 25)).cutToInt()
	rising := phase.xor(phase.bit(23)) // the sine's place in its quadrant; the cosine's is the inverse
	squares := rising.shr(2).and(k.u32(1<<15-1)).gather("squares", 4, 0)

	unit := func(place, square, phase *vec) *vec {
		segment := place.shr(17).and(k.u32(63))
		a, bc := segment.gather("segments", 8, 0), segment.gather("segments", 8, 4)
		// B·l + C·s is never negative and fits in 32 bits.
		rest := bc.shr(16).times(place.and(k.u32(1<<17 - 1))).minus(bc.and(k.u32(0xFFFF)).times(square))
		low := a.and(k.u32(255)).shl(11).plus(rest)
		high := a.shr(8).plus(low.shr(19)).intToFloat().mul(k.f32(0x1p-18))
		low = low.and(k.u32(1<<19 - 1)).intToFloat().mul(k.f32(0x1p-37))
		sum := high.add(low)
		return towardZero(sum, low.sub(sum.sub(high))).or(phase.shr(24).shl(31))
	}
	return unit(rising, squares.and(k.u32(0xFFFF)), phase), unit(rising.not(), squares.shr(16), phase.plus(k.u32(1<<23)))
}

func uniform(word *vec) *vec {
	return fma(word.uintToFloat(), word.k.f32(0x1p-32), word.k.f32(0x1p-33))
}

// uniform64 is draw.Uniform64 of each pair of lanes. Each half of the 53 bits is
// laid into the significand of a float64, and only the last addition rounds.
func uniform64(pairs *vec) *vec {
	k := pairs.k
	wide := func(bits uint64) *vec {
		return k.perLane(func(lane int) int { return int(bits >> (lane % 2 * 32) & math.MaxUint32) })
	}
	float := func(x float64) *vec { return wide(math.Float64bits(x)) }
	shift := func(opcode string, v *vec, n int) *vec { return k.op(opcode, n, stepForm{}, v) }
	low := pairs.xor(pairs.swapPairs().shl(21)).and(wide(math.MaxUint32))
	high := k.op("VSUBPD", noImmediate, plain, shift("VPSRLQ", pairs, 32+11).or(float(0x1p31)), float(0x1p31+0.25))
	return k.op("VADDPD", noImmediate, plain, high, shift("VPSLLQ", low, 1).or(float(0.25+0x1p-54)))
}

func normals(a, b, mean *vec) (first, second *vec) {
	k := a.k
	const step = 0x1.921fb6p-30
	radius := logPositive(uniform(a)).mul(k.f32(-2)).sqrt()
	sin, cos := fastSincos(fma(b.uintToFloat(), k.f32(step), k.f32(step/2)))
	return fma(radius, sin, mean), fma(radius, cos, mean)
}

func drawRoutines() []routine {
	return []routine{
		{"uniformVectors", "turns n vectors of words into uniforms, in place.", "sineTables", "uint32", "unused", func(k *kernel) {
			k.loop(k.vectors(1), func() { k.dst(0).set(uniform(k.dst(0).get())) })
		}},
		{"uniform64Vectors", "turns n vectors of pairs of words into float64 uniforms, in place.", "sineTables", "uint32", "unused", func(k *kernel) {
			k.loop(k.vectors(1), func() { k.dst(0).set(uniform64(k.dst(0).get())) })
		}},
		{"normalVectors", "turns 2n vectors of words into normals plus a mean, in place.", "sineTables", "uint32", "meanBits", func(k *kernel) {
			k.loop(k.vectors(2), func() {
				a, b := k.dst(0).get(), k.dst(1).get()
				first, second := normals(evens(a, b), odds(a, b), k.word(0))
				k.dst(0).set(zipLow(first, second))
				k.dst(1).set(zipHigh(first, second))
			})
		}},
	}
}

func limitRoutines() []routine {
	return []routine{{"fillVectors", "sets 4n vectors to value.", "fillArgs", "uint32", "value", func(k *kernel) {
		k.stream(4, func() {
			for i := range 4 {
				k.dst(i).set(k.word(0))
			}
		})
	}}}
}
