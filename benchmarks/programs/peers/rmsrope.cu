// The job of rmsrope.go: a warp for each head, which adds up its squares by shuffles.
#include "job.cuh"

constexpr int length = 128, lanes = 32, warps = 8;
constexpr float epsilon = 1e-6f;

// A lane has two neighbouring elements from each half of the head. So a half is one float2 for each lane.
__global__ void normalize_and_turn(float2 *__restrict__ output, const float2 *__restrict__ input, const float2 *__restrict__ weights,
	const int *__restrict__ positions, const float2 *__restrict__ cosines, const float2 *__restrict__ sines, int query_heads, int heads) {
	static_assert(length == 4 * lanes);
	const int lane = threadIdx.x, head = blockIdx.x * warps + threadIdx.y, token = blockIdx.y;
	if (head >= heads) return;
	const int at = (token * heads + head) * 2 * lanes + lane;
	const float2 first = input[at], second = input[at + lanes];
	const int angle = positions[token] * lanes + lane;
	const float2 c = cosines[angle], s = sines[angle];
	if (head >= query_heads) weights += 2 * lanes;
	const float2 first_weight = weights[lane], second_weight = weights[lane + lanes];

	float sum = first.x * first.x + first.y * first.y + second.x * second.x + second.y * second.y;
#pragma unroll
	for (int distance = lanes / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
	const float scale = rsqrtf(sum / length + epsilon);

	const float2 u = {first.x * scale * first_weight.x, first.y * scale * first_weight.y};
	const float2 v = {second.x * scale * second_weight.x, second.y * scale * second_weight.y};
	output[at] = {u.x * c.x - v.x * s.x, u.y * c.y - v.y * s.y};
	output[at + lanes] = {u.x * s.x + v.x * c.x, u.y * s.y + v.y * c.y};
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int passes = job.size("passes"), tokens = job.size("tokens");
	const int query_heads = job.size("query_heads"), heads = query_heads + job.size("key_heads");
	const auto input = job.in<float2>("input"), weights = job.in<float2>("weights");
	const auto cosines = job.in<float2>("cosines"), sines = job.in<float2>("sines");
	const auto positions = job.in<int>("positions");
	const auto output = job.out<float2>("output");

	const dim3 blocks((heads + warps - 1) / warps, tokens), threads(lanes, warps);
	job.time([&] {
		for (int pass = 0; pass < passes; pass++) {
			normalize_and_turn<<<blocks, threads>>>(output.data, input.data, weights.data, positions.data, cosines.data, sines.data, query_heads, heads);
		}
	});
}
