// CUB's reductions, as the peers of package reduce. The step bench_cub of scripts/gpu-run.sh builds and runs it:
//
//   nvcc -O3 -std=c++17 -arch=native -I cmd/lockstep-ptx/include benchmarks/cub_peer.cu -o cub_peer
//
// It reads the name, the items and the seconds of each benchmark of `lockstep bench --run ^reduce/`,
// times CUB on as many items of the same kind, and prints our share of CUB's speed.
// CUB has the easier job: its temporary memory is ready, its result stays on the device, its
// sum is not exact, it finds only the minimum, and its counts have 32 bits.
#include <cub/cub.cuh>
#include <lockstep/philox.cuh>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

static void check(cudaError_t status) {
	if (status == cudaSuccess) return;
	fprintf(stderr, "cub_peer: %s\n", cudaGetErrorString(status));
	exit(1);
}

template <class T> struct Array {
	T *data;
	explicit Array(size_t n) { check(cudaMalloc(&data, n * sizeof(T))); }
	Array(const Array &) = delete;
	~Array() { cudaFree(data); }
};

enum class Data { normal, any_bits, one, coin };

template <class T> __global__ void draw(T *values, int64_t n, Data data) {
	const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const uint4 words = lockstep::philox_block(1, i, 0);
	T x = 1;
	if (data == Data::normal) x = lockstep::to_normals(words.x, words.y).x * (1 + 0x1p-20 * lockstep::to_uniform(words.z));
	if (data == Data::coin) x = words.x % 2;
	if (data == Data::any_bits) memcpy(&x, &words, sizeof x);
	values[i] = isfinite(double(x)) ? x : 0;
}

template <class T> struct Drawn : Array<T> {
	Drawn(int64_t n, Data data) : Array<T>(n) { draw<<<(n + 255) / 256, 256>>>(this->data, n, data); }
};

// The median time of a call and the wait for it, as lockstep bench takes it.
template <class F> static double seconds_of(F call) {
	size_t bytes = 0;
	check(call(nullptr, bytes));
	Array<char> temporary(bytes);
	std::vector<double> times;
	for (int run = 0; run < 41; run++) {
		const auto start = std::chrono::steady_clock::now();
		check(call(temporary.data, bytes));
		check(cudaDeviceSynchronize());
		times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
	}
	std::sort(times.begin(), times.end());
	return times[times.size() / 2];
}

struct Job {
	std::string name;
	int items;
	double our_seconds;

	bool has(const char *part) const { return name.find(part) != std::string::npos; }
};

template <class T> static double time_floats(const Job &job) {
	const Drawn<T> x(job.items, job.has("/wide") ? Data::any_bits : job.has("/one-bin") ? Data::one : Data::normal);
	const Array<T> result(1);
	if (job.has("/sum/")) return seconds_of([&](void *t, size_t &bytes) { return cub::DeviceReduce::Sum(t, bytes, x.data, result.data, job.items); });
	if (job.has("/minmax/")) return seconds_of([&](void *t, size_t &bytes) { return cub::DeviceReduce::Min(t, bytes, x.data, result.data, job.items); });
	const int bins = std::stoi(job.name.substr(std::string("reduce/hist").size()));
	const Array<unsigned> counts(bins);
	return seconds_of([&](void *t, size_t &bytes) {
		return cub::DeviceHistogram::HistogramEven(t, bytes, x.data, counts.data, bins + 1, T(-4), T(4), job.items);
	});
}

template <class T> static double time_scan(const Job &job) {
	const Drawn<T> src(job.items, Data::any_bits);
	const Array<T> dst(job.items);
	return seconds_of([&](void *t, size_t &bytes) { return cub::DeviceScan::ExclusiveSum(t, bytes, src.data, dst.data, job.items); });
}

template <class T> static double time_compact(const Job &job) {
	const Drawn<uint32_t> words(job.items * (sizeof(T) / 4), Data::any_bits), keep(job.items, Data::coin);
	const Array<T> dst(job.items);
	const Array<int> kept(1);
	const T *src = reinterpret_cast<const T *>(words.data);
	return seconds_of([&](void *t, size_t &bytes) { return cub::DeviceSelect::Flagged(t, bytes, src, keep.data, dst.data, kept.data, job.items); });
}

struct Photon {
	float4 rows[4];
};

static double time_job(const Job &job) {
	if (job.has("/scan/")) return job.has("uint32") ? time_scan<uint32_t>(job) : time_scan<uint64_t>(job);
	if (job.has("/photons")) return time_compact<Photon>(job);
	if (job.has("/compact/")) return job.has("uint32") ? time_compact<uint32_t>(job) : time_compact<uint64_t>(job);
	return job.has("float32") ? time_floats<float>(job) : time_floats<double>(job);
}

int main() {
	printf("%-34s %10s %10s %10s %8s\n", "benchmark", "items", "ours, us", "CUB, us", "of CUB");
	int jobs = 0;
	for (Job job; std::cin >> job.name >> job.items >> job.our_seconds; jobs++) {
		const double theirs = time_job(job);
		printf("%-34s %10d %10.0f %10.0f %7.0f%%\n", job.name.c_str(), job.items, job.our_seconds * 1e6, theirs * 1e6, 100 * theirs / job.our_seconds);
	}
	if (jobs > 0) return 0;
	fprintf(stderr, "usage: echo NAME ITEMS SECONDS | cub_peer\n");
	return 2;
}
