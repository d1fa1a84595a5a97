// Running totals over the tiles of tiles.go in one pass, by Merrill and Garland's decoupled
// look-back. A tile posts its own total, adds up those before it until it meets a running
// total, and then posts its own running total.
#pragma once
#include "numbers.cuh"

// The places in a chain.
constexpr int ticket_at = 0, grand_total_at = 1, links_at = 2;

// A link is a number of 62 bits, under a mark that says what it is. One word holds both, so no fence is needed.
constexpr uint64_t own_total = uint64_t(1) << 62, running_total = uint64_t(1) << 63, link_mask = own_total - 1;

LOCKSTEP_INLINE void post(uint64_t *link, uint64_t mark, uint64_t total) {
	asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(link), "l"(mark | total & link_mask) : "memory");
}

LOCKSTEP_INLINE uint64_t peek(const uint64_t *link) {
	uint64_t word;
	asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(word) : "l"(link) : "memory");
	return word;
}

// CUDA starts blocks in no set order. With tickets, every tile that a block waits for has a block that is running.
LOCKSTEP_INLINE int64_t take_tile(Buffer<uint64_t> chain) {
	__shared__ int64_t ticket;
	if (threadIdx.x == 0) ticket = atomicAdd(for_atomics(&chain[ticket_at]), 1);
	__syncthreads();
	return ticket;
}

// A warp has neighbouring rows of a tile. This is the place of the thread's item in the first of them.
LOCKSTEP_INLINE int first_place(int rows) { return warp_index() * rows * warp_threads + lane_index(); }

// The totals within a tile.
template <class T> struct Shares {
	T before_warp, of_tile;
};

template <class T> LOCKSTEP_INLINE Shares<T> share_totals(T of_thread) {
	__shared__ T of_warps[block_warps];
	const T of_warp = sum_of_lanes(of_thread);
	if (lane_index() == 0) of_warps[warp_index()] = of_warp;
	__syncthreads();
	Shares<T> shares{0, 0};
#pragma unroll
	for (int warp = 0; warp < block_warps; warp++) {
		if (warp == warp_index()) shares.before_warp = shares.of_tile;
		shares.of_tile += of_warps[warp];
	}
	return shares;
}

// A warp gives the total of the tiles before one, modulo 2^62. The links of neighbouring tiles are `stride` apart.
LOCKSTEP_INLINE uint64_t look_back(const uint64_t *links, int stride, int64_t tile) {
	uint64_t total = 0;
	for (int64_t nearest = tile - 1;;) {
		const int64_t watched = nearest - lane_index();
		const uint64_t link = watched < 0 ? running_total : peek(links + watched * stride);
		const uint32_t running = __ballot_sync(whole_warp, link >= running_total);
		const uint32_t needed = running ^ (running - 1); // the lanes up to the first of those, or else all
		if (__ballot_sync(whole_warp, link < own_total) & needed) continue;
		if (needed >> lane_index() & 1) total += link;
		if (running) return sum_of_lanes(total) & link_mask;
		nearest -= warp_threads;
	}
}

// A tile's place in the chain. A total of 64 bits is two of 32, each with its own link and warp.
template <int halves> struct Link {
	Buffer<uint64_t> chain;
	int64_t tile;
	uint64_t total; // of the tile

	LOCKSTEP_INLINE uint64_t *links() const { return &chain[links_at + warp_index()]; }
	LOCKSTEP_INLINE uint64_t half() const { return uint32_t(total >> 32 * warp_index()); }

	// Call this as early as possible, since later tiles wait for it.
	LOCKSTEP_INLINE void announce() const {
		if (warp_index() < halves && lane_index() == 0) post(links() + tile * halves, own_total, half());
	}

	// Gives the whole block the total of the tiles before this one, and is a barrier.
	LOCKSTEP_INLINE uint64_t total_before() const {
		__shared__ uint64_t found[halves];
		if (warp_index() < halves) {
			const uint64_t earlier = look_back(links(), halves, tile);
			if (lane_index() == 0) {
				post(links() + tile * halves, running_total, earlier + half());
				found[warp_index()] = earlier;
			}
		}
		__syncthreads();
		const uint64_t before = halves == 1 ? found[0] : found[0] + (found[halves - 1] << 32);
		const bool is_last = links_at + (tile + 1) * halves == chain.size();
		if (is_last && threadIdx.x == 0) chain[grand_total_at] = before + total;
		return before;
	}
};
