// detray's range views: the twins of package ranges. A range is anything with
// size() and operator[], such as a Buffer or another view. Views are lazy,
// borrow their input and do not check bounds.
#pragma once
#include <lockstep/kernel.cuh>

namespace lockstep::ranges {

// Gives a view V iteration, front, back and empty.
template <class V> struct View {
	struct Iterator {
		const V &view;
		int64_t i;
		LOCKSTEP_INLINE decltype(auto) operator*() const { return view[i]; }
		LOCKSTEP_INLINE void operator++() { i++; }
		LOCKSTEP_INLINE bool operator!=(const Iterator &other) const { return i != other.i; }
	};
	LOCKSTEP_INLINE Iterator begin() const { return {self(), 0}; }
	LOCKSTEP_INLINE Iterator end() const { return {self(), self().size()}; }
	LOCKSTEP_INLINE bool empty() const { return self().size() == 0; }
	LOCKSTEP_INLINE decltype(auto) front() const { return self()[0]; }
	LOCKSTEP_INLINE decltype(auto) back() const { return self()[self().size() - 1]; }

private:
	LOCKSTEP_INLINE const V &self() const { return static_cast<const V &>(*this); }
};

// An element of enumerate or pick. The value is a reference if the input gives one.
template <class T> struct Indexed {
	uint32_t index;
	T value;
};

template <class T> struct Single : View<Single<T>> {
	T value;
	LOCKSTEP_INLINE int64_t size() const { return 1; }
	LOCKSTEP_INLINE T operator[](int64_t) const { return value; }
};
template <class T> LOCKSTEP_INLINE Single<T> single(T value) { return {{}, value}; }

template <class T> struct Pointer : View<Pointer<T>> {
	const T *target;
	LOCKSTEP_INLINE int64_t size() const { return 1; }
	LOCKSTEP_INLINE const T &operator[](int64_t) const { return *target; }
};
template <class T> LOCKSTEP_INLINE Pointer<T> pointer(const T *target) { return {{}, target}; }

template <class T> struct Iota : View<Iota<T>> {
	T first;
	int64_t length;
	LOCKSTEP_INLINE int64_t size() const { return length; }
	LOCKSTEP_INLINE T operator[](int64_t i) const { return T(first + i); }
};
// [a, b). A kernel cannot return an error, so a reversed interval is empty.
template <class T> LOCKSTEP_INLINE Iota<T> iota(T a, T b) { return {{}, a, a < b ? int64_t(uint64_t(b) - uint64_t(a)) : 0}; }
template <class T> LOCKSTEP_INLINE Iota<T> iota(T a) { return {{}, a, 1}; }

// A tuple is (first, rest); the last factor moves fastest.
template <class A, class B> struct Pair {
	A first;
	B second;
};
template <class A, class B> struct Product : View<Product<A, B>> {
	A slow;
	B fast;
	LOCKSTEP_INLINE int64_t size() const { return slow.size() * fast.size(); }
	LOCKSTEP_INLINE auto operator[](int64_t i) const {
		uint64_t n = fast.size(), row = (i | n) >> 32 ? i / n : uint32_t(i) / uint32_t(n);
		return Pair<decltype(slow[0]), decltype(fast[0])>{slow[row], fast[i - row * n]};
	}
};
template <class A> LOCKSTEP_INLINE A cartesian_product(A only) { return only; }
template <class A, class B, class... Rest> LOCKSTEP_INLINE auto cartesian_product(A slow, B next, Rest... rest) {
	auto fast = cartesian_product(next, rest...);
	return Product<A, decltype(fast)>{{}, slow, fast};
}

template <class R> struct Enumerate : View<Enumerate<R>> {
	R range;
	uint32_t start;
	LOCKSTEP_INLINE int64_t size() const { return range.size(); }
	LOCKSTEP_INLINE auto operator[](int64_t i) const { return Indexed<decltype(range[i])>{uint32_t(start + i), range[i]}; }
};
template <class R> LOCKSTEP_INLINE Enumerate<R> enumerate(R range, uint32_t start = 0) { return {{}, range, start}; }

template <class R, class I> struct Pick : View<Pick<R, I>> {
	R range;
	I indices;
	LOCKSTEP_INLINE int64_t size() const { return indices.size(); }
	LOCKSTEP_INLINE auto operator[](int64_t i) const {
		uint32_t index = indices[i];
		return Indexed<decltype(range[index])>{index, range[index]};
	}
};
template <class R, class I> LOCKSTEP_INLINE Pick<R, I> pick(R range, I indices) { return {{}, range, indices}; }

// RR is a range of ranges. Access takes a step for each member before the element.
template <class RR> struct Join : View<Join<RR>> {
	RR members;
	LOCKSTEP_INLINE int64_t size() const {
		int64_t n = 0;
		for (int64_t m = 0; m < members.size(); m++) n += members[m].size();
		return n;
	}
	// The member that holds element i, and the element's place in it.
	LOCKSTEP_INLINE Pair<int64_t, int64_t> locate(int64_t i) const {
		int64_t m = 0;
		for (; i >= members[m].size(); m++) i -= members[m].size();
		return {m, i};
	}
	LOCKSTEP_INLINE decltype(auto) operator[](int64_t i) const {
		auto at = locate(i);
		return members[at.first][at.second];
	}
};
template <class RR> LOCKSTEP_INLINE Join<RR> join(RR members) { return {{}, members}; }

template <class A, class B> struct StaticJoin : View<StaticJoin<A, B>> {
	A head;
	B tail;
	LOCKSTEP_INLINE int64_t size() const { return head.size() + tail.size(); }
	LOCKSTEP_INLINE decltype(auto) operator[](int64_t i) const { return i < head.size() ? head[i] : tail[i - head.size()]; }
};
template <class A> LOCKSTEP_INLINE A static_join(A only) { return only; }
template <class A, class B, class... Rest> LOCKSTEP_INLINE auto static_join(A head, B next, Rest... rest) {
	auto tail = static_join(next, rest...);
	return StaticJoin<A, decltype(tail)>{{}, head, tail};
}

template <class R> struct Subrange : View<Subrange<R>> {
	R range;
	int64_t first, length;
	LOCKSTEP_INLINE int64_t size() const { return length; }
	LOCKSTEP_INLINE decltype(auto) operator[](int64_t i) const { return range[first + i]; }
};
// The positions [a, b), or none if they are reversed.
template <class R> LOCKSTEP_INLINE Subrange<R> subrange(R range, int64_t a, int64_t b) { return {{}, range, a, a < b ? b - a : 0}; }
template <class R> LOCKSTEP_INLINE Subrange<R> subrange(R range, int64_t position) { return {{}, range, position, 1}; }

} // namespace lockstep::ranges
