// Exact sums, as the digits of digits.go. No step rounds, so the order of the
// threads cannot matter, and the work is the same whatever the values are.
#include "numbers.cuh"
#include "sum_args.cuh"

constexpr int digit_bits = 16, digit_mask = (1 << digit_bits) - 1, digit_count = 132;
constexpr int fraction_bits = 52, exponent_mask = 0x7FF, unit_exponent = -1075;
constexpr int plus_infinity = 1, minus_infinity = 2;

// mostSummedByThread, and what each_value may add to it.
constexpr int most_for_thread = 244;

LOCKSTEP_INLINE int infinities_of(double not_finite) {
	if (isnan(not_finite)) return plus_infinity | minus_infinity;
	return not_finite > 0 ? plus_infinity : minus_infinity;
}

LOCKSTEP_INLINE void note_infinities(const sumArgs &a, int met) {
	if (met) atomicOr(for_atomics(&a.Digits[digit_count]), met);
}

LOCKSTEP_INLINE void add_digit(const sumArgs &a, int digit, int64_t amount) {
	if (amount) atomicAdd(for_atomics(&a.Digits[digit]), amount);
}

// A significand at its place in the digits: three pieces of 16 bits, and a signed one of up to 20.
struct Pieces {
	static constexpr int count = 4, top_bits = 20;
	int first_digit;
	int32_t values[count];

	LOCKSTEP_INLINE Pieces(int64_t significand, int position) : first_digit(position / digit_bits) {
		const int shift = position % digit_bits;
		const uint64_t low = uint64_t(significand) << shift;
#pragma unroll
		for (int k = 0; k < count - 1; k++) values[k] = low >> k * digit_bits & digit_mask;
		values[count - 1] = significand >> ((count - 1) * digit_bits - shift);
	}
};

// Each lane has a column of the block's digits, so a warp's atomics never share a bank.
LOCKSTEP_KERNEL(reduce_sum64) {
	static_assert(int64_t(block_warps * most_for_thread) << Pieces::top_bits <= INT32_MAX, "a cell could overflow");
	__shared__ int32_t cells[digit_count][warp_threads];
	for (int digit = warp_index(); digit < digit_count; digit += block_warps) cells[digit][lane_index()] = 0;
	__syncthreads();

	int met = 0;
	each_value<double>(r, a.X.Bytes, [&](double x) {
		const int64_t bits = __double_as_longlong(x);
		const uint32_t exponent = bits >> fraction_bits & exponent_mask;
		if (exponent == exponent_mask) met |= infinities_of(x); // and then the digits do not matter
		const uint32_t position = max(exponent, 1u);
		const int64_t magnitude = (bits & INT64_MAX) - (int64_t(position - 1) << fraction_bits);
		const Pieces pieces(bits < 0 ? -magnitude : magnitude, position);
#pragma unroll
		for (int k = 0; k < Pieces::count; k++) atomicAdd(&cells[pieces.first_digit + k][lane_index()], pieces.values[k]);
	});
	note_infinities(a, met);
	__syncthreads();

	const int digit = threadIdx.x;
	if (digit >= digit_count) return;
	int64_t total = 0;
#pragma unroll 8
	for (int k = 0; k < warp_threads; k++) total += cells[digit][(digit + k) % warp_threads]; // each lane starts in its own bank
	add_digit(a, digit, total);
}

// The float32 whose exponents share their top four bits make a band. They are
// multiples of the band's unit, and less than 2^39 units, so a double adds 2^14 of them exactly.
constexpr int bands = 16, band_shift = 27, band_exponents = 16, lowest_band_unit = -150, exact_terms = 1 << 14;

// Each thread has a double for each band.
LOCKSTEP_KERNEL(reduce_sum32) {
	__shared__ double cells[bands][block_threads];
#pragma unroll
	for (int band = 0; band < bands; band++) cells[band][threadIdx.x] = 0;
	each_value<float>(r, a.X.Bytes, [&](float x) { cells[__float_as_uint(x) >> band_shift & bands - 1][threadIdx.x] += x; });
	__syncthreads();

	// A team of threads totals each band: first as doubles, and then as integers.
	constexpr int team = block_threads / bands;
	static_assert(block_threads / team * most_for_thread <= exact_terms, "a double could round");
	const int band = threadIdx.x / team, member = threadIdx.x % team;
	double part = 0;
#pragma unroll
	for (int k = member; k < member + block_threads; k += team) part += cells[band][k];
	if (!isfinite(part)) note_infinities(a, infinities_of(part));
	const int unit = lowest_band_unit + band * band_exponents;
	const int64_t units = sum_of_lanes<team>(isfinite(part) ? int64_t(scalbn(part, -unit)) : 0);
	if (member > 0) return;
	const Pieces pieces(units, unit - unit_exponent);
#pragma unroll
	for (int k = 0; k < Pieces::count; k++) add_digit(a, pieces.first_digit + k, pieces.values[k]);
}
