// The generated kernels' peers, written by hand. Build with nvcc's default flags:
//
//   nvcc -O3 -std=c++17 -arch=native -I cmd/lockstep-ptx/include benchmarks/kernels_peer.cu -o peer
//
// Each job has one kernel that is tuned and gives our bits, and one that is what a CUDA
// programmer would write, with cuRAND and CUDA's own functions. Neither checks an index.
// `peer JOB` prints the items per second of each, and a digest of the first one's result.
// The benchmarks of examples/ and benchmarks/axpy run it, if LOCKSTEP_PEER names it.
#include <curand_kernel.h>
#include <lockstep/philox.cuh>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "suite/peers/kmath.cuh"

using lockstep::philox_block;
using lockstep::to_uniform;

constexpr int threads = 256;

LOCKSTEP_INLINE uint32_t item() { return blockIdx.x * threads + threadIdx.x; }

struct Option {
	uint64_t seed;
	int steps;
	float spot, strike, drift, vol;
};

__global__ void asian_same_bits(double *arithmetic, double *geometric, Option o) {
	float price = o.spot, growth = 0, growth_sum = 0;
	double sum = 0;
	auto advance = [&](float normal) {
		const float step = __fadd_rn(o.drift, __fmul_rn(o.vol, normal));
		price = __fmul_rn(price, kmath_exp(step));
		sum += price;
		growth += step;
		growth_sum += growth;
	};
	for (int step = 0; step < o.steps; step += 4) {
		const uint4 w = philox_block(o.seed, item(), step / 4);
		const float2 a = lockstep::to_normals(w.x, w.y), b = lockstep::to_normals(w.z, w.w);
		advance(a.x);
		if (step + 1 < o.steps) advance(a.y);
		if (step + 2 < o.steps) advance(b.x);
		if (step + 3 < o.steps) advance(b.y);
	}
	const float mean = __fmul_rn(o.spot, kmath_exp(growth_sum / o.steps));
	arithmetic[item()] = fmax(sum / o.steps - o.strike, 0.0);
	geometric[item()] = fmaxf(mean - o.strike, 0);
}

__global__ void asian_usual(double *arithmetic, double *geometric, Option o) {
	curandStatePhilox4_32_10_t rng;
	curand_init(o.seed, item(), 0, &rng);
	float price = o.spot, growth = 0, growth_sum = 0;
	double sum = 0;
	for (int k = 0; k < o.steps; k++) {
		const float step = o.drift + o.vol * curand_normal(&rng);
		price *= expf(step);
		sum += price;
		growth += step;
		growth_sum += growth;
	}
	arithmetic[item()] = fmax(sum / o.steps - o.strike, 0.0);
	geometric[item()] = fmaxf(o.spot * expf(growth_sum / o.steps) - o.strike, 0);
}

enum Fate { reflected, transmitted, absorbed, fates };
constexpr int tallies = 4096; // the peers spread their counts by hand
using Count = unsigned long long;

// Three blocks serve four collisions, and each is made when it is first needed.
LOCKSTEP_INLINE Fate follow(uint64_t seed, float thickness, float albedo) {
	float depth = 0, cosine = 1;
	auto leaves = [&](uint32_t word) {
		depth = __fsub_rn(depth, __fmul_rn(cosine, kmath_log(to_uniform(word))));
		return depth < 0 || depth > thickness;
	};
	auto is_absorbed = [&](uint32_t word) { return to_uniform(word) > albedo; };
	auto turn = [&](uint32_t word) { cosine = fmaf(2, to_uniform(word), -1); };
	for (uint32_t block = 0;; block += 3) {
		const uint4 a = philox_block(seed, item(), block);
		if (leaves(a.x) || is_absorbed(a.y)) break;
		turn(a.z);
		if (leaves(a.w)) break;
		const uint4 b = philox_block(seed, item(), block + 1);
		if (is_absorbed(b.x)) break;
		turn(b.y);
		if (leaves(b.z) || is_absorbed(b.w)) break;
		const uint4 c = philox_block(seed, item(), block + 2);
		turn(c.x);
		if (leaves(c.y) || is_absorbed(c.z)) break;
		turn(c.w);
	}
	return depth < 0 ? reflected : depth > thickness ? transmitted : absorbed;
}

