// Scores each pixel as the centre of a cell, dilates the scores, and iterates the motion gradient vector flow around each cell. See leukocyte.go.
#include <cub/block/block_reduce.cuh>

#include "job.cuh"

constexpr int circles = 7, samples_of_circle = 150, greatest_radius = 14, disc_radius = 12;
constexpr int max_window = 41, threads = 256, max_iterations = 500;
constexpr float settled = 1e-4f, spread = 0.1f, pull = 0.2f, sharpness = 100.0f, inverse_pi = 0.318309886f;

struct Sample {
	int x, y;
	float normal_x, normal_y;
};

struct Cell {
	int x, y;
	float velocity_x, velocity_y;
};

struct Greater {
	__device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

__constant__ Sample samples[circles * samples_of_circle];

__global__ void score(const float *__restrict__ gradient_x, const float *__restrict__ gradient_y, float *__restrict__ scores, int side) {
	const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	if (x >= side || y >= side) return;
	float best = 0;
	if (min(x, y) >= greatest_radius && max(x, y) < side - greatest_radius) {
		for (int circle = 0; circle < circles; circle++) {
			float sum = 0, squares = 0;
			for (int k = 0; k < samples_of_circle; k++) {
				const Sample sample = samples[circle * samples_of_circle + k];
				const int at = (y + sample.y) * side + x + sample.x;
				const float inward = gradient_x[at] * sample.normal_x + gradient_y[at] * sample.normal_y;
				sum += inward;
				squares += inward * inward;
			}
			const float mean = sum / samples_of_circle;
			const float variance = (squares - mean * sum) / (samples_of_circle - 1);
			if (variance > 0) best = fmaxf(best, mean * rsqrtf(variance));
		}
	}
	scores[y * side + x] = best;
}

constexpr int block_width = 32, block_height = 8;

// A block first copies its tile of the scores, with a rim, to shared memory. No score is negative, so zeros stand for those beyond the image.
__global__ void dilate(const float *__restrict__ scores, float *__restrict__ dilated, int side) {
	constexpr int tile_width = block_width + 2 * disc_radius, tile_height = block_height + 2 * disc_radius;
	__shared__ float tile[tile_height][tile_width];
	const int left = blockIdx.x * block_width, top = blockIdx.y * block_height;
	const int tx = threadIdx.x, ty = threadIdx.y;
	for (int row = ty; row < tile_height; row += block_height) {
		for (int column = tx; column < tile_width; column += block_width) {
			const int x = left - disc_radius + column, y = top - disc_radius + row;
			tile[row][column] = x >= 0 && x < side && y >= 0 && y < side ? scores[y * side + x] : 0.0f;
		}
	}
	__syncthreads();
	const int x = left + tx, y = top + ty;
	if (x >= side || y >= side) return;
	float best = 0;
#pragma unroll
	for (int dy = -disc_radius; dy <= disc_radius; dy++) {
#pragma unroll
		for (int dx = -disc_radius; dx <= disc_radius; dx++) {
			if (dx * dx + dy * dy <= disc_radius * disc_radius) best = fmaxf(best, tile[ty + disc_radius + dy][tx + disc_radius + dx]);
		}
	}
	dilated[y * side + x] = best;
}

__device__ float inflow_at(const float *field, int side, int x, int y, Cell cell) {
	const float here = field[y * side + x];
	float inflow = 0;
#pragma unroll
	for (int dy = -1; dy <= 1; dy++) {
#pragma unroll
		for (int dx = -1; dx <= 1; dx++) {
			if (dx == 0 && dy == 0) continue;
			const int column = min(max(x + dx, 0), side - 1), row = min(max(y + dy, 0), side - 1);
			const float difference = field[row * side + column] - here;
			const float along = dx * cell.velocity_x + dy * cell.velocity_y;
			inflow += (0.5f + atanf(sharpness * along * difference) * inverse_pi) * difference;
		}
	}
	return inflow;
}

// A block iterates the field of one cell in shared memory, until it settles.
__global__ void __launch_bounds__(threads) flow(const float *__restrict__ gradient_x, const float *__restrict__ gradient_y, int side,
                                                const Cell *__restrict__ cells, int window, float *__restrict__ results) {
	using OverBlock = cub::BlockReduce<float, threads>;
	__shared__ OverBlock::TempStorage storage;
	__shared__ float edges[max_window * max_window], fields[2][max_window * max_window];
	__shared__ float strongest, total_change;

	const Cell cell = cells[blockIdx.x];
	const int t = threadIdx.x, area = window * window;
	const int left = cell.x - window / 2, top = cell.y - window / 2;
	float strong = 0;
	for (int k = t; k < area; k += threads) {
		const int at = (top + k / window) * side + left + k % window;
		const float x = gradient_x[at], y = gradient_y[at];
		edges[k] = sqrtf(x * x + y * y);
		strong = fmaxf(strong, edges[k]);
	}
	strong = OverBlock(storage).Reduce(strong, Greater());
	if (t == 0) strongest = strong;
	__syncthreads();
	for (int k = t; k < area; k += threads) {
		edges[k] /= strongest;
		fields[0][k] = edges[k];
	}
	__syncthreads();

	int latest = 0;
	for (int iteration = 0; iteration < max_iterations; iteration++) {
		const float *from = fields[latest];
		float *to = fields[1 - latest];
		float change = 0;
		for (int k = t; k < area; k += threads) {
			const float step = spread * inflow_at(from, window, k % window, k / window, cell) - pull * edges[k] * (from[k] - edges[k]);
			to[k] = from[k] + step;
			change += fabsf(step);
		}
		latest = 1 - latest;
		// The barrier within the sum keeps this store after every thread's reading of the last total.
		change = OverBlock(storage).Sum(change);
		if (t == 0) total_change = change;
		__syncthreads();
		if (total_change < settled * area) break;
	}
	for (int k = t; k < area; k += threads) results[blockIdx.x * area + k] = fields[latest][k];
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int side = job.size("side"), cell_count = job.size("cellCount"), window = job.size("window");
	const auto gradient_x = job.in<float>("gradientX");
	const auto gradient_y = job.in<float>("gradientY");
	const auto cells = job.in<Cell>("cells");
	const auto scores = job.out<float>("scores");
	const auto dilated = job.out<float>("dilated");
	const auto fields = job.out<float>("fields");
	check(cudaMemcpyToSymbol(samples, job.on_host<Sample>("samples").data(), sizeof samples));
	const dim3 block(block_width, block_height), grid((side + block_width - 1) / block_width, (side + block_height - 1) / block_height);
	job.time([&] {
		score<<<grid, block>>>(gradient_x.data, gradient_y.data, scores.data, side);
		dilate<<<grid, block>>>(scores.data, dilated.data, side);
		flow<<<cell_count, threads>>>(gradient_x.data, gradient_y.data, side, cells.data, window, fields.data);
	});
}
