package main

import "slices"

type vec3 [3]*vec

func (k *kernel) arg3(field string) vec3 {
	return vec3{k.arg(field, 0), k.arg(field, 1), k.arg(field, 2)}
}

func (a vec3) add(b vec3) vec3   { return vec3{a[0].add(b[0]), a[1].add(b[1]), a[2].add(b[2])} }
func (a vec3) scale(s *vec) vec3 { return vec3{a[0].mul(s), a[1].mul(s), a[2].mul(s)} }

// rotate is sphoton.Frame's Rotate, and rotatePolarisation its other form.
func rotate(d, u vec3) vec3 { return turn(d, u, fma(u[0], d[1], u[1].mul(u[2]).mul(d[0]))) }

func rotatePolarisation(d, u vec3) vec3 { return turn(d, u, fma(u[1].mul(u[2]), d[0], u[0].mul(d[1]))) }

func turn(d, u vec3, y *vec) vec3 {
	k := y.k
	h := fma(u[0], u[0], u[1].mul(u[1])).sqrt()
	tilted, flip := h.greater(k.f32(0)), k.f32(0).greater(u[2]).shl(31)
	h = tilted.choose(h, k.f32(1))
	return vec3{
		tilted.choose(fma(u[0], d[2], fma(u[0].mul(u[2]), d[0], u[1].neg().mul(d[1])).div(h)), d[0].xor(flip)),
		tilted.choose(fma(u[1], d[2], y.div(h)), d[1]),
		tilted.choose(fma(u[2], d[2], h.neg().mul(d[0])), d[2].xor(flip)),
	}
}

type photon struct {
	pos, mom, pol                           vec3
	time, wavelength, flag, identity, index *vec
}

// eachPhoton stores the photons that generate makes for ids from the uint64 parameter on.
func eachPhoton(k *kernel, generate func(id u64) photon) {
	done := k.variable(k.perLane(func(lane int) int { return lane }))
	k.stream(16, func() {
		count := done.get()
		done.set(count.plus(k.u32(uint32(k.lanes))))
		p := generate(u64{k.word(0), k.word(1)}.plus(count))
		record := []*vec{
			p.pos[0], p.pos[1], p.pos[2], p.time,
			p.mom[0], p.mom[1], p.mom[2], k.u32(0),
			p.pol[0], p.pol[1], p.pol[2], p.wavelength,
			p.flag, p.identity, p.index, p.flag,
		}
		var parts [][]*vec
		for square := range slices.Chunk(record, k.lanes) {
			parts = append(parts, transpose(square))
		}
		for i := range 16 {
			k.dst(i).set(parts[i%len(parts)][i/len(parts)])
		}
	})
}
