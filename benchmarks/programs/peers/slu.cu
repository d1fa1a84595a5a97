// The job of slu.go, which defines the terms. All the updates of a level run at once, and add to their targets atomically.
#include "job.cuh"

constexpr int threads = 256;

struct alignas(8) Update {
	int entry, target;
};

// Each row of a block does one update, and its threads share the source's entries.
__global__ void eliminate(float *factors, const int *__restrict__ starts, const int *__restrict__ pivots, const int *__restrict__ rows,
                          const Update *__restrict__ updates, int count) {
	const int u = blockIdx.x * blockDim.y + threadIdx.y;
	if (u >= count) return;
	const Update update = updates[u];
	const int source = rows[update.entry];
	const int pivot = pivots[source];
	const int source_end = starts[source + 1];
	const int target_end = starts[update.target + 1];
	const float multiple = factors[update.entry] / factors[pivot];
	int to = update.entry + 1;
	for (int from = pivot + 1 + threadIdx.x; from < source_end; from += blockDim.x) {
		// The target has this row too. Rows rise, so each search starts where the last one ended.
		const int row = rows[from];
		const float change = -multiple * factors[from];
		for (int last = target_end - 1; to < last;) {
			const int middle = (to + last) >> 1;
			if (rows[middle] < row) to = middle + 1;
			else last = middle;
		}
		atomicAdd(&factors[to], change);
	}
}

// A warp divides one column of L by its pivot.
__global__ void scale(float *factors, const int *__restrict__ starts, const int *__restrict__ pivots, int columns) {
	const int column = blockIdx.x * blockDim.y + threadIdx.y;
	if (column >= columns) return;
	const int pivot = pivots[column];
	const int end = starts[column + 1];
	const float divisor = factors[pivot];
	for (int entry = pivot + 1 + threadIdx.x; entry < end; entry += blockDim.x) factors[entry] /= divisor;
}

// block_for shapes a block for a level's updates. Each gets about as many threads as it has entries, unless there are updates enough to fill
// the GPU with a warp for each.
dim3 block_for(int updates, long entries) {
	const int widest = updates >= 8192 ? 32 : threads;
	int width = 4;
	while (width < widest && long(width) * updates < entries) width *= 2;
	return dim3(width, threads / width);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const auto starts = job.in<int>("starts");
	const auto pivots = job.in<int>("pivots");
	const auto rows = job.in<int>("rows");
	const auto updates = job.in<Update>("updates");
	const auto matrix = job.in<float>("matrix");
	const auto factors = job.out<float>("factors");
	const int columns = pivots.length;

	const auto level_starts = job.on_host<int>("levelStarts");
	const auto host_starts = job.on_host<int>("starts");
	const auto host_pivots = job.on_host<int>("pivots");
	const auto host_rows = job.on_host<int>("rows");
	const auto host_updates = job.on_host<Update>("updates");

	// The levels are many and short, and depend only on the pattern. So they are recorded once, as a graph.
	cudaStream_t stream;
	check(cudaStreamCreate(&stream));
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	check(cudaMemcpyAsync(factors.data, matrix.data, matrix.bytes(), cudaMemcpyDeviceToDevice, stream));
	for (size_t level = 0; level + 1 < level_starts.size(); level++) {
		const int first = level_starts[level];
		const int count = level_starts[level + 1] - first;
		long entries = 0;
		for (int u = first; u < first + count; u++) {
			const int source = host_rows[host_updates[u].entry];
			entries += host_starts[source + 1] - host_pivots[source] - 1;
		}
		const dim3 block = block_for(count, entries);
		const int blocks = (count + block.y - 1) / block.y;
		eliminate<<<blocks, block, 0, stream>>>(factors.data, starts.data, pivots.data, rows.data, updates.data + first, count);
	}
	const int warps = threads / 32;
	scale<<<(columns + warps - 1) / warps, dim3(32, warps), 0, stream>>>(factors.data, starts.data, pivots.data, columns);
	cudaGraph_t graph;
	check(cudaStreamEndCapture(stream, &graph));
	cudaGraphExec_t factorization;
	check(cudaGraphInstantiateWithFlags(&factorization, graph, 0));

	job.time([&] { check(cudaGraphLaunch(factorization, stream)); });
}
