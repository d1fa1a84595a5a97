// Loops of short steps as a CUDA programmer would write them, with inexact sums. It prints the time of a step.
//   steps_peer launch|heat|lbm|cg48|cg128|md32|md100
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <string>
#include <vector>

constexpr int threads = 256;
cudaStream_t stream;

void check(cudaError_t status) {
	if (status == cudaSuccess) return;
	fprintf(stderr, "%s\n", cudaGetErrorString(status));
	exit(1);
}

template <class T> T *upload(const std::vector<T> &values) {
	T *copy;
	check(cudaMalloc(&copy, values.size() * sizeof(T)));
	check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
	return copy;
}

std::vector<float> random_floats(int n, float least, float range) {
	std::vector<float> values(n);
	for (float &x : values) x = least + range * drand48();
	return values;
}

// Prints the mean time of a step over half a second of rounds. The host waits at the end of each.
template <class F> void report(int steps_in_round, F round) {
	using clock = std::chrono::steady_clock;
	const auto whole_round = [&] {
		round();
		check(cudaStreamSynchronize(stream));
	};
	whole_round();
	const auto start = clock::now();
	int rounds = 0;
	for (; clock::now() - start < std::chrono::milliseconds(500); rounds++) whole_round();
	check(cudaGetLastError());
	printf("%.3f us/step\n", std::chrono::duration<double, std::micro>(clock::now() - start).count() / rounds / steps_in_round);
}

template <class T> __device__ void add_for_block(double *total, T term) {
	__shared__ T of_warps[threads / 32];
	for (int distance = 16; distance > 0; distance /= 2) term += __shfl_down_sync(~0u, term, distance);
	if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = term;
	__syncthreads();
	if (threadIdx.x > 0) return;
	for (int warp = 1; warp < threads / 32; warp++) term += of_warps[warp];
	atomicAdd(total, double(term));
}

template <int n> __global__ void heat(const float *__restrict__ u, float *__restrict__ next, const float *__restrict__ power, double *change) {
	const int i = blockIdx.x * threads + threadIdx.x, x = i % n, y = i / n;
	const float around = u[y * n + max(x - 1, 0)] + u[y * n + min(x + 1, n - 1)] + u[max(y - 1, 0) * n + x] + u[min(y + 1, n - 1) * n + x];
	const float d = 0.2f * (around - 4 * u[i]) + power[i];
	next[i] = u[i] + d;
	if (change) add_for_block(change, d * d);
}

// Tiny launches in a stream.
void time_launch() {
	constexpr int n = 16, steps = 10000;
	float *u = upload(random_floats(n * n, 0, 1)), *next = upload(random_floats(n * n, 0, 1)), *power = upload(random_floats(n * n, 0, 0));
	report(steps, [&] {
		for (int step = 0; step < steps; step++, std::swap(u, next)) heat<n><<<1, threads, 0, stream>>>(u, next, power, nullptr);
	});
}

// One graph, built once, has a hundred steps and brings their residuals to the host.
void time_heat() {
	constexpr int n = 256, steps = 100;
	float *u = upload(std::vector<float>(n * n)), *next = upload(std::vector<float>(n * n)), *power = upload(random_floats(n * n, -1.f / 32, 1.f / 16));
	double *changes = upload(std::vector<double>(steps)), *on_host;
	check(cudaMallocHost(&on_host, steps * sizeof(double)));
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	cudaMemsetAsync(changes, 0, steps * sizeof(double), stream);
	for (int step = 0; step < steps; step++, std::swap(u, next)) heat<n><<<n * n / threads, threads, 0, stream>>>(u, next, power, changes + step);
	cudaMemcpyAsync(on_host, changes, steps * sizeof(double), cudaMemcpyDefault, stream);
	cudaGraph_t graph;
	cudaGraphExec_t executable;
	check(cudaStreamEndCapture(stream, &graph));
	check(cudaGraphInstantiate(&executable, graph));
	report(steps, [&] { check(cudaGraphLaunch(executable, stream)); });
}

