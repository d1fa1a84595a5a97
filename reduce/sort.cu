// A stable radix sort; sort.go gives the method.
#include "sort_args.cuh"
#include "numbers.cuh"
#include <lockstep/registers.cuh>

constexpr int value_bits = 8, values = 1 << value_bits, group_segments = 32, most_segment_tiles = 16;
constexpr int rows = 16, tile_keys = rows * block_threads;
static_assert(values == block_threads, "a thread sees to each value of a digit");

LOCKSTEP_INLINE bool differs(const sortArgs &a, uint32_t digit) { return uint8_t((a.Seen[0] & a.Seen[1]) >> digit * value_bits) != 0; }

// The copy that has the data, after the digits below a.Digit.
LOCKSTEP_INLINE int side_of(const sortArgs &a) {
	int side = 0;
#pragma unroll 1
	for (uint32_t digit = 0; digit < a.Digit; digit++) side ^= differs(a, digit);
	return side;
}

struct Segment {
	int number;
	int64_t lo, hi;

	LOCKSTEP_INLINE Segment(Range r, const sortArgs &a) : number(r.block_start() / block_threads), lo(number * a.SegmentKeys), hi(min(lo + a.SegmentKeys, a.Count)) {}
};

template <class U> struct DigitReader {
	U flip, mirror;
	int shift;

	LOCKSTEP_INLINE DigitReader(const sortArgs &a) : flip(a.Order.Flip), mirror(a.Order.Mirror), shift(a.Digit * value_bits) {}
	LOCKSTEP_INLINE U key(U bits) const { return bits ^ flip ^ (-(bits >> (8 * sizeof(U) - 1)) & mirror); }
	LOCKSTEP_INLINE uint32_t digit(U bits) const { return uint32_t(key(bits) >> shift) & (values - 1); }
	// The bits of the greatest key.
	LOCKSTEP_INLINE U last() const { return ~flip; }
};

// Counts each tile in a table of its own.
template <class U> LOCKSTEP_INLINE void count_segment(const sortArgs &a, Segment segment, uint32_t (*table)[values]) {
	const DigitReader<U> reader(a);
	const U *keys = reinterpret_cast<const U *>(a.Keys[side_of(a)].data);
	U set = 0, unset = 0;
	const auto count = [&](U bits) {
		set |= reader.key(bits), unset |= ~reader.key(bits);
		atomicAdd(&(*table)[reader.digit(bits)], 1);
	};
	int64_t first = segment.lo;
#pragma unroll 1
	for (; first + tile_keys <= segment.hi; first += tile_keys, table++) {
		U loaded[rows];
#pragma unroll
		for (int row = 0; row < rows; row++) loaded[row] = keys[first + row * block_threads + threadIdx.x];
#pragma unroll
		for (const U bits : loaded) count(bits);
	}
#pragma unroll 1
	for (int64_t i = first + threadIdx.x; i < segment.hi; i += block_threads) count(keys[i]);
	if (a.Digit > 0) return;
	const auto either = [](U x, U y) { return x | y; };
	set = across_lanes(set, either), unset = across_lanes(unset, either);
	const uint64_t bits = lane_index() == 0 ? set : unset;
	// Most warps have nothing new to tell, and a load is far quicker than an atomic operation that waits for its turn.
	if (lane_index() < 2 && bits & ~*static_cast<volatile uint64_t *>(&a.Seen[lane_index()])) atomicOr(for_atomics(&a.Seen[lane_index()]), bits);
}

LOCKSTEP_KERNEL(reduce_sort_count) {
	__shared__ uint32_t tables[most_segment_tiles][values];
	if (a.Digit > 0 && !differs(a, a.Digit)) return;
	const Segment segment(r, a);
	const int value = threadIdx.x, tiles = (segment.hi - segment.lo + tile_keys - 1) / tile_keys;
#pragma unroll 1
	for (int tile = 0; tile < tiles; tile++) tables[tile][value] = 0;
	__syncthreads();
	if (a.KeyBytes == 4) count_segment<uint32_t>(a, segment, tables);
	else count_segment<uint64_t>(a, segment, tables);
	__syncthreads();

	uint32_t count = 0;
#pragma unroll 1
	for (int tile = 0; tile < tiles; tile++) a.Earlier[(segment.lo / tile_keys + tile) * values + value] = count, count += tables[tile][value];
	a.Counts[segment.number * values + value] = count;
	if (count) atomicAdd(for_atomics(&a.Totals[segment.number / group_segments * values + value]), count);
}

