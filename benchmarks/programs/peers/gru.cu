// The job of gru.go: cuBLAS makes the projections, and one kernel applies all the gates of a step.
#include <cublas_v2.h>

#include "job.cuh"

inline void check(cublasStatus_t status) {
	if (status == CUBLAS_STATUS_SUCCESS) return;
	fprintf(stderr, "cuBLAS failed with status %d\n", int(status));
	exit(1);
}

// multiply sets c, of m by n, to a·b, where a has k columns. All lie by rows, and the default mode uses no TF32.
// cuBLAS reads by columns, and so sees each matrix transposed. Hence b comes first.
inline void multiply(cublasHandle_t blas, float *c, const float *a, const float *b, int m, int n, int k) {
	const float one = 1, zero = 0;
	check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
}

constexpr int gates = 3, threads = 256;

__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

// A thread makes one unit of one sequence's next state. The arrays are those of one step.
__global__ void advance(float *__restrict__ next, const float *__restrict__ previous, const float *__restrict__ from_inputs,
	const float *__restrict__ from_state, const float *__restrict__ input_biases, const float *__restrict__ state_biases, int units) {
	const int unit = blockIdx.x * blockDim.x + threadIdx.x, sequence = blockIdx.y;
	if (unit >= units) return;
	float x[gates], h[gates];
#pragma unroll
	for (int gate = 0; gate < gates; gate++) {
		const int k = gate * units + unit;
		x[gate] = from_inputs[sequence * gates * units + k] + input_biases[k];
		h[gate] = from_state[sequence * gates * units + k] + state_biases[k];
	}
	const float reset = sigmoid(x[0] + h[0]);
	const float update = sigmoid(x[1] + h[1]);
	const float candidate = tanhf(x[2] + reset * h[2]);
	next[sequence * units + unit] = (1 - update) * candidate + update * previous[sequence * units + unit];
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int steps = job.size("steps"), batch = job.size("batch"), features = job.size("features"), units = job.size("units");
	const int width = gates * units;
	const auto inputs = job.in<float>("inputs"), initial = job.in<float>("initial");
	const auto input_weights = job.in<float>("input_weights"), state_weights = job.in<float>("state_weights");
	const auto input_biases = job.in<float>("input_biases"), state_biases = job.in<float>("state_biases");
	const auto states = job.out<float>("states");
	const Array<float> from_inputs(size_t(steps) * batch * width), from_state(size_t(batch) * width);
	cublasHandle_t blas;
	check(cublasCreate(&blas));

	const dim3 blocks((units + threads - 1) / threads, batch);
	job.time([&] {
		multiply(blas, from_inputs.data, inputs.data, input_weights.data, steps * batch, width, features);
		const float *previous = initial.data;
		for (int step = 0; step < steps; step++) {
			const size_t row = size_t(step) * batch;
			float *next = states.data + row * units;
			multiply(blas, from_state.data, previous, state_weights.data, batch, width, units);
			advance<<<blocks, threads>>>(next, previous, from_inputs.data + row * width, from_state.data, input_biases.data, state_biases.data, units);
			previous = next;
		}
	});
}
