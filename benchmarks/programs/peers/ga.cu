// The job of ga.go. A thread has one position of the target.
#include "job.cuh"

constexpr int threads = 256;

// A block reads the query and its own stretch of the target many times, so it keeps both in shared memory.
__global__ void match(uint8_t *__restrict__ flags, const uint8_t *__restrict__ target, const uint8_t *__restrict__ query,
		int target_length, int query_length, int window, int threshold) {
	extern __shared__ uint8_t bases[];
	uint8_t *shared_query = bases;
	uint8_t *stretch = bases + query_length;
	const int first = blockIdx.x * threads;
	const int stretch_length = min(threads + window - 1, target_length - first);
	for (int k = threadIdx.x; k < query_length; k += threads) shared_query[k] = query[k];
	for (int k = threadIdx.x; k < stretch_length; k += threads) stretch[k] = target[first + k];
	__syncthreads();

	const int position = first + threadIdx.x;
	if (position + window > target_length) return;
	const uint8_t *own = stretch + threadIdx.x;
	uint8_t flag = 0;
	for (int start = 0; start + window <= query_length; start++) {
		int mismatches = 0;
		for (int k = 0; k < window; k++) mismatches += own[k] != shared_query[start + k];
		if (mismatches < threshold) {
			flag = 1;
			break;
		}
	}
	flags[position] = flag;
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int window = job.size("window");
	const int threshold = job.size("threshold");
	const auto target = job.in<uint8_t>("target");
	const auto query = job.in<uint8_t>("query");
	const auto flags = job.out<uint8_t>("flags");
	const int blocks = (flags.length + threads - 1) / threads;
	const size_t shared_bytes = query.length + threads + window - 1;
	job.time([&] {
		match<<<blocks, threads, shared_bytes>>>(flags.data, target.data, query.data, target.length, query.length, window, threshold);
	});
}
