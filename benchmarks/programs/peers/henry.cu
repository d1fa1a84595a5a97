// The Henry coefficient of a gas in a crystal, by Widom's insertions. henry.go defines the terms.
#include "job.cuh"
#include <cub/block/block_reduce.cuh>
#include <curand_kernel.h>

constexpr int threads = 256;
constexpr double gas_constant = 8.314462618;

struct Atom {
	double x, y, z;
	double four_epsilon, sigma_squared;
};

// nearest turns an offset along one axis into the offset to the nearest copy.
__device__ double nearest(double offset, double box, double per_box) { return offset - box * rint(offset * per_box); }

// A thread does one insertion. Its block keeps the atoms in shared memory, and adds its share to the coefficient.
__global__ void __launch_bounds__(threads)
	insert(double *__restrict__ coefficient, const Atom *__restrict__ crystal, int atom_count, double box, double temperature, int insertions, uint64_t seed) {
	using Reduce = cub::BlockReduce<double, threads>;
	__shared__ Reduce::TempStorage storage;
	extern __shared__ Atom atoms[];
	for (int k = threadIdx.x; k < atom_count; k += threads) atoms[k] = crystal[k];
	__syncthreads();

	const int i = blockIdx.x * threads + threadIdx.x;
	double factor = 0;
	if (i < insertions) {
		curandStatePhilox4_32_10_t rng;
		curand_init(seed, i, 0, &rng);
		const double x = box * curand_uniform_double(&rng);
		const double y = box * curand_uniform_double(&rng);
		const double z = box * curand_uniform_double(&rng);

		const double per_box = 1 / box;
		double energy = 0;
		for (int k = 0; k < atom_count; k++) {
			const Atom atom = atoms[k];
			const double dx = nearest(x - atom.x, box, per_box);
			const double dy = nearest(y - atom.y, box, per_box);
			const double dz = nearest(z - atom.z, box, per_box);
			const double second = atom.sigma_squared / (dx * dx + dy * dy + dz * dz);
			const double sixth = second * second * second;
			energy += atom.four_epsilon * sixth * (sixth - 1);
		}
		factor = exp(-energy / temperature);
	}
	const double sum = Reduce(storage).Sum(factor);
	if (threadIdx.x == 0) atomicAdd(coefficient, sum / (insertions * gas_constant * temperature));
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int insertions = job.size("insertions");
	const double box = job.size("cells") * job.size("pitch");
	const double temperature = job.size("temperature");
	const uint64_t seed = job.size("seed");
	const auto atoms = job.in<Atom>("atoms");
	const auto coefficient = job.out<double>("coefficient");
	const int blocks = (insertions + threads - 1) / threads;

	job.time([&] {
		check(cudaMemsetAsync(coefficient.data, 0, coefficient.bytes()));
		insert<<<blocks, threads, atoms.bytes()>>>(coefficient.data, atoms.data, atoms.length, box, temperature, insertions, seed);
	});
}
