// The job of intsort.go, which defines the terms.
#include <cub/device/device_scan.cuh>

#include "job.cuh"

__global__ void change(int *keys, int bound, int iteration) {
	keys[2 * iteration] = iteration;
	keys[2 * iteration + 1] = bound - 1 - iteration;
}

// The counts are too many for shared memory, but fit in the L2 cache, where the atomic additions are done.
__global__ void count(int *__restrict__ counts, const int *__restrict__ keys, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) atomicAdd(&counts[keys[i]], 1);
}

// One block has a thread for each probe.
__global__ void record(int *__restrict__ probe_ranks, const int *__restrict__ ranks, const int *__restrict__ keys, const int *__restrict__ probes) {
	probe_ranks[threadIdx.x] = ranks[keys[probes[threadIdx.x]]];
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("n"), bound = job.size("bound"), iterations = job.size("iterations");
	const auto keys = job.in<int>("keys");
	const auto probes = job.in<int>("probes");
	const auto ranks = job.out<int>("ranks");
	const auto probe_ranks = job.out<int>("probeRanks");
	const Array<int> changed(n);
	size_t room_bytes = 0;
	check(cub::DeviceScan::ExclusiveSum(nullptr, room_bytes, ranks.data, ranks.data, bound));
	const Array<char> room(room_bytes);
	const int threads = 256, blocks = (n + threads - 1) / threads;
	job.time([&] {
		check(cudaMemcpyAsync(changed.data, keys.data, keys.bytes(), cudaMemcpyDeviceToDevice));
		for (int iteration = 0; iteration < iterations; iteration++) {
			change<<<1, 1>>>(changed.data, bound, iteration);
			check(cudaMemsetAsync(ranks.data, 0, ranks.bytes()));
			count<<<blocks, threads>>>(ranks.data, changed.data, n);
			check(cub::DeviceScan::ExclusiveSum(room.data, room_bytes, ranks.data, ranks.data, bound));
			record<<<1, probes.length>>>(probe_ranks.data + iteration * probes.length, ranks.data, changed.data, probes.data);
		}
	});
}