// The sum of a number over the threads below this one. It has a barrier, and the caller must pass another before it calls again.
template <class T> LOCKSTEP_INLINE T sum_below(T own) {
	__shared__ T of_warps[block_warps];
	T sum = sum_to_lane(own);
	if (lane_index() == warp_threads - 1) of_warps[warp_index()] = sum;
	__syncthreads();
#pragma unroll
	for (int warp = 0; warp < block_warps - 1; warp++) sum += warp < warp_index() ? of_warps[warp] : 0;
	return sum - own;
}

// The place of a segment's first key whose digit is the thread's number.
LOCKSTEP_INLINE int64_t start_of(const sortArgs &a, int segment) {
	const int value = threadIdx.x, own_group = segment / group_segments;
	int64_t of_all = 0, before = 0;
#pragma unroll 4
	for (int group = 0; group * group_segments < a.Segments; group++) {
		const int64_t total = a.Totals[group * values + value];
		of_all += total, before += group < own_group ? total : 0;
	}
#pragma unroll 4
	for (int earlier = own_group * group_segments; earlier < segment; earlier++) before += a.Counts[earlier * values + value];
	return sum_below(of_all) + before;
}

LOCKSTEP_KERNEL(reduce_sort_starts) {
	if (!differs(a, a.Digit)) return;
	const int first = r.block_start() / block_threads * group_segments, count = min(group_segments, a.Segments - first);
	uint32_t counts[group_segments];
#pragma unroll
	for (int k = 0; k < group_segments; k++) counts[k] = k < count ? a.Counts[(first + k) * values + threadIdx.x] : 0;
	int64_t next = start_of(a, first);
#pragma unroll
	for (int k = 0; k < group_segments; k++) {
		if (k < count) a.Starts[(first + k) * values + threadIdx.x] = next;
		next += counts[k];
	}
}

// The lanes that have the same digit. A vote for each bit is quicker than the instruction match.
LOCKSTEP_INLINE uint32_t peers_of(uint32_t digit) {
	uint32_t peers = whole_warp;
#pragma unroll
	for (int bit = 0; bit < value_bits; bit++) {
		uint32_t alike;
		asm volatile("{.reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0;}" : "=&r"(alike) : "r"(digit), "r"(1 << bit));
		peers &= alike;
	}
	return peers;
}

struct Tile {
	// Of each value of the digit: how many keys each warp has, and later where in the tile its first goes.
	uint16_t of_warps[block_warps][values];
	// Of each value: what to add to a place in the sorted tile, for the place in the output.
	int64_t offsets[values];
	// The tile in its order. It has the keys, and then the values or their old places.
	uint64_t sorted[tile_keys];
};

// A warp has neighbouring rows. This is the place of the thread's key in one of them.
LOCKSTEP_INLINE int place_in(int row) { return (warp_index() * rows + row) * warp_threads + lane_index(); }

// A key's digit, and its place in the sorted tile, in one register.
struct Ranked {
	uint32_t both;

	LOCKSTEP_INLINE uint32_t digit() const { return both >> 16; }
	LOCKSTEP_INLINE uint32_t place() const { return uint16_t(both); }
};

