// Follows points through a film by normalized cross-correlation, with a block for each point and a thread for each shift. See heartwall.go.
#include <cub/block/block_reduce.cuh>

#include "job.cuh"

constexpr int radius = 10, reach = 7, threads = 256, grey = 128;
constexpr int template_side = 2 * radius + 1, template_area = template_side * template_side;
constexpr int search_side = 2 * reach + 1, shifts = search_side * search_side;
constexpr int window_side = template_side + 2 * reach;

struct Match {
	float score;
	int shift;
};

// Of shifts with equal scores, the first wins.
struct Better {
	__device__ Match operator()(Match a, Match b) const { return b.score > a.score || (b.score == a.score && b.shift < a.shift) ? b : a; }
};

struct AddPairs {
	__device__ int2 operator()(int2 a, int2 b) const { return {a.x + b.x, a.y + b.y}; }
};

// The edges of a frame are repeated beyond them.
__device__ int pixel_at(const uint8_t *frame, int side, int x, int y) {
	x = min(max(x, 0), side - 1);
	y = min(max(y, 0), side - 1);
	return frame[y * side + x] - grey;
}

__global__ void __launch_bounds__(threads) move_points(const uint8_t *__restrict__ from, const uint8_t *__restrict__ to, int side, int2 *__restrict__ places,
                                                       int2 *__restrict__ moves, float *__restrict__ scores) {
	using SumOfBlock = cub::BlockReduce<int2, threads>;
	using BestOfBlock = cub::BlockReduce<Match, threads>;
	__shared__ SumOfBlock::TempStorage sum_storage;
	__shared__ BestOfBlock::TempStorage best_storage;
	__shared__ float patch[template_side][template_side], window[window_side][window_side];
	__shared__ float template_mean, template_spread;

	const int point = blockIdx.x, t = threadIdx.x;
	const int2 place = places[point];
	const int left = place.x - radius, top = place.y - radius;
	int2 sums = {0, 0}; // of the template's pixels, and of their squares
	for (int k = t; k < template_area; k += threads) {
		const int x = k % template_side, y = k / template_side;
		const int pixel = pixel_at(from, side, left + x, top + y);
		patch[y][x] = pixel;
		sums.x += pixel;
		sums.y += pixel * pixel;
	}
	for (int k = t; k < window_side * window_side; k += threads) {
		const int x = k % window_side, y = k / window_side;
		window[y][x] = pixel_at(to, side, left - reach + x, top - reach + y);
	}
	sums = SumOfBlock(sum_storage).Reduce(sums, AddPairs());
	if (t == 0) {
		template_mean = float(sums.x) / template_area;
		template_spread = sums.y - template_mean * sums.x;
	}
	__syncthreads();

	Match match = {-INFINITY, t};
	if (t < shifts) {
		const int shift_x = t % search_side, shift_y = t / search_side;
		float sum = 0, squares = 0, products = 0;
		for (int y = 0; y < template_side; y++) {
#pragma unroll
			for (int x = 0; x < template_side; x++) {
				const float pixel = window[shift_y + y][shift_x + x];
				sum += pixel;
				squares += pixel * pixel;
				products += pixel * patch[y][x];
			}
		}
		const float spreads = template_spread * (squares - sum * sum / template_area);
		match.score = spreads > 0 ? (products - template_mean * sum) * rsqrtf(spreads) : 0.0f;
	}
	const Match best = BestOfBlock(best_storage).Reduce(match, Better());
	if (t == 0) {
		const int2 move = {best.shift % search_side - reach, best.shift / search_side - reach};
		moves[point] = move;
		scores[point] = best.score;
		places[point] = {place.x + move.x, place.y + move.y};
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int side = job.size("side"), points = job.size("points"), frames = job.size("frames");
	const auto film = job.in<uint8_t>("film");
	const auto starts = job.in<int2>("starts");
	const auto places = job.out<int2>("places");
	const auto moves = job.out<int2>("moves");
	const auto scores = job.out<float>("scores");
	job.time([&] {
		check(cudaMemcpyAsync(places.data, starts.data, places.bytes(), cudaMemcpyDeviceToDevice));
		for (int frame = 0; frame < frames - 1; frame++) {
			const uint8_t *from = film.data + frame * side * side;
			move_points<<<points, threads>>>(from, from + side * side, side, places.data, moves.data + frame * points, scores.data + frame * points);
		}
	});
}
