// The bulk Philox kernels. A thread writes 16 bytes, a cell, at a time.
#include "philox_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

template <Form form> constexpr int width = value_words(form);
template <Form form> constexpr int per_cell = 4 / width<form>;

// A run is neighbouring cells that one warp writes.
constexpr int run_turns = 8, run_cells = run_turns * warp_threads;

// The shuffle tells the compiler that the lanes agree, so that it does their common work once.
LOCKSTEP_INLINE int uniform_warp_index() { return __shfl_sync(whole_warp, warp_index(), 0); }

// The words that a cell lacks come from the next lane, and the last lane's from the next turn.
template <Form form, int shift, class F> LOCKSTEP_INLINE void write_shifted_run(uint4 *out, F words_of) {
	const int lane = lane_index();
	uint4 own = words_of(lane);
#pragma unroll 1
	for (int turn = 0; turn < run_turns; turn++) {
		const uint4 next = words_of((turn + 1) * warp_threads + lane), passed = lane == 0 ? next : own;
		uint4 following = {__shfl_sync(whole_warp, passed.x, lane + 1)};
		if (shift > 1) following.y = __shfl_sync(whole_warp, passed.y, lane + 1);
		if (shift > 2) following.z = __shfl_sync(whole_warp, passed.z, lane + 1);
		out[turn * warp_threads + lane] = convert<form>(shift_words(own, following, shift));
		own = next;
	}
}

// Writes a run of the words that words_of gives for each cell, less the first `shift`, which is under 4.
template <Form form, class F> LOCKSTEP_INLINE void write_run(uint4 *out, int shift, F words_of) {
	if (shift == 1) return write_shifted_run<form, 1>(out, words_of);
	if (shift == 2) return write_shifted_run<form, 2>(out, words_of);
	if (shift == 3) return write_shifted_run<form, 3>(out, words_of);
#pragma unroll
	for (int turn = 0; turn < run_turns; turn++) {
		const int cell = turn * warp_threads + lane_index();
		out[cell] = convert<form>(words_of(cell));
	}
}

// Words of a row from `column` on, of which the first `needed` are right.
LOCKSTEP_INLINE uint4 row_words(const rowsArgs &a, int64_t row, int64_t column, int needed) {
	uint64_t position = a.Lane + column, block = a.Block + position / 4;
	int lane = position % 4;
	uint4 first = philox_block(a.Seed, a.Subsequence + row, block), second = {};
	if (lane + needed > 4) second = philox_block(a.Seed, a.Subsequence + row, block + 1);
	return shift_words(first, second, lane);
}

// A cell of float64s takes half a block. That is given twice, so that a shift by 3 words is a shift by 1.
template <Form form> LOCKSTEP_INLINE uint4 half_if_wide(uint4 words, uint32_t cell) {
	if (width<form> == 1) return words;
	const uint2 half = cell % 2 == 1 ? uint2{words.z, words.w} : uint2{words.x, words.y};
	return {half.x, half.y, half.x, half.y};
}

// A cell that crosses rows or starts inside a pair of normals, value by value.
template <Form form> __device__ __noinline__ void ragged_cell(const rowsArgs &a, int64_t i, int64_t end, int64_t row, int64_t column) {
#pragma unroll 1
	for (; i < end; i++) {
		bool second = form == Form::normal && column % 2;
		uint4 words = row_words(a, row, column - second, form == Form::normal ? 2 : 1);
		uint2 value = convert<form>(words.x, words.y);
		a.Out[i * width<form>] = second ? value.y : value.x;
		if (width<form> == 2) a.Out[2 * i + 1] = value.y;
		column++;
		if (column == a.Length) column = 0, row++;
	}
}

// Writes the cells from value `first` on, `stride` values apart, as far as value `end`.
template <Form form> LOCKSTEP_INLINE void write_any_cells(const rowsArgs &a, int64_t first, int64_t end, int stride) {
	constexpr int n = per_cell<form>;
	// One division finds the first cell, and each turn then moves on by a fixed number of rows and columns.
	int64_t row = first < a.Length ? 0 : uint64_t(first) / uint64_t(a.Length);
	int64_t column = first - row * a.Length;
	const int row_step = a.Length > stride ? 0 : stride / int(a.Length);
	const int column_step = stride - row_step * a.Length;
#pragma unroll 1
	for (int64_t i = first; i < end; i += stride) {
		if (column + n <= a.Length && (form != Form::normal || column % 2 == 0)) {
			store_words(a.Out.data + i * width<form>, convert<form>(row_words(a, row, column, n)), (end - i) * width<form>);
		} else {
			ragged_cell<form>(a, i, min(i + n, end), row, column);
		}
		row += row_step;
		column += column_step;
		if (column >= a.Length) column -= a.Length, row++;
	}
}

// Writes a block's part of rows whose cells are whole Philox blocks, or halves of one, and can be counted in 32 bits.
template <Form form, int per_thread> LOCKSTEP_INLINE void write_whole_cells(Items<per_thread> r, const rowsArgs &a) {
	constexpr int n = per_cell<form>;
	const uint32_t first = uint64_t(r.start()) / n + threadIdx.x, per_row = uint64_t(a.Length) / n;
	uint4 *out = reinterpret_cast<uint4 *>(a.Out.data) + first;
	uint32_t row = first / per_row, cell = first % per_row;
#pragma unroll 4
	for (int turn = 0; turn < per_thread / n; turn++) {
		uint4 words = philox_block(a.Seed, a.Subsequence + row, a.Block + cell / width<form>);
		out[turn * block_threads] = convert<form>(half_if_wide<form>(words, cell));
		row += block_threads / per_row;
		cell += block_threads % per_row;
		if (cell >= per_row) cell -= per_row, row++;
	}
}

