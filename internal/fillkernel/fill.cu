#include "fill_args.cuh"

LOCKSTEP_KERNEL(fill) {
	int64_t i = r.block_start(4) + 4 * threadIdx.x;
	lockstep::store_words(a.Out.data + i, {a.Value, a.Value, a.Value, a.Value}, r.hi - i);
}
