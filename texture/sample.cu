// Texture sampling, as in sample.go.
#include "sample_args.cuh"

using namespace lockstep;

// Fetches all of a thread's values before it stores any, to keep the loads in flight.
template <int n, class T> LOCKSTEP_INLINE void sample(Items<n> r, void *out, Buffer<float[2]> points, Texture<T> table) {
	T values[n];
	r.all_turns([&](int turn, int place) {
		const int64_t i = min(r.start() + place, r.hi - 1);
		const float2 point = *reinterpret_cast<float2 *>(points[i]);
		values[turn] = table.at(point.x, point.y);
	});
	r.all_turns([&](int turn, int place) {
		const int64_t i = r.start() + place;
		if (i < r.hi) static_cast<T *>(out)[i] = values[turn];
	});
}

LOCKSTEP_KERNEL(sample_float) { sample(r, a.Out.data, a.Points, a.Table); }
LOCKSTEP_KERNEL(sample_float4) { sample(r, a.Out.data, a.Points, a.Table); }
