// The bulk XORWOW kernels. Each thread skips ahead to its own part of a stream.
#include "xorwow_args.cuh"

using namespace lockstep;

// Where a thread's piece of a row goes, and its length in words.
struct alignas(16) Piece {
	uint32_t *out;
	int words;
};

// A thread makes this many cells of 16 bytes before its warp writes them. Stretches of 256 bytes reach the
// memory's full speed, and those of 128 do not. At that size the tile has room for only half the lanes.
constexpr int cells = 16, tile_lanes = warp_threads / 2, owners_at_once = warp_threads / cells;
using Tile = uint4[tile_lanes][cells + 1];

// Passes a warp's words through shared memory, so that each store covers four whole cache lines.
template <Form form> LOCKSTEP_INLINE void write_pieces(Xorwow g, int longest, Piece own, const Piece *pieces, Tile &tile) {
	const int lane = lane_index(), cell = lane % cells, first_owner = lane / cells;
	// Pieces that are all whole, and so follow each other, need no look at the table.
	const bool even = __all_sync(whole_warp, own.words == longest && longest % (4 * cells) == 0 && uintptr_t(own.out) % 16 == 0);
	uint4 *out = reinterpret_cast<uint4 *>(own.out + (first_owner - lane) * longest) + cell;

	for (int done = 0; done < longest; done += 4 * cells, out += cells) {
		uint4 made[cells];
#pragma unroll
		for (int k = 0; k < cells; k++) made[k] = convert<form>(uint4{g.next(), g.next(), g.next(), g.next()});
#pragma unroll
		for (int half = 0; half < warp_threads; half += tile_lanes) {
			if (lane / tile_lanes == half / tile_lanes) {
#pragma unroll
				for (int k = 0; k < cells; k++) tile[lane % tile_lanes][k] = made[k];
			}
			__syncwarp();
			if (even) {
				uint4 *to = out + half * (longest / 4);
#pragma unroll 4
				for (int k = 0; k < tile_lanes; k += owners_at_once, to += owners_at_once * (longest / 4)) *to = tile[first_owner + k][cell];
			} else {
#pragma unroll 2
				for (int k = 0; k < tile_lanes; k += owners_at_once) {
					const Piece piece = pieces[half + first_owner + k];
					const int word = done + 4 * cell;
					store_words(piece.out + word, tile[first_owner + k][cell], piece.words - word);
				}
			}
			__syncwarp();
		}
	}
}

LOCKSTEP_KERNEL(xorwow_rows) {
	__shared__ Piece pieces[block_warps][warp_threads];
	__shared__ Tile tiles[block_warps];
	if (r.only_item() - lane_index() >= r.hi) return;

	const int64_t item = min(r.only_item(), r.hi - 1), row = item / a.Pieces, column = (item - row * a.Pieces) * a.PieceWords;
	Xorwow g = a.Base;
	if (a.States.size() > 0) g = a.States[row];
	else g.skip_subsequences(a.Jumps, row);
#pragma unroll 1
	for (int k = 0; k < 2; k++) g.skip(a.Jumps, k == 0 ? a.Skip : column); // their sum may not fit

	const int words = r.only_item() < r.hi ? min(a.RowWords - column, int64_t(a.PieceWords)) : 0;
	const int longest = min(a.RowWords, int64_t(a.PieceWords)), warp = warp_index();
	const Piece own = {a.Out.data + row * a.RowWords + column, words};
	pieces[warp][lane_index()] = own;
	switch (Form(a.Form)) {
	case Form::words: return write_pieces<Form::words>(g, longest, own, pieces[warp], tiles[warp]);
	case Form::uniform: return write_pieces<Form::uniform>(g, longest, own, pieces[warp], tiles[warp]);
	case Form::normal: return write_pieces<Form::normal>(g, longest, own, pieces[warp], tiles[warp]);
	default: return write_pieces<Form::uniform64>(g, longest, own, pieces[warp], tiles[warp]);
	}
}

constexpr int host_streams = 4096;

