// pathfinder finds the cost of the cheapest path from the top of a grid to each cell of its bottom row. See pathfinder.go.
#include "job.cuh"

constexpr int THREADS = 256;

__global__ void step(int *__restrict__ below, const int *__restrict__ above, const uint8_t *__restrict__ row_costs, int width) {
	const int x = blockIdx.x * THREADS + threadIdx.x;
	if (x >= width) return;
	const int left = above[max(x - 1, 0)];
	const int right = above[min(x + 1, width - 1)];
	below[x] = row_costs[x] + min(above[x], min(left, right));
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int width = job.size("width"), height = job.size("height");
	const auto costs = job.in<uint8_t>("costs");
	const auto totals = job.out<int>("totals");
	const Array<int> first(width), second(width);
	const int blocks = (width + THREADS - 1) / THREADS;
	job.time([&] {
		int *above = first.data, *below = second.data;
		check(cudaMemsetAsync(above, 0, first.bytes()));
		for (int row = 0; row < height; row++) {
			step<<<blocks, THREADS>>>(below, above, costs.data + row * width, width);
			std::swap(above, below);
		}
		check(cudaMemcpyAsync(totals.data, above, totals.bytes(), cudaMemcpyDeviceToDevice));
	});
}
