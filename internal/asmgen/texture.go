package main

import "github.com/mmcloughlin/avo/operand"

// The vector form of cumath.Tex2D. The arguments have a field `table`, in
// which every mode is a number or a mask, so one routine serves them all.

func tableArg(k *kernel, name string, axis int) *vec { return k.arg("table+vectorTable_"+name, axis) }

// texturePosition is in 512ths of a texel.
func texturePosition(x *vec, axis int) *vec {
	k := x.k
	size := x.abs()
	x = x.and(size.intGreater(k.u32(0x007FFFFF))).and(k.u32(0x7F800001).intGreater(size))
	scaled := x.max(tableArg(k, "lowest", axis)).min(tableArg(k, "highest", axis)).mul(tableArg(k, "scale", 0)).floor()
	fixed := fma(scaled.mul(tableArg(k, "perRepeat", 0)).floor(), tableArg(k, "repeat", 0).neg(), scaled).cutToInt()
	// fixed·factor >> shift, in two parts that each fit in 32 bits.
	shift, factor := tableArg(k, "shift", 0), tableArg(k, "factor", axis)
	high := k.op("VPSRAVD", noImmediate, plain, fixed, shift)
	low := fixed.minus(k.op("VPSLLVD", noImmediate, plain, high, shift))
	return high.times(factor).plus(low.times(factor).shrBy(shift))
}

// texelIndex is an index that is safe to read, and the lanes where it is not the border.
type texelIndex struct{ i, present *vec }

func resolve(i *vec, axis int) texelIndex {
	k := i.k
	period, last := tableArg(k, "period", axis), tableArg(k, "last", axis)
	i = i.plus(period.and(i.sar(31)))
	i = i.minus(period.and(i.intGreater(period.minus(k.u32(1)))))
	i = tableArg(k, "mirror", 0).choose(i.intMin(period.minus(k.u32(1)).minus(i)), i)
	inside := i.intMax(k.u32(0)).intMin(last)
	return texelIndex{inside, inside.equals(i).or(tableArg(k, "border", 0).not())}
}

func fetch(column, row texelIndex) *vec {
	k := column.i.k
	channels := tableArg(k, "channels", 0)
	channel := k.perLane(func(lane int) int { return lane }).and(channels.minus(k.u32(1)))
	width := tableArg(k, "last", 0).plus(k.u32(1))
	index := row.i.times(width.times(channels)).plus(channel).plus(column.i.times(channels))
	return index.gather("table+vectorTable_texels", 4, 0).and(column.present.and(row.present))
}

func samplePoint(x, y *vec) *vec {
	return fetch(resolve(texturePosition(x, 0).sar(9), 0), resolve(texturePosition(y, 1).sar(9), 1))
}

func neighbours(x *vec, axis int) (first, second texelIndex, share *vec) {
	k := x.k
	at := texturePosition(x, axis).plus(k.u32(1)).sar(1).minus(k.u32(128))
	at = tableArg(k, "clamp", 0).choose(at.intMax(k.u32(0)).intMin(tableArg(k, "last", axis).shl(8)), at)
	return resolve(at.sar(8), axis), resolve(at.plus(k.u32(255)).sar(8), axis), at.and(k.u32(255))
}

func sampleLinear(x, y *vec) *vec {
	k := x.k
	i0, i1, a := neighbours(x, 0)
	j0, j1, b := neighbours(y, 1)
	w := a.times(b).plus(k.u32(128)).shr(8)
	texels := [4]*vec{fetch(i0, j0), fetch(i1, j0), fetch(i0, j1), fetch(i1, j1)}
	result := k.variable(blend(texels, [4]*vec{k.u32(256).minus(b).minus(a).plus(w), a.minus(w), b.minus(w), w}))

	const infinity = 0x7F800000
	largest := texels[0].abs().intMax(texels[1].abs()).intMax(texels[2].abs().intMax(texels[3].abs()))
	special := largest.intGreater(k.u32(infinity - 1))
	k.ifAny(special, func() {
		plus, minus := k.u32(0), k.u32(0)
		for _, t := range texels {
			plus, minus = plus.or(t.equals(k.u32(infinity))), minus.or(t.equals(k.u32(infinity|1<<31)))
		}
		isNaN := largest.intGreater(k.u32(infinity)).or(plus.and(minus))
		result.setWhere(special, isNaN.choose(k.u32(1<<31-1), minus.shl(31).or(k.u32(infinity))))
	})
	return result.get()
}

// blend is right for finite texels.
func blend(texels, weights [4]*vec) *vec {
	k := texels[0].k
	zero, top := k.u32(0), k.u32(0)
	var exponents [4]*vec
	negativeZeros := k.u32(1 << 31)
	for i, t := range texels {
		exponents[i] = t.shl(1).shr(24).and(weights[i].intGreater(zero))
		top, negativeZeros = top.intMax(exponents[i]), negativeZeros.and(t.shr(23).equals(k.u32(0x100)))
	}
	// The sum has 37 bits, so it is kept in two parts.
	high, low := zero, zero
	for i, t := range texels {
		cut := t.shl(8).or(k.u32(1 << 31)).shr(4).shrBy(top.minus(exponents[i])).and(exponents[i].intGreater(zero))
		cut = cut.xor(t.sar(31)).minus(t.sar(31))
		high, low = high.plus(cut.sar(14).times(weights[i])), low.plus(cut.and(k.u32(1<<14-1)).times(weights[i]))
	}
	big, small := high.plus(low.shr(14)).intToFloat().mul(k.f32(1<<14)), low.and(k.u32(1<<14-1)).intToFloat()
	sum := big.add(small)
	sign := sum.and(k.u32(1 << 31))
	size, residue := sum.abs(), small.sub(sum.sub(big)).xor(sign)

	// From the nearest float, first toward zero and then with ties away from it.
	cutOff := towardZero(size, residue)
	halfStep := size.plus(k.u32(1)).sub(size).mul(k.f32(0.5))
	rounded := size.minus(halfStep.greater(residue).not())
	scale := top.minus(k.u32(127 + 27 + 8)).shl(23)
	kept := cutOff.plus(scale).intGreater(k.u32(1<<23 - 2))
	return size.intGreater(zero).choose(rounded.plus(scale).intMax(k.u32(1<<23)).and(kept).or(sign), negativeZeros)
}

func textureRoutines() []routine {
	each := func(sample func(x, y *vec) *vec) func(*kernel) {
		return func(k *kernel) {
			k.stream(1, func() {
				coordinate := func(name string) *vec { return cell{k, k.field(name, 0).Idx(wordReg, 1)}.get() }
				k.dst(0).set(sample(coordinate("x"), coordinate("y")))
				k.effect(func([]operand.Op) { k.asm("ADDQ", k.vectors(1), wordReg) })
			})
		}
	}
	return []routine{
		{"pointVectors", "samples at n vectors of the coordinates, from byte start, with the point filter.", "Tile", "float32", "start", each(samplePoint)},
		{"linearVectors", "is pointVectors with the linear filter.", "Tile", "float32", "start", each(sampleLinear)},
	}
}
