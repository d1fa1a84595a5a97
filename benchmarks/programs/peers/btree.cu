// Answers a batch of point queries and a batch of range queries in a B+ tree, with a thread for each query. See btree.go.
#include "job.cuh"

constexpr int order = 64, missing = -1, threads = 256;

struct Node {
	int count;
	int keys[order];
	int links[order];
};

// Counts the node's keys that are at most key, by bisection.
__device__ int keys_up_to(const Node *node, int key) {
	int low = 0, high = node->count;
	while (low < high) {
		const int middle = (low + high) >> 1;
		if (node->keys[middle] <= key) low = middle + 1;
		else high = middle;
	}
	return low;
}

__device__ const Node *leaf_of(const Node *nodes, int root, int height, int key) {
	const Node *node = nodes + root;
	for (int level = 0; level < height; level++) {
		const int child = max(keys_up_to(node, key) - 1, 0);
		node = nodes + node->links[child];
	}
	return node;
}

// Counts the whole tree's keys that are at most key.
__device__ int rank_of(const Node *nodes, int root, int height, int key) {
	const Node *leaf = leaf_of(nodes, root, height, key);
	return leaf->links[0] + keys_up_to(leaf, key);
}

__global__ void find_keys(const Node *__restrict__ nodes, int root, int height, const int *__restrict__ records, const int *__restrict__ keys,
                          int *__restrict__ values, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const int key = keys[i];
	const Node *leaf = leaf_of(nodes, root, height, key);
	const int slot = keys_up_to(leaf, key) - 1;
	values[i] = slot >= 0 && leaf->keys[slot] == key ? records[leaf->links[slot]] : missing;
}

__global__ void find_ranges(const Node *__restrict__ nodes, int root, int height, const int2 *__restrict__ ranges, int *__restrict__ firsts,
                            int *__restrict__ counts, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const int2 range = ranges[i];
	const int first = rank_of(nodes, root, height, range.x - 1);
	const int end = rank_of(nodes, root, height, range.y);
	firsts[i] = first;
	counts[i] = end - first;
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int key_count = job.size("keyCount"), range_count = job.size("rangeCount"), height = job.size("height");
	const auto nodes = job.in<Node>("nodes");
	const auto records = job.in<int>("records");
	const auto keys = job.in<int>("keys");
	const auto ranges = job.in<int2>("ranges");
	const auto values = job.out<int>("values");
	const auto firsts = job.out<int>("firsts");
	const auto counts = job.out<int>("counts");
	const int root = nodes.length - 1;
	job.time([&] {
		find_keys<<<(key_count + threads - 1) / threads, threads>>>(nodes.data, root, height, records.data, keys.data, values.data, key_count);
		find_ranges<<<(range_count + threads - 1) / threads, threads>>>(nodes.data, root, height, ranges.data, firsts.data, counts.data, range_count);
	});
}
