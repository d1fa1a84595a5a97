// The job of cmp.go, which defines the terms.
#include "job.cuh"

constexpr int reach = 5, window = 2 * reach + 1;

struct Shape {
	int fold, samples, first_time, times, velocities;
};

// A thread measures one hyperbola. Neighbouring threads have neighbouring times, so their windows overlap in the cache.
__global__ void measure(float *__restrict__ semblances, float *__restrict__ stacks, const float *__restrict__ traces,
                        const float *__restrict__ offsets, const float *__restrict__ slownesses, Shape s) {
	const int time = blockIdx.x * blockDim.x + threadIdx.x, velocity = blockIdx.y, gather = blockIdx.z;
	if (time >= s.times) return;
	const float t0 = s.first_time + time;
	const float slowness = slownesses[velocity];
	float sums[window] = {};
	float energies = 0, used = 0;
	for (int trace = gather * s.fold; trace < (gather + 1) * s.fold; trace++) {
		const float delay = offsets[trace] * slowness;
		const float arrival = sqrtf(t0 * t0 + delay * delay);
		const int whole = arrival;
		const int first = whole - reach;
		if (first < 0 || first + window >= s.samples) continue;
		const float fraction = arrival - whole;
		const float *samples = traces + (trace * s.samples + first);
#pragma unroll
		for (int k = 0; k < window; k++) {
			const float value = samples[k] + fraction * (samples[k + 1] - samples[k]);
			sums[k] += value;
			energies += value * value;
		}
		used++;
	}

	float energy_of_sum = 0;
#pragma unroll
	for (int k = 0; k < window; k++) energy_of_sum += sums[k] * sums[k];
	const int place = (gather * s.velocities + velocity) * s.times + time;
	semblances[place] = energies > 0 ? energy_of_sum / (used * energies) : 0;
	stacks[place] = energies > 0 ? sums[reach] / used : 0;
}

// A thread keeps the first velocity that has the greatest semblance.
__global__ void pick(int *__restrict__ best_velocities, float *__restrict__ best_semblances, float *__restrict__ best_stacks,
                     const float *__restrict__ semblances, const float *__restrict__ stacks, Shape s) {
	const int time = blockIdx.x * blockDim.x + threadIdx.x, gather = blockIdx.y;
	if (time >= s.times) return;
	const int first = gather * s.velocities * s.times + time;
	int best = 0;
	float greatest = 0;
	for (int velocity = 0; velocity < s.velocities; velocity++) {
		const float semblance = semblances[first + velocity * s.times];
		if (semblance > greatest) {
			best = velocity;
			greatest = semblance;
		}
	}
	const int place = gather * s.times + time;
	best_velocities[place] = best;
	best_semblances[place] = greatest;
	best_stacks[place] = stacks[first + best * s.times];
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int gathers = job.size("gathers");
	const Shape s{job.size("fold"), job.size("samples"), job.size("firstTime"), job.size("times"), job.size("velocities")};
	const auto traces = job.in<float>("traces");
	const auto offsets = job.in<float>("offsets");
	const auto slownesses = job.in<float>("slownesses");
	const auto best_velocities = job.out<int>("bestVelocities");
	const auto best_semblances = job.out<float>("bestSemblances");
	const auto best_stacks = job.out<float>("bestStacks");
	const Array<float> semblances(best_stacks.length * s.velocities), stacks(semblances.length);
	const int threads = 256, blocks = (s.times + threads - 1) / threads;
	job.time([&] {
		measure<<<dim3(blocks, s.velocities, gathers), threads>>>(semblances.data, stacks.data, traces.data, offsets.data, slownesses.data, s);
		pick<<<dim3(blocks, gathers), threads>>>(best_velocities.data, best_semblances.data, best_stacks.data, semblances.data, stacks.data, s);
	});
}
