package main

// indexLookup gives the refractive index at a position in the table.
type indexLookup func(x *vec) *vec

func cerenkovRoutines() []routine {
	with := func(index indexLookup) func(*kernel) {
		return func(k *kernel) { eachPhoton(k, func(id u64) photon { return cerenkovPhoton(k, id, index) }) }
	}
	return []routine{
		{"exactVectors", "writes n vectors of one genstep's photons from id first.", "vectorArgs", "photon", "first", with(exactIndex)},
		{"textureVectors", "is exactVectors with the texture look-up.", "vectorArgs", "photon", "first", with(textureIndex)},
	}
}

// stepArg is word i of a field of the genstep, with which the arguments begin.
func stepArg(k *kernel, name string, i int) *vec {
	at := k.field("", 4*i)
	at.Symbol.Name = "step_" + name
	return k.load("VPBROADCASTD", at)
}

func stepArg3(k *kernel, name string) vec3 {
	return vec3{stepArg(k, name, 0), stepArg(k, name, 1), stepArg(k, name, 2)}
}

func textureIndex(x *vec) *vec {
	return sampleLinear(x.add(x.k.f32(0.5)).div(x.k.arg("width", 0)), x.k.arg("y", 0))
}

func exactIndex(x *vec) *vec {
	k := x.k
	x = x.max(k.f32(0))
	i := x.floor()
	t := x.sub(i)
	sample := func(i *vec) *vec { return i.min(k.arg("width", 0).sub(k.f32(1))).cutToInt().gather("samples", 4, 0) }
	return fma(k.f32(1).sub(t), sample(i), t.mul(sample(i.add(k.f32(1)))))
}

// sampleCone is the rejection loop; used counts the words that each lane drew.
func sampleCone(k *kernel, id u64, index indexLookup) (wavelength, cos, sin2, used *vec) {
	zero, one := k.f32(0), k.f32(1)
	shortest, longest := stepArg(k, "Wavelength", 0), stepArg(k, "Wavelength", 1)
	position, drawn, pending := k.variable(zero), k.variable(zero), k.variable(zero.not())
	wavelengths, cosines, squares := k.variable(zero), k.variable(zero), k.variable(zero)
	k.repeat(func() *vec {
		words := photonWords(k, id, position.get(), 4)
		open := pending.get()
		for try := range 2 {
			wavelength := shortest.mul(longest).div(fma(uniform(words[2*try]), longest.sub(shortest), shortest))
			cos := stepArg(k, "BetaInverse", 0).div(index(wavelength.sub(k.arg("low", 0)).div(k.arg("spacing", 0))))
			sin2 := one.sub(cos).mul(one.add(cos)).max(zero)
			wavelengths.setWhere(open, wavelength)
			cosines.setWhere(open, cos)
			squares.setWhere(open, sin2)
			drawn.set(drawn.get().plus(open.and(k.u32(2))))
			open = open.and(uniform(words[2*try+1]).mul(stepArg(k, "MaxSin2", 0)).greater(sin2))
		}
		pending.set(open)
		next := position.get().plus(k.u32(4))
		position.set(next)
		const maxTries = 100
		return open.and(k.u32(2 * maxTries).intGreater(next))
	})
	exhausted := cell{k, k.field("exhausted", 0)}
	exhausted.set(exhausted.get().minus(pending.get()))
	return wavelengths.get(), cosines.get(), squares.get(), drawn.get()
}

// sampleFraction places the photon along the step. It is given the first two words.
func sampleFraction(k *kernel, id u64, words []*vec, used *vec) *vec {
	before, after := stepArg(k, "MeanPhotons", 0), stepArg(k, "MeanPhotons", 1)
	try := func(words []*vec) (f, rejected *vec) {
		f = uniform(words[0])
		return f, uniform(words[1]).mul(before.max(after)).greater(fma(f.neg(), before.sub(after), before))
	}
	f, rejected := try(words)
	fractions, pending, position := k.variable(f), k.variable(rejected), k.variable(used)
	k.ifAny(rejected, func() {
		k.repeat(func() *vec {
			f, rejected := try(photonWords(k, id, position.get(), 2))
			position.set(position.get().plus(k.u32(2)))
			open := pending.get()
			fractions.setWhere(open, f)
			open = open.and(rejected)
			pending.set(open)
			return open
		})
	})
	return fractions.get()
}

func cerenkovPhoton(k *kernel, id u64, index indexLookup) photon {
	wavelength, c, sin2, used := sampleCone(k, id, index)
	words := photonWords(k, id, used, 3)
	f := sampleFraction(k, id, words[1:], used.plus(k.u32(3)))

	s, axis := sin2.sqrt(), stepArg3(k, "Axis")
	sin, cos := sincosTurns(uniform(words[0]))
	v0, v1 := stepArg(k, "Speed", 0), stepArg(k, "Speed", 1)
	start, delta := stepArg3(k, "Pos"), stepArg3(k, "Delta")
	return photon{
		pos:        vec3{fma(f, delta[0], start[0]), fma(f, delta[1], start[1]), fma(f, delta[2], start[2])},
		mom:        rotate(vec3{s.mul(cos), s.mul(sin), c}, axis),
		pol:        rotate(vec3{c.mul(cos), c.mul(sin), s.neg()}, axis),
		time:       stepArg(k, "Time", 0).add(f.mul(stepArg(k, "Length", 0)).div(fma(f.mul(v1.sub(v0)), k.f32(0.5), v0))),
		wavelength: wavelength, flag: k.u32(1), identity: id.hi.shl(24), index: id.lo,
	}
}
