// Products of vectors and a matrix of binary planes, by look-up tables. lutgemm.go defines the terms.
#include "job.cuh"

constexpr int planes = 3;
constexpr int group_rows = 128;
constexpr int group_words = group_rows / 32;
constexpr int group_tables = group_rows / 8;
constexpr int threads = 256; // one for each entry of a table
constexpr int strip = 2048;

// A block adds the share of one group to the product, for one strip of columns.
__global__ void __launch_bounds__(threads)
	multiply(float *__restrict__ product, const float *__restrict__ vector, const uint32_t *__restrict__ bits, const float *__restrict__ scales, int columns) {
	__shared__ float elements[group_rows];
	__shared__ float tables[group_tables][256];
	const int t = threadIdx.x;
	const int group = blockIdx.y;
	if (t < group_rows) elements[t] = vector[group * group_rows + t];
	__syncthreads();

#pragma unroll
	for (int table = 0; table < group_tables; table++) {
		float sum = 0;
#pragma unroll
		for (int bit = 0; bit < 8; bit++) {
			const float sign = (t >> bit & 1) ? 1.0f : -1.0f;
			sum += sign * elements[8 * table + bit];
		}
		tables[table][t] = sum;
	}
	__syncthreads();

	const int first = blockIdx.x * strip;
	const int end = min(first + strip, columns);
	for (int column = first + t; column < end; column += threads) {
		float share = 0;
#pragma unroll
		for (int plane = 0; plane < planes; plane++) {
			const int block = group * planes + plane;
			float sum = 0;
#pragma unroll
			for (int w = 0; w < group_words; w++) {
				const uint32_t word = bits[(block * group_words + w) * columns + column];
#pragma unroll
				for (int b = 0; b < 4; b++) sum += tables[4 * w + b][(word >> 8 * b) & 255];
			}
			share += scales[block * columns + column] * sum;
		}
		atomicAdd(&product[column], share);
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int rows = job.size("rows");
	const int columns = job.size("columns");
	const int count = job.size("count");
	const auto bits = job.in<uint32_t>("bits");
	const auto scales = job.in<float>("scales");
	const auto vectors = job.in<float>("vectors");
	const auto products = job.out<float>("products");
	const dim3 blocks((columns + strip - 1) / strip, rows / group_rows);

	job.time([&] {
		check(cudaMemsetAsync(products.data, 0, products.bytes()));
		for (int v = 0; v < count; v++) {
			multiply<<<blocks, threads>>>(products.data + v * columns, vectors.data + v * rows, bits.data, scales.data, columns);
		}
	});
}
