// The job of mttkrp.go. A warp has a group of consecutive fibres, so that long slices are shared out, and each lane has one column.
#include "job.cuh"

constexpr int rank = 32;
constexpr int group = 16; // fibres for each warp
constexpr int warps = 4;  // in each block

// slice_of finds the slice that holds a fibre, by bisection.
__device__ int slice_of(const int *__restrict__ slice_starts, int slices, int fibre) {
	int lo = 0, hi = slices;
	while (hi - lo > 1) {
		const int middle = (lo + hi) / 2;
		if (slice_starts[middle] <= fibre) lo = middle;
		else hi = middle;
	}
	return lo;
}

__global__ void add(float *__restrict__ m, const int *__restrict__ slice_starts, const int *__restrict__ fibre_starts,
		const int *__restrict__ i, const int *__restrict__ j, const int *__restrict__ k, const float *__restrict__ values,
		const float *__restrict__ b, const float *__restrict__ c, int slices, int fibres) {
	const int r = threadIdx.x;
	int fibre = (blockIdx.x * warps + threadIdx.y) * group;
	if (fibre >= fibres) return;
	const int group_end = min(fibre + group, fibres);
	for (int slice = slice_of(slice_starts, slices, fibre); fibre < group_end; slice++) {
		const int end = min(slice_starts[slice + 1], group_end);
		float sum = 0;
		for (; fibre < end; fibre++) {
			const float factor = b[j[fibre] * rank + r];
			const int fibre_end = fibre_starts[fibre + 1];
			float fibre_sum = 0;
			for (int nonzero = fibre_starts[fibre]; nonzero < fibre_end; nonzero++) fibre_sum += values[nonzero] * c[k[nonzero] * rank + r];
			sum += fibre_sum * factor;
		}
		atomicAdd(&m[i[slice] * rank + r], sum);
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int passes = job.size("passes");
	const auto slice_starts = job.in<int>("sliceStarts");
	const auto fibre_starts = job.in<int>("fibreStarts");
	const auto i = job.in<int>("i");
	const auto j = job.in<int>("j");
	const auto k = job.in<int>("k");
	const auto values = job.in<float>("values");
	const auto b = job.in<float>("b");
	const auto c = job.in<float>("c");
	const auto m = job.out<float>("m");
	const int blocks = (j.length + warps * group - 1) / (warps * group);
	job.time([&] {
		for (int pass = 0; pass < passes; pass++) {
			check(cudaMemsetAsync(m.data, 0, m.bytes()));
			add<<<blocks, dim3(rank, warps)>>>(m.data, slice_starts.data, fibre_starts.data, i.data, j.data, k.data, values.data,
				b.data, c.data, i.length, j.length);
		}
	});
}
