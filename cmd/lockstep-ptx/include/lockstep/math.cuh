// Arithmetic that has an exact twin in Go. Besides what is here, these have one
// in package cumath: fmaf, sqrtf, sinf, cosf, sincosf, logf, __sinf and __cosf.
#pragma once
#include <lockstep/kernel.cuh>

namespace lockstep {

constexpr float two_pi = 6.2831855f;

// cuRAND's conversions of random words. Uniforms lie in (0, 1].
LOCKSTEP_INLINE float to_uniform(uint32_t w) { return fmaf(float(w), 0x1p-32f, 0x1p-33f); }
LOCKSTEP_INLINE double to_uniform64(uint32_t w) { return fma(double(w), 0x1p-32, 0x1p-32); }
LOCKSTEP_INLINE double to_uniform64(uint32_t a, uint32_t b) { return fma(double(a ^ uint64_t(b) << 21), 0x1p-53, 0x1p-54); }

// logf of a positive normal number: the same bits, without the special cases. A scale
// of 2 doubles the result at no cost, as powers of two pass through each rounding.
template <int scale = 1> LOCKSTEP_INLINE float log_positive(float x) {
	static_assert(scale == 1 || scale == 2);
	constexpr int degree = 9;
	constexpr uint32_t coefficients[degree] = {0xBE055027, 0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0xBF000000};
	constexpr uint32_t halving = (scale - 1) << 23; // of a coefficient, for each power of f
	int32_t exponent = (__float_as_int(x) - 0x3F2AAAAB) & 0xFF800000;
	float f = fmaf(__int_as_float(__float_as_int(x) - exponent), scale, -scale);
	float p = __uint_as_float(coefficients[0] - degree * halving);
#pragma unroll
	for (int k = 1; k < degree; k++) p = fmaf(p, f, __uint_as_float(coefficients[k] - (degree - k) * halving));
	// The exponent is left shifted by 23, and ln 2 scaled to match.
	return fmaf(float(exponent), scale * 0x1.62e43p-24f, fmaf(f * p, f, f));
}

// sqrtf(-2 * logf(to_uniform(w))). The argument of the root is -0 or a number of
// ordinary size, so one step of Newton's method rounds it right, with no branch.
LOCKSTEP_INLINE float normal_radius(uint32_t w) {
	const float square = -log_positive<2>(to_uniform(w));
	float inverse;
	asm("rsqrt.approx.ftz.f32 %0, %1; // has a twin" : "=f"(inverse) : "f"(fmaxf(square, 0x1p-100f)));
	const float root = square * inverse;
	return fmaf(fmaf(-root, root, square), 0.5f * inverse, root);
}

// cuRAND's host API adds the mean 0 to each normal, which turns -0 into +0.
template <bool adds_zero = false> LOCKSTEP_INLINE float2 to_normals(uint32_t a, uint32_t b) {
	constexpr float step = 0x1.921fb6p-30f;
	float radius = normal_radius(a);
	float angle = fmaf(float(b), step, step / 2);
	if (adds_zero) return {fmaf(radius, __sinf(angle), 0), fmaf(radius, __cosf(angle), 0)};
	return {radius * __sinf(angle), radius * __cosf(angle)};
}

// The draws that both generators make alike, from G's next().
template <class G> struct Draws {
	LOCKSTEP_INLINE float uniform() { return to_uniform(self().next()); }
	LOCKSTEP_INLINE float2 normal2() {
		uint32_t first = self().next();
		return to_normals(first, self().next());
	}
	LOCKSTEP_INLINE float normal() {
		G &g = self();
		if (g.has_spare == 1) {
			g.has_spare = 0;
			return g.spare;
		}
		float2 pair = normal2();
		g.has_spare = 1;
		g.spare = pair.y;
		return pair.x;
	}

private:
	LOCKSTEP_INLINE G &self() { return static_cast<G &>(*this); }
};

// How a bulk kernel turns words into values; internal/randconv numbers them alike.
enum class Form : uint32_t { words, uniform, normal, uniform64, uniform64_of_one_word, host_normal };

// The methods of randconv.Form.
__host__ __device__ constexpr bool is_normal(Form form) { return form == Form::normal || form == Form::host_normal; }
__host__ __device__ constexpr int value_words(Form form) { return form == Form::uniform64 || form == Form::uniform64_of_one_word ? 2 : 1; }
__host__ __device__ constexpr int cell_words(Form form) { return is_normal(form) ? 2 : value_words(form); }

// Converts two words to two words of output.
template <Form form> LOCKSTEP_INLINE uint2 convert(uint32_t a, uint32_t b) {
	if (form == Form::words) return {a, b};
	if (form == Form::uniform || is_normal(form)) {
		float2 v = is_normal(form) ? to_normals<form == Form::host_normal>(a, b) : float2{to_uniform(a), to_uniform(b)};
		return {__float_as_uint(v.x), __float_as_uint(v.y)};
	}
	double v = form == Form::uniform64 ? to_uniform64(a, b) : to_uniform64(a);
	return {uint32_t(__double2loint(v)), uint32_t(__double2hiint(v))};
}

template <Form form> LOCKSTEP_INLINE uint4 convert(uint4 w) {
	constexpr bool wide = form == Form::uniform64_of_one_word;
	uint2 low = convert<form>(w.x, w.y), high = convert<form>(wide ? w.y : w.z, w.w);
	return {low.x, low.y, high.x, high.y};
}

} // namespace lockstep
