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

// philox.State: next, uniform, uniform64, normal and normal2.
class Philox : public Draws<Philox> {
public:
	LOCKSTEP_INLINE Philox(uint64_t seed, uint64_t subsequence, uint64_t offset) : seed(seed), subsequence(subsequence), block(offset / 4) {
		refill();
		if (offset & 2) words = {words.z, words.w};
		if (offset & 1) words = {words.y, words.z, words.w};
		left -= offset % 4;
	}

	LOCKSTEP_INLINE uint32_t next() {
		if (left == 0) refill();
		uint32_t word = words.x;
		words = {words.y, words.z, words.w};
		left--;
		return word;
	}

	LOCKSTEP_INLINE double uniform64() { return to_uniform64(next()); }

private:
	friend Draws<Philox>;

	// Block numbers start below 2^62, so no kernel lives to see one carry into the subsequence.
	LOCKSTEP_INLINE void refill() {
		words = philox_block(seed, subsequence, block++);
		left = 4;
	}

	uint64_t seed, subsequence, block;
	uint4 words;
	int left, has_spare = 0;
	float spare;
};

} // namespace lockstep
