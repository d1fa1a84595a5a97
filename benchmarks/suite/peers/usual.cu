// The kernels that have tallies and lists, as a CUDA programmer would write and tune them: with float atomics, sums within a
// block, and appends in any order. So their results are inexact, and differ from run to run. Build it with nvcc's default flags.
#include <curand_kernel.h>

#include "peer.cuh"

// The peers take a tally's words for a plain array of floats, and a list's length for a counter.
template <class T> struct Tally {
	Buffer<T> sums;
	Int cells;
	double scales_and_limit[3];
};

template <class T> struct List {
	Buffer<T> elements, staged;
	Buffer<void *> keys;
	Buffer<unsigned> counts;
	__device__ void append(const T &x) const {
		if (const unsigned at = atomicAdd(&counts[0], 1); at < elements.length) elements[at] = x;
	}
};

// add_for_block must be called by all 256 threads.
template <class T> __device__ void add_for_block(T *total, T x) {
	__shared__ T warps[8];
	for (int distance = 16; distance > 0; distance /= 2) x += __shfl_down_sync(~0u, x, distance);
	if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
	__syncthreads();
	if (threadIdx.x > 0) return;
	for (int warp = 1; warp < 8; warp++) x += warps[warp];
	atomicAdd(total, x);
}

// sharing.go

struct alignas(16) Hit {
	float pos[3], dir[3], weight, path;
};

__device__ inline uint32_t mix(uint32_t x) {
	x = (x ^ x >> 16) * 0x7FEB352D;
	x = (x ^ x >> 15) * 0x846CA68B;
	return x ^ x >> 16;
}

PEER(scatter, Tally<float>) {
	uint32_t state = mix(i + 1);
	float weight = 0.1f;
	for (int step = 0; step < 64; step++) {
		state = mix(state + step);
		atomicAdd(&a.sums[__umulhi(state, a.cells)], weight * (state >> 8) * 0x1p-24f);
		weight *= 0.97f;
	}
}

struct ResidualArgs {
	Buffer<float> in, out, power;
	Int n;
	Tally<float> change;
	Int slot;
};

__device__ inline float step_column(const float *__restrict__ u, float *__restrict__ out, const float *__restrict__ power, int n, int x, int y) {
	float sum = 0;
#pragma unroll
	for (int row = 0; row < 8; row++, y++) {
		const float c = u[y * n + x];
		const float around = u[y * n + max(x - 1, 0)] + u[y * n + min(x + 1, n - 1)] + u[max(y - 1, 0) * n + x] + u[min(y + 1, n - 1) * n + x];
		const float d = 0.2f * (around - 4 * c) + power[y * n + x];
		out[y * n + x] = c + d;
		sum += d * d;
	}
	return sum;
}

// A thread takes eight rows, and a block 128 columns of 16.
PEER(residual, ResidualArgs) {
	const unsigned across = a.n / 128;
	const int x = blockIdx.x % across * 128 + threadIdx.x % 128, y = (blockIdx.x / across * 2 + threadIdx.x / 128) * 8;
	add_for_block(&a.change.sums[a.slot.wide], step_column(a.in.data, a.out.data, a.power.data, a.n, x, y));
}

struct DotArgs {
	Buffer<double> x, y;
	Tally<double> sum;
};

// A thread takes 16 elements.
PEER(dot, DotArgs) {
	double sum = 0;
#pragma unroll 4
	for (int k = 0; k < 16; k++) {
		const int at = (blockIdx.x * 16 + k) * 256 + threadIdx.x;
		sum += a.x[at] * a.y[at];
	}
	add_for_block(&a.sum.sums[0], sum);
}

struct EmitArgs {
	List<Hit> hits;
	uint32_t tries, chance;
};

PEER(emit, EmitArgs) {
	uint32_t state = i;
	for (uint32_t attempt = 0; attempt < a.tries; attempt++) {
		state = mix(state + attempt + 1);
		if (const float x = state; state <= a.chance) a.hits.append({{x, x + 1, x + 2}, {x + 3, x + 4, x + 5}, x + 6, x + 7});
	}
}

// particles.go

constexpr int dims = 16, clusters = 64, sums_of_all = clusters * (dims + 1);

struct alignas(16) Point {
	float x[dims];
};

struct KmeansArgs {
	Buffer<Point> points, centres;
	Tally<float> totals;
};

