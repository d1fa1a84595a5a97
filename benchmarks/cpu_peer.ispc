// The peers of the Asian and slab kernels on a CPU. scripts/cpu-peer.sh builds them, with cpu_peer.cc.
//
// Each job has one kernel that is tuned and gives our bits, and one that is what an ISPC
// programmer would write, with ISPC's own generator and functions. Neither checks an index.

#define JOIN(name, target) name##_##target
#define NAMED(name, target) JOIN(name, target)
#define EXPORTED(name) export void NAMED(name, TARGET)

struct Option {
	uint64 seed;
	int steps;
	float spot, strike, drift, vol;
};

static const uniform int tallies = 4096, fates = 3, reflected = 0, transmitted = 1, absorbed = 2;

static inline float uniform_above_zero(varying RNGState *uniform rng) { return 1 - frandom(rng); }

EXPORTED(asian_usual)(uniform double payoffs[], uniform int n, const uniform Option *uniform o, const void *uniform no_table) {
	RNGState rng;
	seed_rng(&rng, (uint32)o->seed + programIndex);
	foreach (i = 0 ... n) {
		float price = o->spot, growth = 0, growth_sum = 0, normals[2];
		double sum = 0;
		for (uniform int k = 0; k < o->steps; k++) {
			if (k % 2 == 0) {
				const float radius = sqrt(-2 * log(uniform_above_zero(&rng)));
				sincos(2 * PI * frandom(&rng), &normals[0], &normals[1]);
				normals[0] *= radius, normals[1] *= radius;
			}
			const float step = o->drift + o->vol * normals[k % 2];
			price *= exp(step);
			sum += price;
			growth += step;
			growth_sum += growth;
		}
		payoffs[i] = max(sum / o->steps - o->strike, (varying double)0);
		payoffs[n + i] = max(o->spot * exp(growth_sum / o->steps) - o->strike, 0.0f);
	}
}

EXPORTED(slab_usual)(uniform int64 counts[], uniform int n, uniform uint64 seed, uniform float thickness, uniform float albedo) {
	RNGState rng;
	seed_rng(&rng, (uint32)seed + programIndex);
	foreach (i = 0 ... n) {
		float depth = 0, cosine = 1;
		for (;;) {
			depth -= cosine * log(uniform_above_zero(&rng));
			if (depth < 0 || depth > thickness || frandom(&rng) > albedo) break;
			cosine = 2 * frandom(&rng) - 1;
		}
		const int fate = depth < 0 ? reflected : depth > thickness ? transmitted : absorbed;
		atomic_add_global(&counts[i % tallies * fates + fate], (varying int64)1);
	}
}

// ISPC fuses a product with a sum wherever it can. An operation that it cannot see through keeps them apart.
extern uniform uint32 opaque_zero;
static inline float fused(float a, float b, float c) { return a * b + c; }
static inline float rounded(float product) { return floatbits(intbits(product) | opaque_zero); }

static inline unmasked void philox_block(uint32 w[4], uniform uint64 seed, uint32 subsequence, uniform uint32 block) {
	uniform uint32 k0 = seed, k1 = seed >> 32;
	w[0] = block, w[1] = 0, w[2] = subsequence, w[3] = 0;
#pragma unroll
	for (uniform int round = 0; round < 10; round++) {
		const uint64 p = (uint64)w[0] * 0xD2511F53ull, q = (uint64)w[2] * 0xCD9E8D57ull;
		w[0] = w[1] ^ k0 ^ (uint32)(q >> 32), w[1] = q;
		w[2] = w[3] ^ k1 ^ (uint32)(p >> 32), w[3] = p;
		k0 += 0x9E3779B9, k1 += 0xBB67AE85;
	}
}

static inline float to_float(uint32 word) {
#if TARGET_WIDTH == 16
	return word;
#else
	return fused((int32)(word >> 16), 65536, (int32)(word & 0xFFFF));
#endif
}

static inline float to_uniform(uint32 word) { return fused(to_float(word), 0x1p-32, 0x1p-33); }

static inline float horner(float x, const uniform float highest_first[], uniform int n) {
	float p = highest_first[0];
#pragma unroll
	for (uniform int k = 1; k < n; k++) p = fused(p, x, highest_first[k]);
	return p;
}

static const uniform float ln2_hi = 0x1.62e43p-01, ln2_lo = -0x1.05c61p-29;

// kmath.Exp, where the result is normal.
static inline float kmath_exp(float x) {
	static const uniform float series[] = {0x1.6a5414p-10, 0x1.123988p-07, 0x1.5558aap-05, 0x1.555492p-03, 0x1.fffffcp-02, 1, 1};
	const uniform float rounder = 0x1.8p23 + 127;
	const float biased = fused(x, 0x1.715476p0, rounder);
	const float k = biased - rounder;
	float result = horner(fused(k, -ln2_lo, fused(k, -ln2_hi, x)), series, 7) * floatbits(intbits(biased) << 23);
	if (any(!(abs(x) < 87))) result = abs(x) < 87 ? result : exp(x);
	return result;
}

// kmath.Log, of a positive normal number.
static inline float kmath_log(float x) {
	static const uniform float series[] = {-0x1.06e586p-03, 0x1.1eca16p-03, -0x1.f39d5ap-04, 0x1.1ec058p-03, -0x1.55986p-03, 0x1.99d1cap-03, -0x1.ffff12p-03, 0x1.555502p-02, -0x1p-01};
	const int32 exponent = (intbits(x) - 0x3F2AAAAB) & 0xFF800000;
	const float f = floatbits(intbits(x) - exponent) - 1;
	return fused(exponent, ln2_hi * 0x1p-23, fused(f * f, horner(f, series, 9), f));
}

