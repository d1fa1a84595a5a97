// A chain of 3 by 3 filters, by Winograd's F(2x2, 3x3). winograd.go defines the terms.
#include "job.cuh"

// These multiply a vector by G, and by the transposes of B and A.
__device__ float4 times_g(float g0, float g1, float g2) { return {g0, 0.5f * (g0 + g1 + g2), 0.5f * (g0 - g1 + g2), g2}; }
__device__ float4 times_b(float d0, float d1, float d2, float d3) { return {d0 - d2, d1 + d2, d2 - d1, d1 - d3}; }
__device__ float2 times_a(float m0, float m1, float m2, float m3) { return {m0 + m1 + m2, m1 - m2 - m3}; }

// A thread transforms the filter of one layer, and stores its four columns.
__global__ void prepare(float4 *__restrict__ prepared, const float *__restrict__ filters, int layers) {
	const int layer = blockIdx.x * blockDim.x + threadIdx.x;
	if (layer >= layers) return;
	const float *g = filters + 9 * layer;
	const float4 r0 = times_g(g[0], g[1], g[2]);
	const float4 r1 = times_g(g[3], g[4], g[5]);
	const float4 r2 = times_g(g[6], g[7], g[8]);
	float4 *columns = prepared + 4 * layer;
	columns[0] = times_g(r0.x, r1.x, r2.x);
	columns[1] = times_g(r0.y, r1.y, r2.y);
	columns[2] = times_g(r0.z, r1.z, r2.z);
	columns[3] = times_g(r0.w, r1.w, r2.w);
}

// finish_column multiplies a column by the transpose of B, by the filter's column u, and by the transpose of A.
__device__ float2 finish_column(float4 u, float d0, float d1, float d2, float d3) {
	const float4 v = times_b(d0, d1, d2, d3);
	return times_a(u.x * v.x, u.y * v.y, u.z * v.z, u.w * v.w);
}

// A thread makes one tile. Sides are even, so pixels are loaded and stored in aligned pairs.
__global__ void filter_tiles(float2 *__restrict__ out, const float2 *__restrict__ in, const float4 *__restrict__ filter, int side) {
	const int x = blockIdx.x * blockDim.x + threadIdx.x;
	const int y = blockIdx.y * blockDim.y + threadIdx.y;
	const int image = blockIdx.z;
	const int pairs = side / 2;
	const int tiles = pairs - 1;
	if (x >= tiles || y >= tiles) return;

	const float2 *patch = in + (image * side + 2 * y) * pairs + x;
	float4 rows[4];
#pragma unroll
	for (int i = 0; i < 4; i++) {
		const float2 left = patch[i * pairs];
		const float2 right = patch[i * pairs + 1];
		rows[i] = times_b(left.x, left.y, right.x, right.y);
	}
	const float2 c0 = finish_column(filter[0], rows[0].x, rows[1].x, rows[2].x, rows[3].x);
	const float2 c1 = finish_column(filter[1], rows[0].y, rows[1].y, rows[2].y, rows[3].y);
	const float2 c2 = finish_column(filter[2], rows[0].z, rows[1].z, rows[2].z, rows[3].z);
	const float2 c3 = finish_column(filter[3], rows[0].w, rows[1].w, rows[2].w, rows[3].w);

	float2 *tile = out + (image * (side - 2) + 2 * y) * tiles + x;
	tile[0] = times_a(c0.x, c1.x, c2.x, c3.x);
	tile[tiles] = times_a(c0.y, c1.y, c2.y, c3.y);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int images = job.size("images");
	const int first_side = job.size("side");
	const int layers = job.size("layers");
	const auto pixels = job.in<float2>("pixels");
	const auto filters = job.in<float>("filters");
	const auto result = job.out<float2>("result");
	const Array<float4> prepared(4 * layers);
	const Array<float2> between[2] = {Array<float2>(pixels.length), Array<float2>(pixels.length)};

	job.time([&] {
		prepare<<<(layers + 31) / 32, 32>>>(prepared.data, filters.data, layers);
		const float2 *from = pixels.data;
		for (int layer = 0; layer < layers; layer++) {
			float2 *to = layer == layers - 1 ? result.data : between[layer % 2].data;
			const int side = first_side - 2 * layer;
			const int tiles = side / 2 - 1;
			const dim3 blocks((tiles + 31) / 32, (tiles + 7) / 8, images);
			filter_tiles<<<blocks, dim3(32, 8)>>>(to, from, prepared.data + 4 * layer, side);
			from = to;
		}
	});
}
