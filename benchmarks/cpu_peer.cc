// `cpu_peer JOB avx2|avx512 ITEMS` runs a job of cpu_peer.ispc on one core. It prints the items per second of
// the kernel that gives our bits and of the usual one, and a digest of the first one's result.
// The benchmarks of examples/asian and examples/slab run it, if LOCKSTEP_CPU_PEER names it.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

struct Option {
	uint64_t seed;
	int steps;
	float spot, strike, drift, vol;
};

struct SineTable {
	uint32_t segments[64][2], squares[1 << 15];
};

uint32_t opaque_zero;

using Asian = void(double *, int, const Option *, const SineTable *);
using Slab = void(int64_t *, int, uint64_t, float, float);

extern "C" Asian asian_same_bits_avx2, asian_same_bits_avx512, asian_usual_avx2, asian_usual_avx512;
extern "C" Slab slab_same_bits_avx2, slab_same_bits_avx512, slab_usual_avx2, slab_usual_avx512;

// It is specialunit.Tabulated.
static const SineTable *sine_table() {
	static const int32_t fitted[64][3] = {
#include "segments.inc"
	};
	auto table = new SineTable{};
	for (int i = 0; i < 64; i++) table->segments[i][0] = fitted[i][0], table->segments[i][1] = fitted[i][1] << 16 | -fitted[i][2];
	for (uint32_t i = 0; i < 1 << 15; i++) {
		uint32_t sum = 0;
		for (uint32_t rest = i << 2; rest != 0; rest &= rest - 1) sum += (i << 2) >> (18 - __builtin_ctz(rest));
		table->squares[i] |= sum >> 1;
		table->squares[i ^ 0x7FFF] |= sum >> 1 << 16;
	}
	return table;
}

template <class Run> static double rate(int items, Run run) {
	using clock = std::chrono::steady_clock;
	const auto start = clock::now();
	double done = 0, seconds = 0;
	for (; seconds < 1; seconds = std::chrono::duration<double>(clock::now() - start).count()) run(), done += items;
	return done / seconds;
}

// If the result is several copies that are to be added up, the digest is that of their sum.
template <class T, class Run, class Kernel> static void report(int items, std::vector<T> &result, Run run, Kernel same_bits, Kernel usual, int copies = 1) {
	run(same_bits);
	std::vector<uint32_t> words(result.size() * sizeof(T) / 4);
	memcpy(words.data(), result.data(), 4 * words.size());
	unsigned long long digest = 0;
	for (size_t i = 0; i < words.size(); i++) digest += words[i] * (2 * (i % (words.size() / copies)) + 1);
	const double first = rate(items, [&] { run(same_bits); }), second = rate(items, [&] { run(usual); });
	printf("%g %g %llu\n", first, second, digest);
}

int main(int argc, char **argv) {
	const std::string job = argc == 4 ? argv[1] : "";
	if (job != "asian" && job != "slab") return fprintf(stderr, "usage: cpu_peer asian|slab avx2|avx512 ITEMS\n"), 2;
	const bool wide = !strcmp(argv[2], "avx512");
	const int items = atoi(argv[3]);
	if (job == "asian") {
		std::vector<double> payoffs(2 * items);
		const Option option{1, 64, 100, 100, 0x1p-11f, 0.025f};
		const SineTable *table = sine_table();
		auto run = [&](Asian *kernel) { kernel(payoffs.data(), items, &option, table); };
		report(items, payoffs, run, wide ? asian_same_bits_avx512 : asian_same_bits_avx2, wide ? asian_usual_avx512 : asian_usual_avx2);
	} else {
		constexpr int copies = 4096, fates = 3; // as in cpu_peer.ispc
		std::vector<int64_t> counts(copies * fates);
		auto run = [&](Slab *kernel) { kernel(counts.data(), items, 1, 4, 0.9f); };
		report(items, counts, run, wide ? slab_same_bits_avx512 : slab_same_bits_avx2, wide ? slab_usual_avx512 : slab_usual_avx2, copies);
	}
}
