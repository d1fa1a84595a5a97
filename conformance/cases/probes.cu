// See probes.go.
#include "probes_args.cuh"
#include <lockstep/philox.cuh>
#include <lockstep/ranges.cuh>

using namespace lockstep;

LOCKSTEP_INLINE float evaluate(uint32_t function, float x) {
	switch (function) {
	case 0: return sinf(x);
	case 1: return cosf(x);
	case 2: return logf(x);
	case 3: return __sinf(x);
	case 4: return __cosf(x);
	case 5: return sqrtf(x);
	case 8: return normal_radius(__float_as_uint(x));
	}
	float sin, cos;
	sincosf(x, &sin, &cos);
	return function == 6 ? sin : cos;
}

LOCKSTEP_KERNEL(cumath) {
	for (int64_t i : r) a.Out[i] = evaluate(a.Function, __uint_as_float(a.First + uint32_t(i) * a.Step));
}

LOCKSTEP_KERNEL(fma) {
	for (int64_t i : r) a.Out[i] = fmaf(a.In[i][0], a.In[i][1], a.In[i][2]);
}

template <class G> LOCKSTEP_INLINE draws draw_from(G &g) {
	draws d = {g.uniform64(), g.next(), g.uniform(), {g.normal(), g.normal(), g.normal()}};
	float2 pair = g.normal2();
	d.Normal2[0] = pair.x, d.Normal2[1] = pair.y, d.Last = g.next();
	return d;
}

LOCKSTEP_KERNEL(header_draws) {
	for (int64_t i : r) {
		Philox philox(a.Seed, i, a.Offset + i);
		a.Philox[i] = draw_from(philox);
		Xorwow &xorwow = a.States[i];
		xorwow.skip(a.Jumps, a.Offset);
		xorwow.skip_subsequences(a.Jumps, a.Seed);
		a.Xorwow[i] = draw_from(xorwow);
	}
}

LOCKSTEP_KERNEL(header_wide_draws) {
	for (int64_t i : r) {
		Philox g(a.Seed, i, i);
		wideDraws &d = a.Out[i];
		d.First = g.normal();
		for (uint64_t skip : a.Skips) g.skip(skip);
		const uint4 words = g.next4();
		const float4 uniforms = g.uniform4();
		g.skip_subsequences(a.Seed);
		const float4 normals = g.normal4();
		g.skip(i % 9);
		const double2 doubles = g.uniform64x2();
		memcpy(d.Words, &words, sizeof words);
		memcpy(d.Uniforms, &uniforms, sizeof uniforms);
		memcpy(d.Normals, &normals, sizeof normals);
		memcpy(d.Doubles, &doubles, sizeof doubles);
		d.Spare = g.normal();
	}
}

LOCKSTEP_KERNEL(header_views) {
	using namespace ranges;
	if (r.item() >= r.hi) return;
	uint32_t *out = a.Out.data;
	const auto part = subrange(a.In, 1, 4);
	for (auto [index, value] : enumerate(part, UINT32_MAX)) *out++ = index, *out++ = value;
	for (auto [index, value] : pick(a.In, static_join(iota(3u, 3u), iota(2u, 4u), iota(7u, 9u)))) *out++ = index, *out++ = value;
	for (auto [first, second] : cartesian_product(iota(0u, 2u), part)) *out++ = first, *out++ = second;
	const Subrange<Buffer<uint32_t>> members[] = {part, subrange(a.In, 0, 0), part, part};
	const auto joined = join(Buffer<const Subrange<Buffer<uint32_t>>>{members, 4});
	for (uint32_t value : subrange(joined, 1, 8)) *out++ = value;
	*out++ = joined.back(), *out++ = joined.size(), *out++ = iota(UINT32_MAX).front();
	*out++ = single(7u).front(), *out++ = pointer(&a.In[2]).back();
}
