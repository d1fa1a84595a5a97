package main

// ray is a photon's position and direction, and its polarisation before rotation.
type ray struct{ pos, mom, pol vec3 }

func torchRoutines() (routines []routine) {
	for _, shape := range []struct {
		name string
		ray  func(*kernel, u64) ray
	}{
		{"disc", disc}, {"line", line}, {"point", point}, {"circle", circle},
		{"rectangle", rectangle}, {"marsaglia", marsaglia}, {"sphere", sphere},
	} {
		routines = append(routines, routine{shape.name + "Vectors", "writes n vectors of photons from id first.", "torchArgs", "photon", "first", func(k *kernel) {
			eachPhoton(k, func(id u64) photon {
				r := shape.ray(k, id)
				return photon{r.pos, r.mom, rotatePolarisation(r.pol, r.mom), k.arg("Time", 0), k.arg("Wavelength", 0), k.u32(4), k.u32(0), k.u32(0)}
			})
		}})
	}
	return routines
}

func drawWindow(k *kernel, words []*vec) (zenith, azimuth *vec) {
	within := func(field string, word *vec) *vec {
		return fma(uniform(word), k.arg(field, 1).sub(k.arg(field, 0)), k.arg(field, 0))
	}
	return within("Zenith", words[0]), within("Azimuth", words[1])
}

func minusY(k *kernel) vec3 { return vec3{k.f32(0), k.f32(-1), k.f32(0)} }

func beam(k *kernel, x, y *vec, pol vec3) ray {
	return ray{rotate(vec3{x, y, k.f32(0)}, k.arg3("Mom")).add(k.arg3("Pos")), k.arg3("Mom"), pol}
}

func fraction(k *kernel, id u64) *vec {
	return id.lo.uintToFloat().div(k.arg("NumPhoton", 0).uintToFloat())
}

func disc(k *kernel, id u64) ray {
	zenith, azimuth := drawWindow(k, photonWords(k, id, k.u32(0), 2))
	r := k.arg("Radius", 0).mul(zenith)
	sin, cos := sincosTurns(azimuth)
	return beam(k, r.mul(cos), r.mul(sin), vec3{sin, cos.neg(), k.f32(0)})
}

func line(k *kernel, id u64) ray {
	return beam(k, k.arg("Radius", 0).mul(fraction(k, id).sub(k.f32(0.5)).mul(k.f32(2))), k.f32(0), minusY(k))
}

func point(k *kernel, _ u64) ray { return beam(k, k.f32(0), k.f32(0), minusY(k)) }

func mix(k *kernel, field string, f *vec) *vec {
	return fma(f, k.arg(field, 1), k.f32(1).sub(f).mul(k.arg(field, 0)))
}

func circle(k *kernel, id u64) ray {
	sin, cos := sincosTurns(mix(k, "Azimuth", fraction(k, id)))
	inward := k.f32(0).greater(k.arg("Radius", 0)).shl(31)
	r, centre := k.arg("Radius", 0).xor(inward), k.arg3("Pos")
	pos := vec3{fma(r, cos, centre[0]), k.f32(0).add(centre[1]), fma(r, sin, centre[2])}
	return ray{pos, vec3{cos.xor(inward), k.f32(0), sin.xor(inward)}, minusY(k)}
}

func rectangle(k *kernel, id u64) ray {
	perSide := k.arg("NumPhoton", 0).shr(2)
	upright := perSide.shl(1).uintGreater(id.lo) // sides 0 and 1
	place := upright.choose(id.lo, id.lo.minus(perSide.shl(1)))
	near := perSide.uintGreater(place) // sides 0 and 2
	f := near.choose(place, place.minus(perSide)).intToFloat().div(perSide.intToFloat())

	edge := func(field string) *vec { return near.choose(k.arg(field, 0), k.arg(field, 1)) }
	zero, one := k.f32(0), near.choose(k.f32(1), k.f32(-1))
	pos := vec3{upright.choose(edge("Azimuth"), mix(k, "Azimuth", f)), zero, upright.choose(mix(k, "Zenith", f), edge("Zenith"))}
	return ray{pos.add(k.arg3("Pos")), vec3{upright.choose(one, zero), zero, upright.choose(zero, one)}, minusY(k)}
}

func radial(k *kernel, d vec3) ray {
	sense := k.arg("Radius", 0).and(k.u32(1 << 31)).or(k.f32(1))
	return ray{d.scale(k.arg("Radius", 0).abs()), d.scale(sense), vec3{k.arg("SpherePol", 0), k.arg("SpherePol", 1), k.f32(0)}}
}

func marsaglia(k *kernel, id u64) ray {
	one, two := k.f32(1), k.f32(2)
	square := func(u, v *vec) *vec { return fma(u, u, v.mul(v)) }
	position, pending := k.variable(k.u32(0)), k.variable(k.u32(0).not())
	us, vs := k.variable(one), k.variable(one)
	k.repeat(func() *vec {
		words := photonWords(k, id, position.get(), 4)
		position.set(position.get().plus(k.u32(4)))
		open := pending.get()
		for try := range 2 {
			zenith, azimuth := drawWindow(k, words[2*try:])
			u, v := zenith.mul(two).sub(one), azimuth.mul(two).sub(one)
			us.setWhere(open, u)
			vs.setWhere(open, v)
			open = open.and(square(u, v).greater(one))
		}
		pending.set(open)
		return open
	})
	u, v := us.get(), vs.get()
	b := square(u, v)
	t := one.sub(b).sqrt().mul(two)
	return radial(k, vec3{t.mul(u), t.mul(v), b.mul(two).sub(one)})
}

func sphere(k *kernel, id u64) ray {
	zenith, azimuth := drawWindow(k, photonWords(k, id, k.u32(0), 2))
	c := k.f32(1).sub(zenith.mul(k.f32(2)))
	s := fma(c.neg(), c, k.f32(1)).sqrt()
	sin, cos := sincosTurns(azimuth)
	return radial(k, vec3{s.mul(cos), s.mul(sin), c})
}
