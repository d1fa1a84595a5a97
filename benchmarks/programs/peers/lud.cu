// lud factors a square matrix into L and U, by blocks and without pivoting. See lud.go.
#include "job.cuh"

constexpr int SIDE = 32; // of a block of the matrix, and of a block of threads

// The index of this thread's element in a block of the matrix.
__device__ int element(int n, int block_row, int block_col) { return (block_row * SIDE + threadIdx.y) * n + block_col * SIDE + threadIdx.x; }

__global__ void __launch_bounds__(SIDE *SIDE) factor_diagonal(float *__restrict__ factors, int n, int step) {
	__shared__ float tile[SIDE][SIDE + 1];
	const int row = threadIdx.y, col = threadIdx.x;
	const int own = element(n, step, step);
	tile[row][col] = factors[own];
	__syncthreads();
	for (int k = 0; k < SIDE - 1; k++) {
		// The first warp divides column k, with a lane for each row.
		if (threadIdx.y == 0 && threadIdx.x > k) tile[threadIdx.x][k] /= tile[k][k];
		__syncthreads();
		if (row > k && col > k) tile[row][col] -= tile[row][k] * tile[k][col];
		__syncthreads();
	}
	factors[own] = tile[row][col];
}

// Blocks with y of 0 solve for U to the right of the diagonal, and those with 1 for L below it.
// All threads load and store. The first warp substitutes, with a column or a row in each lane's registers.
__global__ void __launch_bounds__(SIDE *SIDE) solve_perimeter(float *__restrict__ factors, int n, int step) {
	__shared__ float diagonal[SIDE][SIDE + 1], tile[SIDE][SIDE + 1];
	const bool is_right = blockIdx.y == 0;
	const int block = step + 1 + blockIdx.x;
	const int own = is_right ? element(n, step, block) : element(n, block, step);
	diagonal[threadIdx.y][threadIdx.x] = factors[element(n, step, step)];
	tile[threadIdx.y][threadIdx.x] = factors[own];
	__syncthreads();
	if (threadIdx.y == 0) {
		const int lane = threadIdx.x;
		float solved[SIDE];
		if (is_right) {
#pragma unroll
			for (int row = 0; row < SIDE; row++) {
				float value = tile[row][lane];
#pragma unroll
				for (int k = 0; k < row; k++) value -= diagonal[row][k] * solved[k];
				solved[row] = value;
				tile[row][lane] = value;
			}
		} else {
#pragma unroll
			for (int col = 0; col < SIDE; col++) {
				float value = tile[lane][col];
#pragma unroll
				for (int k = 0; k < col; k++) value -= solved[k] * diagonal[k][col];
				solved[col] = value / diagonal[col][col];
				tile[lane][col] = solved[col];
			}
		}
	}
	__syncthreads();
	factors[own] = tile[threadIdx.y][threadIdx.x];
}

__global__ void __launch_bounds__(SIDE *SIDE) update_interior(float *__restrict__ factors, int n, int step) {
	__shared__ float lower[SIDE][SIDE], upper[SIDE][SIDE];
	const int row = threadIdx.y, col = threadIdx.x;
	const int block_row = step + 1 + blockIdx.y, block_col = step + 1 + blockIdx.x;
	lower[row][col] = factors[element(n, block_row, step)];
	upper[row][col] = factors[element(n, step, block_col)];
	__syncthreads();
	float product = 0;
#pragma unroll
	for (int k = 0; k < SIDE; k++) product += lower[row][k] * upper[k][col];
	factors[element(n, block_row, block_col)] -= product;
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("n");
	const auto matrix = job.in<float>("matrix");
	const auto factors = job.out<float>("factors");
	const int blocks = n / SIDE;
	const dim3 threads(SIDE, SIDE);
	job.time([&] {
		check(cudaMemcpyAsync(factors.data, matrix.data, matrix.bytes(), cudaMemcpyDeviceToDevice));
		for (int step = 0; step < blocks; step++) {
			factor_diagonal<<<1, threads>>>(factors.data, n, step);
			const int rest = blocks - 1 - step;
			if (rest == 0) break;
			solve_perimeter<<<dim3(rest, 2), threads>>>(factors.data, n, step);
			update_interior<<<dim3(rest, rest), threads>>>(factors.data, n, step);
		}
	});
}
