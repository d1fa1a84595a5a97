// The product of float64 on tensor cores. It goes as tiles.go does, but that a warp keeps its sums in the fragments of the
// instruction mma, whose layout is that of NVIDIA's manual, "Parallel Thread Execution ISA", and that there are two slabs.
// lockstep-ptx: needs compute_90
#include "tensor_args.cuh"

using namespace lockstep;

// One instruction adds the product of 16 by 8 and 8 by 8.
constexpr int mma_rows = 16, mma_cols = 8, mma_depth = 8;
constexpr int warps_down = 2, warps_across = block_warps / warps_down;

LOCKSTEP_INLINE void multiply_add(double (&sums)[4], const double (&a)[4], const double (&b)[2]) {
	asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
	    : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
	    : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

// The padding puts the rows that a warp reads together in different banks.
template <int side, int depth> using Slab = double[depth][side + 4];

// A thread's share of each slab of one factor. It takes the last line in place of any beyond it.
template <int side, int depth> struct Fetcher {
	static constexpr int lines_apart = block_threads / depth, count = side / lines_apart;
	int line, k;
	int64_t step, left; // to the next slab, and of the depth from the thread's place in it
	const double *from[count];
	double fetched[count];

	LOCKSTEP_INLINE Fetcher(const tensorOperand &o, int64_t first_line, int64_t whole_depth) {
		const bool is_along_depth = o.DepthStep == 1;
		line = is_along_depth ? threadIdx.x / depth : threadIdx.x % lines_apart;
		k = is_along_depth ? threadIdx.x % depth : threadIdx.x / lines_apart;
		step = depth * o.DepthStep, left = whole_depth - k;
#pragma unroll
		for (int i = 0; i < count; i++) from[i] = o.Data.data + min(first_line + line + i * lines_apart, o.Lines - 1) * o.LineStep + k * o.DepthStep;
	}

	LOCKSTEP_INLINE void fetch(double beyond_depth) {
#pragma unroll
		for (int i = 0; i < count; i++) fetched[i] = left > 0 ? *from[i] : beyond_depth, from[i] += step;
		left -= depth;
	}

	LOCKSTEP_INLINE void place(Slab<side, depth> &slab) const {
#pragma unroll
		for (int i = 0; i < count; i++) slab[k][line + i * lines_apart] = fetched[i];
	}
};

template <int side, int depth> LOCKSTEP_INLINE void multiply_tile(Range r, const tensorArgs &p) {
	constexpr int down = side / warps_down / mma_rows, across = side / warps_across / mma_cols;
	__shared__ Slab<side, depth> slabs_a[2], slabs_b[2];
	const int64_t rows = p.A.Lines, cols = p.B.Lines, tile = r.block_start() / block_threads, tiles_across = (cols + side - 1) / side;
	const int64_t first_row = tile / tiles_across * side, first_col = tile % tiles_across * side;
	// The manual's group of four lanes, and the lane's place in it.
	const int group = lane_index() / 4, member = lane_index() % 4;
	const int warp_row = warp_index() / warps_across * (side / warps_down), warp_col = warp_index() % warps_across * (side / warps_across);

	Fetcher<side, depth> of_a(p.A, first_row, p.Depth), of_b(p.B, first_col, p.Depth);
	double sums[down][across][4] = {};
	of_a.fetch(-0.0), of_b.fetch(0.0);
	int turn = 0;
#pragma unroll 1
	for (int64_t left = p.Depth; left > 0; left -= depth, turn ^= 1) {
		of_a.place(slabs_a[turn]), of_b.place(slabs_b[turn]);
		__syncthreads();
		of_a.fetch(-0.0), of_b.fetch(0.0);
#pragma unroll
		for (int k = member; k < member + depth; k += mma_depth) {
			double b[across][2];
#pragma unroll
			for (int j = 0; j < 2 * across; j++) b[j / 2][j % 2] = slabs_b[turn][k + j % 2 * 4][warp_col + j / 2 * mma_cols + group];
#pragma unroll
			for (int i = 0; i < down; i++) {
				double a[4];
#pragma unroll
				for (int part = 0; part < 4; part++) a[part] = slabs_a[turn][k + part / 2 * 4][warp_row + i * mma_rows + part % 2 * 8 + group];
#pragma unroll
				for (int j = 0; j < across; j++) multiply_add(sums[i][j], a, b[j]);
			}
		}
	}

	const int64_t own_row = first_row + warp_row + group, own_col = first_col + warp_col + 2 * member;
	const int rows_left = min(rows - own_row, int64_t(side)), cols_left = min(cols - own_col, int64_t(side));
#pragma unroll
	for (int half = 0; half < 2 * down; half++) {
		double *row = p.C.data + (own_row + half * 8) * p.Stride + own_col;
#pragma unroll
		for (int j = 0; j < 2 * across; j++) {
			const double sum = sums[half / 2][j / 2][half % 2 * 2 + j % 2];
			const int col = j / 2 * mma_cols + j % 2;
			if (half * 8 < rows_left && col < cols_left) row[col] = isnan(sum) ? __longlong_as_double(INT64_MAX) : sum;
		}
	}
}

LOCKSTEP_KERNEL(linalg_small_tensor_tile) { multiply_tile<64, 16>(r, a); }

LOCKSTEP_KERNEL(linalg_large_tensor_tile) { multiply_tile<128, 8>(r, a); }
