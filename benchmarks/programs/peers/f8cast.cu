// The job of f8cast.go, which defines the terms. It rounds in software, and so does without the conversions of cuda_fp8.h.
#include "job.cuh"

template <uint32_t fraction_bits, uint32_t bias, uint32_t largest> __device__ uint8_t round_to_code(float x) {
	constexpr uint32_t infinity = 0x7f800000, leading_one = 1 << 23, nan_code = 0x7f, rebias = 127 - bias;
	const uint32_t bits = __float_as_uint(x);
	const uint32_t sign = bits >> 24 & 0x80;
	const uint32_t size = bits & 0x7fffffff;
	if (size > infinity) return sign | nan_code;

	// wide is the code, followed by the bits that rounding will drop.
	uint32_t wide = size - (rebias << 23);
	uint32_t dropped = 23 - fraction_bits;
	if (const uint32_t exponent = size >> 23; exponent <= rebias) {
		// A subnormal loses a bit for each step below the least exponent. Once 25 are dropped, it rounds to 0.
		wide = (size & (leading_one - 1)) | leading_one;
		dropped = min(dropped + 1 + rebias - exponent, 25u);
	}

	// Adding just under a half rounds ties down, and 1 more rounds them up.
	const uint32_t under_half = (1u << (dropped - 1)) - 1;
	const uint32_t odd = wide >> dropped & 1;
	const uint32_t code = (wide + under_half + odd) >> dropped;
	return sign | min(code, largest);
}

__device__ uint8_t to_e4m3(float x) { return round_to_code<3, 7, 0x7e>(x); }
__device__ uint8_t to_e5m2(float x) { return round_to_code<2, 15, 0x7b>(x); }

// A thread takes four values, so that its load and its stores are wide.
__global__ void convert(uint8_t *__restrict__ e4m3, uint8_t *__restrict__ e5m2, const float *__restrict__ values, int n) {
	const int four = blockIdx.x * blockDim.x + threadIdx.x;
	if (four < n / 4) {
		const float4 x = reinterpret_cast<const float4 *>(values)[four];
		reinterpret_cast<uchar4 *>(e4m3)[four] = make_uchar4(to_e4m3(x.x), to_e4m3(x.y), to_e4m3(x.z), to_e4m3(x.w));
		reinterpret_cast<uchar4 *>(e5m2)[four] = make_uchar4(to_e5m2(x.x), to_e5m2(x.y), to_e5m2(x.z), to_e5m2(x.w));
		return;
	}
	for (int i = 4 * four; i < n; i++) { // the last few
		e4m3[i] = to_e4m3(values[i]);
		e5m2[i] = to_e5m2(values[i]);
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("n"), passes = job.size("passes");
	const auto values = job.in<float>("values");
	const auto e4m3 = job.out<uint8_t>("e4m3");
	const auto e5m2 = job.out<uint8_t>("e5m2");
	const int threads = 256, blocks = (n + 4 * threads - 1) / (4 * threads);
	job.time([&] {
		for (int pass = 0; pass < passes; pass++) convert<<<blocks, threads>>>(e4m3.data, e5m2.data, values.data, n);
	});
}