// Writes the run that starts at value `first`, and reports false if write_run cannot take it. The
// row and the upper half of the block number are the same throughout, which spares part of two rounds.
template <Form form> LOCKSTEP_INLINE bool write_run_of_row(const rowsArgs &a, int64_t first, int64_t row, int64_t column) {
	constexpr int n = per_cell<form>;
	const uint64_t position = a.Lane + column, block = a.Block + position / 4;
	const int shift = width<form> == 2 ? position % 2 * 3 : position % 4, skipped_cells = position % 4 / n;
	if (column + n * run_cells > a.Length || uint32_t(block) > ~uint32_t(run_cells + warp_threads)) return false;
	if (form == Form::normal && column % 2 != 0) return false;

	write_run<form>(reinterpret_cast<uint4 *>(a.Out.data + first * width<form>), shift, [&](uint32_t cell) {
		cell += skipped_cells;
		const uint32_t low = uint32_t(block) + cell / width<form>;
		return half_if_wide<form>(philox_block(a.Seed, a.Subsequence + row, block >> 32 << 32 | low), cell);
	});
	return true;
}

template <Form form, int per_thread> LOCKSTEP_INLINE void rows(Items<per_thread> r, const rowsArgs &a) {
	constexpr int n = per_cell<form>, run_values = n * run_cells;
	const int64_t end = r.start() + r.count();
	const bool is_whole = r.count() == r.per_block && uintptr_t(a.Out.data) % 16 == 0;
	const bool has_runs = a.Length % run_values == 0 || a.Length >= 16 * run_values;
	if (is_whole && !has_runs && a.Lane == 0 && a.Length % n == 0 && end / n < 1u << 31) return write_whole_cells<form>(r, a);
	if (!is_whole || !has_runs) return write_any_cells<form>(a, r.start() + n * threadIdx.x, end, n * block_threads);

	const int64_t start = r.start() + uniform_warp_index() * warp_threads * per_thread;
	int64_t row = start < a.Length ? 0 : uint64_t(start) / uint64_t(a.Length);
	int64_t column = start - row * a.Length;
#pragma unroll 1
	for (int done = 0; done < warp_threads * per_thread; done += run_values) {
		const int64_t first = start + done;
		if (!write_run_of_row<form>(a, first, row, column)) write_any_cells<form>(a, first + n * lane_index(), first + run_values, n * warp_threads);
		column += run_values;
		if (column >= a.Length) column -= a.Length, row++;
	}
}

LOCKSTEP_KERNEL(philox_rows) {
	switch (Form(a.Form)) {
	case Form::words: return rows<Form::words>(r, a);
	case Form::uniform: return rows<Form::uniform>(r, a);
	case Form::normal: return rows<Form::normal>(r, a);
	default: return rows<Form::uniform64_of_one_word>(r, a);
	}
}

constexpr uint32_t host_streams = 65536;

// twin_host.go explains the order. A group is a cell, or two of float64s.
template <Form form> LOCKSTEP_INLINE uint4 host_cell(const hostArgs &a, uint64_t round, uint32_t stream, uint32_t cell) {
	uint64_t block = round;
	if (width<form> == 2) {
		uint64_t skipped = a.Offset / 4 / host_streams + (stream < a.Offset / 4 % host_streams);
		block = 2 * round - skipped + cell % 2;
	}
	return convert<form>(philox_block(a.Seed, stream, block));
}

template <Form form> LOCKSTEP_INLINE uint4 host_cell(const hostArgs &a, uint64_t cell) {
	const uint64_t group = cell / width<form>;
	return host_cell<form>(a, group / host_streams, group % host_streams, cell);
}

template <Form form, int per_thread> LOCKSTEP_INLINE void host(Items<per_thread> r, const hostArgs &a) {
	constexpr int n = per_cell<form>, round_cells = host_streams * width<form>;
	const int shift = a.Start % n * width<form>;
	const uint64_t block_cell = (a.Start + r.start()) / n;
	const bool in_one_round = block_cell % round_cells + r.per_block / n + (shift != 0) <= round_cells;

	if (in_one_round && r.count() == r.per_block && uintptr_t(a.Out.data) % 16 == 0) {
		constexpr int warp_cells = warp_threads * per_thread / n;
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data + r.start() * width<form>);
		const int start = uniform_warp_index() * warp_cells;
#pragma unroll 1
		for (int first = start; first < start + warp_cells; first += run_cells) {
			write_run<Form::words>(out + first, shift, [&](uint32_t cell) {
				cell += block_cell % round_cells + first;
				return host_cell<form>(a, block_cell / round_cells, cell / width<form>, cell);
			});
		}
		return;
	}
	r.template each_turn<n>([&](int, int place) {
		const int64_t i = r.start() + place;
		const uint64_t cell = block_cell + place / n;
		uint4 words = host_cell<form>(a, cell);
		if (shift != 0) words = shift_words(words, host_cell<form>(a, cell + 1), shift);
		store_words(a.Out.data + i * width<form>, words, (r.hi - i) * width<form>);
	});
}

LOCKSTEP_KERNEL(philox_host) {
	switch (Form(a.Form)) {
	case Form::words: return host<Form::words>(r, a);
	case Form::uniform: return host<Form::uniform>(r, a);
	case Form::host_normal: return host<Form::host_normal>(r, a);
	default: return host<Form::uniform64>(r, a);
	}
}
