// The suite's kernels word for word, with no checks. Built with -fmad=false, they give the same bits.
#include "kmath.cuh"
#include "peer.cuh"

// stencils.go

struct HeatArgs {
	Buffer<float> in, out, power;
	Int n;
};

PEER(heat, HeatArgs) {
	const int n = a.n, x = i % n, y = i / n;
	const auto &u = a.in;
	const float c = u[y * n + x];
	const float around = u[y * n + max(x - 1, 0)] + u[y * n + min(x + 1, n - 1)] + u[max(y - 1, 0) * n + x] + u[min(y + 1, n - 1) * n + x];
	a.out[i] = c + 0.2f * (around - 4 * c) + a.power[i];
}

PEER(plate, HeatArgs) {
	const int n = a.n, x = unsigned(i) % unsigned(n - 2), y = unsigned(i) / unsigned(n - 2), at = (y + 1) * n + x + 1;
	const auto &u = a.in;
	a.out[at] = u[at] + 0.2f * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * u[at]);
}

struct JacobiArgs {
	Buffer<double> in, out;
	Int n;
};

PEER(jacobi, JacobiArgs) {
	const int n = a.n, x = i % n, y = i / n % n, z = i / (n * n);
	const auto &u = a.in;
	if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
	a.out[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) * 0.125;
}

struct LbmArgs {
	Buffer<float> in, out;
	Int n;
};

PEER(lbm, LbmArgs) {
	constexpr int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
	constexpr float weight[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};
	const int n = a.n, x = i % n, y = i / n;
	float f[9], rho = 0, ux = 0, uy = 0;
	for (int q = 0; q < 9; q++) {
		f[q] = a.in[(q * n + (y - ey[q] + n) % n) * n + (x - ex[q] + n) % n];
		rho += f[q], ux += ex[q] * f[q], uy += ey[q] * f[q];
	}
	ux /= rho, uy /= rho;
	for (int q = 0; q < 9; q++) {
		const float eu = ex[q] * ux + ey[q] * uy;
		a.out[(q * n + y) * n + x] = f[q] + 1.2f * (weight[q] * rho * (1 + 3 * eu + 4.5f * eu * eu - 1.5f * (ux * ux + uy * uy)) - f[q]);
	}
}

struct FirArgs {
	Buffer<float> signal, taps, out;
};

PEER(fir, FirArgs) {
	float sum = 0;
	for (int k = 0; k < a.taps.len(); k++) sum += a.taps[k] * a.signal[i + k];
	a.out[i] = sum;
}

// images.go

struct ImageArgs {
	Buffer<uint8_t> in, out;
	Int w, h, radius;
};

PEER(blur, ImageArgs) {
	const int x = i % a.w, y = i / a.w;
	int sum = 0, count = 0;
	for (int dy = -a.radius; dy <= a.radius; dy++)
		for (int dx = -a.radius; dx <= a.radius; dx++)
			if (const int u = x + dx, v = y + dy; u >= 0 && u < a.w && v >= 0 && v < a.h) sum += a.in[v * a.w + u], count++;
	a.out[i] = sum / count;
}

PEER(sobel, ImageArgs) {
	const int x = i % a.w, y = i / a.w;
	const auto at = [&](int dx, int dy) -> int { return a.in[min(max(y + dy, 0), a.h - 1) * a.w + min(max(x + dx, 0), a.w - 1)]; };
	const int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
	const int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
	a.out[i] = min(abs(gx) + abs(gy), 255);
}

PEER(gray, ImageArgs) { a.out[i] = (77 * a.in[3 * i] + 150 * a.in[3 * i + 1] + 29 * a.in[3 * i + 2]) / 256; }

PEER(median, ImageArgs) {
	const int x = i % a.w, y = i / a.w;
	if (x == 0 || y == 0 || x == a.w - 1 || y == a.h - 1) return;
	uint8_t sorted[9] = {};
	for (int k = 0; k < 9; k++) {
		const uint8_t pixel = a.in[(y + k / 3 - 1) * a.w + x + k % 3 - 1];
		int j = k;
		for (; j > 0 && sorted[j - 1] > pixel; j--) sorted[j] = sorted[j - 1];
		sorted[j] = pixel;
	}
	a.out[i] = sorted[4];
}

