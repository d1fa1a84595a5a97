// A plasma between absorbing walls, by the particle-in-cell method. sheath.go defines the terms.
#include "job.cuh"
#include <cub/block/block_scan.cuh>

constexpr int nodes = 256;
constexpr int width = nodes - 1;
constexpr double time_step = 0.2;
constexpr double ion_mass = 1836;
constexpr int threads = 256;

__device__ bool is_inside(double x) { return x >= 0 && x < width; }

// A block scatters many particles to a mesh of its own in shared memory, and then adds that to the density.
__global__ void scatter(double *__restrict__ density, const double *__restrict__ xs, int particles, double charge) {
	__shared__ double own[nodes];
	for (int node = threadIdx.x; node < nodes; node += threads) own[node] = 0;
	__syncthreads();
	for (int i = blockIdx.x * threads + threadIdx.x; i < particles; i += gridDim.x * threads) {
		const double x = xs[i];
		if (!is_inside(x)) continue;
		const int node = int(x);
		const double beyond = x - node;
		atomicAdd(&own[node], charge * (1 - beyond));
		atomicAdd(&own[node + 1], charge * beyond);
	}
	__syncthreads();
	for (int node = threadIdx.x; node < nodes; node += threads) atomicAdd(&density[node], own[node]);
}

// One block, with a thread for each node, sums the density twice for the potential, and finds the field. It also clears the density for the next step.
__global__ void solve(double *__restrict__ potential, double *__restrict__ field, double *__restrict__ density) {
	using Scan = cub::BlockScan<double, nodes>;
	__shared__ Scan::TempStorage storage;
	__shared__ double shared_potential[nodes];
	const int t = threadIdx.x;

	double sum = t >= 2 ? density[t - 1] : 0;
	Scan(storage).InclusiveSum(sum, sum);
	__syncthreads();
	density[t] = 0;
	double last;
	Scan(storage).InclusiveSum(sum, sum, last);

	const double here = last / width * t - sum;
	potential[t] = here;
	shared_potential[t] = here;
	__syncthreads();
	const int left = max(t - 1, 0);
	const int right = min(t + 1, width);
	field[t] = (shared_potential[left] - shared_potential[right]) / (right - left);
}

// A thread moves one particle on by a step.
__global__ void push(double *__restrict__ xs, double *__restrict__ vs, const double *__restrict__ field, int particles, double kick) {
	const int i = blockIdx.x * threads + threadIdx.x;
	if (i >= particles) return;
	const double x = xs[i];
	if (!is_inside(x)) return;
	const int node = int(x);
	const double beyond = x - node;
	const double v = vs[i] + kick * (field[node] * (1 - beyond) + field[node + 1] * beyond);
	vs[i] = v;
	xs[i] = x + time_step * v;
}

struct Species {
	Array<double> start_v, x, v;
	double charge, mass;
};

int main(int, char **argv) {
	Job job(argv[1]);
	const int particles = job.size("particles");
	const int steps = job.size("steps");
	const auto start_x = job.in<double>("start_x");
	const Species species[] = {
		{job.in<double>("ion_start_v"), job.out<double>("ion_x"), job.out<double>("ion_v"), 1, ion_mass},
		{job.in<double>("electron_start_v"), job.out<double>("electron_x"), job.out<double>("electron_v"), -1, 1},
	};
	const auto potential = job.out<double>("potential");
	const Array<double> density(nodes), field(nodes);

	// The scatter takes only enough blocks to fill the GPU, since each has a mesh to merge.
	int processors;
	check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
	const int push_blocks = (particles + threads - 1) / threads;
	const int scatter_blocks = std::min(push_blocks, 8 * processors);

	job.time([&] {
		for (const Species &s : species) {
			check(cudaMemcpyAsync(s.x.data, start_x.data, s.x.bytes(), cudaMemcpyDeviceToDevice));
			check(cudaMemcpyAsync(s.v.data, s.start_v.data, s.v.bytes(), cudaMemcpyDeviceToDevice));
		}
		for (int step = 0; step < steps; step++) {
			for (const Species &s : species) scatter<<<scatter_blocks, threads>>>(density.data, s.x.data, particles, s.charge * width / particles);
			solve<<<1, nodes>>>(potential.data, field.data, density.data);
			for (const Species &s : species) push<<<push_blocks, threads>>>(s.x.data, s.v.data, field.data, particles, time_step * s.charge / s.mass);
		}
	});
}
