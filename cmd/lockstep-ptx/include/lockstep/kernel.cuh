// What every lockstep kernel needs: its items, and its buffers and textures.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Begins the kernel that backend.NewKernel("name", ...) declares. Its body has
// the items as `r` and the Go struct as `a`.
#define LOCKSTEP_KERNEL(name) \
	extern "C" __global__ void __launch_bounds__(lockstep::block_threads) \
		LOCKSTEP_ENTRY_##name(const lockstep::Items<LOCKSTEP_ITEMS_##name> r, const __grid_constant__ LOCKSTEP_ARGS_##name a)

#define LOCKSTEP_INLINE __device__ __forceinline__

namespace lockstep {

constexpr int block_threads = 256;
constexpr int warp_threads = 32;
constexpr int block_warps = block_threads / warp_threads;
constexpr unsigned whole_warp = 0xFFFFFFFF;

LOCKSTEP_INLINE int lane_index() { return threadIdx.x % warp_threads; }
LOCKSTEP_INLINE int warp_index() { return threadIdx.x / warp_threads; }

// The items lo to hi-1 of one launch. A run may take several launches.
struct Range {
	int64_t lo, hi;

	// The first item of this block, under backend.ItemsPerThread(per_thread).
	LOCKSTEP_INLINE int64_t block_start(int per_thread = 1) const { return lo + int64_t(blockIdx.x) * block_threads * per_thread; }

	// This thread's item, which may be hi or more, if each thread has one.
	LOCKSTEP_INLINE int64_t item() const { return block_start() + threadIdx.x; }

	// for (int64_t i : r) visits this thread's items, however many it has.
	struct Iterator {
		int64_t i;
		LOCKSTEP_INLINE int64_t operator*() const { return i; }
		LOCKSTEP_INLINE void operator++() { i += int64_t(gridDim.x) * block_threads; }
		LOCKSTEP_INLINE bool operator!=(Iterator end) const { return i < end.i; }
	};
	LOCKSTEP_INLINE Iterator begin() const { return {item()}; }
	LOCKSTEP_INLINE Iterator end() const { return {hi}; }
};

// The Range of a kernel that is defined with backend.ItemsPerThread(n). The number
// comes from the Go source, so the two cannot disagree; it is 0 if it is not a constant there.
//
// A block has n·block_threads neighbouring items. Its threads take them in turns,
// `width` items each, so that in every turn a warp's items are contiguous.
template <int n> struct Items : Range {
	static constexpr int per_thread = n, per_block = n * block_threads;

	// The first item of this block.
	LOCKSTEP_INLINE int64_t start() const {
		static_assert(n > 0, "give backend.NewKernel its options as calls with constants, as in backend.ItemsPerThread(4)");
		return block_start(n);
	}

	// The number of items that this block has. Only the last block has fewer than per_block.
	LOCKSTEP_INLINE int count() const { return min(hi - start(), int64_t(per_block)); }

	// item(), for a kernel that is right only if each thread has one.
	LOCKSTEP_INLINE int64_t only_item() const {
		static_assert(n == 1, "this kernel takes no backend.ItemsPerThread");
		return item();
	}

	// Calls visit(turn, place) for each of this thread's turns, where start() + place
	// is the turn's first item. The loop is unrolled, and goes on past hi.
	template <int width = 1, class F> LOCKSTEP_INLINE void all_turns(F visit) const { turns<width, true>(visit); }

	// The same as a real loop, which ends at hi.
	template <int width = 1, class F> LOCKSTEP_INLINE void each_turn(F visit) const { turns<width, false>(visit); }

private:
	template <int width, bool unrolled, class F> LOCKSTEP_INLINE void turns(F visit) const {
		static_assert(n > 0 && n % width == 0, "ItemsPerThread must be a constant, and a multiple of the width");
		const int end = count(); // it bounds the real loop by itself, which saves a register
#pragma unroll(unrolled ? n / width : 1)
		for (int turn = 0; !unrolled || turn < n / width; turn++) {
			const int place = width * (turn * block_threads + threadIdx.x);
			if (!unrolled && place >= end) return;
			visit(turn, place);
		}
	}
};

// backend.Buffer[T].
template <class T> struct Buffer {
	T *data;
	int64_t length;

	LOCKSTEP_INLINE int64_t size() const { return length; }
	LOCKSTEP_INLINE T &operator[](int64_t i) const { return data[i]; }
};

// backend.Texture[T].
template <class T> struct Texture {
	cudaTextureObject_t object;
	int32_t width, height;

	LOCKSTEP_INLINE T at(float x, float y) const { return tex2D<T>(object, x, y); }
};

// Writes the first `count` of four words, in one store where it can.
LOCKSTEP_INLINE void store_words(uint32_t *to, uint4 words, int64_t count) {
	if (count >= 4 && uintptr_t(to) % 16 == 0) {
		// Spelled out, or the compiler merges this branch with the other.
		asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
		return;
	}
	if (count > 0) to[0] = words.x;
	if (count > 1) to[1] = words.y;
	if (count > 2) to[2] = words.z;
	if (count > 3) to[3] = words.w;
}

} // namespace lockstep
