// Cerenkov photons, step for step as in twin.go.
#include "cerenkov_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

constexpr int max_tries = 100;

struct ExactIndex {
	const cerenkovArgs &a;
	LOCKSTEP_INLINE auto of_row(uint32_t row) const {
		return [samples = a.Index.data + uint64_t(row) * a.Width, last = a.Width - 1](float x) {
			x = fmaxf(x, 0);
			float whole = floorf(x), t = x - whole;
			uint32_t i = min(uint32_t(whole), last); // the conversion saturates
			return fmaf(1 - t, __ldg(samples + i), t * __ldg(samples + min(i + 1, last)));
		};
	}
};

struct TextureIndex {
	Texture<float> table;
	LOCKSTEP_INLINE auto of_row(uint32_t row) const {
		return [t = table, y = (row + 0.5f) / table.height](float x) { return t.at((x + 0.5f) / t.width, y); };
	}
};

// Returns whether the photon used up its tries.
template <class Index> LOCKSTEP_INLINE bool make_photon(const cerenkovArgs &a, Index lookup, const step *s, uint64_t place, Photon &p) {
	const float4 *rows = reinterpret_cast<const float4 *>(s);
	const uint64_t id = place + __ldg(&s->Skipped);
	Philox rng(a.Seed, id, a.Offset);

	const float4 axis = __ldg(rows + 2), cone = __ldg(rows + 3);
	const float shortest = cone.x, longest = cone.y, beta_inverse = cone.z, max_sin2 = cone.w;
	const auto index = lookup.of_row(__float_as_uint(axis.w));
	float cos_theta, sin2_theta;
	bool rejected;
	int tries = 0;
	do {
		const uint4 words = rng.take<2>();
		p.Wavelength = shortest * longest / fmaf(to_uniform(words.x), longest - shortest, shortest);
		float x = p.Wavelength - a.Low;
		if (a.Spacing != 1) x /= a.Spacing;
		cos_theta = beta_inverse / index(x);
		sin2_theta = fmaxf(0, (1 - cos_theta) * (1 + cos_theta));
		rejected = to_uniform(words.y) * max_sin2 > sin2_theta;
	} while (rejected && ++tries < max_tries);

	uint4 words = rng.take<3>();
	const float phi = two_pi * to_uniform(words.x);
	const float4 ends = __ldg(rows + 4);
	const float before = ends.x, after = ends.y, v0 = ends.z, v1 = ends.w;
	float f = to_uniform(words.y), w = to_uniform(words.z);
	while (w * fmaxf(before, after) > fmaf(-f, before - after, before)) {
		words = rng.take<2>();
		f = to_uniform(words.x), w = to_uniform(words.y);
	}

	float sin_theta = sqrtf(sin2_theta), sin_phi, cos_phi;
	sincosf(phi, &sin_phi, &cos_phi);
	const Frame frame({axis.x, axis.y, axis.z});
	p.Mom = frame.rotate({sin_theta * cos_phi, sin_theta * sin_phi, cos_theta});
	p.Pol = frame.rotate({cos_theta * cos_phi, cos_theta * sin_phi, -sin_theta});
	const float4 start = __ldg(rows), delta = __ldg(rows + 1);
	p.Pos = {fmaf(f, delta.x, start.x), fmaf(f, delta.y, start.y), fmaf(f, delta.z, start.z)};
	p.Time = start.w + f * delta.w / fmaf(f * (v1 - v0), 0.5f, v0);
	p.Instance = 0, p.Flag = p.FlagMask = 1, p.Identity = id >> 32 << 24, p.Index = id;
	return rejected;
}

// The step that holds a photon, by a search in which each lane probes one place.
LOCKSTEP_INLINE int64_t find_step(const cerenkovArgs &a, uint64_t place) {
	int64_t first = 0;
	for (int64_t n = a.Steps.size(); n > 1;) {
		n = (n + warp_threads - 1) / warp_threads;
		int64_t probe = min(first + lane_index() * n, a.Steps.size());
		first += (__popc(__ballot_sync(whole_warp, a.Starts[probe] <= place)) - 1) * n;
	}
	return first;
}

template <int per_thread, class Index> LOCKSTEP_INLINE void cerenkov(Items<per_thread> r, const cerenkovArgs &a, Index lookup) {
	int64_t item = r.start() + warp_index() * warp_threads * per_thread; // of lane 0
	if (item >= r.hi) return;
	int64_t first_step = find_step(a, a.First + item);
	int exhausted = 0;
#pragma unroll 1
	for (int k = 0; k < per_thread && item < r.hi; k++, item += warp_threads) {
		// No step is empty, so the warp's photons lie in the next 32. Each lane fetches where one ends.
		const uint64_t place = a.First + item;
		const int end = min(a.Starts[min(first_step + 1 + lane_index(), a.Steps.size())] - place, uint64_t(warp_threads + 1));
		const int lane = min(int64_t(lane_index()), r.hi - 1 - item); // surplus lanes repeat the last photon
		int own = 0;
#pragma unroll
		for (int half = warp_threads / 2; half > 0; half /= 2) {
			if (__shfl_sync(whole_warp, end, own + half - 1) <= lane) own += half;
		}
		Photon p;
		bool rejected = make_photon(a, lookup, a.Steps.data + first_step + own, place + lane, p);
		exhausted += __popc(__ballot_sync(whole_warp, rejected && lane == lane_index()));
		store_photons(a.Out, item + lane_index(), r.hi, p);
		first_step += __popc(__ballot_sync(whole_warp, end <= warp_threads));
	}
	if (exhausted > 0 && lane_index() == 0) atomicAdd(reinterpret_cast<unsigned long long *>(a.Exhausted.data), exhausted);
}

LOCKSTEP_KERNEL(cerenkov_exact) { cerenkov(r, a, ExactIndex{a}); }
LOCKSTEP_KERNEL(cerenkov_texture) { cerenkov(r, a.Run, TextureIndex{a.Table}); }
