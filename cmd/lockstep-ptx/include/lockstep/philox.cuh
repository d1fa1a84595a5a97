// cuRAND's Philox4x32-10: the twin of package philox.
#pragma once
#include <lockstep/math.cuh>

namespace lockstep {

// Block number `block` of a subsequence.
LOCKSTEP_INLINE uint4 philox_block(uint64_t seed, uint64_t subsequence, uint64_t block) {
	uint4 c = {uint32_t(block), uint32_t(block >> 32), uint32_t(subsequence), uint32_t(subsequence >> 32)};
	uint32_t k0 = seed, k1 = seed >> 32;
#pragma unroll
	for (int round = 0; round < 10; round++, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
		uint64_t p = uint64_t(0xD2511F53) * c.x, q = uint64_t(0xCD9E8D57) * c.z;
		c = {uint32_t(q >> 32) ^ c.y ^ k0, uint32_t(q), uint32_t(p >> 32) ^ c.w ^ k1, uint32_t(p)};
	}
	return c;
}

// The four words that start `by` words, at most 3, into a and run on into b.
LOCKSTEP_INLINE uint4 shift_words(uint4 a, uint4 b, int by) {
	if (by & 2) a = {a.z, a.w, b.x, b.y}, b.x = b.z;
	if (by & 1) a = {a.y, a.z, a.w, b.x};
	return a;
}

// philox.State: next, uniform, uniform64, normal and normal2.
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
	LOCKSTEP_INLINE double uniform64() { return to_uniform64(next()); }

private:
	friend Draws<Philox>;

	// Block numbers start below 2^62, so no kernel lives to see one carry into the subsequence.
	LOCKSTEP_INLINE uint4 next_block() { return philox_block(seed, subsequence, block++); }

	uint64_t seed, subsequence, block;
	uint4 words = {};
	int used = 4, has_spare = 0;
	float spare = 0;
};

} // namespace lockstep
