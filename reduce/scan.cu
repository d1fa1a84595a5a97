// Exclusive prefix sums; see scan.go.
#include "scan_args.cuh"
#include "tiles.cuh"

// The sum of a value over this lane and those below it.
template <class Word> LOCKSTEP_INLINE Word sum_to_lane(Word value) {
#pragma unroll
	for (int distance = 1; distance < warp_threads; distance *= 2) {
		const Word below = __shfl_up_sync(whole_warp, value, distance);
		if (lane_index() >= distance) value += below;
	}
	return value;
}

// T is an unsigned number of the right size, and Word one that a register holds.
// A tile is read whole before any of it is written, so the scan may be in place.
template <class T, class Word, int rows> LOCKSTEP_INLINE void scan(Items<rows> r, const scanArgs &a) {
	const int64_t tile = take_tile(a.Tiles.Chain);
	const int64_t first = tile * r.per_block + first_place(rows);
	const int left = min(r.hi - first, int64_t(r.per_block));
	const T *src = reinterpret_cast<const T *>(a.Src.Bytes.data) + first;
	T *dst = reinterpret_cast<T *>(a.Dst.data) + first;

	Word values[rows], of_thread = 0;
#pragma unroll
	for (int row = 0; row < rows; row++) values[row] = row * warp_threads < left ? src[row * warp_threads] : 0;
#pragma unroll
	for (int row = 0; row < rows; row++) of_thread += values[row];
	const Shares<Word> shares = share_totals(of_thread);
	const Link<sizeof(Word) / 4> link{a.Tiles.Chain, tile, shares.of_tile};
	link.announce();

	Word before_row = shares.before_warp;
#pragma unroll
	for (int row = 0; row < rows; row++) {
		const Word inclusive = sum_to_lane(values[row]);
		values[row] = before_row + inclusive - values[row];
		before_row += __shfl_sync(whole_warp, inclusive, warp_threads - 1);
	}

	const Word before_tile = link.total_before();
#pragma unroll
	for (int row = 0; row < rows; row++) {
		if (row * warp_threads < left) dst[row * warp_threads] = before_tile + values[row];
	}
}

LOCKSTEP_KERNEL(reduce_scan) {
	switch (a.Src.Size) {
	case 1: return scan<uint8_t, uint32_t>(r, a);
	case 2: return scan<uint16_t, uint32_t>(r, a);
	default: return scan<uint32_t, uint32_t>(r, a);
	}
}

LOCKSTEP_KERNEL(reduce_scan64) { scan<uint64_t, uint64_t>(r, a); }
