// cuRAND's Philox4x32-10: the twin of package philox.
#pragma once
#include <lockstep/math.cuh>

namespace lockstep {

// The low and the high word of a product. Left to itself, nvcc multiplies in 64 bits, which costs an addition.
LOCKSTEP_INLINE uint2 wide_product(uint32_t x, uint32_t y) {
	uint2 words;
	asm("{.reg .b64 product; mul.wide.u32 product, %2, %3; mov.b64 {%0, %1}, product;}" : "=r"(words.x), "=r"(words.y) : "r"(x), "r"(y));
	return words;
}

// Block number `block` of a subsequence.
LOCKSTEP_INLINE uint4 philox_block(uint64_t seed, uint64_t subsequence, uint64_t block) {
	uint4 c = {uint32_t(block), uint32_t(block >> 32), uint32_t(subsequence), uint32_t(subsequence >> 32)};
	uint32_t k0 = seed, k1 = seed >> 32;
#pragma unroll
	for (int round = 0; round < 10; round++, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
		const uint2 p = wide_product(c.x, 0xD2511F53), q = wide_product(c.z, 0xCD9E8D57);
		c = {q.y ^ c.y ^ k0, q.x, p.y ^ c.w ^ k1, p.x};
	}
	return c;
}

// The four words that start `by` words, at most 3, into a and run on into b.
LOCKSTEP_INLINE uint4 shift_words(uint4 a, uint4 b, int by) {
	if (by & 2) a = {a.z, a.w, b.x, b.y}, b.x = b.z;
	if (by & 1) a = {a.y, a.z, a.w, b.x};
	return a;
}

// philox.State, with Uint32 as next and Uint32x4 as next4.
class Philox : public Draws<Philox> {
public:
	LOCKSTEP_INLINE Philox(uint64_t seed, uint64_t subsequence, uint64_t offset) : seed(seed), subsequence(subsequence), block(offset / 4) {
		if (offset % 4 != 0) words = next_block(), used = offset % 4;
	}

	// The next n words, at most 4. It is faster than n calls of next() where the
	// threads of a warp have drawn different amounts, as they compute a block together.
	template <int n> LOCKSTEP_INLINE uint4 take() {
		const uint4 old = words;
		const int by = used - 1;
		if ((used += n) > 4) words = next_block(), used -= 4;
		return shift_words({old.y, old.z, old.w, words.x}, {words.y, words.z, words.w}, by);
	}

	LOCKSTEP_INLINE uint32_t next() { return take<1>().x; }
	LOCKSTEP_INLINE uint4 next4() { return take<4>(); }
	LOCKSTEP_INLINE double uniform64() { return to_uniform64(next()); }

	LOCKSTEP_INLINE float4 uniform4() {
		const uint4 w = next4();
		return {to_uniform(w.x), to_uniform(w.y), to_uniform(w.z), to_uniform(w.w)};
	}

	LOCKSTEP_INLINE double2 uniform64x2() {
		const uint4 w = next4();
		return {to_uniform64(w.x, w.y), to_uniform64(w.z, w.w)};
	}

	LOCKSTEP_INLINE float4 normal4() {
		const uint4 w = next4();
		const float2 first = to_normals(w.x, w.y), second = to_normals(w.z, w.w);
		return {first.x, first.y, second.x, second.y};
	}

	// skipahead: discards n words.
	LOCKSTEP_INLINE void skip(uint64_t n) { move(n, 0); }

	// skipahead_sequence: discards n·2^66 words.
	LOCKSTEP_INLINE void skip_subsequences(uint64_t n) { move(0, n); }

private:
	friend Draws<Philox>;

	// Block numbers start below 2^62, so only after a skip can one carry into the
	// subsequence. In a kernel with no skip the compiler drops that test.
	LOCKSTEP_INLINE uint4 next_block() {
		const uint4 out = philox_block(seed, subsequence, block);
		block++;
		if (has_skipped && block == 0) subsequence++;
		return out;
	}

	// The counter is the 128 bits of subsequence and block, and is one past the block in `words`.
	LOCKSTEP_INLINE void move(uint64_t by_words, uint64_t by_subsequences) {
		const int position = used + by_words % 4; // from the start of `words`
		const int64_t by_blocks = int64_t(by_words / 4) + position / 4 - 1;
		const uint64_t moved = block + by_blocks;
		const int carry = by_blocks < 0 ? -int(block == 0) : int(moved < block);
		block = moved;
		subsequence += by_subsequences + carry;
		has_skipped = true;
		used = position % 4;
		if (used == 0) used = 4; // at the start of a block, which take() will make
		else words = next_block();
	}

	uint64_t seed, subsequence, block;
	uint4 words = {};
	int used = 4, has_spare = 0;
	float spare = 0;
	bool has_skipped = false;
};

} // namespace lockstep
