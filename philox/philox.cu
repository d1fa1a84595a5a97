// The bulk Philox kernels. A thread writes 16 bytes, a cell, at a time.
#include "philox_args.cuh"
#include <lockstep/philox.cuh>

using namespace lockstep;

constexpr int per_thread = 32; // values, as in kernels.go

template <Form form> constexpr int width = form >= Form::uniform64 ? 2 : 1;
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
		if (++column == a.Length) column = 0, row++;
	}
}

template <Form form> LOCKSTEP_INLINE void rows(Range r, const rowsArgs &a) {
	constexpr int n = per_cell<form>, stride = n * block_threads, cells = per_thread / n;
	const int64_t start = r.block_start(per_thread), end = start + cells * stride;
	int64_t i = start + n * threadIdx.x;

	if (a.Lane == 0 && end <= r.hi && uintptr_t(a.Out.data) % 16 == 0) { // no cell straddles two blocks
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data) + uint64_t(i) / n;
		if (end <= a.Length) {
#pragma unroll
			for (int k = 0; k < cells; k++) out[k * block_threads] = aligned_cell<form>(a, 0, uint64_t(i) / n + k * block_threads);
			return;
		}
		if (a.Length % n == 0 && uint64_t(max(end, a.Length)) / n < 1u << 31) { // nor two rows
			const uint32_t per_row = uint64_t(a.Length) / n, first = uint64_t(i) / n;
			uint32_t row = first / per_row, cell = first % per_row;
#pragma unroll
			for (int k = 0; k < cells; k++) {
				out[k * block_threads] = aligned_cell<form>(a, row, cell);
				row += block_threads / per_row, cell += block_threads % per_row;
				if (cell >= per_row) cell -= per_row, row++;
			}
			return;
		}
	}

	int64_t row = i < a.Length ? 0 : uint64_t(i) / uint64_t(a.Length), column = i - row * a.Length;
	const int row_step = a.Length > stride ? 0 : stride / int(a.Length), column_step = stride - row_step * a.Length;
#pragma unroll 1
	for (int k = 0; k < cells && i < r.hi; k++, i += stride) {
		if (column + n <= a.Length && (form != Form::normal || column % 2 == 0)) {
			store_words(a.Out.data + i * width<form>, convert<form>(row_words(a, row, column, n)), (r.hi - i) * width<form>);
		} else {
			ragged_cell<form>(a, i, min(i + n, r.hi), row, column);
		}
		row += row_step, column += column_step;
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

template <Form form> LOCKSTEP_INLINE uint4 host_cell(const hostArgs &a, uint64_t cell) {
	constexpr uint64_t streams = 65536;
	uint64_t group = cell / width<form>, stream = group % streams, block = group / streams;
	if (width<form> == 2) {
		uint64_t skipped = a.Offset / 4 / streams + (stream < a.Offset / 4 % streams);
		block = 2 * block - skipped + cell % 2;
	}
	return convert<form>(philox_block(a.Seed, stream, block));
}

template <Form form> LOCKSTEP_INLINE void host(Range r, const hostArgs &a) {
	constexpr int n = per_cell<form>, stride = n * block_threads, cells = per_thread / n;
	const int64_t start = r.block_start(per_thread);
	const int lane = a.Start % n;
	int64_t i = start + n * threadIdx.x;
	uint64_t cell = (a.Start + i) / n;

	if (lane == 0 && start + cells * stride <= r.hi && uintptr_t(a.Out.data) % 16 == 0) {
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data + i * width<form>);
#pragma unroll
		for (int k = 0; k < cells; k++) out[k * block_threads] = host_cell<form>(a, cell + k * block_threads);
		return;
	}
#pragma unroll 1
	for (int k = 0; k < cells && i < r.hi; k++, i += stride, cell += block_threads) {
		uint4 words = host_cell<form>(a, cell);
		if (lane != 0) words = shift_words(words, host_cell<form>(a, cell + 1), lane * width<form>);
		store_words(a.Out.data + i * width<form>, words, (r.hi - i) * width<form>);
	}
}

LOCKSTEP_KERNEL(philox_host) {
	switch (Form(a.Form)) {
	case Form::words: return host<Form::words>(r, a);
	case Form::uniform: return host<Form::uniform>(r, a);
	case Form::normal: return host<Form::normal>(r, a);
	default: return host<Form::uniform64>(r, a);
	}
}
