// A limit on a kernel's registers, so that more of its blocks run at once.
#pragma once
#include <lockstep/kernel.cuh>

// LOCKSTEP_KERNEL, with at most so many registers for each thread. A multiprocessor has 256 for each thread of a block.
#define LOCKSTEP_KERNEL_IN_REGISTERS(name, registers) \
	extern "C" __global__ void __maxnreg__(registers) \
		LOCKSTEP_ENTRY_##name(const lockstep::Items<LOCKSTEP_ITEMS_##name> r, const __grid_constant__ LOCKSTEP_ARGS_##name a)
