// The least and the greatest key of any numbers; see minmax.go.
#include "minmax_args.cuh"
#include "numbers.cuh"

// Bits is an unsigned number of the right size, and Key one that a register holds.
template <class Bits, class Key> LOCKSTEP_INLINE void widen(Range r, const minMaxArgs &a, uint64_t (*of_warps)[2]) {
	const Key flip = a.Order.Flip, mirror = a.Order.Mirror;
	Key least = ~Key(0), greatest = 0;
	each_value<Bits>(r, a.X.Bytes, [&](Key bits) {
		const Key key = bits ^ flip ^ (bits & flip ? mirror : 0);
		least = min(least, key);
		greatest = max(greatest, key);
	});
	const auto greater = [](uint64_t x, uint64_t y) { return max(x, y); };
	const uint64_t extremes[] = {across_lanes(~uint64_t(least), greater), across_lanes(uint64_t(greatest), greater)};
	if (lane_index() > 0) return;
	of_warps[warp_index()][0] = extremes[0];
	of_warps[warp_index()][1] = extremes[1];
}

LOCKSTEP_KERNEL(reduce_minmax) {
	__shared__ uint64_t of_warps[block_warps][2];
	switch (a.X.Size) {
	case 1: widen<uint8_t, uint32_t>(r, a, of_warps); break;
	case 2: widen<uint16_t, uint32_t>(r, a, of_warps); break;
	case 4: widen<uint32_t, uint32_t>(r, a, of_warps); break;
	default: widen<uint64_t, uint64_t>(r, a, of_warps);
	}
	__syncthreads();

	const int side = threadIdx.x;
	if (side >= 2) return;
	uint64_t extreme = 0;
#pragma unroll
	for (int warp = 0; warp < block_warps; warp++) extreme = max(extreme, of_warps[warp][side]);
	atomicMax(for_atomics(&a.Extremes[side]), extreme);
}
