// Histograms of any numbers; see histogram.go. A block counts in shared memory, and then adds to the bins.
#include "histogram_args.cuh"
#include "binning.cuh"
#include "numbers.cuh"

// Five blocks of this fit in a multiprocessor of an H100.
constexpr uint32_t table_cells = 11 * 1024;

// Calls visit(slot) for each of this thread's values.
template <class F> LOCKSTEP_INLINE void each_slot(Range r, const histogramArgs &a, F visit) {
	const auto of_type = [&](auto zero) {
		using T = decltype(zero);
		using Seen = std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, double>;
		const Ends<T> ends{a.Bins};
		if (a.Bins.IsRound) {
			const RoundEnds bin_inside{a.Bins};
			return each_value<T>(r, a.X.Bytes, [&](T x) { visit(ends.quick_slot(x, bin_inside).number); });
		}
		const AnyEnds bin_inside{a.Bins};
		const auto quickly = [&](T x) {
			const Slot slot = ends.quick_slot(x, bin_inside);
			visit(slot.number);
			return slot.is_unsettled;
		};
		each_value<T>(r, a.X.Bytes, quickly, [&](T x) {
			if (ends.quick_slot(x, bin_inside).number == a.Bins.N + unsettled_slot) visit(slow_slot(a.Bins, Seen(x)));
		});
	};
	const bool is_signed = a.X.Class == class_signed;
	if (a.X.Class == class_float) return a.X.Size == 4 ? of_type(float()) : of_type(double());
	switch (a.X.Size) {
	case 1: return is_signed ? of_type(int8_t()) : of_type(uint8_t());
	case 2: return is_signed ? of_type(int16_t()) : of_type(uint16_t());
	case 4: return is_signed ? of_type(int32_t()) : of_type(uint32_t());
	default: return of_type(uint64_t());
	}
}

LOCKSTEP_INLINE void add_to_slot(const histogramArgs &a, uint32_t slot, uint32_t count) {
	if (count && slot != a.Bins.N + unsettled_slot) atomicAdd(for_atomics(slot < a.Bins.N ? &a.Counts[slot] : &a.Outside[slot - a.Bins.N]), count);
}

LOCKSTEP_INLINE void clear(uint32_t *table, uint32_t cells) {
	for (uint32_t cell = threadIdx.x; cell < cells; cell += block_threads) table[cell] = 0;
	__syncthreads();
}

// Every slot has a cell, or up to one for each lane if there is room, so that fewer atomics share a bank.
LOCKSTEP_INLINE void count_few(Range r, const histogramArgs &a, uint32_t *table, uint32_t slots) {
	uint32_t copies = warp_threads;
	while (slots * copies > table_cells) copies /= 2;
	clear(table, slots * copies);
	uint32_t *mine = table + lane_index() % copies;
	each_slot(r, a, [&](uint32_t slot) { atomicAdd(mine + slot * copies, 1); });
	__syncthreads();

	for (uint32_t slot = threadIdx.x; slot < slots; slot += block_threads) {
		uint32_t count = 0;
		for (uint32_t k = 0; k < copies; k++) count += table[slot * copies + ((slot + k) & copies - 1)];
		add_to_slot(a, slot, count);
	}
}

// The table is a cache, whose cells belong to the first slots that come. A busy slot
// is likely to be among those, which spares it a queue of atomics in global memory.
LOCKSTEP_INLINE void count_many(Range r, const histogramArgs &a, uint32_t *table) {
	constexpr uint32_t cached = table_cells / 2, vacant = 0;
	uint32_t *owners = table, *counts = table + cached; // an owner is its slot plus 1
	clear(table, table_cells);

	// A thread's run of values in one slot is counted at once.
	uint32_t run_slot = 0, run_length = 0;
	const auto end_run = [&] {
		if (run_length == 0) return;
		const uint32_t cell = run_slot % cached;
		const uint32_t owner = atomicCAS(&owners[cell], vacant, run_slot + 1);
		if (owner == vacant || owner == run_slot + 1) atomicAdd(&counts[cell], run_length);
		else add_to_slot(a, run_slot, run_length);
		run_length = 0;
	};
	each_slot(r, a, [&](uint32_t slot) {
		if (slot != run_slot) end_run();
		run_slot = slot;
		run_length++;
	});
	end_run();
	__syncthreads();

	for (uint32_t cell = threadIdx.x; cell < cached; cell += block_threads) add_to_slot(a, owners[cell] - 1, counts[cell]);
}

LOCKSTEP_KERNEL(reduce_histogram) {
	__shared__ uint32_t table[table_cells];
	const uint32_t slots = a.Bins.N + outside_slots;
	if (slots <= table_cells) count_few(r, a, table, slots);
	else count_many(r, a, table);
}