struct HistogramArgs {
	Buffer<uint8_t> in;
	Buffer<uint32_t> counts;
	Int w;
};

PEER(histogram, HistogramArgs) { atomicAdd(&a.counts[i / a.w * 256 + a.in[i]], 1u); }

// algebra.go

struct GemmArgs {
	Buffer<float> a, b, c;
	Int n;
};

PEER(gemm, GemmArgs) {
	const int n = a.n, row = i / n, col = i % n;
	float sum = 0;
	for (int k = 0; k < n; k++) sum = fmaf(a.a[row * n + k], a.b[k * n + col], sum);
	a.c[i] = sum;
}

PEER(transpose, GemmArgs) { a.c[i] = a.a[i % a.n * a.n + i / a.n]; }

struct MatvecArgs {
	Buffer<double> a, x, y;
	Int rows, cols;
};

PEER(matvec, MatvecArgs) {
	double sum = 0;
	for (int j = 0; j < a.cols; j++) sum += a.a[i * a.cols + j] * a.x[j];
	a.y[i] = sum;
}

PEER(vecmat, MatvecArgs) {
	double sum = 0;
	for (int row = 0; row < a.rows; row++) sum += a.x[row] * a.a[row * a.cols + i];
	a.y[i] = sum;
}

struct CgArgs {
	Buffer<int32_t> rows, cols;
	Buffer<double> vals, p, ap;
};

PEER(cg, CgArgs) {
	double sum = 0;
	for (int k = a.rows[i]; k < a.rows[i + 1]; k++) sum += a.vals[k] * a.p[a.cols[k]];
	a.ap[i] = sum;
}

// particles.go

struct alignas(16) Vec {
	float x, y, z, w;
};

struct NbodyArgs {
	Buffer<Vec> pos, acc;
};

PEER(nbody, NbodyArgs) {
	const Vec p = a.pos[i];
	Vec f = {};
	for (int j = 0; j < a.pos.len(); j++) {
		const Vec q = a.pos[j];
		const float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
		const float inv = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-4f), s = q.w * inv * inv * inv;
		f.x += s * dx, f.y += s * dy, f.z += s * dz;
	}
	a.acc[i] = f;
}

struct MdArgs {
	Buffer<Vec> pos, force;
	Buffer<int32_t> starts;
	Int cells;
	float box;
};

__device__ int cell_of(float x, int cells, float box) { return min(int(x * (cells / box)), cells - 1); }

__device__ int wrap(int c, int n, float box, float &shift) {
	shift = c < 0 ? box : c >= n ? -box : 0;
	return c < 0 ? c + n : c >= n ? c - n : c;
}

PEER(md, MdArgs) {
	const Vec p = a.pos[i];
	const int n = a.cells, cx = cell_of(p.x, n, a.box), cy = cell_of(p.y, n, a.box), cz = cell_of(p.z, n, a.box);
	Vec f = {};
	for (int k = 0; k < 27; k++) {
		float sx, sy, sz;
		const int x = wrap(cx + k % 3 - 1, n, a.box, sx), y = wrap(cy + k / 3 % 3 - 1, n, a.box, sy), z = wrap(cz + k / 9 - 1, n, a.box, sz);
		const int c = (z * n + y) * n + x;
		const float px = p.x + sx, py = p.y + sy, pz = p.z + sz;
		for (int j = a.starts[c], end = a.starts[c + 1]; j < end; j++) {
			const Vec q = a.pos[j];
			const float dx = px - q.x, dy = py - q.y, dz = pz - q.z;
			if (const float r2 = dx * dx + dy * dy + dz * dz; r2 < 6.25f && r2 > 0) {
				const float s2 = 1 / r2, s6 = s2 * s2 * s2, s = 48 * s6 * (s6 - 0.5f) * s2;
				f = {f.x + s * dx, f.y + s * dy, f.z + s * dz, f.w + 2 * s6 * (s6 - 1)};
			}
		}
	}
	a.force[i] = f;
}

