// The job of attentionmerge.go. A thread has four elements of an output, so the size of a head is a multiple of 4.
#include "job.cuh"

constexpr int threads = 256;

// A row is the output of one token and head, and a quad is four of its elements.
__global__ void merge(float4 *__restrict__ merged, float *__restrict__ merged_lse,
		const float4 *__restrict__ prefix, const float *__restrict__ prefix_lse,
		const float4 *__restrict__ suffix, const float *__restrict__ suffix_lse, unsigned quads, unsigned quads_in_row) {
	const unsigned quad = blockIdx.x * threads + threadIdx.x;
	if (quad >= quads) return;
	const unsigned row = quad / quads_in_row;
	const float4 p = prefix[quad], s = suffix[quad];

	// The weights are taken relative to the greater one, so that neither overflows.
	const float greater = fmaxf(prefix_lse[row], suffix_lse[row]);
	const float prefix_weight = expf(prefix_lse[row] - greater);
	const float suffix_weight = expf(suffix_lse[row] - greater);
	const float total = prefix_weight + suffix_weight;
	const float prefix_share = prefix_weight / total;
	const float suffix_share = suffix_weight / total;

	const auto blend = [=](float a, float b) { return prefix_share * a + suffix_share * b; };
	merged[quad] = make_float4(blend(p.x, s.x), blend(p.y, s.y), blend(p.z, s.z), blend(p.w, s.w));
	if (quad % quads_in_row == 0) merged_lse[row] = greater + logf(total);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int quads_in_row = job.size("headSize") / 4;
	const int passes = job.size("passes");
	const auto prefix = job.in<float4>("prefix");
	const auto suffix = job.in<float4>("suffix");
	const auto prefix_lse = job.in<float>("prefixLSE");
	const auto suffix_lse = job.in<float>("suffixLSE");
	const auto merged = job.out<float4>("merged");
	const auto merged_lse = job.out<float>("mergedLSE");
	const int blocks = (merged.length + threads - 1) / threads;
	job.time([&] {
		for (int pass = 0; pass < passes; pass++) {
			merge<<<blocks, threads>>>(merged.data, merged_lse.data, prefix.data, prefix_lse.data, suffix.data, suffix_lse.data,
				merged.length, quads_in_row);
		}
	});
}