__global__ void slab_same_bits(Count *counts, uint64_t seed, float thickness, float albedo) {
	atomicAdd(&counts[item() % tallies * fates + follow(seed, thickness, albedo)], 1);
}

__global__ void slab_usual(Count *counts, uint64_t seed, float thickness, float albedo) {
	curandStatePhilox4_32_10_t rng;
	curand_init(seed, item(), 0, &rng);
	float depth = 0, cosine = 1;
	Fate fate = absorbed;
	for (;;) {
		depth -= cosine * logf(curand_uniform(&rng));
		if (depth < 0 || depth > thickness) {
			fate = depth < 0 ? reflected : transmitted;
			break;
		}
		if (curand_uniform(&rng) > albedo) break;
		cosine = 2 * curand_uniform(&rng) - 1;
	}
	atomicAdd(&counts[item() % tallies * fates + fate], 1);
}

struct Half {
	uint32_t *spins;
	const uint32_t *others;
	int rows, words, colour;
	uint64_t seed, step;
	uint32_t chance4, chance8;
};

template <bool with_curand> __global__ void ising(Half h) {
	const uint32_t i = item();
	curandStatePhilox4_32_10_t rng;
	if (with_curand) curand_init(h.seed, i, h.step * 32, &rng);
	uint32_t lucky4 = 0, lucky8 = 0;
#pragma unroll
	for (int block = 0; block < 8; block++) {
		const uint4 w = with_curand ? curand4(&rng) : philox_block(h.seed, i, h.step * 8 + block);
		const uint32_t draws[] = {w.x, w.y, w.z, w.w};
#pragma unroll
		for (int k = 0; k < 4; k++) {
			if (draws[k] < h.chance4) lucky4 |= 1u << (4 * block + k);
			if (draws[k] < h.chance8) lucky8 |= 1u << (4 * block + k);
		}
	}
	const int row = i / h.words, word = i % h.words;
	auto around = [](int k, int n) { return k < 0 ? n - 1 : k == n ? 0 : k; };
	auto at = [&](int r, int w) { return h.others[around(r, h.rows) * h.words + around(w, h.words)]; };
	const uint32_t spins = h.spins[i], level = h.others[i];
	const uint32_t beside = (row + h.colour) % 2 == 0 ? level << 1 | at(row, word - 1) >> 31 : level >> 1 | at(row, word + 1) << 31;
	const uint32_t a = spins ^ at(row - 1, word), b = spins ^ at(row + 1, word), c = spins ^ level, d = spins ^ beside;
	h.spins[i] = spins ^ ((a & b) | (c & d) | ((a | b) & (c | d)) | ((a | b | c | d) & lucky4) | lucky8);
}

__global__ void ramp(float *x) { x[item()] = float(item() % 1000) / 7; }

__global__ void axpy_same_bits(const float4 *__restrict__ xs, float4 *__restrict__ ys, float a) {
	const float4 x = xs[item()], y = ys[item()];
	ys[item()] = {__fmul_rn(a, x.x) + y.x, __fmul_rn(a, x.y) + y.y, __fmul_rn(a, x.z) + y.z, __fmul_rn(a, x.w) + y.w};
}

__global__ void axpy_usual(const float *x, float *y, float a) { y[item()] = a * x[item()] + y[item()]; }

static void check(cudaError_t status) {
	if (status == cudaSuccess) return;
	fprintf(stderr, "%s\n", cudaGetErrorString(status));
	exit(1);
}

template <class T> static T *zeros(size_t n) {
	T *memory;
	check(cudaMalloc(&memory, n * sizeof(T)));
	check(cudaMemset(memory, 0, n * sizeof(T)));
	return memory;
}

