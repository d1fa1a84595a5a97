// The texture look-up kernels, as in lookup.go.
#include "lookup_args.cuh"

using namespace lockstep;

constexpr int strip_rows = 8;

// Fetches all of a strip's values before it stores any, to keep the loads in flight.
template <class T, class F> LOCKSTEP_INLINE void write_strip(Range r, T *out, uint32_t width, uint32_t height, F value) {
	if (r.item() >= r.hi) return;
	const uint32_t strip = r.item(), i = strip % width, top = strip / width * strip_rows;
	T values[strip_rows];
#pragma unroll
	for (int k = 0; k < strip_rows; k++) values[k] = value(i, top + k);
	out += uint64_t(top) * width + i;
#pragma unroll
	for (int k = 0; k < strip_rows; k++) {
		if (top + k < height) out[k * width] = values[k];
	}
}

template <class T> LOCKSTEP_INLINE void lookup(Range r, void *out, Texture<T> table) {
	write_strip(r, static_cast<T *>(out), table.width, table.height, [&](uint32_t i, uint32_t j) {
		return table.at((i + 0.5f) / table.width, (j + 0.5f) / table.height);
	});
}

template <class T> LOCKSTEP_INLINE void sample(Range r, void *out, Buffer<float[2]> points, Texture<T> table) {
	constexpr int per_thread = 4;
	const int64_t first = r.block_start(per_thread) + threadIdx.x;
	T values[per_thread];
#pragma unroll
	for (int k = 0; k < per_thread; k++) {
		const float2 point = *reinterpret_cast<float2 *>(points[min(first + k * block_threads, r.hi - 1)]);
		values[k] = table.at(point.x, point.y);
	}
#pragma unroll
	for (int k = 0; k < per_thread; k++) {
		if (first + k * block_threads < r.hi) static_cast<T *>(out)[first + k * block_threads] = values[k];
	}
}

LOCKSTEP_KERNEL(lookup_float) { lookup(r, a.Out.data, a.Table); }
LOCKSTEP_KERNEL(lookup_float4) { lookup(r, a.Out.data, a.Table); }
LOCKSTEP_KERNEL(sample_float) { sample(r, a.Out.data, a.Points, a.Table); }
LOCKSTEP_KERNEL(sample_float4) { sample(r, a.Out.data, a.Points, a.Table); }

LOCKSTEP_KERNEL(check) {
	write_strip(r, reinterpret_cast<uint2 *>(a.Out.data), a.Width, a.Height, [](uint32_t i, uint32_t j) { return uint2{i, j}; });
}
