// Solves a dense linear system by Gaussian elimination, with two launches for each pivot, and back substitution. See gaussian.go.
#include "job.cuh"

__global__ void find_multipliers(const float *__restrict__ matrix, float *__restrict__ multipliers, int n, int pivot) {
	const int row = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
	if (row < n) multipliers[row] = matrix[row * n + pivot] / matrix[pivot * n + pivot];
}

__global__ void eliminate(float *__restrict__ matrix, float *__restrict__ right, const float *__restrict__ multipliers, int n, int pivot) {
	const int column = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
	const int row = pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
	if (row >= n || column >= n) return;
	const float multiplier = multipliers[row];
	matrix[row * n + column] -= multiplier * matrix[pivot * n + column];
	if (column == pivot + 1) right[row] -= multiplier * right[pivot];
}

// One block finds the unknowns from the last to the first, and takes each out of the rows above it.
__global__ void substitute(const float *__restrict__ matrix, float *right, float *__restrict__ solution, int n) {
	for (int column = n - 1; column >= 0; column--) {
		const float unknown = right[column] / matrix[column * n + column];
		if (threadIdx.x == 0) solution[column] = unknown;
		for (int row = threadIdx.x; row < column; row += blockDim.x) right[row] -= matrix[row * n + column] * unknown;
		__syncthreads();
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("n");
	const auto given_matrix = job.in<float>("matrix");
	const auto given_right = job.in<float>("right");
	const auto solution = job.out<float>("solution");
	const Array<float> matrix(n * n), right(n), multipliers(n);
	job.time([&] {
		check(cudaMemcpyAsync(matrix.data, given_matrix.data, matrix.bytes(), cudaMemcpyDeviceToDevice));
		check(cudaMemcpyAsync(right.data, given_right.data, right.bytes(), cudaMemcpyDeviceToDevice));
		for (int pivot = 0; pivot < n - 1; pivot++) {
			const int below = n - 1 - pivot;
			const dim3 block(32, 8), grid((below + 31) / 32, (below + 7) / 8);
			find_multipliers<<<(below + 255) / 256, 256>>>(matrix.data, multipliers.data, n, pivot);
			eliminate<<<grid, block>>>(matrix.data, right.data, multipliers.data, n, pivot);
		}
		substitute<<<1, 1024>>>(matrix.data, right.data, solution.data, n);
	});
}
