// The exact bin of a value. binning.go explains the method.
#pragma once
#include <type_traits>

#include "histogram_args.cuh"

// As in histogram.go, with one more whose count is dropped.
enum : uint32_t { over_slot, under_slot, nan_slot, unsettled_slot, outside_slots };

// Few values come here, so one copy serves every type.
__device__ __noinline__ bool is_below(double high, double low, double edge, double n, double lo, double hi, double shrink) {
	const auto shrunk = [&](double x) { return fabs(x) < 1 ? x : x * shrink; };
	double terms[7];
	const auto exact_product = [&](int at, double x, double whole) {
		terms[at] = x * whole;
		terms[at + 1] = __fma_rn(x, whole, -terms[at]);
	};
	exact_product(0, shrunk(high), n);
	exact_product(2, shrunk(lo), edge - n);
	exact_product(4, shrunk(hi), -edge);
	terms[6] = shrunk(low) * n;
#pragma unroll
	for (int next = 1; next < 7; next++) {
#pragma unroll
		for (int earlier = 0; earlier < next; earlier++) {
			const double x = terms[next], y = terms[earlier], sum = x + y, from_y = sum - x;
			terms[next] = sum;
			terms[earlier] = (x - (sum - from_y)) + (y - from_y);
		}
	}
	double leading = 0;
#pragma unroll
	for (const double term : terms) leading = term != 0 ? term : leading;
	return leading < 0;
}

// Each way to find a bin gives one that means nothing for a value outside. A value
// is unsettled if it may take the exact sum, which is kept out of the unrolled loop.
struct Slot {
	uint32_t number;
	bool is_unsettled;
};

// Rounding down beside 2^52 leaves a number's floor in its low bits. The first floor counts the steps of the grid in n·(x − lo),
// and loses nothing, since every edge is on that grid. The second divides by a bin's steps, with an inverse that is a little too large.
struct RoundEnds {
	double scale, start, inverse;

	LOCKSTEP_INLINE RoundEnds(const binning &b) : scale(b.Count / b.Grid), start(0x1p52 - b.Start / b.Grid), inverse(__ddiv_ru(b.Grid, b.Width)) {}

	template <class T> LOCKSTEP_INLINE Slot operator()(T seen) const {
		const double steps = __fma_rd(double(seen), scale, start) - 0x1p52;
		return {uint32_t(__double2loint(__fma_rd(steps, inverse, 0x1p52))), false};
	}
};

struct Estimate {
	int32_t bin;
	bool is_in_doubt;
};

LOCKSTEP_INLINE Estimate estimate(const binning &b, double seen) {
	constexpr uint32_t point_bits = 20, doubtful = 4;
	const double fixed = __fma_rn(seen - b.Origin, b.Scale, 0x1p32 + 2 * 0x1p-20);
	const uint32_t low = __double2loint(fixed);
	return {int32_t(__funnelshift_r(low, __double2hiint(fixed), point_bits)), (low & ((1 << point_bits) - doubtful)) == 0};
}

struct AnyEnds {
	const binning &b;

	template <class T> LOCKSTEP_INLINE Slot operator()(T seen) const {
		const Estimate e = estimate(b, seen);
		const uint32_t if_in_doubt = seen == 0 ? b.ZeroBin : b.N + unsettled_slot;
		return {e.is_in_doubt ? if_in_doubt : e.bin, bool(e.is_in_doubt & (fabs(seen) > 0))};
	}
};

// The ends as values of type T are compared with: in their own precision where that is quicker.
template <class T> struct Ends {
	using Compared = std::conditional_t<std::is_same_v<T, float>, float, double>;
	Compared lo, hi;
	uint32_t n;

	static LOCKSTEP_INLINE Compared rounded_up(double end) { return std::is_same_v<T, float> ? __double2float_ru(end) : end; }
	LOCKSTEP_INLINE Ends(const binning &b) : lo(rounded_up(b.Lo)), hi(rounded_up(b.Hi)), n(b.N) {}

	template <class F> LOCKSTEP_INLINE Slot quick_slot(Compared x, const F &bin_inside) const {
		Slot slot = bin_inside(x);
		if (std::is_floating_point_v<T>) slot.number = x == x ? slot.number : n + nan_slot;
		slot.number = x < lo ? n + under_slot : slot.number;
		slot.number = x >= hi ? n + over_slot : slot.number;
		return slot;
	}
};

// For the bits of any 64-bit integer.
template <> struct Ends<uint64_t> {
	const binning &b;

	template <class F> LOCKSTEP_INLINE Slot quick_slot(uint64_t x, const F &bin_inside) const {
		const uint64_t key = x ^ b.Flip;
		Slot slot = bin_inside(double(key - b.First));
		slot.number = key > b.Last ? b.N + over_slot : slot.number;
		slot.number = key < b.First ? b.N + under_slot : slot.number;
		return slot;
	}
};

// For the value high + low, if that is near an edge and within the bins.
LOCKSTEP_INLINE uint32_t settle(const binning &b, double high, double low, int32_t edge) {
	if (edge <= 0 || edge >= b.N) return min(max(edge, 0), b.N - 1);
	return edge - is_below(high, low, edge, b.Count, b.Lo, b.Hi, b.Shrink);
}

// These two are for a value whose quick slot was the unsettled one.
LOCKSTEP_INLINE uint32_t slow_slot(const binning &b, double x) { return settle(b, x, 0, estimate(b, x).bin); }

LOCKSTEP_INLINE uint32_t slow_slot(const binning &b, uint64_t x) {
	const uint64_t low = x % (1 << 11), high = x - low;
	return settle(b, b.Flip ? double(int64_t(high)) : double(high), low, estimate(b, (x ^ b.Flip) - b.First).bin);
}
