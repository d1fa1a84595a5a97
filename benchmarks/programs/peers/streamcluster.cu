// streamcluster considers each of a series of candidates as a centre of a k-median clustering, and opens those that gain. See streamcluster.go.
#include "job.cuh"
#include <cub/block/block_reduce.cuh>

constexpr int THREADS = 256; // and the most candidates, or dimensions, that there may be

struct Points {
	const float *__restrict__ coordinates; // each dimension in turn, for all points
	const float *__restrict__ weights;
	const int *__restrict__ candidates;
	int n, dimensions;
};

// The block copies a candidate's coordinates to shared memory. A barrier must follow.
__device__ void load_candidate(float *place, const Points &points, int candidate) {
	if (threadIdx.x < points.dimensions) place[threadIdx.x] = points.coordinates[threadIdx.x * points.n + points.candidates[candidate]];
}

__device__ float cost_at(const float *place, const Points &points, int i) {
	float squares = 0;
#pragma unroll 8
	for (int d = 0; d < points.dimensions; d++) {
		const float difference = points.coordinates[d * points.n + i] - place[d];
		squares += difference * difference;
	}
	return points.weights[i] * squares;
}

// Opens the first candidate alone, and gives it all the points.
__global__ void open_first(int *__restrict__ centres, float *__restrict__ costs, bool *__restrict__ is_open, Points points) {
	__shared__ float place[THREADS];
	load_candidate(place, points, 0);
	__syncthreads();
	const int i = blockIdx.x * THREADS + threadIdx.x;
	if (i < THREADS) is_open[i] = i == 0;
	if (i >= points.n) return;
	centres[i] = 0;
	costs[i] = cost_at(place, points, i);
}

// Adds up what the points would save by switching, and for each centre what it would cost to send its others away.
// Each block gathers its own sums first.
__global__ void compare(float *__restrict__ offers, double *__restrict__ gain, double *__restrict__ extras, const int *__restrict__ centres,
                        const float *__restrict__ costs, Points points, int candidate) {
	using Reduce = cub::BlockReduce<float, THREADS>;
	__shared__ Reduce::TempStorage storage;
	__shared__ float place[THREADS], block_extras[THREADS];
	load_candidate(place, points, candidate);
	block_extras[threadIdx.x] = 0;
	__syncthreads();

	const int i = blockIdx.x * THREADS + threadIdx.x;
	float saving = 0;
	if (i < points.n) {
		const float cost = costs[i];
		const int centre = centres[i];
		const float offer = cost_at(place, points, i);
		offers[i] = offer;
		if (offer < cost) saving = cost - offer;
		else atomicAdd(&block_extras[centre], offer - cost);
	}
	const float block_saving = Reduce(storage).Sum(saving);
	__syncthreads();
	if (threadIdx.x == 0) atomicAdd(gain, double(block_saving));
	if (block_extras[threadIdx.x] != 0) atomicAdd(&extras[threadIdx.x], double(block_extras[threadIdx.x]));
}

// One block, with a thread for each centre, completes the gain and decides. It leaves the extras zero for the next candidate.
__global__ void decide(double *__restrict__ gain, double *__restrict__ extras, bool *__restrict__ is_open, bool *__restrict__ closes, double fee, int candidate) {
	using Reduce = cub::BlockReduce<double, THREADS>;
	__shared__ Reduce::TempStorage storage;
	__shared__ bool opens;
	const int centre = threadIdx.x;
	const double saving = fee - extras[centre];
	extras[centre] = 0;
	const bool would_close = is_open[centre] && saving > 0;
	closes[centre] = would_close;
	const double savings = Reduce(storage).Sum(would_close ? saving : 0.0);
	if (centre == 0) {
		*gain += savings - fee;
		opens = *gain > 0;
	}
	__syncthreads();
	if (opens && would_close) is_open[centre] = false;
	if (opens && centre == candidate) is_open[centre] = true;
}

__global__ void reassign(int *__restrict__ centres, float *__restrict__ costs, const float *__restrict__ offers, const bool *__restrict__ closes,
                         const double *__restrict__ gain, int n, int candidate) {
	const int i = blockIdx.x * THREADS + threadIdx.x;
	if (i >= n || *gain <= 0) return;
	const float offer = offers[i];
	if (offer < costs[i] || closes[centres[i]]) {
		centres[i] = candidate;
		costs[i] = offer;
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("points"), dimensions = job.size("dimensions"), count = job.size("count");
	if (dimensions > THREADS || count > THREADS) check(cudaErrorInvalidValue);
	const double fee = 2000.0 * n;
	const Points points{job.in<float>("coordinates").data, job.in<float>("weights").data, job.in<int>("candidates").data, n, dimensions};
	const auto centres = job.out<int>("centres");
	const auto costs = job.out<float>("costs");
	const auto gains = job.out<double>("gains");

	const Array<float> offers(n);
	const Array<double> extras(THREADS);
	const Array<bool> is_open(THREADS), closes(THREADS);
	const int blocks = (n + THREADS - 1) / THREADS;
	job.time([&] {
		check(cudaMemsetAsync(gains.data, 0, gains.bytes()));
		open_first<<<blocks, THREADS>>>(centres.data, costs.data, is_open.data, points);
		for (int candidate = 1; candidate < count; candidate++) {
			double *gain = gains.data + candidate - 1;
			compare<<<blocks, THREADS>>>(offers.data, gain, extras.data, centres.data, costs.data, points, candidate);
			decide<<<1, THREADS>>>(gain, extras.data, is_open.data, closes.data, fee, candidate);
			reassign<<<blocks, THREADS>>>(centres.data, costs.data, offers.data, closes.data, gain, n, candidate);
		}
	});
}
