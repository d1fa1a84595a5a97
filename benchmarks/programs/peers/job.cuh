// How a peer gets the inputs of its Go program, is timed, and gives back its outputs. Each is a file in the folder that the peer's one argument names.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

inline void check(cudaError_t status) {
	if (status == cudaSuccess) return;
	fprintf(stderr, "%s\n", cudaGetErrorString(status));
	exit(1);
}

// An array on the device, which starts as zeros and lasts as long as the process.
template <class T> struct Array {
	T *data;
	size_t length;
	explicit Array(size_t length) : length(length) {
		check(cudaMalloc(&data, bytes()));
		check(cudaMemset(data, 0, bytes()));
	}
	size_t bytes() const { return length * sizeof(T); }
};

class Job {
	struct Output {
		std::string name;
		void *data;
		size_t bytes;
	};
	std::filesystem::path folder;
	std::vector<Output> outputs;

  public:
	explicit Job(const char *folder) : folder(folder) {}

	template <class T> std::vector<T> on_host(const std::string &name) const {
		std::vector<T> values(std::filesystem::file_size(folder / name) / sizeof(T));
		std::ifstream(folder / name, std::ios::binary).read(reinterpret_cast<char *>(values.data()), values.size() * sizeof(T));
		return values;
	}

	int size(const std::string &name) const { return on_host<int64_t>(name).at(0); }

	template <class T> Array<T> in(const std::string &name) const {
		const std::vector<T> values = on_host<T>(name);
		const Array<T> array(values.size());
		check(cudaMemcpy(array.data, values.data(), array.bytes(), cudaMemcpyHostToDevice));
		return array;
	}

	template <class T> Array<T> out(const std::string &name) {
		const Array<T> array = in<T>(name);
		outputs.push_back({name, array.data, array.bytes()});
		return array;
	}

	// time prints the median time of run, with the wait for the GPU, and writes the outputs.
	template <class Run> void time(Run run) const {
		using Clock = std::chrono::steady_clock;
		const auto once = [&] {
			const auto before = Clock::now();
			run();
			check(cudaGetLastError());
			check(cudaDeviceSynchronize());
			return std::chrono::nanoseconds(Clock::now() - before).count();
		};
		once();
		std::vector<long> times;
		for (const auto start = Clock::now(); times.size() < 3 || Clock::now() - start < std::chrono::milliseconds(200);) times.push_back(once());
		std::sort(times.begin(), times.end());
		printf("%ldns\n", times[times.size() / 2]);
		for (const Output &output : outputs) {
			std::vector<char> bytes(output.bytes);
			check(cudaMemcpy(bytes.data(), output.data, bytes.size(), cudaMemcpyDeviceToHost));
			std::ofstream(folder / output.name, std::ios::binary).write(bytes.data(), bytes.size());
		}
	}
};
