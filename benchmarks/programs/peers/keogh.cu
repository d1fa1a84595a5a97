// LB_Keogh between a query and every z-normalized subsequence of a series. keogh.go defines the terms.
#include "job.cuh"

constexpr int threads = 256;

// A thread finds the envelope at one place: x is its lower edge, and y its upper.
__global__ void envelop(float2 *__restrict__ envelope, const float *__restrict__ query, int length, int radius) {
	const int place = blockIdx.x * threads + threadIdx.x;
	if (place >= length) return;
	const int end = min(place + radius + 1, length);
	float2 range = {query[place], query[place]};
	for (int k = max(place - radius, 0); k < end; k++) {
		range.x = fminf(range.x, query[k]);
		range.y = fmaxf(range.y, query[k]);
	}
	envelope[place] = range;
}

// A thread finds one bound. Its block keeps the envelope, and the stretch of the series that it needs, in shared memory.
__global__ void find_bounds(float *__restrict__ bounds, const float *__restrict__ series, const float2 *__restrict__ envelope, int subsequences, int length) {
	extern __shared__ float2 ranges[];
	float *stretch = reinterpret_cast<float *>(ranges + length);
	const int first = blockIdx.x * threads;
	const int stretch_length = min(threads, subsequences - first) + length - 1;
	for (int k = threadIdx.x; k < length; k += threads) ranges[k] = envelope[k];
	for (int k = threadIdx.x; k < stretch_length; k += threads) stretch[k] = series[first + k];
	__syncthreads();

	const int start = first + threadIdx.x;
	if (start >= subsequences) return;
	const float *points = stretch + threadIdx.x;

	// The moments are taken about the first point, so that a series far from 0 loses no digits.
	const float origin = points[0];
	float sum = 0, squares = 0;
#pragma unroll 8
	for (int k = 0; k < length; k++) {
		const float d = points[k] - origin;
		sum += d;
		squares += d * d;
	}
	const float shift = sum / length;
	const float mean = origin + shift;
	const float scale = rsqrtf(squares / length - shift * shift);

	float bound = 0;
#pragma unroll 8
	for (int k = 0; k < length; k++) {
		const float2 range = ranges[k];
		const float z = (points[k] - mean) * scale;
		const float outside = z - fminf(fmaxf(z, range.x), range.y);
		bound += outside * outside;
	}
	bounds[start] = bound;
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int subsequences = job.size("subsequences");
	const int length = job.size("length");
	const int radius = job.size("radius");
	const auto series = job.in<float>("series");
	const auto query = job.in<float>("query");
	const auto bounds = job.out<float>("bounds");
	const Array<float2> envelope(length);
	const size_t shared_bytes = envelope.bytes() + (threads + length - 1) * sizeof(float);

	job.time([&] {
		envelop<<<(length + threads - 1) / threads, threads>>>(envelope.data, query.data, length, radius);
		find_bounds<<<(subsequences + threads - 1) / threads, threads, shared_bytes>>>(bounds.data, series.data, envelope.data, subsequences, length);
	});
}
