// The job of minisweep.go, which defines the terms. The octants run at once, and add to the fluxes atomically.
#include "job.cuh"

constexpr int moments = 4, octants = 8, most_angles = 32;

struct Angle {
	float x, y, z;
	float from_moments[moments], to_moments[moments];
};

struct Shape {
	int nx, ny, nz, groups, angles;
};

// All the threads of a warp read the same angle, which suits constant memory.
__constant__ Angle directions[octants * most_angles];

// A thread does all the angles of one octant and group, in the cell at which the wavefront crosses a line along x.
__global__ void solve(float *__restrict__ fluxes, float *__restrict__ along_x, float *__restrict__ along_y, float *__restrict__ along_z,
                      const float *__restrict__ sources, const float *__restrict__ opacities, Shape s, int wavefront) {
	const int group = blockIdx.x * blockDim.x + threadIdx.x, line = blockIdx.y * blockDim.y + threadIdx.y, octant = blockIdx.z;
	const int j = line % s.ny, k = line / s.ny;
	const int i = wavefront - j - k;
	if (group >= s.groups || k >= s.nz || i < 0 || i >= s.nx) return;
	const int x = octant & 1 ? s.nx - 1 - i : i;
	const int y = octant & 2 ? s.ny - 1 - j : j;
	const int z = octant & 4 ? s.nz - 1 - k : k;
	const int cell = (z * s.ny + y) * s.nx + x;
	const float opacity = opacities[cell * s.groups + group];
	const int first_moment = cell * moments * s.groups + group;
	float source[moments], share[moments] = {};
#pragma unroll
	for (int m = 0; m < moments; m++) source[m] = sources[first_moment + m * s.groups];

	const int face = s.angles * s.groups;
	along_x += ((octant * s.nz + k) * s.ny + j) * face + group;
	along_y += ((octant * s.nz + k) * s.nx + i) * face + group;
	along_z += ((octant * s.ny + j) * s.nx + i) * face + group;
#pragma unroll 4
	for (int n = 0; n < s.angles; n++) {
		const Angle &angle = directions[octant * s.angles + n];
		float emitted = 0;
#pragma unroll
		for (int m = 0; m < moments; m++) emitted += angle.from_moments[m] * source[m];
		const int at = n * s.groups;
		const float in_x = along_x[at], in_y = along_y[at], in_z = along_z[at];
		const float gain = emitted + angle.x * in_x + angle.y * in_y + angle.z * in_z;
		const float flux = gain / (opacity + angle.x + angle.y + angle.z);
		along_x[at] = 2 * flux - in_x;
		along_y[at] = 2 * flux - in_y;
		along_z[at] = 2 * flux - in_z;
#pragma unroll
		for (int m = 0; m < moments; m++) share[m] += angle.to_moments[m] * flux;
	}
#pragma unroll
	for (int m = 0; m < moments; m++) atomicAdd(&fluxes[first_moment + m * s.groups], share[m]);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const Shape s{job.size("nx"), job.size("ny"), job.size("nz"), job.size("groups"), job.size("angles")};
	const auto angles = job.on_host<Angle>("directions");
	check(cudaMemcpyToSymbol(directions, angles.data(), angles.size() * sizeof(Angle)));
	const auto opacities = job.in<float>("opacities");
	const auto source = job.in<float>("source");
	const auto fluxes = job.out<float>("fluxes");
	const size_t faces = octants * s.angles * s.groups;
	const Array<float> along_x(faces * s.ny * s.nz), along_y(faces * s.nx * s.nz), along_z(faces * s.nx * s.ny);
	const dim3 block(64, 4);
	const dim3 grid((s.groups + block.x - 1) / block.x, (s.ny * s.nz + block.y - 1) / block.y, octants);
	job.time([&] {
		for (const auto &array : {fluxes, along_x, along_y, along_z}) check(cudaMemsetAsync(array.data, 0, array.bytes()));
		for (int wavefront = 0; wavefront < s.nx + s.ny + s.nz - 2; wavefront++)
			solve<<<grid, block>>>(fluxes.data, along_x.data, along_y.data, along_z.data, source.data, opacities.data, s, wavefront);
	});
}
