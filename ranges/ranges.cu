// Kernels that write the views of ranges.cuh into buffers; see kernels.go.
#include "ranges_args.cuh"
#include <lockstep/ranges.cuh>
#include <utility>

using namespace lockstep;
using namespace lockstep::ranges;

// Writes this block's words from `view`, whose element `from` is the first of them.
// All loads come before any store, to keep them in flight together.
template <int n, class V> LOCKSTEP_INLINE void write(Items<n> r, Buffer<uint32_t> out, const V &view, int64_t from) {
	const int items = r.count();
	uint32_t words[n], *to = out.data + r.start();
	r.all_turns([&](int turn, int place) {
		if (place < items) words[turn] = view[from + place];
	});
	r.all_turns([&](int turn, int place) {
		if (place < items) to[place] = words[turn];
	});
}
template <int n, class V> LOCKSTEP_INLINE void write(Items<n> r, Buffer<uint32_t> out, const V &view) { write(r, out, view, r.start()); }

LOCKSTEP_KERNEL(range_static_join) { write(r, a.Out, static_join(a.Members[0], a.Members[1], a.Members[2], a.Members[3])); }

LOCKSTEP_KERNEL(range_join) {
	const auto view = join(Buffer<const Buffer<uint32_t>>{a.Members, a.Count});
	const auto at = view.locate(r.start());
	const Buffer<uint32_t> member = a.Members[at.first];
	if (at.second + r.count() <= member.size()) write(r, a.Out, member, at.second); // no search for each word
	else write(r, a.Out, view);
}

LOCKSTEP_INLINE void flatten(uint32_t *to, uint32_t last) { *to = last; }
template <class Rest> LOCKSTEP_INLINE void flatten(uint32_t *to, Pair<uint32_t, Rest> tuple) {
	*to = tuple.first;
	flatten(to + 1, tuple.second);
}

// A thread finds its first tuple by division, and then adds a block's width as a number in mixed radix.
// The tuples pass through shared memory, so that a warp's stores are contiguous.
template <int n, size_t... j> LOCKSTEP_INLINE void product(Items<n> r, const productArgs &a, uint32_t *tile, std::index_sequence<j...>) {
	constexpr int width = sizeof...(j);
	const auto view = cartesian_product(iota(a.Factors[j].Lo, a.Factors[j].Hi)...);
	const int lane = lane_index(), first = threadIdx.x - lane;
	uint32_t tuple[width], stride[width];
	flatten(tuple, view[min(r.start() + threadIdx.x, r.hi - 1)]);
	flatten(stride, view[block_threads]);

	uint32_t *out = a.Out.data + (r.start() + first) * width;
	int words = (r.count() - first) * width;
	r.all_turns([&](int, int) {
		uint32_t carry = 0;
#pragma unroll
		for (int f = width - 1; f >= 0; f--) {
			tile[lane * width + f] = tuple[f];
			const uint32_t step = stride[f] - a.Factors[f].Lo + carry, room = a.Factors[f].Hi - tuple[f];
			carry = step >= room;
			tuple[f] = carry ? a.Factors[f].Lo + (step - room) : tuple[f] + step;
		}
		__syncwarp();
#pragma unroll
		for (int i = lane; i < lane + width * warp_threads; i += warp_threads) {
			if (i < words) out[i] = tile[i];
		}
		__syncwarp();
		out += block_threads * width;
		words -= block_threads * width;
	});
}

LOCKSTEP_KERNEL(range_product) {
	__shared__ uint32_t tiles[block_warps][6 * warp_threads];
	uint32_t *tile = tiles[warp_index()];
	switch (a.Count) {
	case 1: return product(r, a, tile, std::make_index_sequence<1>());
	case 2: return product(r, a, tile, std::make_index_sequence<2>());
	case 3: return product(r, a, tile, std::make_index_sequence<3>());
	case 4: return product(r, a, tile, std::make_index_sequence<4>());
	case 5: return product(r, a, tile, std::make_index_sequence<5>());
	default: return product(r, a, tile, std::make_index_sequence<6>());
	}
}

// The positions, in words, of a buffer's records, as a range.
struct Records {
	uint32_t words;
	LOCKSTEP_INLINE int64_t operator[](int64_t i) const { return i * words; }
};

// Moves the records a Piece at a time, with a thread's loads in flight together.
template <class Piece, int n, class V> LOCKSTEP_INLINE void write_pieces(Items<n> r, const pickArgs &a, const V &view) {
	constexpr int width = sizeof(Piece) / 4, together = width == 1 ? 4 : 2;
	const int64_t start = r.start(), first_record = uint64_t(start) / a.Words;
	const uint32_t first_word = start - first_record * a.Words, items = r.count();
#pragma unroll 1
	for (uint32_t base = threadIdx.x * width; base < items; base += together * width * block_threads) {
		Piece pieces[together];
		bool valid[together];
#pragma unroll
		for (uint32_t k = 0, i = base; k < together; k++, i += width * block_threads) {
			valid[k] = i < items;
			if (!valid[k]) continue;
			const int64_t record = first_record + (first_word + i) / a.Words;
			const uint32_t word = (first_word + i) % a.Words;
			const auto element = view[record];
			valid[k] = element.value < a.In.size();
			if (!valid[k]) {
				atomicMax(reinterpret_cast<unsigned long long *>(a.Fault.data), ~uint64_t(record));
				continue;
			}
			pieces[k] = __ldg(reinterpret_cast<const Piece *>(a.In.data + element.value + word));
			if (word == 0 && a.OutIndex.size() > 0) a.OutIndex[record] = element.index;
		}
#pragma unroll
		for (uint32_t k = 0, i = base; k < together; k++, i += width * block_threads) {
			if (valid[k]) *reinterpret_cast<Piece *>(a.Out.data + start + i) = pieces[k];
		}
	}
}

LOCKSTEP_KERNEL(range_pick) {
	const auto view = pick(Records{a.Words}, a.Indices);
	if (a.Words % 4 == 0 && (uintptr_t(a.In.data) | uintptr_t(a.Out.data)) % 16 == 0) write_pieces<uint4>(r, a, view);
	else write_pieces<uint32_t>(r, a, view);
}