__global__ void lbm(const float *__restrict__ in, float *__restrict__ out) {
	constexpr int n = threads, ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
	constexpr float weight[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
	const int x = threadIdx.x, y = blockIdx.x;
	float f[9], rho = 0, ux = 0, uy = 0;
	for (int q = 0; q < 9; q++) {
		f[q] = in[(q * n + (y - ey[q] & n - 1)) * n + (x - ex[q] & n - 1)];
		rho += f[q], ux += ex[q] * f[q], uy += ey[q] * f[q];
	}
	ux /= rho, uy /= rho;
	for (int q = 0; q < 9; q++) {
		const float eu = ex[q] * ux + ey[q] * uy;
		out[(q * n + y) * n + x] = f[q] + 1.2f * (weight[q] * rho * (1 + 3 * eu + 4.5f * eu * eu - 1.5f * (ux * ux + uy * uy)) - f[q]);
	}
}

// Launches in a stream, on a lattice of 256 by 256.
void time_lbm() {
	constexpr int steps = 1000;
	const std::vector<float> f = random_floats(9 * threads * threads, 0.1f, 0.01f);
	float *in = upload(f), *out = upload(f);
	report(steps, [&] {
		for (int step = 0; step < steps; step++, std::swap(in, out)) lbm<<<threads, threads, 0, stream>>>(in, out);
	});
}

// Eight lanes share a row.
__global__ void multiply(const int *__restrict__ starts, const int *__restrict__ columns, const double *__restrict__ values, const double *__restrict__ p, double *ap, int n, double *pap) {
	constexpr int lanes = 8;
	const int lane = threadIdx.x % lanes;
	double dot = 0;
	for (int row = (blockIdx.x * threads + threadIdx.x) / lanes; row < n; row += gridDim.x * threads / lanes) {
		double sum = 0;
		for (int k = starts[row] + lane, end = starts[row + 1]; k < end; k += lanes) sum += values[k] * p[columns[k]];
		for (int distance = lanes / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance, lanes);
		if (lane == 0) ap[row] = sum, dot += sum * p[row];
	}
	add_for_block(pap, dot);
}

// An iteration's scalars are r·r, p·Ap and the next r·r, which is the first of the next iteration.
__global__ void advance(double *x, double *r, const double *p, const double *ap, int n, double *scalars) {
	const double alpha = scalars[0] / scalars[1];
	double dot = 0;
	for (int i = blockIdx.x * threads + threadIdx.x; i < n; i += gridDim.x * threads) {
		x[i] += alpha * p[i];
		const double residual = r[i] -= alpha * ap[i];
		dot += residual * residual;
	}
	add_for_block(scalars + 2, dot);
}

__global__ void turn(double *p, const double *r, const double *scalars) {
	const int i = blockIdx.x * threads + threadIdx.x;
	p[i] = r[i] + scalars[2] / scalars[0] * p[i];
}

// The system of examples/cg. A round starts anew, and the host does not look at its residual.
void time_cg(int side) {
	constexpr int steps = 60;
	const int n = side * side * side;
	std::vector<int> starts{0}, columns;
	std::vector<double> values, b, first_scalars(2 * steps + 1);
	for (int i = 0; i < n; i++) {
		for (int k = 0; k < 27; k++) {
			const int x = i % side + k % 3 - 1, y = i / side % side + k / 3 % 3 - 1, z = i / side / side + k / 9 - 1;
			if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
			columns.push_back((z * side + y) * side + x);
			values.push_back(k == 13 ? 26 : -1);
		}
		starts.push_back(columns.size());
		b.push_back(i * 37 % 101 / 101.0);
		first_scalars[0] += b[i] * b[i];
	}
	int multiprocessors;
	check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
	const int resident = 8 * multiprocessors, *on_starts = upload(starts), *on_columns = upload(columns);
	const double *on_values = upload(values), *on_b = upload(b), *on_first = upload(first_scalars);
	double *x = upload(b), *r = upload(b), *p = upload(b), *ap = upload(b), *scalars = upload(first_scalars);
	report(steps, [&] {
		cudaMemcpyAsync(r, on_b, n * sizeof(double), cudaMemcpyDefault, stream);
		cudaMemcpyAsync(p, on_b, n * sizeof(double), cudaMemcpyDefault, stream);
		cudaMemcpyAsync(scalars, on_first, first_scalars.size() * sizeof(double), cudaMemcpyDefault, stream);
		for (double *own = scalars; own < scalars + 2 * steps; own += 2) {
			multiply<<<resident, threads, 0, stream>>>(on_starts, on_columns, on_values, p, ap, n, own + 1);
			advance<<<std::min(n / threads, resident), threads, 0, stream>>>(x, r, p, ap, n, own);
			turn<<<n / threads, threads, 0, stream>>>(p, r, own);
		}
	});
}

// The state of examples/md.
struct Atoms {
	float4 *pos, *vel, *force, *moved_pos, *moved_vel;
	int *cell, *origin, *sorted_cell, *sorted_origin, *starts;
	int count, cells_along;
	float side, step;

	__device__ int cell_along(float x) const { return min(int(x * (cells_along / side)), cells_along - 1); }
	__device__ int cell_at(int x, int y, int z) const { return (z * cells_along + y) * cells_along + x; }
	__device__ float in_box(float x) const { return x < 0 ? x + side : x >= side ? x - side : x; }
	__device__ int image(int c, float &x) const { return c < 0 ? (x += side, c + cells_along) : c >= cells_along ? (x -= side, c - cells_along) : c; }
};

__global__ void move(Atoms s) {
	const int i = blockIdx.x * threads + threadIdx.x;
	if (i >= s.count) return;
	float4 p = s.pos[i], v = s.vel[i];
	const float4 f = s.force[i];
	v = {v.x + s.step * f.x, v.y + s.step * f.y, v.z + s.step * f.z};
	p = {s.in_box(p.x + s.step * v.x), s.in_box(p.y + s.step * v.y), s.in_box(p.z + s.step * v.z)};
	s.moved_pos[i] = p, s.moved_vel[i] = v;
	s.cell[i] = s.cell_at(s.cell_along(p.x), s.cell_along(p.y), s.cell_along(p.z)), s.origin[i] = i;
}

__global__ void settle(Atoms s) {
	const int i = blockIdx.x * threads + threadIdx.x;
	if (i >= s.count) return;
	s.pos[i] = s.moved_pos[s.sorted_origin[i]], s.vel[i] = s.moved_vel[s.sorted_origin[i]];
	int c = i > 0 ? s.sorted_cell[i - 1] + 1 : 0;
	for (const int own = s.sorted_cell[i]; c <= own; c++) s.starts[c] = i;
	for (; i == s.count - 1 && c <= s.cell_at(0, 0, s.cells_along); c++) s.starts[c] = s.count;
}

__global__ void push(Atoms s, const float4 *__restrict__ pos, const int *__restrict__ starts) {
	const int i = blockIdx.x * threads + threadIdx.x;
	if (i >= s.count) return;
	const float4 p = pos[i];
	const int own_x = s.cell_along(p.x), own_y = s.cell_along(p.y), own_z = s.cell_along(p.z);
	float4 f = {};
	for (int k = 0; k < 27; k++) {
		float x = p.x, y = p.y, z = p.z;
		const int c = s.cell_at(s.image(own_x + k % 3 - 1, x), s.image(own_y + k / 3 % 3 - 1, y), s.image(own_z + k / 9 - 1, z));
		for (int j = starts[c], end = starts[c + 1]; j < end; j++) {
			const float4 q = pos[j];
			const float dx = x - q.x, dy = y - q.y, dz = z - q.z, r2 = dx * dx + dy * dy + dz * dz;
			if (r2 < 6.25f && r2 > 0) {
				const float s2 = 1 / r2, s6 = s2 * s2 * s2, scale = 48 * s6 * (s6 - 0.5f) * s2;
				f = {f.x + scale * dx, f.y + scale * dy, f.z + scale * dz, f.w + (2 * s6 * (s6 - 1) + 0.00815845f)};
			}
		}
	}
	s.force[i] = f;
}

// Launches in a stream. CUB sorts, and is told how many bits the keys have.
void time_md(int along) {
	constexpr int steps = 20;
	constexpr float spacing = 1.058f;
	const int n = along * along * along, blocks = (n + threads - 1) / threads, cells_along = along * spacing / 2.5f, cells = cells_along * cells_along * cells_along;
	const auto near = [](int site) { return float(site + 0.4 + 0.2 * drand48()) * spacing; };
	std::vector<float4> lattice, zeros(n);
	for (int i = 0; i < n; i++) lattice.push_back({near(i % along), near(i / along % along), near(i / along / along)});
	const std::vector<int> words(n);
	const Atoms s{upload(lattice), upload(zeros), upload(zeros), upload(zeros), upload(zeros), upload(words), upload(words), upload(words), upload(words), upload(words), n, cells_along, along * spacing, 0};
	size_t bytes = 0;
	const auto sort = [&](void *room) {
		check(cub::DeviceRadixSort::SortPairs(room, bytes, (unsigned *)s.cell, (unsigned *)s.sorted_cell, s.origin, s.sorted_origin, n, 0, 32 - __builtin_clz(cells - 1), stream));
	};
	sort(nullptr);
	char *room = upload(std::vector<char>(bytes));
	report(steps, [&] {
		for (int step = 0; step < steps; step++) {
			move<<<blocks, threads, 0, stream>>>(s);
			sort(room);
			settle<<<blocks, threads, 0, stream>>>(s);
			push<<<blocks, threads, 0, stream>>>(s, s.pos, s.starts);
		}
	});
}

int main(int argc, char **argv) {
	const std::string job = argc == 2 ? argv[1] : "";
	check(cudaStreamCreate(&stream));
	if (job == "launch") time_launch();
	else if (job == "heat") time_heat();
	else if (job == "lbm") time_lbm();
	else if (job == "cg48") time_cg(48);
	else if (job == "cg128") time_cg(128);
	else if (job == "md32") time_md(32);
	else if (job == "md100") time_md(100);
	else return fprintf(stderr, "usage: steps_peer launch|heat|lbm|cg48|cg128|md32|md100\n"), 2;
}
