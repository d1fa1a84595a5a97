// Compaction of elements of any size; see compact.go. A block lists the kept
// elements of its tile, and then moves them with stores that are all contiguous.
#include "compact_args.cuh"
#include "tiles.cuh"

constexpr int most_rows = 32;

// Moves the first `count` of the listed elements, which are made of whole Pieces.
template <class Piece> LOCKSTEP_INLINE void move(uint8_t *dst, const uint8_t *src, const uint16_t *list, int count, int64_t size) {
	const uint32_t pieces = size / sizeof(Piece); // of an element
	const Piece *from = reinterpret_cast<const Piece *>(src);
	Piece *to = reinterpret_cast<Piece *>(dst) + threadIdx.x;

	// A thread steps over a block's width of pieces at a time.
	const uint32_t elements_in_step = block_threads / pieces, pieces_in_step = block_threads % pieces;
	uint32_t element = threadIdx.x / pieces, piece = threadIdx.x % pieces;
	constexpr int together = sizeof(Piece) == 16 ? 4 : 8;
#pragma unroll 1
	for (; element < count; to += together * block_threads) {
		Piece loaded[together];
		bool valid[together];
#pragma unroll
		for (int k = 0; k < together; k++) {
			valid[k] = element < count;
			if (valid[k]) loaded[k] = __ldg(from + uint64_t(list[element]) * pieces + piece);
			element += elements_in_step;
			piece += pieces_in_step;
			if (piece >= pieces) piece -= pieces, element++;
		}
#pragma unroll
		for (int k = 0; k < together; k++) {
			if (valid[k]) to[k * block_threads] = loaded[k];
		}
	}
}

LOCKSTEP_KERNEL(reduce_compact) {
	__shared__ uint16_t list[most_rows * block_threads];
	const int rows = a.Tiles.Rows;
	const int64_t tile = take_tile(a.Tiles.Chain), first = tile * rows * block_threads;
	const int place = first_place(rows);
	const int left = min(r.hi - first - place, int64_t(rows * warp_threads));
	const uint32_t *keep = a.Keep.data + first + place;

	uint32_t flags[most_rows], kept_rows = 0;
#pragma unroll
	for (int row = 0; row < most_rows; row++) flags[row] = row * warp_threads < left ? __ldg(keep + row * warp_threads) : 0;
#pragma unroll
	for (int row = 0; row < most_rows; row++) kept_rows |= flags[row] ? 1u << row : 0;
	const Shares<uint32_t> shares = share_totals<uint32_t>(__popc(kept_rows));
	const Link<1> link{a.Tiles.Chain, tile, shares.of_tile};
	link.announce();

	const uint32_t lower_lanes = (1u << lane_index()) - 1;
	uint32_t before_row = shares.before_warp;
#pragma unroll
	for (int row = 0; row < most_rows; row++) {
		const bool kept = kept_rows >> row & 1;
		const uint32_t kept_lanes = __ballot_sync(whole_warp, kept);
		if (kept) list[before_row + __popc(kept_lanes & lower_lanes)] = place + row * warp_threads;
		before_row += __popc(kept_lanes);
	}

	const int64_t before_tile = link.total_before();
	if (before_tile >= a.Room) return;
	const int count = min(a.Room - before_tile, int64_t(shares.of_tile));
	uint8_t *dst = a.Dst.data + before_tile * a.Size;
	const uint8_t *src = a.Src.data + first * a.Size;
	const uintptr_t alignment = uintptr_t(a.Dst.data) | uintptr_t(a.Src.data) | a.Size;
	if (alignment % 16 == 0) move<uint4>(dst, src, list, count, a.Size);
	else if (alignment % 8 == 0) move<uint2>(dst, src, list, count, a.Size);
	else if (alignment % 4 == 0) move<uint32_t>(dst, src, list, count, a.Size);
	else if (alignment % 2 == 0) move<uint16_t>(dst, src, list, count, a.Size);
	else move<uint8_t>(dst, src, list, count, a.Size);
}
