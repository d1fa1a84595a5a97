// The torch, step for step as in twin.go.
#include "storch_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

enum Shape { disc = 1, line, point, circle, rectangle, sphere_marsaglia, sphere };

// A photon's position and direction, and its polarisation before rotation.
struct Ray {
	float3 pos, mom, pol;
};

LOCKSTEP_INLINE float3 vec(const float (&v)[3]) { return {v[0], v[1], v[2]}; }
LOCKSTEP_INLINE float3 shifted(const torchArgs &a, float3 p) { return {p.x + a.Pos[0], p.y + a.Pos[1], p.z + a.Pos[2]}; }
LOCKSTEP_INLINE float within(const float (&ends)[2], Philox &rng) { return fmaf(rng.uniform(), ends[1] - ends[0], ends[0]); }
LOCKSTEP_INLINE float mix(const float (&ends)[2], float f) { return fmaf(f, ends[1], (1 - f) * ends[0]); }
LOCKSTEP_INLINE float fraction(const torchArgs &a, uint32_t id) { return float(id) / float(a.NumPhoton); }

LOCKSTEP_INLINE Ray beam(const torchArgs &a, float x, float y, float3 pol = {0, -1, 0}) {
	return {shifted(a, Frame(vec(a.Mom)).rotate({x, y, 0})), vec(a.Mom), pol};
}

LOCKSTEP_INLINE Ray radial(const torchArgs &a, float3 d) {
	float r = fabsf(a.Radius), sense = copysignf(1, a.Radius), sin, cos;
	sincosf(two_pi * a.Distance, &sin, &cos);
	return {{d.x * r, d.y * r, d.z * r}, {sense * d.x, sense * d.y, sense * d.z}, {cos, sin, 0}};
}

LOCKSTEP_INLINE Ray ray(const torchArgs &a, uint64_t id) {
	float sin, cos;
	switch (a.Shape) {
	case disc: {
		Philox rng(a.Seed, id, a.Offset);
		float r = a.Radius * within(a.Zenith, rng);
		sincosf(two_pi * within(a.Azimuth, rng), &sin, &cos);
		return beam(a, r * cos, r * sin, {sin, -cos, 0});
	}
	case line: return beam(a, a.Radius * (2 * (fraction(a, id) - 0.5f)), 0);
	case point: return beam(a, 0, 0);
	case circle: {
		sincosf(two_pi * mix(a.Azimuth, fraction(a, id)), &sin, &cos);
		float sense = a.Radius < 0 ? -1 : 1, r = sense * a.Radius;
		return {{fmaf(r, cos, a.Pos[0]), 0 + a.Pos[1], fmaf(r, sin, a.Pos[2])}, {sense * cos, 0, sense * sin}, {0, -1, 0}};
	}
	case rectangle: {
		uint32_t per_side = a.NumPhoton / 4, side = uint32_t(id) / per_side;
		float f = float(uint32_t(id) % per_side) / float(per_side), inward = side % 2 ? -1 : 1;
		if (side < 2) return {shifted(a, {a.Azimuth[side], 0, mix(a.Zenith, f)}), {inward, 0, 0}, {0, -1, 0}};
		return {shifted(a, {mix(a.Azimuth, f), 0, a.Zenith[side % 2]}), {0, 0, inward}, {0, -1, 0}};
	}
	case sphere_marsaglia: {
		Philox rng(a.Seed, id, a.Offset);
		float u, v, b;
		do {
			u = 2 * within(a.Zenith, rng) - 1;
			v = 2 * within(a.Azimuth, rng) - 1;
			b = fmaf(u, u, v * v);
		} while (b > 1);
		float t = 2 * sqrtf(1 - b);
		return radial(a, {t * u, t * v, 2 * b - 1});
	}
	default: {
		Philox rng(a.Seed, id, a.Offset);
		float c = 1 - 2 * within(a.Zenith, rng), s = sqrtf(fmaf(-c, c, 1));
		sincosf(two_pi * within(a.Azimuth, rng), &sin, &cos);
		return radial(a, {s * cos, s * sin, c});
	}
	}
}

LOCKSTEP_KERNEL(torch) {
	constexpr uint32_t flag = 4;
	// Surplus threads repeat the last photon, as the whole warp takes part in the store.
	Ray p = ray(a, a.First + min(r.item(), r.hi - 1));
	store_photons(a.Out, r.item(), r.hi, {p.pos, a.Time, p.mom, 0, Frame(p.mom).rotate_polarisation(p.pol), a.Wavelength, flag, 0, 0, flag});
}
