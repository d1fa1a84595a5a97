// Exclusive prefix sums; see scan.go.
#include "scan_args.cuh"
#include "tiles.cuh"
#include <lockstep/registers.cuh>

// T is an unsigned number of the right size, and Word one that a register holds.
// A tile is read whole before any of it is written, so the scan may be in place.
//
// A warp moves its items by rows, for whole cache lines. In between each thread scans a
// run of neighbouring items in `held`, and an odd length puts the runs in different banks.
template <class T, class Word, int rows> LOCKSTEP_INLINE void scan(Items<rows> r, const scanArgs &a, Word *held) {
	static_assert(rows % 2 == 1);
	const int64_t tile = take_tile(a.Tiles.Chain);
	const int64_t first = tile * r.per_block + first_place(rows);
	const int left = min(r.hi - first, int64_t(r.per_block));
	const T *src = reinterpret_cast<const T *>(a.Src.Bytes.data) + first;
	T *dst = reinterpret_cast<T *>(a.Dst.data) + first;
	Word *column = held + first_place(rows), *run = held + threadIdx.x * rows;

	Word of_column = 0;
#pragma unroll
	for (int row = 0; row < rows; row++) {
		const Word value = row * warp_threads < left ? src[row * warp_threads] : 0;
		column[row * warp_threads] = value;
		of_column += value;
	}
	const Shares<Word> shares = share_totals(of_column);
	const Link<sizeof(Word) / 4> link{a.Tiles.Chain, tile, shares.of_tile};
	link.announce();

	Word of_run = 0;
#pragma unroll
	for (int k = 0; k < rows; k++) of_run += run[k];
	Word before = shares.before_warp + sum_to_lane(of_run) - of_run;
#pragma unroll
	for (int k = 0; k < rows; k++) {
		const Word value = run[k];
		run[k] = before;
		before += value;
	}

	const Word before_tile = link.total_before();
#pragma unroll
	for (int row = 0; row < rows; row++) {
		if (row * warp_threads < left) dst[row * warp_threads] = before_tile + column[row * warp_threads];
	}
}

// A block spends long waiting for those before it, so speed comes from having many. Six fit with 40 registers.
LOCKSTEP_KERNEL_IN_REGISTERS(reduce_scan, 40) {
	__shared__ uint32_t held[r.per_block];
	switch (a.Src.Size) {
	case 1: return scan<uint8_t>(r, a, held);
	case 2: return scan<uint16_t>(r, a, held);
	default: return scan<uint32_t>(r, a, held);
	}
}

LOCKSTEP_KERNEL_IN_REGISTERS(reduce_scan64, 40) {
	__shared__ uint64_t held[r.per_block];
	scan<uint64_t>(r, a, held);
}
