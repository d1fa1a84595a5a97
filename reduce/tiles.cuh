// Running totals over the tiles of tiles.go in one pass, by Merrill and Garland's decoupled
// look-back. A tile posts its own total, adds up those before it until it meets a running
// total, and then posts its own running total.
#pragma once
#include "numbers.cuh"

// The places in a chain.
constexpr int ticket_at = 0, grand_total_at = 1, links_at = 2;

// A link is a number of 62 bits, under a mark that says what it is. One word holds both, so no fence is needed.
constexpr uint64_t own_total = uint64_t(1) << 62, running_total = uint64_t(1) << 63, link_mask = own_total - 1;

// What a tile has posted. The mark is 0 if that is nothing yet.
struct Posted {
	uint64_t mark, total;
};

// A total of 64 bits takes two words, each with half of it and the mark.
template <int words> LOCKSTEP_INLINE void post(uint64_t *link, uint64_t mark, uint64_t total) {
	if constexpr (words == 1) {
		asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(link), "l"(mark | total & link_mask) : "memory");
	} else {
		asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(link), "l"(mark | uint32_t(total)), "l"(mark | total >> 32) : "memory");
	}
}

// Two words are not promised to change together. While their marks differ, they count as nothing.
template <int words> LOCKSTEP_INLINE Posted peek(const uint64_t *link) {
	uint64_t low, high;
	if constexpr (words == 1) {
		asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(low) : "l"(link) : "memory");
		return {low & ~link_mask, low & link_mask};
	} else {
		asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(low), "=l"(high) : "l"(link) : "memory");
		return {low & high & ~link_mask, uint32_t(low) | high << 32};
	}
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

// A tile's place in the chain, whose links have so many words each.
template <int words> struct Link {
	Buffer<uint64_t> chain;
	int64_t tile;
	uint64_t total; // of the tile

	LOCKSTEP_INLINE uint64_t *link_of(int64_t number) const { return &chain[links_at + number * words]; }

	// Call this as early as possible, since later tiles wait for it.
	LOCKSTEP_INLINE void announce() const {
		if (threadIdx.x == 0) post<words>(link_of(tile), own_total, total);
	}

	// Gives the whole block the total of the tiles before this one, and is a barrier.
	LOCKSTEP_INLINE uint64_t total_before() const {
		__shared__ uint64_t found;
		if (warp_index() == 0) {
			const uint64_t earlier = look_back();
			if (lane_index() == 0) {
				post<words>(link_of(tile), running_total, earlier + total);
				found = earlier;
				const bool is_last = links_at + (tile + 1) * words == chain.size();
				if (is_last) chain[grand_total_at] = earlier + total;
			}
		}
		__syncthreads();
		return found;
	}

private:
	// One warp watches 32 tiles at a time, the nearest first.
	LOCKSTEP_INLINE uint64_t look_back() const {
		uint64_t earlier = 0;
		for (int64_t nearest = tile - 1;;) {
			const int64_t watched = nearest - lane_index();
			const Posted posted = watched < 0 ? Posted{running_total, 0} : peek<words>(link_of(watched));
			const uint32_t running = __ballot_sync(whole_warp, posted.mark == running_total);
			const uint32_t needed = running ^ (running - 1); // the lanes up to the first of those, or else all
			if (__ballot_sync(whole_warp, posted.mark == 0) & needed) continue;
			if (needed >> lane_index() & 1) earlier += posted.total;
			if (running) return sum_of_lanes(earlier);
			nearest -= warp_threads;
		}
	}
};
