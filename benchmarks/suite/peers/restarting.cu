// mcx as a CUDA programmer tunes it: a thread starts its next photon as soon as one ends. It has CUDA's own
// functions and float atomics, and so other bits. It is built with nvcc's default flags.
#include "mcx.cuh"

struct CudaMath {
	__device__ static float exp(float x) { return expf(x); }
	__device__ static float log(float x) { return logf(x); }
	__device__ static void sincos(float x, float &sin, float &cos) { sincosf(x, &sin, &cos); }
	__device__ static float first_uniform(curandStatePhilox4_32_10_t &rng) { return curand_uniform4(&rng).x; }
	__device__ static void deposit(const McxArgs &a, int voxel, float x) { atomicAdd(reinterpret_cast<float *>(a.dose.data) + voxel, x); }
};

constexpr int photons_per_thread = 64; // as in table_test.go

PEER(restarting, McxArgs) {
	curandStatePhilox4_32_10_t rng;
	curand_init(1, i, 0, &rng);
	Photon p = launch<CudaMath>(rng);
	for (int k = 0; k < photons_per_thread;) {
		if (advance<CudaMath>(p, a, rng)) continue;
		record(p, a, i * photons_per_thread + k++);
		p = launch<CudaMath>(rng);
	}
}
