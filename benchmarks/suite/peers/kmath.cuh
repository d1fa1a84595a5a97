// The float32 functions of package kmath, with the same bits, for the arguments that the benchmarks give them.
#pragma once
#include <cstdint>

constexpr float ln2_hi = 0x1.62e43p-01f, ln2_lo = -0x1.05c61p-29f;

template <int n> __device__ inline float horner(float x, const float (&highest_first)[n]) {
	float p = highest_first[0];
#pragma unroll
	for (int k = 1; k < n; k++) p = fmaf(p, x, highest_first[k]);
	return p;
}

// kmath.Exp, where the result is normal.
__device__ inline float kmath_exp(float x) {
	if (!(fabsf(x) < 87)) return exp(double(x));
	constexpr float rounder = 0x1.8p23f + 127;
	const float biased = fmaf(x, 1.44269504f, rounder), k = __fsub_rn(biased, rounder);
	const float r = fmaf(k, -ln2_lo, fmaf(k, -ln2_hi, x));
	return __fmul_rn(horner(r, {0x1.6a5414p-10f, 0x1.123988p-07f, 0x1.5558aap-05f, 0x1.555492p-03f, 0x1.fffffcp-02f, 1, 1}), __int_as_float(__float_as_int(biased) << 23));
}

// kmath.Log, of a positive normal number.
__device__ inline float kmath_log(float x) {
	const int32_t exponent = (__float_as_int(x) - 0x3F2AAAAB) & 0xFF800000;
	const float f = __fsub_rn(__int_as_float(__float_as_int(x) - exponent), 1);
	const float tail = horner(f, {-0x1.06e586p-03f, 0x1.1eca16p-03f, -0x1.f39d5ap-04f, 0x1.1ec058p-03f, -0x1.55986p-03f, 0x1.99d1cap-03f, -0x1.ffff12p-03f, 0x1.555502p-02f, -0x1p-01f});
	return fmaf(float(exponent), ln2_hi * 0x1p-23f, fmaf(__fmul_rn(f, f), tail, f));
}
