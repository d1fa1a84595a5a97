// NVIDIA's libraries at the jobs of reduce.SortByKey and linalg.MulInto. It prints the median time of a call and the wait for it.
//   libraries_peer product float32|float64 SIDE
//   libraries_peer sort uint32|uint64 PAIRS
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cublas_v2.h>
#include <random>
#include <string>
#include <vector>

void check(int status) {
	if (status == 0) return;
	fprintf(stderr, "a call gave the status %d\n", status);
	exit(1);
}

template <class T> T *drawn(size_t n) {
	std::mt19937_64 bits;
	std::vector<T> values(n);
	for (T &x : values) x = std::is_integral_v<T> ? T(bits()) : T(bits() * 0x1p-64);
	T *copy;
	check(cudaMalloc(&copy, n * sizeof(T)));
	check(cudaMemcpy(copy, values.data(), n * sizeof(T), cudaMemcpyDefault));
	return copy;
}

template <class F> void report(F call) {
	using clock = std::chrono::steady_clock;
	std::vector<double> times;
	call();
	for (const auto first = clock::now(); clock::now() - first < std::chrono::milliseconds(300);) {
		const auto start = clock::now();
		call();
		check(cudaDeviceSynchronize());
		times.push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
	}
	std::sort(times.begin(), times.end());
	printf("%.2f us/call\n", times[times.size() / 2]);
}

// cuBLAS's default mode has no TF32.
template <class T, class Gemm> void time_product(Gemm gemm, int n) {
	cublasHandle_t handle;
	check(cublasCreate(&handle));
	T *a = drawn<T>(n * n), *b = drawn<T>(n * n), *c = drawn<T>(n * n);
	const T one = 1, zero = 0;
	report([&] { check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n)); });
}

// As ours does, a call first copies the keys. CUB may then leave the result in either of two buffers.
template <class T> void time_sort(int n) {
	const T *unsorted = drawn<T>(n);
	cub::DoubleBuffer<T> keys(drawn<T>(n), drawn<T>(n)), values(drawn<T>(n), drawn<T>(n));
	size_t bytes = 0;
	void *room;
	check(cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, values, n));
	check(cudaMalloc(&room, bytes));
	report([&] {
		check(cudaMemcpyAsync(keys.Current(), unsorted, n * sizeof(T), cudaMemcpyDefault));
		check(cub::DeviceRadixSort::SortPairs(room, bytes, keys, values, n));
	});
}

int main(int argc, char **argv) {
	const std::string job = argc == 4 ? std::string(argv[1]) + " " + argv[2] : "";
	if (job == "product float32") time_product<float>(cublasSgemm, atoi(argv[3]));
	else if (job == "product float64") time_product<double>(cublasDgemm, atoi(argv[3]));
	else if (job == "sort uint32") time_sort<uint32_t>(atoi(argv[3]));
	else if (job == "sort uint64") time_sort<uint64_t>(atoi(argv[3]));
	else return fprintf(stderr, "usage: libraries_peer product float32|float64 SIDE, or sort uint32|uint64 PAIRS\n"), 2;
}