// graphs.go

struct BfsArgs {
	Buffer<int32_t> starts, edges, level;
	Buffer<bool> reached;
	int32_t depth;
};

PEER(bfs, BfsArgs) {
	if (a.level[i] != a.depth) return;
	for (int e = a.starts[i], end = a.starts[i + 1]; e < end; e++)
		if (const int next = a.edges[e]; a.level[next] < 0) a.reached[next] = true;
}

struct PagerankArgs {
	Buffer<int64_t> starts, edges;
	Buffer<float> share, rank;
};

PEER(pagerank, PagerankArgs) {
	float sum = 0;
	for (int64_t e = a.starts[i]; e < a.starts[i + 1]; e++) sum += a.share[a.edges[e]];
	a.rank[i] = 0.15f + 0.85f * sum;
}

struct FloydArgs {
	Buffer<int32_t> from, to;
	Int n, k;
};

PEER(floyd, FloydArgs) {
	const int row = i / a.n, col = i % a.n;
	a.to[i] = min(a.from[row * a.n + col], a.from[row * a.n + a.k] + a.from[a.k * a.n + col]);
}

// searches.go

struct SearchArgs {
	Buffer<float> sorted, keys;
	Buffer<int64_t> places;
};

PEER(search, SearchArgs) {
	const float key = a.keys[i];
	int lo = 0, hi = a.sorted.len();
	while (lo < hi) {
		if (const int mid = (lo + hi) / 2; a.sorted[mid] < key) lo = mid + 1;
		else hi = mid;
	}
	a.places[i] = lo;
}

struct MatchArgs {
	Buffer<uint8_t> text, pattern;
	Buffer<bool> found;
};

PEER(match, MatchArgs) {
	bool found = true;
	for (int k = 0; k < a.pattern.len(); k++) {
		const uint8_t letter = a.pattern[k];
		if (i + k >= a.text.len() || a.text[i + k] != letter) {
			found = false;
			break;
		}
	}
	a.found[i] = found;
}

constexpr int word_letters = 32;

struct EditsArgs {
	Buffer<uint8_t> words, query;
	Buffer<int32_t> distances;
};

PEER(edits, EditsArgs) {
	const uint8_t *word = &a.words[i * word_letters];
	int32_t row[word_letters + 1];
	for (int j = 0; j <= word_letters; j++) row[j] = j;
	for (int k = 0; k < a.query.len(); k++) {
		const uint8_t letter = a.query[k];
		int32_t diagonal = row[0];
		row[0] = k + 1;
		for (int j = 1; j <= word_letters; j++) {
			int32_t cost = diagonal;
			if (word[j - 1] != letter) cost++;
			diagonal = row[j];
			row[j] = min(cost, min(row[j] + 1, row[j - 1] + 1));
		}
	}
	a.distances[i] = row[word_letters];
}

// numbers.go

struct StepsArgs {
	Buffer<int32_t> steps;
	Int w, most;
};

PEER(mandelbrot, StepsArgs) {
	const double scale = 3 / double(int(a.w)), cx = i % a.w * scale - 2, cy = i / a.w * scale - 1.5;
	double x = 0, y = 0;
	int n = 0;
	for (; n < a.most && x * x + y * y <= 4; n++) {
		const double next_x = x * x - y * y + cx;
		y = 2 * x * y + cy, x = next_x;
	}
	a.steps[i] = n;
}

PEER(collatz, StepsArgs) {
	int steps = 0;
	for (int64_t n = i + 1; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
	a.steps[i] = steps;
}

struct OptionArgs {
	Buffer<float> spot, strike, years, call;
	float rate, volatility;
};

__device__ float normal_cdf(float d) {
	const float k = 1 / (1 + 0.2316419f * fabsf(d));
	const float tail = 0.39894228f * kmath_exp(-0.5f * d * d) * k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302744f))));
	return d > 0 ? 1 - tail : tail;
}

