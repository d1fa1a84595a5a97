// cuRAND's speed, to set beside `lockstep bench`.
//
//   nvcc -O3 -arch=native curand_peer.cu -lcurand -o curand_peer
//   ./curand_peer                          times the GPU calls, and curand_init on one core
//   ./curand_peer host                     times only the last, and needs no GPU
#define QUALIFIERS static __forceinline__ __host__ __device__
#include <curand.h>
#include <curand_kernel.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
	if (int status = (call)) fprintf(stderr, "%s: status %d\n", #call, status), exit(1)

constexpr size_t bytes = size_t(4) << 30, row_length = 1024;
constexpr int block = 256;

template <class F> double seconds_of(F run) {
	auto start = std::chrono::steady_clock::now();
	run();
	return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Prints the median of nine runs, after one to warm up.
template <class F> void report(const std::string &name, size_t items, size_t size, F run) {
	std::vector<double> times(10);
	for (double &time : times) {
		time = seconds_of([&] {
			run();
			CHECK(cudaGetLastError());
			CHECK(cudaDeviceSynchronize());
		});
	}
	std::sort(times.begin() + 1, times.end());
	printf("%-28s %9.3f G items/s %9.1f GB/s\n", name.c_str(), items / times[5] / 1e9, items * size / times[5] / 1e9);
}

__device__ size_t thread_index() { return size_t(blockIdx.x) * block + threadIdx.x; }

__global__ void fill(uint4 *out) { out[thread_index()] = {1, 2, 3, 4}; }

__global__ void init_states(curandStateXORWOW_t *out) { curand_init(0, thread_index(), 0, out + thread_index()); }

// The device API as it is usually used: a stream, and a row, for each thread.
template <class State, bool normal> __global__ void rows(float *out) {
	State state;
	curand_init(1, thread_index(), 0, &state);
	for (size_t i = 0; i < row_length; i++) out[thread_index() * row_length + i] = normal ? curand_normal(&state) : curand_uniform(&state);
}

curandGenerator_t make_generator(const std::string &name) {
	curandGenerator_t g;
	CHECK(curandCreateGenerator(&g, name == "philox" ? CURAND_RNG_PSEUDO_PHILOX4_32_10 : CURAND_RNG_PSEUDO_XORWOW));
	CHECK(curandSetPseudoRandomGeneratorSeed(g, 1));
	return g;
}

template <class State> void time_generator(const std::string &name, void *out) {
	curandGenerator_t g = make_generator(name);
	constexpr size_t n = bytes / 4;
	report(name + "/uint32/host", n, 4, [&] { CHECK(curandGenerate(g, (unsigned *)out, n)); });
	report(name + "/uniform/host", n, 4, [&] { CHECK(curandGenerateUniform(g, (float *)out, n)); });
	report(name + "/uniform64/host", n / 2, 8, [&] { CHECK(curandGenerateUniformDouble(g, (double *)out, n / 2)); });
	report(name + "/normal/host", n, 4, [&] { CHECK(curandGenerateNormal(g, (float *)out, n, 0, 1)); });
	report(name + "/uniform/rows", n, 4, [&] { rows<State, false><<<n / row_length / block, block>>>((float *)out); });
	report(name + "/normal/rows", n, 4, [&] { rows<State, true><<<n / row_length / block, block>>>((float *)out); });
	CHECK(curandDestroyGenerator(g));
}

void time_gpu() {
	void *out, *pinned;
	constexpr size_t states = 1 << 22, pinned_bytes = 256 << 20;
	CHECK(cudaMalloc(&out, bytes));
	CHECK(cudaMallocHost(&pinned, pinned_bytes));
	report("fill", bytes / 4, 4, [&] { fill<<<bytes / 16 / block, block>>>((uint4 *)out); });
	report("pinned copy", pinned_bytes / 4, 4, [&] { CHECK(cudaMemcpy(pinned, out, pinned_bytes, cudaMemcpyDeviceToHost)); });
	time_generator<curandStatePhilox4_32_10_t>("philox", out);
	time_generator<curandStateXORWOW_t>("xorwow", out);
	report("xorwow/states", states, 48, [&] { init_states<<<states / block, block>>>((curandStateXORWOW_t *)out); });
}

void time_host() {
	std::vector<curandStateXORWOW_t> states(100000);
	double seconds = seconds_of([&] {
		for (size_t i = 0; i < states.size(); i++) curand_init(0, i, 0, &states[i]);
	});
	printf("%-28s %9.3f M items/s (last word %08x)\n", "xorwow/states on one core", states.size() / seconds / 1e6, states.back().v[4]);
}

int main(int argc, char **) {
	if (argc == 1) time_gpu();
	time_host();
}
