// myocyte integrates Beeler and Reuter's model for many heart cells, by Fehlberg's method with an adaptive step. See myocyte.go.
#include "job.cuh"

enum { VOLTAGE, CALCIUM, M, H, J, D, F, X, VARIABLES };

struct Cell {
	float sodium, calcium, delayed, rectifier, shock;
};

constexpr int THREADS = 128, STAGES = 6;
constexpr float FIRST_STEP = 0.01f, TOLERANCE = 1e-5f;

// x/(1 - e^-x), with its series near 0.
__device__ __forceinline__ float ramp(float x) {
	if (fabsf(x) < 0.1f) return 1 + x * (0.5f + x * (1.0f / 12));
	return x / (1 - expf(-x));
}

__device__ __forceinline__ float rate(float scale, float above, float below, float v) { return scale * expf(above * v) / (1 + expf(below * v)); }

__device__ __forceinline__ float gate(float open, float opening, float closing) { return opening * (1 - open) - closing * open; }

__device__ __forceinline__ void find_slopes(float *slopes, const Cell &cell, const float *y) {
	const float v = y[VOLTAGE], m = y[M];

	const float sodium = (cell.sodium * m * m * m * y[H] * y[J] + 0.003f) * (v - 50);
	const float reversal = -82.3f - 13.0287f * logf(1e-6f * y[CALCIUM]);
	const float calcium = cell.calcium * y[D] * y[F] * (v - reversal);
	const float delayed = cell.delayed * y[X] * (expf(0.04f * (v + 77)) - 1) / expf(0.04f * (v + 35));
	const float block = expf(0.04f * (v + 53));
	const float inward = 4 * (expf(0.04f * (v + 85)) - 1) / (block * block + block);
	const float rectifier = cell.rectifier * (inward + 5 * ramp(0.04f * (v + 23)));

	slopes[VOLTAGE] = -(sodium + calcium + delayed + rectifier);
	slopes[CALCIUM] = -0.1f * calcium + 0.07f * (0.1f - y[CALCIUM]);
	slopes[M] = gate(m, 10 * ramp(0.1f * (v + 47)), 40 * expf(-0.056f * (v + 72)));
	slopes[H] = gate(y[H], 0.126f * expf(-0.25f * (v + 77)), 1.7f / (1 + expf(-0.082f * (v + 22.5f))));
	slopes[J] = gate(y[J], rate(0.055f, -0.25f, -0.2f, v + 78), 0.3f / (1 + expf(-0.1f * (v + 32))));
	slopes[D] = gate(y[D], rate(0.095f, -0.01f, -0.072f, v - 5), rate(0.07f, -0.017f, 0.05f, v + 44));
	slopes[F] = gate(y[F], rate(0.012f, -0.008f, 0.15f, v + 28), rate(0.0065f, -0.02f, -0.2f, v + 30));
	slopes[X] = gate(y[X], rate(0.0005f, 0.083f, 0.057f, v + 50), rate(0.0013f, -0.06f, -0.04f, v + 20));
}

// Takes one step from y to next, and gives the mean square of the errors, in tolerances.
// The loops are unrolled so that the slopes stay in registers.
__device__ __forceinline__ float try_step(float *next, const Cell &cell, const float *y, float step) {
	constexpr float stage_weights[STAGES][STAGES - 1] = {
		{},
		{1.0f / 4},
		{3.0f / 32, 9.0f / 32},
		{1932.0f / 2197, -7200.0f / 2197, 7296.0f / 2197},
		{439.0f / 216, -8, 3680.0f / 513, -845.0f / 4104},
		{-8.0f / 27, 2, -3544.0f / 2565, 1859.0f / 4104, -11.0f / 40},
	};
	constexpr float result_weights[STAGES] = {16.0f / 135, 0, 6656.0f / 12825, 28561.0f / 56430, -9.0f / 50, 2.0f / 55};
	constexpr float error_weights[STAGES] = {1.0f / 360, 0, -128.0f / 4275, -2197.0f / 75240, 1.0f / 50, 2.0f / 55};

	float slopes[STAGES][VARIABLES];
#pragma unroll
	for (int stage = 0; stage < STAGES; stage++) {
		float probe[VARIABLES];
#pragma unroll
		for (int k = 0; k < VARIABLES; k++) {
			probe[k] = y[k];
#pragma unroll
			for (int earlier = 0; earlier < stage; earlier++) probe[k] += step * stage_weights[stage][earlier] * slopes[earlier][k];
		}
		find_slopes(slopes[stage], cell, probe);
	}
	float misfit = 0;
#pragma unroll
	for (int k = 0; k < VARIABLES; k++) {
		float slope = 0, slope_error = 0;
#pragma unroll
		for (int stage = 0; stage < STAGES; stage++) {
			slope += result_weights[stage] * slopes[stage][k];
			slope_error += error_weights[stage] * slopes[stage][k];
		}
		next[k] = y[k] + step * slope;
		const float relative = step * slope_error / (TOLERANCE * (1 + fabsf(y[k])));
		misfit += relative * relative;
	}
	return misfit / int(VARIABLES);
}

__global__ void integrate(float *__restrict__ final_states, int *__restrict__ all_tries, const Cell *__restrict__ cells, int n, float duration) {
	const int i = blockIdx.x * THREADS + threadIdx.x;
	if (i >= n) return;
	const Cell cell = cells[i];
	float y[VARIABLES] = {cell.shock, 0.18f, 0.011f, 0.988f, 0.975f, 0.003f, 0.994f, 0.006f};
	float step = FIRST_STEP;
	int tries = 0;
	for (float left = duration; left > 0; tries++) {
		step = fminf(step, left);
		float next[VARIABLES];
		const float misfit = try_step(next, cell, y, step);
		if (misfit <= 1) {
#pragma unroll
			for (int k = 0; k < VARIABLES; k++) y[k] = next[k];
			left -= step;
		}
		// fmaxf passes over a NaN, so a step that was far too long shrinks.
		step *= fminf(fmaxf(0.9f * powf(misfit, -0.1f), 0.2f), 4.0f);
	}
#pragma unroll
	for (int k = 0; k < VARIABLES; k++) final_states[k * n + i] = y[k];
	all_tries[i] = tries;
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int n = job.size("cells");
	const float duration = job.size("duration");
	const auto cells = job.in<Cell>("parameters");
	const auto final_states = job.out<float>("final");
	const auto tries = job.out<int>("tries");
	job.time([&] { integrate<<<(n + THREADS - 1) / THREADS, THREADS>>>(final_states.data, tries.data, cells.data, n, duration); });
}
