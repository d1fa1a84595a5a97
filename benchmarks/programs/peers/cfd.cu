// Moves a flow of gas towards its steady state, by Euler's equations on a mesh of tetrahedra, with a thread for each cell. See cfd.go.
#include "job.cuh"

constexpr int faces = 4, variables = 5, stages = 3, wall = -1, far_field = -2, threads = 256;
constexpr float heat_ratio = 1.4f, smoothing_factor = 0.2f, courant = 0.8f;

__device__ float3 operator+(float3 v, float3 w) { return {v.x + w.x, v.y + w.y, v.z + w.z}; }
__device__ float3 operator*(float f, float3 v) { return {f * v.x, f * v.y, f * v.z}; }
__device__ float dot(float3 v, float3 w) { return v.x * w.x + v.y * w.y + v.z * w.z; }

// The conserved quantities in a unit of volume, or a flux of them.
struct State {
	float density;
	float3 momentum;
	float energy;
};
static_assert(sizeof(State) == variables * sizeof(float));

__device__ State operator+(State a, State b) { return {a.density + b.density, a.momentum + b.momentum, a.energy + b.energy}; }
__device__ State operator*(float f, State s) { return {f * s.density, f * s.momentum, f * s.energy}; }

__device__ State load(const float *array, int n, int i) { return {array[i], {array[n + i], array[2 * n + i], array[3 * n + i]}, array[4 * n + i]}; }

__device__ void store(float *array, int n, int i, State s) {
	array[i] = s.density;
	array[n + i] = s.momentum.x;
	array[2 * n + i] = s.momentum.y;
	array[3 * n + i] = s.momentum.z;
	array[4 * n + i] = s.energy;
}

// A state with what follows from it.
struct Gas {
	State state;
	float3 velocity;
	float pressure, wave_speed;

	__device__ explicit Gas(State s) : state(s) {
		const float volume_of_unit_mass = 1.0f / s.density;
		velocity = volume_of_unit_mass * s.momentum;
		const float speed_squared = dot(velocity, velocity);
		pressure = (heat_ratio - 1.0f) * (s.energy - 0.5f * s.density * speed_squared);
		wave_speed = sqrtf(speed_squared) + sqrtf(heat_ratio * pressure * volume_of_unit_mass);
	}

	__device__ State flux(float3 normal) const {
		const float volume = dot(velocity, normal);
		return {state.density * volume, volume * state.momentum + pressure * normal, (state.energy + pressure) * volume};
	}
};

__global__ void find_steps(const float *__restrict__ state, const float *__restrict__ surfaces, float *__restrict__ steps, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const Gas gas(load(state, n, i));
	steps[i] = 2.0f * courant / (surfaces[i] * gas.wave_speed);
}

__global__ void find_outflows(const float *__restrict__ state, const int *__restrict__ neighbours, const float *__restrict__ normals, State far_state,
                              float *__restrict__ outflows, int n) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const Gas inside(load(state, n, i));
	State sum = {};
#pragma unroll
	for (int face = 0; face < faces; face++) {
		const int at = 3 * face * n + i;
		const float3 normal = {normals[at], normals[at + n], normals[at + 2 * n]};
		const int neighbour = neighbours[face * n + i];
		if (neighbour == wall) {
			sum.momentum = sum.momentum + inside.pressure * normal;
			continue;
		}
		const Gas outside(neighbour == far_field ? far_state : load(state, n, neighbour));
		const float smoothing = 0.5f * smoothing_factor * sqrtf(dot(normal, normal)) * (inside.wave_speed + outside.wave_speed);
		const State jump = inside.state + -1.0f * outside.state;
		sum = sum + 0.5f * (inside.flux(normal) + outside.flux(normal)) + smoothing * jump;
	}
	store(outflows, n, i, sum);
}

__global__ void advance(const float *__restrict__ before, const float *__restrict__ outflows, const float *__restrict__ steps, float *__restrict__ state, int n,
                        int stage) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	const float step = steps[i] / (stages - stage);
	store(state, n, i, load(before, n, i) + -step * load(outflows, n, i));
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int iterations = job.size("iterations");
	const State far_state = job.on_host<State>("farField").at(0);
	const auto neighbours = job.in<int>("neighbours");
	const auto normals = job.in<float>("normals");
	const auto surfaces = job.in<float>("surfaces");
	const auto initial = job.in<float>("initial");
	const auto state = job.out<float>("state");
	const int n = surfaces.length, blocks = (n + threads - 1) / threads;
	const Array<float> before(variables * n), outflows(variables * n), steps(n);
	job.time([&] {
		check(cudaMemcpyAsync(state.data, initial.data, state.bytes(), cudaMemcpyDeviceToDevice));
		for (int iteration = 0; iteration < iterations; iteration++) {
			check(cudaMemcpyAsync(before.data, state.data, state.bytes(), cudaMemcpyDeviceToDevice));
			find_steps<<<blocks, threads>>>(state.data, surfaces.data, steps.data, n);
			for (int stage = 0; stage < stages; stage++) {
				find_outflows<<<blocks, threads>>>(state.data, neighbours.data, normals.data, far_state, outflows.data, n);
				advance<<<blocks, threads>>>(before.data, outflows.data, steps.data, state.data, n, stage);
			}
		}
	});
}
