// Writes the bytes of successive calls on one cuRAND host generator, for the
// recordings in conformance/cases/testdata.
//
//   nvcc -O3 -arch=native curand_record.cu -lcurand -o curand_record
//   ./curand_record philox|xorwow SEED OFFSET DIST COUNT [DIST COUNT]...
//
// DIST is uint32, uniform, uniform64 or normal.
#include <cuda_runtime.h>
#include <curand.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
	if (int status = (call)) fprintf(stderr, "%s: status %d\n", #call, status), exit(1)

unsigned long long number(const char *text) { return strtoull(text, nullptr, 10); }

curandStatus_t generate(curandGenerator_t g, const std::string &dist, void *out, size_t count) {
	if (dist == "uint32") return curandGenerate(g, (unsigned *)out, count);
	if (dist == "uniform") return curandGenerateUniform(g, (float *)out, count);
	if (dist == "uniform64") return curandGenerateUniformDouble(g, (double *)out, count);
	return curandGenerateNormal(g, (float *)out, count, 0, 1);
}

void write_call(curandGenerator_t g, const std::string &dist, size_t count) {
	std::vector<char> bytes(count * (dist == "uniform64" ? 8 : 4));
	void *out;
	CHECK(cudaMalloc(&out, bytes.size()));
	CHECK(generate(g, dist, out, count));
	CHECK(cudaMemcpy(bytes.data(), out, bytes.size(), cudaMemcpyDeviceToHost));
	CHECK(cudaFree(out));
	CHECK(fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size());
}

int main(int argc, char **argv) {
	if (argc < 6 || argc % 2 != 0) {
		fprintf(stderr, "usage: %s GENERATOR SEED OFFSET DIST COUNT [DIST COUNT]...\n", argv[0]);
		return 2;
	}
	const bool is_philox = std::string(argv[1]) == "philox";
	curandGenerator_t g;
	CHECK(curandCreateGenerator(&g, is_philox ? CURAND_RNG_PSEUDO_PHILOX4_32_10 : CURAND_RNG_PSEUDO_XORWOW));
	CHECK(curandSetPseudoRandomGeneratorSeed(g, number(argv[2])));
	CHECK(curandSetGeneratorOffset(g, number(argv[3])));
	for (int i = 4; i < argc; i += 2) write_call(g, argv[i], number(argv[i + 1]));
}
