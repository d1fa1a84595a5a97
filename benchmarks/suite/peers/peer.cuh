// What lets a peer be launched with the very arguments of its Go kernel.
#pragma once
#include <cstdint>

template <class T> struct Buffer {
	T *data;
	int64_t length;
	__device__ int len() const { return length; }
	template <class Index> __device__ T &operator[](Index k) const { return data[k]; }
};

// A Go int among the arguments. The peers work in C++'s int, of 32 bits, as a CUDA programmer would.
struct Int {
	int64_t wide;
	__device__ operator int() const { return wide; }
};

struct Items {
	int64_t lo, hi;
};

// PEER(name, Args) starts the body of a kernel, which has the item i and the arguments a.
#define PEER(name, Args)                                                    \
	__device__ inline void name##_item(int i, const Args &a);               \
	extern "C" __global__ void peer_##name(Items items, const Args a) {     \
		const int i = int(items.lo) + blockIdx.x * blockDim.x + threadIdx.x; \
		if (i < int(items.hi)) name##_item(i, a);                           \
	}                                                                       \
	__device__ inline void name##_item(int i, const Args &a)

// BLOCK_PEER is that for a kernel whose item is a block of so many threads. The body also has the thread t.
#define BLOCK_PEER(name, Args, threads)                                                         \
	__device__ inline void name##_item(int i, unsigned t, const Args &a);                       \
	extern "C" __global__ __launch_bounds__(threads) void peer_##name(Items items, const Args a) { \
		name##_item(int(items.lo) + blockIdx.x, threadIdx.x, a);                                \
	}                                                                                           \
	__device__ inline void name##_item(int i, unsigned t, const Args &a)
