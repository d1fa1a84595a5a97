// Reading a buffer of any type of number, and combining what a warp has found.
#pragma once
#include <lockstep/kernel.cuh>

using namespace lockstep;

// As in reduce.go.
enum : uint32_t { class_unsigned, class_signed, class_float };

// Combines the values of each `lanes` neighbouring lanes, and gives all of them the result.
template <int lanes = warp_threads, class T, class F> LOCKSTEP_INLINE T across_lanes(T value, F combine) {
#pragma unroll
	for (int distance = lanes / 2; distance > 0; distance /= 2) value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
	return value;
}

template <int lanes = warp_threads, class T> LOCKSTEP_INLINE T sum_of_lanes(T value) {
	return across_lanes<lanes>(value, [](T a, T b) { return a + b; });
}

// The sum of a value over this lane and those below it.
template <class Word> LOCKSTEP_INLINE Word sum_to_lane(Word value) {
#pragma unroll
	for (int distance = 1; distance < warp_threads; distance *= 2) {
		const Word below = __shfl_up_sync(whole_warp, value, distance);
		if (lane_index() >= distance) value += below;
	}
	return value;
}

template <class Word> LOCKSTEP_INLINE unsigned long long *for_atomics(Word *cell) {
	static_assert(sizeof(Word) == 8);
	return reinterpret_cast<unsigned long long *>(cell);
}

// The numbers of one load.
template <class T> struct alignas(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) Chunk {
	static constexpr int count = sizeof(T) == 8 ? 2 : 4;
	T values[count];
};

// Calls visit(value) for this thread's share of the range, which is at most 4 more than its ItemsPerThread.
// Where that gives true, it then calls revisit for that value and those loaded with it, from a loop that is not unrolled.
template <class T, class F, class G> LOCKSTEP_INLINE void each_value(Range r, Buffer<uint8_t> bytes, F visit, G revisit) {
	const T *values = reinterpret_cast<const T *>(bytes.data) + r.lo;
	const int64_t n = r.hi - r.lo;
	const int head = min(n, int64_t(-uintptr_t(values) % sizeof(Chunk<T>) / sizeof(T)));
	const int64_t chunks = (n - head) / Chunk<T>::count;
	const int tail = (n - head) % Chunk<T>::count;

	// The few values that lie outside the aligned chunks.
	const int thread = threadIdx.x;
	if (blockIdx.x == 0 && thread < head + tail) {
		const T value = values[thread < head ? thread : n - tail + (thread - head)];
		if (visit(value)) revisit(value);
	}

	const int64_t rows = (chunks + block_threads - 1) / block_threads;
	const int64_t per_block = (rows + gridDim.x - 1) / gridDim.x * block_threads;
	const int64_t first = blockIdx.x * per_block;
	const int mine = min(chunks - first, per_block);
	const Chunk<T> *from = reinterpret_cast<const Chunk<T> *>(values + head) + first;

	// Enough loads are in flight together to fill the memory bus.
	constexpr int together = 4;
#pragma unroll 1
	for (int place = thread; place < mine; place += together * block_threads) {
		Chunk<T> loaded[together];
#pragma unroll
		for (int k = 0; k < together; k++) {
			if (place + k * block_threads < mine) loaded[k] = from[place + k * block_threads];
		}
		bool again = false;
#pragma unroll
		for (int k = 0; k < together; k++) {
			if (place + k * block_threads >= mine) break;
#pragma unroll
			for (const T value : loaded[k].values) again |= visit(value);
		}
		if (!again) continue;
#pragma unroll 1
		for (int k = 0; k < together * Chunk<T>::count; k++) {
			const int chunk = place + k / Chunk<T>::count * block_threads;
			if (chunk < mine) revisit(from[chunk].values[k % Chunk<T>::count]);
		}
	}
}

template <class T, class F> LOCKSTEP_INLINE void each_value(Range r, Buffer<uint8_t> bytes, F visit) {
	const auto once = [&](T value) {
		visit(value);
		return false;
	};
	each_value<T>(r, bytes, once, [](T) {});
}