// Writes a column's cells to out and the rounds below it, up to `room` words on. If every thread
// of the block has all the rounds, they go in step, so that neighbouring lines reach the memory together.
template <Form form> LOCKSTEP_INLINE void write_column(Xorwow g, uint32_t *out, int64_t room, int rounds, bool in_step) {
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
		if (in_step && k % 2 == 0) __syncthreads();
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
	const bool in_step = __syncthreads_and(r.only_item() < r.hi && room >= int64_t(a.Rounds) * host_streams * per_cell);
	if (r.only_item() >= r.hi || room <= 0) return;

	const uint64_t index = a.First + cell, stream = (a.Offset + index) % host_streams;
	Xorwow g = a.Base;
	g.skip_subsequences(a.Jumps, stream);
	g.skip(a.Jumps, a.Offset / host_streams + (stream < a.Offset % host_streams) + index / host_streams * per_cell);
	uint32_t *out = a.Out.data + cell * per_cell;
	switch (Form(a.Form)) {
	case Form::words: return write_column<Form::words>(g, out, room, a.Rounds, in_step);
	case Form::uniform: return write_column<Form::uniform>(g, out, room, a.Rounds, in_step);
	case Form::host_normal: return write_column<Form::host_normal>(g, out, room, a.Rounds, in_step);
	default: return write_column<Form::uniform64>(g, out, room, a.Rounds, in_step);
	}
}

// The table of a jump, as stride.go explains and lays out.
struct Stride {
	static constexpr int words = 5, groups = 6, values = 32;
	uint32_t pairs[words * (words + 1) / 2][groups][values];
	uint32_t tops[2][words][values];

	LOCKSTEP_INLINE void apply(uint32_t (&v)[words]) const {
		uint32_t places[words][groups], top_bits = 0; // the places are in bytes
#pragma unroll
		for (int i = 0; i < words; i++) {
			const uint32_t before = i == 0 ? 0 : v[i - 1], fed = v[i] ^ before ^ before << 4;
#pragma unroll
			for (int n = 0; n < groups; n++) places[i][n] = (n == 0 ? fed << 2 : fed >> (5 * n - 2)) & 4 * (values - 1);
			top_bits = __funnelshift_l(fed, top_bits, 2);
		}
#pragma unroll
		for (int i = 0; i < words; i++) v[i] = tops[0][i][top_bits % values] ^ tops[1][i][top_bits / values];
#pragma unroll
		for (int i = 0; i < words; i++) {
#pragma unroll
			for (int j = 0; j <= i; j++) {
				uint32_t image = 0;
#pragma unroll
				for (int n = 0; n < groups; n++) {
					const char *table = reinterpret_cast<const char *>(pairs[i * (i + 1) / 2 + j][n]);
					image ^= *reinterpret_cast<const uint32_t *>(table + (i == j ? places[i][n] : places[i][n] ^ places[j][n]));
				}
				v[words - 1 - i] ^= image;
				if (i != j) v[words - 1 - j] ^= image;
			}
		}
	}
};

// A thread skips ahead once, and then moves a block's width at a time. A warp's
// states pass through shared memory, so that each store covers four whole cache lines.
LOCKSTEP_KERNEL(xorwow_states) {
	constexpr int state_cells = sizeof(Xorwow) / 16;
	__shared__ Stride stride;
	__shared__ uint4 tiles[block_warps][warp_threads * state_cells];
	__shared__ Xorwow first;
	for (int i = threadIdx.x; i < sizeof(Stride) / 4; i += block_threads) reinterpret_cast<uint32_t *>(&stride)[i] = a.Stride[i];
	if (warp_index() == blockIdx.x % block_warps) { // one warp does the far part of the skip
		Xorwow g = a.Base;
		g.skip_subsequences(a.Jumps, r.start());
		if (lane_index() == 0) first = g;
	}
	__syncthreads();
	Xorwow g = first;
	g.skip_subsequences(a.Jumps, threadIdx.x);

	const int lane = lane_index();
	uint4 *tile = tiles[warp_index()], *own = tile + lane * state_cells;
	uint4 *out = reinterpret_cast<uint4 *>(a.Out.data + r.start());
	own[1] = own[2] = {};
	const int end = r.count() * state_cells;
#pragma unroll 1
	for (int at = warp_index() * warp_threads * state_cells; at < end; at += block_threads * state_cells) {
		own[0] = {g.d, g.v[0], g.v[1], g.v[2]};
		*reinterpret_cast<uint2 *>(own + 1) = {g.v[3], g.v[4]};
		__syncwarp();
#pragma unroll
		for (int k = 0; k < state_cells; k++) {
			const int cell = k * warp_threads + lane;
			if (at + cell < end) out[at + cell] = tile[cell];
		}
		__syncwarp();
		stride.apply(g.v);
	}
}
