// particlefilter tracks a faint bright disc through noisy frames, with systematic resampling. See particlefilter.go.
#include "job.cuh"
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <curand_kernel.h>

constexpr int THREADS = 256, SEED = 1, RADIUS = 5;
constexpr float DRIFT_X = 1, DRIFT_Y = 0.5f, SPREAD = 2;
constexpr float CONTRAST = 12, NOISE = 20, GAIN = CONTRAST / (NOISE * NOISE);

// What the blocks gather for one frame. It starts as zeros.
struct Totals {
	double weighted_x, weighted_y;
	int brightest;
};

struct Greater {
	__device__ int operator()(int a, int b) const { return max(a, b); }
};

struct Add {
	__device__ float2 operator()(float2 a, float2 b) const { return make_float2(a.x + b.x, a.y + b.y); }
};

__device__ float confine(float x, int side) { return fminf(fmaxf(x, RADIUS), side - 1 - RADIUS); }

__global__ void place(float2 *__restrict__ particles, int count, float2 start) {
	const int i = blockIdx.x * THREADS + threadIdx.x;
	if (i < count) particles[i] = start;
}

__global__ void move_particles(float2 *__restrict__ moved, int *__restrict__ brightness, Totals *__restrict__ totals, const float2 *__restrict__ particles,
                               const uint8_t *__restrict__ image, const int *__restrict__ disc, int disc_pixels, int side, int count, int frame) {
	using Reduce = cub::BlockReduce<int, THREADS>;
	__shared__ Reduce::TempStorage storage;
	const int i = blockIdx.x * THREADS + threadIdx.x;
	int sum = 0;
	if (i < count) {
		curandStatePhilox4_32_10_t rng;
		curand_init(SEED, i, 4ull * frame, &rng);
		const float2 normals = curand_normal2(&rng);
		float2 p = particles[i];
		p.x = confine(p.x + DRIFT_X + SPREAD * normals.x, side);
		p.y = confine(p.y + DRIFT_Y + SPREAD * normals.y, side);
		moved[i] = p;

		const int centre = int(p.y + 0.5f) * side + int(p.x + 0.5f);
		for (int k = 0; k < disc_pixels; k++) sum += image[centre + disc[k]];
		brightness[i] = sum;
	}
	const int brightest = Reduce(storage).Reduce(sum, Greater());
	if (threadIdx.x == 0) atomicMax(&totals->brightest, brightest);
}

// The weights are stored as doubles, since a scan of a million floats would blur the single ones.
__global__ void weigh(double *__restrict__ weights, Totals *totals, const float2 *__restrict__ moved, const int *__restrict__ brightness, int count) {
	using Reduce = cub::BlockReduce<float2, THREADS>;
	__shared__ Reduce::TempStorage storage;
	const int i = blockIdx.x * THREADS + threadIdx.x;
	float2 weighted = make_float2(0, 0);
	if (i < count) {
		const float weight = expf(-GAIN * (totals->brightest - brightness[i]));
		weights[i] = weight;
		const float2 p = moved[i];
		weighted = make_float2(weight * p.x, weight * p.y);
	}
	const float2 sum = Reduce(storage).Reduce(weighted, Add());
	if (threadIdx.x == 0) {
		atomicAdd(&totals->weighted_x, double(sum.x));
		atomicAdd(&totals->weighted_y, double(sum.y));
	}
}

// The scan ends in the sum of the weights, so the first thread also writes the estimate.
__global__ void resample(float2 *__restrict__ particles, float2 *__restrict__ estimate, const float2 *__restrict__ moved, const double *__restrict__ cumulative,
                         const Totals *__restrict__ totals, const float *__restrict__ phase, int count) {
	const int i = blockIdx.x * THREADS + threadIdx.x;
	if (i >= count) return;
	const double total = cumulative[count - 1];
	if (i == 0) *estimate = make_float2(totals->weighted_x / total, totals->weighted_y / total);

	// The parent is the first particle whose cumulative weight passes the mark.
	const double mark = (i + double(*phase)) * (total / count);
	int low = 0, high = count - 1;
	while (low < high) {
		const int middle = (low + high) / 2;
		if (cumulative[middle] > mark) high = middle;
		else low = middle + 1;
	}
	particles[i] = moved[low];
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int count = job.size("particles"), frames = job.size("frames"), side = job.size("side");
	const auto pixels = job.in<uint8_t>("pixels");
	const auto disc = job.in<int>("disc");
	const auto phases = job.in<float>("phases");
	const auto track = job.out<float2>("track");

	const Array<float2> particles(count), moved(count);
	const Array<int> brightness(count);
	const Array<double> weights(count), cumulative(count);
	const Array<Totals> totals(frames);
	size_t scan_bytes = 0;
	check(cub::DeviceScan::InclusiveSum(nullptr, scan_bytes, weights.data, cumulative.data, count));
	const Array<char> scan_storage(scan_bytes);

	const int blocks = (count + THREADS - 1) / THREADS;
	job.time([&] {
		check(cudaMemsetAsync(totals.data, 0, totals.bytes()));
		place<<<blocks, THREADS>>>(particles.data, count, make_float2(side / 4, side / 4));
		for (int frame = 0; frame < frames; frame++) {
			const uint8_t *image = pixels.data + frame * side * side;
			move_particles<<<blocks, THREADS>>>(moved.data, brightness.data, totals.data + frame, particles.data, image, disc.data, disc.length, side, count, frame);
			weigh<<<blocks, THREADS>>>(weights.data, totals.data + frame, moved.data, brightness.data, count);
			check(cub::DeviceScan::InclusiveSum(scan_storage.data, scan_bytes, weights.data, cumulative.data, count));
			resample<<<blocks, THREADS>>>(particles.data, track.data + frame, moved.data, cumulative.data, totals.data + frame, phases.data + frame, count);
		}
	});
}
