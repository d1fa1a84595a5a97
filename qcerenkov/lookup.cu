// The texture look-up kernels, as in lookup.go.
#include "lookup_args.cuh"

using namespace lockstep;

constexpr int strip_rows = 8;

// Fetches all of a strip's values before it stores any, to keep the loads in flight.
template <class T, class F> LOCKSTEP_INLINE void write_strip(Items<1> r, T *out, uint32_t width, uint32_t height, F value) {
	if (r.only_item() >= r.hi) return;
	const uint32_t strip = r.only_item(), i = strip % width, top = strip / width * strip_rows;
	T values[strip_rows];
#pragma unroll
	for (int k = 0; k < strip_rows; k++) values[k] = value(i, top + k);
	out += uint64_t(top) * width + i;
#pragma unroll
	for (int k = 0; k < strip_rows; k++) {
		if (top + k < height) out[k * width] = values[k];
	}
}

template <class T> LOCKSTEP_INLINE void lookup(Items<1> r, void *out, Texture<T> table) {
	write_strip(r, static_cast<T *>(out), table.width, table.height, [&](uint32_t i, uint32_t j) {
		return table.at((i + 0.5f) / table.width, (j + 0.5f) / table.height);
	});
}

LOCKSTEP_KERNEL(lookup_float) { lookup(r, a.Out.data, a.Table); }
LOCKSTEP_KERNEL(lookup_float4) { lookup(r, a.Out.data, a.Table); }
