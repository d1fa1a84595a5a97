// The fill and the copy of into.go.
#include "into_args.cuh"

// A unit of the arguments, which are aligned only to 8 bytes.
template <class Unit> LOCKSTEP_INLINE Unit unit_at(const uint8_t *bytes, int k) { return reinterpret_cast<const Unit *>(bytes)[k]; }

template <> LOCKSTEP_INLINE uint4 unit_at(const uint8_t *bytes, int k) {
	const uint2 low = unit_at<uint2>(bytes, 2 * k), high = unit_at<uint2>(bytes, 2 * k + 1);
	return {low.x, low.y, high.x, high.y};
}

template <class Unit, int n> LOCKSTEP_INLINE void fill(lockstep::Items<n> r, const fillIntoArgs &a) {
	Unit *dst = reinterpret_cast<Unit *>(a.Dst.data);
	const int64_t first_element = a.Units == 1 ? r.start() : r.start() / a.Units;
	const uint32_t first_unit = r.start() - first_element * a.Units;
	r.each_turn([&](int, int place) {
		const uint32_t unit = first_unit + place, k = unit % a.Units;
		dst[(first_element + unit / a.Units) * a.Stride + k] = unit_at<Unit>(a.Piece, k);
	});
}

LOCKSTEP_KERNEL(fill_into) {
	switch (a.UnitBytes) {
	case 16: return fill<uint4>(r, a);
	case 4: return fill<uint32_t>(r, a);
	default: return fill<uint8_t>(r, a);
	}
}

// A thread loads all its units before it stores any, so that the loads overlap.
template <class Unit, int n> LOCKSTEP_INLINE void copy(lockstep::Items<n> r, const copyIntoArgs &a) {
	const Unit *src = reinterpret_cast<const Unit *>(a.Src.data) + r.start();
	Unit *dst = reinterpret_cast<Unit *>(a.Dst.data) + r.start();
	Unit held[n];
	r.all_turns([&](int turn, int place) {
		if (place < r.count()) held[turn] = src[place];
	});
	r.all_turns([&](int turn, int place) {
		if (place < r.count()) dst[place] = held[turn];
	});
}

LOCKSTEP_KERNEL(copy_into) {
	switch (a.UnitBytes) {
	case 16: return copy<uint4>(r, a);
	case 4: return copy<uint32_t>(r, a);
	default: return copy<uint8_t>(r, a);
	}
}