// rate repeats a job for two seconds. Its launches are queued without a wait between them.
template <class Job> static double rate(double items, Job job) {
	using clock = std::chrono::steady_clock;
	job();
	check(cudaDeviceSynchronize());
	const auto start = clock::now();
	for (int done = 1;; done++) {
		job();
		check(cudaDeviceSynchronize());
		const double seconds = std::chrono::duration<double>(clock::now() - start).count();
		if (seconds > 2) return done * items / seconds;
	}
}

// If the result is several copies that are to be added up, the digest is that of their sum.
template <class SameBits, class Usual> static void report(double items, const void *result, size_t bytes, SameBits same_bits, Usual usual, int copies = 1) {
	same_bits();
	std::vector<uint32_t> words(bytes / 4);
	check(cudaMemcpy(words.data(), result, bytes, cudaMemcpyDeviceToHost));
	Count digest = 0;
	for (size_t i = 0; i < words.size(); i++) digest += Count(words[i]) * (2 * (i % (words.size() / copies)) + 1);
	const double first = rate(items, same_bits), second = rate(items, usual);
	check(cudaGetLastError());
	printf("%g %g %llu\n", first, second, digest);
}

static void time_asian() {
	constexpr int n = 1 << 26;
	const auto payoffs = zeros<double>(2 * n);
	const Option o{1, 64, 100, 100, 0x1p-11f, 0.025f};
	report(n, payoffs, 2 * n * sizeof *payoffs,
		[&] { asian_same_bits<<<n / threads, threads>>>(payoffs, payoffs + n, o); },
		[&] { asian_usual<<<n / threads, threads>>>(payoffs, payoffs + n, o); });
}

static void time_slab() {
	constexpr int n = 1 << 28;
	const auto counts = zeros<Count>(tallies * fates);
	report(n, counts, tallies * fates * sizeof *counts,
		[&] { slab_same_bits<<<n / threads, threads>>>(counts, 1, 4, 0.9f); },
		[&] { slab_usual<<<n / threads, threads>>>(counts, 1, 4, 0.9f); }, tallies);
}

static void time_ising() {
	constexpr int side = 1 << 16, words = side / 64, n = side * words, halves = 16;
	uint32_t *const planes[] = {zeros<uint32_t>(n), zeros<uint32_t>(n)};
	auto chance = [](double rise) { return uint32_t(std::exp(-rise / 2) * UINT32_MAX); };
	uint64_t step = 0;
	auto sweeps = [&](void (*update)(Half)) {
		for (int k = 0; k < halves; k++) update<<<n / threads, threads>>>({planes[k % 2], planes[1 - k % 2], side, words, k % 2, 1, step++, chance(4), chance(8)});
	};
	report(double(halves) * n, planes[1], n * sizeof(uint32_t), [&] { sweeps(ising<false>); }, [&] { sweeps(ising<true>); });
}

static void time_axpy() {
	constexpr int n = 1 << 29, passes = 8;
	const auto x = zeros<float>(n), y = zeros<float>(n);
	ramp<<<n / threads, threads>>>(x);
	ramp<<<n / threads, threads>>>(y);
	report(double(passes) * n, y, n * sizeof *y,
		[&] { for (int k = 0; k < passes; k++) axpy_same_bits<<<n / 4 / threads, threads>>>((float4 *)x, (float4 *)y, 0.3f); },
		[&] { for (int k = 0; k < passes; k++) axpy_usual<<<n / threads, threads>>>(x, y, 0.3f); });
}

int main(int argc, char **argv) {
	const struct {
		const char *name;
		void (*run)();
	} jobs[] = {{"asian", time_asian}, {"slab", time_slab}, {"ising", time_ising}, {"axpy", time_axpy}};
	for (const auto &job : jobs) {
		if (argc == 2 && strcmp(argv[1], job.name) == 0) return job.run(), 0;
	}
	fprintf(stderr, "usage: %s asian|slab|ising|axpy\n", argv[0]);
	return 2;
}
