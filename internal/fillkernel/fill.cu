#include "fill_args.cuh"

LOCKSTEP_KERNEL(fill) {
	r.all_turns<4>([&](int, int place) {
		const int64_t i = r.start() + place;
		lockstep::store_words(a.Out.data + i, {a.Value, a.Value, a.Value, a.Value}, r.hi - i);
	});
}