// Gives each key its place in the sorted tile. The tile's first key with the thread's value goes to first_place.
template <class U> LOCKSTEP_INLINE void rank(Tile &tile, const DigitReader<U> &reader, const U (&keys)[rows], Ranked (&ranked)[rows], int64_t first_place) {
	uint16_t *counts = tile.of_warps[warp_index()];
	const uint32_t lower_lanes = (1u << lane_index()) - 1;
	reinterpret_cast<uint4 *>(counts)[lane_index()] = {};
	__syncwarp();
#pragma unroll
	for (int row = 0; row < rows; row++) {
		const uint32_t digit = reader.digit(keys[row]), peers = peers_of(digit);
		const uint32_t in_warp = counts[digit] + __popc(peers & lower_lanes);
		ranked[row] = {digit << 16 | in_warp};
		__syncwarp();
		if (peers >> lane_index() == 1) counts[digit] = in_warp + 1; // the last of them
		__syncwarp();
	}
	__syncthreads();

	const int value = threadIdx.x;
	uint32_t before[block_warps], total = 0;
#pragma unroll
	for (int warp = 0; warp < block_warps; warp++) before[warp] = total, total += tile.of_warps[warp][value];
	const uint32_t start = sum_below(total);
#pragma unroll
	for (int warp = 0; warp < block_warps; warp++) tile.of_warps[warp][value] = start + before[warp];
	tile.offsets[value] = first_place - start;
	__syncthreads();
#pragma unroll
	for (int row = 0; row < rows; row++) ranked[row].both += counts[ranked[row].digit()];
}

// The thread's place in a row of the sorted tile. Beyond the keys it is the last one's, which is then stored again, so that there is no branch.
LOCKSTEP_INLINE uint32_t sorted_place(int row, int count) { return min(row * block_threads + int(threadIdx.x), count - 1); }

// Values of one word pass through the tile, so that both their loads and their stores are of neighbours.
template <class V> LOCKSTEP_INLINE void move_words(Tile &tile, const int64_t (&targets)[rows], const Ranked (&ranked)[rows], int count, const void *src, void *dst) {
	V *sorted = reinterpret_cast<V *>(tile.sorted), loaded[rows];
#pragma unroll
	for (int row = 0; row < rows; row++) loaded[row] = static_cast<const V *>(src)[uint32_t(min(place_in(row), count - 1))];
	__syncthreads();
#pragma unroll
	for (int row = 0; row < rows; row++) sorted[ranked[row].place()] = loaded[row];
	__syncthreads();
#pragma unroll
	for (int row = 0; row < rows; row++) static_cast<V *>(dst)[targets[row]] = sorted[sorted_place(row, count)];
}

// Others are fetched from their old places, in parts of that type, with a thread for each part.
template <class Part> LOCKSTEP_INLINE void move_parts(const Tile &tile, int count, uint32_t bytes, const void *src, void *dst) {
	const uint32_t *origins = reinterpret_cast<const uint32_t *>(tile.sorted), parts = bytes / sizeof(Part);
	const uint32_t place_step = block_threads / parts, part_step = block_threads % parts;
#pragma unroll 1
	for (uint32_t place = threadIdx.x / parts, part = threadIdx.x % parts; place < count;) {
		const uint32_t old_place = origins[place] >> value_bits, digit = uint8_t(origins[place]);
		static_cast<Part *>(dst)[(tile.offsets[digit] + place) * parts + part] = static_cast<const Part *>(src)[int64_t(old_place) * parts + part];
		place += place_step, part += part_step;
		if (part >= parts) place++, part -= parts;
	}
}

