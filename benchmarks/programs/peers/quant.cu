// The job of quant.go. A block has one row, and a thread takes four activations at a time, so the width is a multiple of 4.
#include <cub/block/block_reduce.cuh>

#include "job.cuh"

constexpr int threads = 256;
constexpr float least_scale = 1e-8f;

struct Greater {
	__device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

struct Range {
	float least, greatest;
};

struct Cover {
	__device__ Range operator()(Range a, Range b) const { return {fminf(a.least, b.least), fmaxf(a.greatest, b.greatest)}; }
};

__device__ signed char encode(float x, float inverse, int zero_point) {
	const int code = __float2int_rn(x * inverse) + zero_point;
	return min(max(code, -128), 127);
}

__device__ void encode_row(char4 *__restrict__ codes, const float4 *__restrict__ row, int quads, float scale, int zero_point) {
	const float inverse = 1 / scale;
	for (int k = threadIdx.x; k < quads; k += threads) {
		const float4 v = row[k];
		codes[k] = make_char4(encode(v.x, inverse, zero_point), encode(v.y, inverse, zero_point),
			encode(v.z, inverse, zero_point), encode(v.w, inverse, zero_point));
	}
}

__global__ void symmetric(char4 *__restrict__ codes, float *__restrict__ scales, const float4 *__restrict__ activations, int quads) {
	using Reduce = cub::BlockReduce<float, threads>;
	__shared__ Reduce::TempStorage storage;
	__shared__ float scale;
	const size_t first = size_t(blockIdx.x) * quads;
	const float4 *row = activations + first;
	float largest = 0;
	for (int k = threadIdx.x; k < quads; k += threads) {
		const float4 v = row[k];
		largest = fmaxf(largest, fmaxf(fabsf(v.x), fabsf(v.y)));
		largest = fmaxf(largest, fmaxf(fabsf(v.z), fabsf(v.w)));
	}
	largest = Reduce(storage).Reduce(largest, Greater());
	if (threadIdx.x == 0) {
		scale = fmaxf(largest / 127, least_scale);
		scales[blockIdx.x] = scale;
	}
	__syncthreads();
	encode_row(codes + first, row, quads, scale, 0);
}

__global__ void asymmetric(char4 *__restrict__ codes, float *__restrict__ scales, int *__restrict__ zero_points,
		const float4 *__restrict__ activations, int quads) {
	using Reduce = cub::BlockReduce<Range, threads>;
	__shared__ Reduce::TempStorage storage;
	__shared__ float scale;
	__shared__ int zero_point;
	const size_t first = size_t(blockIdx.x) * quads;
	const float4 *row = activations + first;
	Range range = {INFINITY, -INFINITY};
	for (int k = threadIdx.x; k < quads; k += threads) {
		const float4 v = row[k];
		range.least = fminf(range.least, fminf(fminf(v.x, v.y), fminf(v.z, v.w)));
		range.greatest = fmaxf(range.greatest, fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)));
	}
	range = Reduce(storage).Reduce(range, Cover());
	if (threadIdx.x == 0) {
		scale = fmaxf((range.greatest - range.least) / 255, least_scale);
		zero_point = __float2int_rn(-128 - range.least / scale);
		scales[blockIdx.x] = scale;
		zero_points[blockIdx.x] = zero_point;
	}
	__syncthreads();
	encode_row(codes + first, row, quads, scale, zero_point);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int rows = job.size("rows");
	const int quads = job.size("width") / 4;
	const int passes = job.size("passes");
	const auto activations = job.in<float4>("activations");
	const auto symmetric_codes = job.out<char4>("symmetricCodes");
	const auto asymmetric_codes = job.out<char4>("asymmetricCodes");
	const auto symmetric_scales = job.out<float>("symmetricScales");
	const auto asymmetric_scales = job.out<float>("asymmetricScales");
	const auto zero_points = job.out<int>("zeroPoints");
	job.time([&] {
		for (int pass = 0; pass < passes; pass++) {
			symmetric<<<rows, threads>>>(symmetric_codes.data, symmetric_scales.data, activations.data, quads);
			asymmetric<<<rows, threads>>>(asymmetric_codes.data, asymmetric_scales.data, zero_points.data, activations.data, quads);
		}
	});
}
