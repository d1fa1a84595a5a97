// The job of merkle.go: a launch for each level, and a thread for each node, with the state in its registers.
#include "job.cuh"

constexpr uint64_t prime = 0xffffffff00000001, wrap = 0xffffffff; // wrap is 2^64 modulo the prime
constexpr int width = 12, rounds = 7, threads = 128;

struct alignas(16) Digest {
	uint64_t at[4];
};

struct State {
	uint64_t at[width];
};

struct Parameters {
	State matrix[width], constants[2 * rounds];
};

__constant__ Parameters parameters;

__device__ __forceinline__ uint64_t add(uint64_t x, uint64_t y) {
	const uint64_t rest = prime - y;
	return x < rest ? x + y : x - rest;
}

// In the product, 2^64 counts as 2^32 − 1, and 2^96 as −1.
__device__ __forceinline__ uint64_t mul(uint64_t x, uint64_t y) {
	const unsigned __int128 product = (unsigned __int128)x * y;
	const uint64_t low = uint64_t(product), high = uint64_t(product >> 64);
	const uint64_t top = high >> 32, middle = (high & wrap) * wrap;
	uint64_t sum = low - top;
	if (low < top) sum -= wrap;
	sum += middle;
	// After a carry the sum is small, and adding wrap is also how to subtract the prime. So one addition serves both cases.
	if (sum < middle || sum >= prime) sum += wrap;
	return sum;
}

// extend squares each element n times, and multiplies it by that of the factor.
__device__ __forceinline__ void extend(State &s, int n, const State &factor) {
#pragma unroll 1
	for (int k = 0; k < n; k++) {
#pragma unroll
		for (int i = 0; i < width; i++) s.at[i] = mul(s.at[i], s.at[i]);
	}
#pragma unroll
	for (int i = 0; i < width; i++) s.at[i] = mul(s.at[i], factor.at[i]);
}

__device__ __forceinline__ void power(State &s) {
	const State x = s;
	extend(s, 1, x);
	extend(s, 1, x);
}

// The 7th root is the power of 1111111111 0 6666666666 7, in octal.
__device__ __forceinline__ void root(State &s) {
	const State x = s;
	extend(s, 3, x);
	const State two_ones = s;
	extend(s, 6, two_ones);
	const State four_ones = s;
	extend(s, 12, four_ones);
	extend(s, 6, two_ones);
	const State ten_ones = s;
	extend(s, 31, ten_ones);
	extend(s, 1, ten_ones);
	extend(s, 2, x);
	extend(s, 1, x);
	extend(s, 1, x);
}

__device__ __forceinline__ void mix(State &s, int half) {
	const State before = s;
#pragma unroll
	for (int i = 0; i < width; i++) {
		uint64_t sum = parameters.constants[half].at[i];
#pragma unroll
		for (int j = 0; j < width; j++) sum = add(sum, mul(parameters.matrix[i].at[j], before.at[j]));
		s.at[i] = sum;
	}
}

__global__ void level(Digest *__restrict__ parents, const Digest *__restrict__ children, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const Digest left = children[2 * i], right = children[2 * i + 1];
	State s = {};
#pragma unroll
	for (int k = 0; k < 4; k++) {
		s.at[k] = left.at[k];
		s.at[4 + k] = right.at[k];
	}
	s.at[width - 1] = 8;
	// A loop over halves of rounds has the long code of mix only once.
#pragma unroll 1
	for (int half = 0; half < 2 * rounds; half++) {
		if (half % 2 == 0) power(s);
		else root(s);
		mix(s, half);
	}
	parents[i] = {{s.at[0], s.at[1], s.at[2], s.at[3]}};
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int count = job.size("count");
	const auto leaves = job.in<Digest>("leaves");
	const auto top = job.out<Digest>("root");
	const Array<Digest> nodes(count);
	check(cudaMemcpyToSymbol(parameters, job.on_host<Parameters>("parameters").data(), sizeof(Parameters)));

	job.time([&] {
		const Digest *children = leaves.data;
		for (int n = count / 2; n > 0; n /= 2) {
			Digest *parents = n == 1 ? top.data : nodes.data + n;
			level<<<(n + threads - 1) / threads, threads>>>(parents, children, n);
			children = parents;
		}
	});
}
