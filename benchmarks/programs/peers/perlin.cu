// The job of perlin.go. A thread has one pixel.
#include "job.cuh"

constexpr int block_width = 32, block_height = 8;
constexpr float diagonal = 0.70710678f;

__device__ const float2 gradients[8] = {
	{1, 0}, {diagonal, diagonal},
	{0, 1}, {-diagonal, diagonal},
	{-1, 0}, {-diagonal, -diagonal},
	{0, -1}, {diagonal, -diagonal},
};

// The threads of a warp read these at different indices, which suits shared memory and not constant memory.
struct Tables {
	float2 gradients[8];
	uint8_t permutation[256];
};

__device__ float ramp(const Tables &tables, int index, float du, float dv) {
	const float2 gradient = tables.gradients[tables.permutation[index & 255] & 7];
	return gradient.x * du + gradient.y * dv;
}

__device__ float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }

__device__ float blend(float from, float to, float share) { return from + share * (to - from); }

__device__ float noise(const Tables &tables, float u, float v) {
	const float corner_u = floorf(u), corner_v = floorf(v);
	const int column = corner_u, row = corner_v;
	const float du = u - corner_u, dv = v - corner_v;
	const int left = tables.permutation[column & 255] + row;
	const int right = tables.permutation[(column + 1) & 255] + row;
	const float across = fade(du);
	const float top = blend(ramp(tables, left, du, dv), ramp(tables, right, du - 1, dv), across);
	const float bottom = blend(ramp(tables, left + 1, du, dv - 1), ramp(tables, right + 1, du - 1, dv - 1), across);
	return blend(top, bottom, fade(dv));
}

__global__ void draw(uint8_t *__restrict__ image, const uint8_t *__restrict__ permutation, int width, int height, int octaves, float cell_size) {
	static_assert(block_width * block_height == 256, "each thread copies one element of the permutation");
	__shared__ Tables tables;
	const int t = threadIdx.y * block_width + threadIdx.x;
	tables.permutation[t] = permutation[t];
	if (t < 8) tables.gradients[t] = gradients[t];
	__syncthreads();

	const int x = blockIdx.x * block_width + threadIdx.x;
	const int y = blockIdx.y * block_height + threadIdx.y;
	if (x >= width || y >= height) return;
	float u = (x + 0.5f) / cell_size;
	float v = (y + 0.5f) / cell_size;
	float sum = 0, weights = 0, amplitude = 1;
	for (int octave = 0; octave < octaves; octave++) {
		sum += amplitude * noise(tables, u, v);
		weights += amplitude;
		amplitude *= 0.5f;
		u *= 2;
		v *= 2;
	}
	image[y * width + x] = uint8_t(128 + 127.5f * (sum / weights));
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int width = job.size("width");
	const int height = job.size("height");
	const int octaves = job.size("octaves");
	const float cell_size = job.size("cellSize");
	const auto permutation = job.in<uint8_t>("permutation");
	const auto image = job.out<uint8_t>("image");
	const dim3 block(block_width, block_height);
	const dim3 grid((width + block_width - 1) / block_width, (height + block_height - 1) / block_height);
	job.time([&] { draw<<<grid, block>>>(image.data, permutation.data, width, height, octaves, cell_size); });
}