// The tile is filled up with the greatest key. Those come last, and are passed over.
template <class U> LOCKSTEP_INLINE void move_tile(Range r, const sortArgs &a, Tile &tile) {
	if (!differs(a, a.Digit)) return;
	const DigitReader<U> reader(a);
	const uint32_t number = r.block_start() / block_threads, segment = number / uint32_t(a.SegmentKeys / tile_keys);
	const int64_t first = int64_t(number) * tile_keys;
	const int from = side_of(a), count = min(a.Count - first, int64_t(tile_keys));
	const uint32_t alignment = a.ValueBytes | uintptr_t(a.Values[0].data);
	const U *src = reinterpret_cast<const U *>(a.Keys[from].data) + first;
	U *sorted = reinterpret_cast<U *>(tile.sorted), *dst = reinterpret_cast<U *>(a.Keys[1 - from].data);
	U keys[rows];
	Ranked ranked[rows];
#pragma unroll
	for (int row = 0; row < rows; row++) keys[row] = place_in(row) < count ? src[place_in(row)] : reader.last();
	int64_t first_place = a.Earlier[int64_t(number) * values + threadIdx.x];
	first_place += a.Starts.size() > 0 ? a.Starts[segment * values + threadIdx.x] : start_of(a, segment);
	rank(tile, reader, keys, ranked, first_place);
#pragma unroll
	for (int row = 0; row < rows; row++) sorted[ranked[row].place()] = keys[row];
	__syncthreads();
	int64_t targets[rows];
#pragma unroll
	for (int row = 0; row < rows; row++) {
		const U bits = sorted[sorted_place(row, count)];
		targets[row] = tile.offsets[reader.digit(bits)] + sorted_place(row, count);
		dst[targets[row]] = bits;
	}

	const uint8_t *src_values = a.Values[from].data + first * a.ValueBytes;
	uint8_t *dst_values = a.Values[1 - from].data;
	if (a.ValueBytes == 4 && alignment % 4 == 0) move_words<uint32_t>(tile, targets, ranked, count, src_values, dst_values);
	else if (a.ValueBytes == 8 && alignment % 8 == 0) move_words<uint64_t>(tile, targets, ranked, count, src_values, dst_values);
	else if (a.ValueBytes > 0) {
		uint32_t *origins = reinterpret_cast<uint32_t *>(tile.sorted);
		__syncthreads();
#pragma unroll
		for (int row = 0; row < rows; row++) origins[ranked[row].place()] = place_in(row) << value_bits | ranked[row].digit();
		__syncthreads();
		if (alignment % 16 == 0) move_parts<uint4>(tile, count, a.ValueBytes, src_values, dst_values);
		else if (alignment % 4 == 0) move_parts<uint32_t>(tile, count, a.ValueBytes, src_values, dst_values);
		else move_parts<uint8_t>(tile, count, a.ValueBytes, src_values, dst_values);
	}
}

// Two blocks on a multiprocessor are quicker than three, since the cache has fewer sectors that are partly written.
LOCKSTEP_KERNEL_IN_REGISTERS(reduce_sort_move32, 128) {
	__shared__ alignas(16) Tile tile;
	move_tile<uint32_t>(r, a, tile);
}

LOCKSTEP_KERNEL_IN_REGISTERS(reduce_sort_move64, 128) {
	__shared__ alignas(16) Tile tile;
	move_tile<uint64_t>(r, a, tile);
}

template <class Part> LOCKSTEP_INLINE void copy_parts(uint8_t *dst, const uint8_t *src, int64_t bytes) {
	constexpr int together = 4; // loads in flight
	const int64_t parts = bytes / sizeof(Part);
#pragma unroll 1
	for (int64_t first = threadIdx.x; first < parts; first += together * block_threads) {
		Part loaded[together];
#pragma unroll
		for (int k = 0; k < together; k++) loaded[k] = reinterpret_cast<const Part *>(src)[min(first + k * block_threads, parts - 1)];
#pragma unroll
		for (int k = 0; k < together; k++) {
			if (first + k * block_threads < parts) reinterpret_cast<Part *>(dst)[first + k * block_threads] = loaded[k];
		}
	}
}

LOCKSTEP_KERNEL(reduce_sort_copy_back) {
	if (side_of(a) == 0) return;
	const Segment segment(r, a);
#pragma unroll 1
	for (int of_values = 0; of_values < 2; of_values++) {
		const Buffer<uint8_t> *sides = of_values ? a.Values : a.Keys;
		const int64_t size = of_values ? a.ValueBytes : a.KeyBytes, bytes = (segment.hi - segment.lo) * size;
		uint8_t *dst = sides[0].data + segment.lo * size;
		const uint8_t *src = sides[1].data + segment.lo * size;
		const uint32_t alignment = uintptr_t(dst) | bytes;
		if (alignment % 16 == 0) copy_parts<uint4>(dst, src, bytes);
		else if (alignment % 4 == 0) copy_parts<uint32_t>(dst, src, bytes);
		else copy_parts<uint8_t>(dst, src, bytes);
	}
}
