// The torch, step for step as in twin.go.
#include "storch_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

enum Shape { disc = 1, line, point, circle, rectangle, sphere_marsaglia, sphere };

struct Ray {
	float3 pos, mom, pol;
};

LOCKSTEP_INLINE float3 vec(const float (&v)[3]) { return {v[0], v[1], v[2]}; }
LOCKSTEP_INLINE float3 shifted(const torchArgs &a, float3 p) { return {p.x + a.Pos[0], p.y + a.Pos[1], p.z + a.Pos[2]}; }
LOCKSTEP_INLINE float within(const float (&ends)[2], uint32_t word) { return fmaf(to_uniform(word), ends[1] - ends[0], ends[0]); }
LOCKSTEP_INLINE float mix(const float (&ends)[2], float f) { return fmaf(f, ends[1], (1 - f) * ends[0]); }
LOCKSTEP_INLINE float fraction(const torchArgs &a, uint32_t id) { return float(id) / float(a.NumPhoton); }

LOCKSTEP_INLINE Ray turned(float3 pos, float3 mom, float3 pol = {0, -1, 0}) { return {pos, mom, Frame(mom).rotate_polarisation(pol)}; }

LOCKSTEP_INLINE Ray beam(const torchArgs &a, const Frame &frame, float x, float y, float3 pol = {0, -1, 0}) {
	return {shifted(a, frame.rotate({x, y, 0})), vec(a.Mom), frame.rotate_polarisation(pol)};
}

LOCKSTEP_INLINE Ray radial(const torchArgs &a, float3 d) {
	float r = fabsf(a.Radius), sense = copysignf(1, a.Radius);
	return turned({d.x * r, d.y * r, d.z * r}, {sense * d.x, sense * d.y, sense * d.z}, {a.SpherePol[0], a.SpherePol[1], 0});
}

template <Shape shape> LOCKSTEP_INLINE Ray ray(const torchArgs &a, const Frame &frame, uint64_t id) {
	float sin, cos;
	switch (shape) {
	case disc: {
		uint4 words = Philox(a.Seed, id, a.Offset).take<2>();
		float r = a.Radius * within(a.Zenith, words.x);
		sincosf(two_pi * within(a.Azimuth, words.y), &sin, &cos);
		return beam(a, frame, r * cos, r * sin, {sin, -cos, 0});
	}
	case line: return beam(a, frame, a.Radius * (2 * (fraction(a, id) - 0.5f)), 0);
	case point: return beam(a, frame, 0, 0);
	case circle: {
		sincosf(two_pi * mix(a.Azimuth, fraction(a, id)), &sin, &cos);
		float sense = a.Radius < 0 ? -1 : 1, r = sense * a.Radius;
		return turned({fmaf(r, cos, a.Pos[0]), 0 + a.Pos[1], fmaf(r, sin, a.Pos[2])}, {sense * cos, 0, sense * sin});
	}
	case rectangle: {
		uint32_t per_side = a.NumPhoton / 4, side = uint32_t(id) / per_side;
		float f = float(uint32_t(id) % per_side) / float(per_side), inward = side % 2 ? -1 : 1;
		if (side < 2) return turned(shifted(a, {a.Azimuth[side], 0, mix(a.Zenith, f)}), {inward, 0, 0});
		return turned(shifted(a, {mix(a.Azimuth, f), 0, a.Zenith[side % 2]}), {0, 0, inward});
	}
	case sphere_marsaglia: {
		Philox rng(a.Seed, id, a.Offset);
		float u, v, b;
		auto rejects = [&](uint32_t first, uint32_t second) {
			u = 2 * within(a.Zenith, first) - 1, v = 2 * within(a.Azimuth, second) - 1, b = fmaf(u, u, v * v);
			return b > 1;
		};
		uint4 words;
		do words = rng.take<4>();
		while (rejects(words.x, words.y) && rejects(words.z, words.w));
		float t = 2 * sqrtf(1 - b);
		return radial(a, {t * u, t * v, 2 * b - 1});
	}
	default: {
		uint4 words = Philox(a.Seed, id, a.Offset).take<2>();
		float c = 1 - 2 * within(a.Zenith, words.x), s = sqrtf(fmaf(-c, c, 1));
		sincosf(two_pi * within(a.Azimuth, words.y), &sin, &cos);
		return radial(a, {s * cos, s * sin, c});
	}
	}
}

template <Shape shape, int n> LOCKSTEP_INLINE void torch(Items<n> r, const torchArgs &a) {
	constexpr uint32_t flag = 4;
	const Frame frame(vec(a.Mom));
	r.all_turns([&](int, int place) {
		const int64_t i = r.start() + place;
		// Surplus threads repeat the last photon, as the whole warp takes part in the store.
		const Ray p = ray<shape>(a, frame, a.First + min(i, r.hi - 1));
		store_photons(a.Out, i, r.hi, {p.pos, a.Time, p.mom, 0, p.pol, a.Wavelength, flag, 0, 0, flag});
	});
}

LOCKSTEP_KERNEL(torch) {
	switch (a.Shape) {
	case disc: return torch<disc>(r, a);
	case line: return torch<line>(r, a);
	case point: return torch<point>(r, a);
	case circle: return torch<circle>(r, a);
	case rectangle: return torch<rectangle>(r, a);
	case sphere_marsaglia: return torch<sphere_marsaglia>(r, a);
	default: return torch<sphere>(r, a);
	}
}
