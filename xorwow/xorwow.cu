// The bulk XORWOW kernels. Each thread skips ahead to its own part of a stream.
#include "xorwow_args.cuh"

using namespace lockstep;

// Where a thread's piece of a row goes, and its length in words.
struct alignas(16) Piece {
	uint32_t *out;
	int words;
};

constexpr int cells = 8; // of 16 bytes, that each thread makes before its warp writes them

// A warp passes its words through shared memory, so that each store covers four whole cache lines.
template <Form form> LOCKSTEP_INLINE void write_pieces(Xorwow g, int longest, const Piece *pieces, uint4 (*tile)[cells + 1]) {
	const int lane = lane_index(), cell = lane % cells;
	for (int done = 0; done < longest; done += 4 * cells) {
#pragma unroll
		for (int k = 0; k < cells; k++) tile[lane][k] = convert<form>(uint4{g.next(), g.next(), g.next(), g.next()});
		__syncwarp();
#pragma unroll
		for (int k = 0; k < cells; k++) {
			const int owner = k * (warp_threads / cells) + lane / cells, word = done + 4 * cell;
			const Piece piece = pieces[owner];
			store_words(piece.out + word, tile[owner][cell], piece.words - word);
		}
		__syncwarp();
	}
}

LOCKSTEP_KERNEL(xorwow_rows) {
	__shared__ Piece pieces[block_warps][warp_threads];
	__shared__ uint4 tiles[block_warps][warp_threads][cells + 1];
	if (r.only_item() - lane_index() >= r.hi) return;

	const int64_t item = min(r.only_item(), r.hi - 1), row = item / a.Pieces, column = (item - row * a.Pieces) * a.PieceWords;
	Xorwow g = a.Base;
	if (a.States.size() > 0) g = a.States[row];
	else g.skip_subsequences(a.Jumps, row);
#pragma unroll 1
	for (int k = 0; k < 2; k++) g.skip(a.Jumps, k == 0 ? a.Skip : column); // their sum may not fit

	const int words = r.only_item() < r.hi ? min(a.RowWords - column, int64_t(a.PieceWords)) : 0;
	const int longest = min(a.RowWords, int64_t(a.PieceWords)), warp = warp_index();
	pieces[warp][lane_index()] = {a.Out.data + row * a.RowWords + column, words};
	switch (Form(a.Form)) {
	case Form::words: return write_pieces<Form::words>(g, longest, pieces[warp], tiles[warp]);
	case Form::uniform: return write_pieces<Form::uniform>(g, longest, pieces[warp], tiles[warp]);
	case Form::normal: return write_pieces<Form::normal>(g, longest, pieces[warp], tiles[warp]);
	default: return write_pieces<Form::uniform64>(g, longest, pieces[warp], tiles[warp]);
	}
}

constexpr int host_streams = 4096;

// Writes a column's cells to out and the rounds below it, up to `room` words on.
template <Form form> LOCKSTEP_INLINE void write_column(Xorwow g, uint32_t *out, int64_t room, int rounds) {
	constexpr int cell = cell_words(form), pitch = host_streams * cell;
	auto next = [&] {
		uint32_t first = g.next();
		return convert<form>(first, cell == 2 ? g.next() : 0);
	};
	const int whole = min((room + pitch - cell) / pitch, int64_t(rounds));
	int k = 0;
	// Five at a time, the length of the state, which then needs no moves. It is spelled
	// out since nvcc 12.4 drops the remainder of a loop under `#pragma unroll 5`.
#pragma unroll 1
	for (; k + 5 <= whole && uintptr_t(out) % (4 * cell) == 0; k += 5) {
#pragma unroll
		for (int j = 0; j < 5; j++, out += pitch) {
			if (cell == 2) *reinterpret_cast<uint2 *>(out) = next();
			else *out = next().x;
		}
	}
#pragma unroll 1
	for (; k < whole; k++, out += pitch) {
		uint2 words = next();
		out[0] = words.x;
		if (cell == 2) out[1] = words.y;
	}
	if (whole < rounds && room > int64_t(whole) * pitch) *out = next().x; // half a pair of normals
}

LOCKSTEP_KERNEL(xorwow_host) {
	const int per_cell = cell_words(Form(a.Form));
	const int64_t cell = r.only_item() / host_streams * a.Rounds * host_streams + r.only_item() % host_streams;
	const int64_t room = a.Out.size() - cell * per_cell;
	if (r.only_item() >= r.hi || room <= 0) return;

	const uint64_t index = a.First + cell, stream = (a.Offset + index) % host_streams;
	Xorwow g = a.Base;
	g.skip_subsequences(a.Jumps, stream);
	g.skip(a.Jumps, a.Offset / host_streams + (stream < a.Offset % host_streams) + index / host_streams * per_cell);
	uint32_t *out = a.Out.data + cell * per_cell;
	switch (Form(a.Form)) {
	case Form::words: return write_column<Form::words>(g, out, room, a.Rounds);
	case Form::uniform: return write_column<Form::uniform>(g, out, room, a.Rounds);
	case Form::host_normal: return write_column<Form::host_normal>(g, out, room, a.Rounds);
	default: return write_column<Form::uniform64>(g, out, room, a.Rounds);
	}
}

// A thread skips ahead once, and then moves a block's width at a time with one matrix product.
LOCKSTEP_KERNEL(xorwow_states) {
	constexpr int groups = 32; // of five bits, as in blockStride in states.go
	__shared__ uint32_t stride[groups * 5 * 32];
	for (int i = threadIdx.x; i < groups * 5 * 32; i += block_threads) stride[i] = a.Stride[i];
	__syncthreads();

	const int64_t first = r.start() + threadIdx.x;
	if (first >= r.hi) return;
	Xorwow g = a.Base;
	g.skip_subsequences(a.Jumps, first);
	r.each_turn([&](int, int place) {
		uint4 *out = reinterpret_cast<uint4 *>(a.Out.data + r.start() + place);
		out[0] = {g.d, g.v[0], g.v[1], g.v[2]};
		out[1] = {g.v[3], g.v[4], 0, 0};
		out[2] = {};
		uint32_t sum[5] = {};
#pragma unroll
		for (int n = 0; n < groups; n++) {
			const uint32_t *images = stride + n * 5 * 32 + __funnelshift_r(g.v[5 * n / 32], g.v[(5 * n + 4) / 32], 5 * n % 32) % 32;
#pragma unroll
			for (int w = 0; w < 5; w++) sum[w] ^= images[32 * w];
		}
#pragma unroll
		for (int w = 0; w < 5; w++) g.v[w] = sum[w];
	});
}