// A block keeps the centres and its sums in shared memory, and strides over the points.
PEER(kmeans, KmeansArgs) {
	__shared__ Point centres[clusters];
	__shared__ float sums[sums_of_all];
	if (threadIdx.x < clusters) centres[threadIdx.x] = a.centres[threadIdx.x];
	for (int k = threadIdx.x; k < sums_of_all; k += blockDim.x) sums[k] = 0;
	__syncthreads();
	for (; i < a.points.len(); i += gridDim.x * blockDim.x) {
		const Point p = a.points[i];
		int best = 0;
		float least = 1e30f;
#pragma unroll 4
		for (int k = 0; k < clusters; k++) {
			float d = 0;
			for (int j = 0; j < dims; j++) d += (p.x[j] - centres[k].x[j]) * (p.x[j] - centres[k].x[j]);
			if (d < least) best = k, least = d;
		}
		for (int j = 0; j < dims; j++) atomicAdd(&sums[best * (dims + 1) + j], p.x[j]);
		atomicAdd(&sums[best * (dims + 1) + dims], 1);
	}
	__syncthreads();
	for (int k = threadIdx.x; k < sums_of_all; k += blockDim.x) atomicAdd(&a.totals.sums[k], sums[k]);
}

// photons.go

constexpr int side = 60, photons_per_thread = 64; // as in photons_test.go
constexpr float max_path = 1094;

struct Medium {
	float mua, mus, g;
};

struct McxArgs {
	Buffer<uint8_t> labels;
	Buffer<Medium> media;
	Tally<float> dose;
	List<Hit> hits;
};

struct Photon : Hit {
	int cell[3];
	float left;
};

__device__ inline Photon launch(curandStatePhilox4_32_10_t &rng) {
	return {{{29.5f, 29.5f, 0}, {0, 0, 1}, 1, 0}, {29, 29, 0}, -logf(curand_uniform4(&rng).x)};
}

__device__ inline void turn(float (&d)[3], float g, float u, float v) {
	const float t = (1 - g * g) / (1 - g + 2 * g * u);
	const float ct = fmaxf(-1, fminf(1, (1 + g * g - t * t) / (2 * g))), st = sqrtf(1 - ct * ct);
	const float x = d[0], y = d[1], z = d[2];
	float sp, cp;
	sincosf(6.2831853f * v, &sp, &cp);
	if (fabsf(z) > 0.99999f) {
		d[0] = st * cp, d[1] = st * sp, d[2] = ct * z;
		return;
	}
	const float r = sqrtf(1 - z * z), q = st / r;
	d[0] = q * (x * z * cp - y * sp) + x * ct, d[1] = q * (y * z * cp + x * sp) + y * ct, d[2] = -st * cp * r + z * ct;
}

__device__ inline bool advance(Photon &p, const McxArgs &a, curandStatePhilox4_32_10_t &rng) {
	const int voxel = (p.cell[2] * side + p.cell[1]) * side + p.cell[0];
	const Medium m = a.media[a.labels[voxel]];
	float s = p.left / m.mus;
	int axis = -1;
	for (int k = 0; k < 3; k++) {
		float face = p.cell[k];
		if (p.dir[k] > 0) face++;
		if (const float t = fabsf((face - p.pos[k]) / p.dir[k]); t < s) s = t, axis = k;
	}
	const float w = p.weight * expf(-m.mua * s);
	atomicAdd(&a.dose.sums[voxel], p.weight - w);
	p.weight = w, p.path += s, p.left -= s * m.mus;
	bool inside = true;
	for (int k = 0; k < 3; k++) {
		p.pos[k] += s * p.dir[k];
		if (k == axis) {
			p.cell[k] += p.dir[k] > 0 ? 1 : -1;
			inside = p.cell[k] >= 0 && p.cell[k] < side;
		}
	}
	if (axis < 0) {
		const float4 u = curand_uniform4(&rng);
		turn(p.dir, m.g, u.x, u.y);
		p.left = -logf(u.z);
	}
	return inside && p.path < max_path;
}

// A thread starts its next photon as soon as one ends.
PEER(mcx, McxArgs) {
	curandStatePhilox4_32_10_t rng;
	curand_init(1, i, 0, &rng);
	Photon p = launch(rng);
	for (int done = 0; done < photons_per_thread;) {
		if (advance(p, a, rng)) continue;
		if (const float dx = p.pos[0] - 29.5f, dy = p.pos[1] - 19.5f; p.cell[2] < 0 && dx * dx + dy * dy < 4) a.hits.append(p);
		p = launch(rng);
		done++;
	}
}
