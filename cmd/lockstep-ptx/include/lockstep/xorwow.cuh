// cuRAND's XORWOW: the twin of package xorwow.
#pragma once
#include <lockstep/math.cuh>

namespace lockstep {

// xorwow.State, laid out as cuRAND's: next, uniform, uniform64, normal and normal2.
// Take it from a buffer that xorwow.GenerateStatesInto has filled.
struct Xorwow : Draws<Xorwow> {
	uint32_t d, v[5];
	int32_t has_spare, has_spare64;
	float spare;
	uint32_t padding;
	double spare64;

	static constexpr uint32_t increment = 362437;

	LOCKSTEP_INLINE uint32_t next() {
		step();
		d += increment;
		return v[4] + d;
	}

	LOCKSTEP_INLINE double uniform64() {
		uint32_t first = next();
		return to_uniform64(first, next());
	}

	// The skips take the buffer that xorwow.Jumps returns.
	LOCKSTEP_INLINE void skip(Buffer<uint32_t> jumps, uint64_t words) {
		d += increment * uint32_t(words);
		jump(jumps.data, words);
	}
	LOCKSTEP_INLINE void skip_subsequences(Buffer<uint32_t> jumps, uint64_t n) { jump(jumps.data + 8 * 256 * 5, n); }

private:
	LOCKSTEP_INLINE void step() {
		uint32_t t = v[0] ^ v[0] >> 2, last = v[4] ^ v[4] << 4 ^ t ^ t << 1;
		v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4], v[4] = last;
	}

	// Each byte of n picks a polynomial in the step that equals that many steps.
	LOCKSTEP_INLINE void jump(const uint32_t *polynomials, uint64_t n) {
		for (; n != 0; n >>= 8, polynomials += 256 * 5) {
			if (n % 256 == 0) continue;
			uint32_t sum[5] = {};
#pragma unroll 1
			for (int word = 0; word < 5; word++) {
				uint32_t terms = polynomials[n % 256 * 5 + word];
#pragma unroll
				for (int bit = 0; bit < 32; bit++, step()) {
					uint32_t mask = int32_t(terms << (31 - bit)) >> 31;
#pragma unroll
					for (int i = 0; i < 5; i++) sum[i] ^= v[i] & mask;
				}
			}
#pragma unroll
			for (int i = 0; i < 5; i++) v[i] = sum[i];
		}
	}
};
static_assert(sizeof(Xorwow) == 48);

} // namespace lockstep
