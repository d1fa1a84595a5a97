// The bulk Philox kernels. A thread writes 16 bytes, a cell, at a time.
#include "philox_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

template <Form form> constexpr int width = value_words(form);
template <Form form> constexpr int per_cell = 4 / width<form>;

// Words of a row from `column` on, of which the first `needed` are right.
LOCKSTEP_INLINE uint4 row_words(const rowsArgs &a, int64_t row, int64_t column, int needed) {
	uint64_t position = a.Lane + column, block = a.Block + position / 4;
	int lane = position % 4;
	uint4 first = philox_block(a.Seed, a.Subsequence + row, block), second = {};
	if (lane + needed > 4) second = philox_block(a.Seed, a.Subsequence + row, block + 1);
	return shift_words(first, second, lane);
}

template <Form form> LOCKSTEP_INLINE uint4 aligned_cell(const rowsArgs &a, uint64_t row, uint64_t cell) {
	uint4 words = philox_block(a.Seed, a.Subsequence + row, a.Block + cell / width<form>);
	if (width<form> == 2 && cell % 2 == 1) words = {words.z, words.w};
	return convert<form>(words);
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

// Most blocks take one of the two paths on which a cell is a whole Philox block, or half of one.
template <Form form, int per_thread> LOCKSTEP_INLINE void rows(Items<per_thread> r, const rowsArgs &a) {
	constexpr int n = per_cell<form>, stride = n * block_threads;
	const int64_t first = r.start() + n * threadIdx.x, end = r.start() + r.per_block;

	if (a.Lane == 0 && end <= r.hi && uintptr_t(a.Out.data) % 16 == 0) {
		const uint64_t first_cell = uint64_t(first) / n;
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data) + first_cell;
		if (end <= a.Length) { // all in the first row
			r.template all_turns<n>([&](int turn, int) {
				out[turn * block_threads] = aligned_cell<form>(a, 0, first_cell + turn * block_threads);
			});
			return;
		}
		if (a.Length % n == 0 && uint64_t(max(end, a.Length)) / n < 1u << 31) { // rows of whole cells, counted in 32 bits
			const uint32_t per_row = uint64_t(a.Length) / n;
			uint32_t row = uint32_t(first_cell) / per_row, cell = uint32_t(first_cell) % per_row;
			r.template all_turns<n>([&](int turn, int) {
				out[turn * block_threads] = aligned_cell<form>(a, row, cell);
				row += block_threads / per_row;
				cell += block_threads % per_row;
				if (cell >= per_row) cell -= per_row, row++;
			});
			return;
		}
	}

	// One division finds the first cell, and each turn then moves on by a fixed number of rows and columns.
	int64_t row = first < a.Length ? 0 : uint64_t(first) / uint64_t(a.Length);
	int64_t column = first - row * a.Length;
	const int row_step = a.Length > stride ? 0 : stride / int(a.Length);
	const int column_step = stride - row_step * a.Length;
	r.template each_turn<n>([&](int, int place) {
		const int64_t i = r.start() + place;
		if (column + n <= a.Length && (form != Form::normal || column % 2 == 0)) {
			store_words(a.Out.data + i * width<form>, convert<form>(row_words(a, row, column, n)), (r.hi - i) * width<form>);
		} else {
			ragged_cell<form>(a, i, min(i + n, r.hi), row, column);
		}
		row += row_step;
		column += column_step;
		if (column >= a.Length) column -= a.Length, row++;
	});
}

LOCKSTEP_KERNEL(philox_rows) {
	switch (Form(a.Form)) {
	case Form::words: return rows<Form::words>(r, a);
	case Form::uniform: return rows<Form::uniform>(r, a);
	case Form::normal: return rows<Form::normal>(r, a);
	default: return rows<Form::uniform64_of_one_word>(r, a);
	}
}

// twin_host.go explains the order.
template <Form form> LOCKSTEP_INLINE uint4 host_cell(const hostArgs &a, uint64_t cell) {
	constexpr uint64_t streams = 65536;
	uint64_t group = cell / width<form>, stream = group % streams, block = group / streams;
	if (width<form> == 2) {
		uint64_t skipped = a.Offset / 4 / streams + (stream < a.Offset / 4 % streams);
		block = 2 * block - skipped + cell % 2;
	}
	return convert<form>(philox_block(a.Seed, stream, block));
}

template <Form form, int per_thread> LOCKSTEP_INLINE void host(Items<per_thread> r, const hostArgs &a) {
	constexpr int n = per_cell<form>;
	const int lane = a.Start % n; // of the first value, in its cell
	const int64_t first = r.start() + n * threadIdx.x;
	const uint64_t first_cell = (a.Start + first) / n;

	if (lane == 0 && r.start() + r.per_block <= r.hi && uintptr_t(a.Out.data) % 16 == 0) {
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data + first * width<form>);
		r.template all_turns<n>([&](int turn, int) {
			out[turn * block_threads] = host_cell<form>(a, first_cell + turn * block_threads);
		});
		return;
	}
	r.template each_turn<n>([&](int turn, int place) {
		const int64_t i = r.start() + place;
		const uint64_t cell = first_cell + turn * block_threads;
		uint4 words = host_cell<form>(a, cell);
		if (lane != 0) words = shift_words(words, host_cell<form>(a, cell + 1), lane * width<form>);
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