PEER(option, OptionArgs) {
	const float spot = a.spot[i], strike = a.strike[i], years = a.years[i], spread = a.volatility * sqrtf(years);
	const float d = (kmath_log(spot / strike) + (a.rate + 0.5f * a.volatility * a.volatility) * years) / spread;
	a.call[i] = spot * normal_cdf(d) - strike * kmath_exp(-a.rate * years) * normal_cdf(d - spread);
}

// tiles.go

struct TileTransposeArgs {
	GemmArgs of;
	Int width; // of the grid
};

BLOCK_PEER(tileTranspose, TileTransposeArgs, 1024) {
	__shared__ float tile[32][33];
	const unsigned x = unsigned(i) % unsigned(int(a.width)), y = unsigned(i) / unsigned(int(a.width)), n = int(a.of.n);
	tile[t / 32][t % 32] = a.of.a[(32 * y + t / 32) * n + 32 * x + t % 32];
	__syncthreads();
	a.of.c[(32 * x + t / 32) * n + 32 * y + t % 32] = tile[t % 32][t / 32];
}

BLOCK_PEER(tileNbody, NbodyArgs, 256) {
	__shared__ Vec others[256];
	const Vec p = a.pos[i * 256 + t];
	Vec f = {};
	for (int first = 0; first < a.pos.len(); first += 256) {
		others[t] = a.pos[first + t];
		__syncthreads();
		for (const Vec &q : others) {
			const float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
			const float inv = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-4f), s = q.w * inv * inv * inv;
			f.x += s * dx, f.y += s * dy, f.z += s * dz;
		}
		__syncthreads();
	}
	a.acc[i * 256 + t] = f;
}

struct AlignArgs {
	Buffer<uint8_t> queries, targets;
	Buffer<int32_t> scores;
};

BLOCK_PEER(align, AlignArgs, 256) {
	constexpr int bases = 256;
	__shared__ uint8_t target[bases];
	__shared__ int32_t diagonals[3][bases + 1], best;
	const uint8_t query = a.queries[i * bases + t];
	target[t] = a.targets[i * bases + t];
	for (auto &diagonal : diagonals) diagonal[t + 1] = 0;
	if (t == 0) best = diagonals[0][0] = diagonals[1][0] = diagonals[2][0] = 0;
	__syncthreads();
	int32_t of_row = 0;
	for (int d = 0; d < 2 * bases - 1; d++) {
		int32_t *now = diagonals[d % 3], *last = diagonals[(d + 2) % 3], *before = diagonals[(d + 1) % 3];
		if (const int column = d - int(t); 0 <= column && column < bases) {
			const int32_t match = query == target[column] ? 2 : -1;
			now[t + 1] = max(max(0, before[t] + match), max(last[t] - 1, last[t + 1] - 1));
			of_row = max(of_row, now[t + 1]);
		}
		__syncthreads();
	}
	atomicMax(&best, of_row);
	__syncthreads();
	if (t == 0) a.scores[i] = best;
}

struct FftArgs {
	Buffer<float2> in, out, roots;
};

BLOCK_PEER(fft, FftArgs, 512) {
	constexpr int stages = 10, points = 1 << stages;
	__shared__ float2 x[points];
	for (int k = t; k < points; k += points / 2) x[__brev(k) >> (32 - stages)] = a.in[i * points + k];
	__syncthreads();
	for (int half = 1; half < points; half *= 2) {
		const int k = t & (half - 1), first = 2 * (t - k) + k;
		const float2 u = x[first], v = x[first + half], w = a.roots[k * (points / 2 / half)];
		const float2 turned = {v.x * w.x - v.y * w.y, v.x * w.y + v.y * w.x};
		x[first] = {u.x + turned.x, u.y + turned.y}, x[first + half] = {u.x - turned.x, u.y - turned.y};
		__syncthreads();
	}
	a.out[i * points + t] = x[t], a.out[i * points + points / 2 + t] = x[points / 2 + t];
}