// cumath.Log, of a positive normal number.
static inline float cuda_log(float x) {
	static const uniform uint32 series[] = {0xBE055027, 0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0xBF000000};
	const int32 exponent = (intbits(x) - 0x3F2AAAAB) & 0xFF800000;
	const float f = floatbits(intbits(x) - exponent) - 1;
	float p = floatbits(series[0]);
#pragma unroll
	for (uniform int k = 1; k < 9; k++) p = fused(p, f, floatbits(series[k]));
	return fused(exponent >> 23, floatbits(0x3F317218), fused(f * p, f, f));
}

// It is specialunit.Table.
struct SineTable {
	uint32 segments[128], squares[32768];
};

static inline float toward_zero(float nearest, float excess) { return floatbits(intbits(nearest) - (excess > 0 ? 1 : 0)); }

static inline float sine_unit(const uniform SineTable *uniform table, uint32 place, uint32 square, uint32 phase) {
	const int32 segment = place >> 16 & 126;
	const uint32 a = table->segments[segment], bc = table->segments[segment + 1];
	const uint32 fixed = ((a & 255) << 11) + (bc >> 16) * (place & 0x1FFFF) - (bc & 0xFFFF) * square;
	const float high = (int32)((a >> 8) + (fixed >> 19)) * 0x1p-18, low = (int32)(fixed & 0x7FFFF) * 0x1p-37;
	const float sum = high + low;
	return floatbits(intbits(toward_zero(sum, sum - high - low)) | phase >> 24 << 31);
}

static inline void to_normals(float pair[], const uniform SineTable *uniform table, uint32 first, uint32 second) {
	const uniform float step = 0x1.921fb6p-30, per_radian = floatbits(0x3E22F983);
	const float radius = sqrt(-2 * cuda_log(to_uniform(first))), angle = fused(to_float(second), step, step / 2);
	const float turns = rounded(rounded(angle) * per_radian);
	const uint32 phase = (int32)(toward_zero(turns, fused(-angle, per_radian, turns)) * 0x1p25);
	const uint32 place = phase ^ ((phase & 1 << 23) != 0 ? 0xFFFFFFFF : 0);
	const uint32 squares = table->squares[(int32)(place >> 2 & 0x7FFF)];
	pair[0] = radius * sine_unit(table, place, squares & 0xFFFF, phase);
	pair[1] = radius * sine_unit(table, ~place, squares >> 16, phase + (1 << 23));
}

EXPORTED(asian_same_bits)(uniform double payoffs[], uniform int n, const uniform Option *uniform option, const uniform SineTable *uniform table) {
	const uniform Option o = *option;
	foreach (i = 0 ... n) {
		float price = o.spot, growth = 0, growth_sum = 0;
		double sum = 0;
		for (uniform int done = 0; done < o.steps; done += 4) {
			uint32 w[4];
			float normals[4];
			philox_block(w, o.seed, i, done / 4);
			to_normals(&normals[0], table, w[0], w[1]);
			to_normals(&normals[2], table, w[2], w[3]);
#pragma unroll
			for (uniform int k = 0; k < 4; k++) {
				if (done + k < o.steps) {
					const float step = o.drift + rounded(o.vol * normals[k]);
					price *= kmath_exp(step);
					sum += price;
					growth += step;
					growth_sum += growth;
				}
			}
		}
		payoffs[i] = max(sum / o.steps - o.strike, (varying double)0);
		payoffs[n + i] = max(rounded(o.spot * kmath_exp(growth_sum / o.steps)) - o.strike, 0.0f);
	}
}

static inline bool leaves(float &depth, float cosine, uint32 word, uniform float thickness) {
	depth -= rounded(cosine * kmath_log(to_uniform(word)));
	return or(depth < 0, depth > thickness);
}

static inline float turned(uint32 word) { return fused(2, to_uniform(word), -1); }

// Three blocks serve four collisions, and each is made only if a lane needs it.
EXPORTED(slab_same_bits)(uniform int64 counts[], uniform int n, uniform uint64 seed, uniform float thickness, uniform float albedo) {
	foreach (i = 0 ... n) {
		float depth = 0, cosine = 1;
		uint32 a[4], b[4], c[4];
		for (uniform uint32 block = 0;; block += 3) {
			philox_block(a, seed, i, block);
			if (or(leaves(depth, cosine, a[0], thickness), to_uniform(a[1]) > albedo)) break;
			if (leaves(depth, turned(a[2]), a[3], thickness)) break;
			philox_block(b, seed, i, block + 1);
			if (to_uniform(b[0]) > albedo) break;
			if (or(leaves(depth, turned(b[1]), b[2], thickness), to_uniform(b[3]) > albedo)) break;
			philox_block(c, seed, i, block + 2);
			if (or(leaves(depth, turned(c[0]), c[1], thickness), to_uniform(c[2]) > albedo)) break;
			cosine = turned(c[3]);
		}
		const int fate = depth < 0 ? reflected : depth > thickness ? transmitted : absorbed;
		atomic_add_global(&counts[i % tallies * fates + fate], (varying int64)1);
	}
}
