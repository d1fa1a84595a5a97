// The part of the CUDA driver's binary interface that we use, so that no
// toolkit is needed to build. `make check-abi` compares it with cuda.h.
#pragma once
#include <stddef.h>
#include <stdint.h>

enum {
	LS_OUT_OF_MEMORY = 2,
	LS_NOT_INITIALIZED = 3,
	LS_SYSTEM_NOT_READY = 802,
	LS_SYSTEM_DRIVER_MISMATCH = 803,
	LS_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
	LS_UNKNOWN = 999,
	LS_STUB_LIBRARY = 34,
	LS_NO_DEVICE = 100,
	LS_NO_BINARY_FOR_GPU = 209,
	LS_INVALID_PTX = 218,
	LS_JIT_COMPILER_NOT_FOUND = 221,
	LS_UNSUPPORTED_PTX_VERSION = 222,
	LS_JIT_COMPILATION_DISABLED = 223,
	LS_NOT_SUPPORTED = 801,

	LS_ATTRIBUTE_MULTIPROCESSORS = 16,
	LS_ATTRIBUTE_WATCHDOG = 17,
	LS_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR = 39,
	LS_ATTRIBUTE_CAPABILITY_MAJOR = 75,
	LS_ATTRIBUTE_CAPABILITY_MINOR = 76,
	LS_JIT_ERROR_LOG = 5,
	LS_JIT_ERROR_LOG_SIZE = 6,
	LS_JIT_LINE_INFO = 13,
	LS_STREAM_NON_BLOCKING = 1,
	LS_HOST_REGISTER_DEVICE_MAP = 2,
	LS_FORMAT_FLOAT = 0x20,
	LS_MEMORY_HOST = 1,
	LS_MEMORY_ARRAY = 3,
	LS_NORMALIZED_COORDINATES = 2,
	LS_PORT_PROGRAMMATIC = 1,
	LS_DEPENDENCY_PROGRAMMATIC = 1,
};

// X(name, code) for the errors after which, by cuda.h, the context is of no more use.
#define LS_FATAL_ERRORS(X) \
	X(ILLEGAL_ADDRESS, 700) \
	X(LAUNCH_TIMEOUT, 702) \
	X(ASSERT, 710) \
	X(HARDWARE_STACK_ERROR, 714) \
	X(ILLEGAL_INSTRUCTION, 715) \
	X(MISALIGNED_ADDRESS, 716) \
	X(INVALID_ADDRESS_SPACE, 717) \
	X(INVALID_PC, 718) \
	X(LAUNCH_FAILED, 719) \
	X(MPS_CLIENT_TERMINATED, 810) \
	X(EXTERNAL_DEVICE, 911)
// Those that the cuda.h of CUDA 13 adds.
#define LS_FATAL_ERRORS_13(X) \
	X(CONTAINED, 226) \
	X(TENSOR_MEMORY_LEAK, 721)

typedef struct {
	size_t width, height;
	int format;
	unsigned channels;
} ls_array_desc;

typedef struct {
	size_t x, y;
	int memory_type;
	const void *host;
	uint64_t device;
	void *array;
	size_t pitch;
} ls_copy_end;

typedef struct {
	ls_copy_end src, dst;
	size_t width_bytes, height;
} ls_copy_2d;

typedef struct {
	int type; // 0 is an array
	union {
		void *array;
		int reserved[32];
	} res;
	unsigned flags;
} ls_resource_desc;

typedef struct {
	int address[3], filter;
	unsigned flags;
	int unused[21]; // mipmaps and the border colour, all zero
} ls_texture_desc;

typedef struct {
	void *function;
	unsigned grid[3], block[3], shared_bytes;
	void **parameters;
	void *unused[3]; // other ways to give the parameters and the function, all null
} ls_node_params;

typedef struct {
	unsigned char from_port, to_port, type, reserved[5];
} ls_edge;

// The parameters of cuGraphAddDependencies_v2, which drivers have only from CUDA 12.3.
#define LS_ADD_DEPENDENCIES (void *, void *const *, void *const *, const ls_edge *, size_t)

// X(name, symbol suffix, parameters). Every function returns a CUresult.
#define LS_DRIVER_CALLS(X) \
	X(cuInit, , (unsigned)) \
	X(cuDriverGetVersion, , (int *)) \
	X(cuGetErrorName, , (int, const char **)) \
	X(cuGetErrorString, , (int, const char **)) \
	X(cuDeviceGetCount, , (int *)) \
	X(cuDeviceGet, , (int *, int)) \
	X(cuDeviceGetName, , (char *, int, int)) \
	X(cuDeviceGetAttribute, , (int *, int, int)) \
	X(cuDeviceTotalMem, _v2, (size_t *, int)) \
	X(cuDevicePrimaryCtxRetain, , (void **, int)) \
	X(cuDevicePrimaryCtxRelease, _v2, (int)) \
	X(cuCtxGetCurrent, , (void **)) \
	X(cuCtxSetCurrent, , (void *)) \
	X(cuMemGetInfo, _v2, (size_t *, size_t *)) \
	X(cuMemAlloc, _v2, (uint64_t *, size_t)) \
	X(cuMemFree, _v2, (uint64_t)) \
	X(cuMemHostRegister, _v2, (void *, size_t, unsigned)) \
	X(cuMemHostGetDevicePointer, _v2, (uint64_t *, void *, unsigned)) \
	X(cuMemHostUnregister, , (void *)) \
	X(cuMemsetD8Async, , (uint64_t, unsigned char, size_t, void *)) \
	X(cuMemcpyHtoDAsync, _v2, (uint64_t, const void *, size_t, void *)) \
	X(cuMemcpyDtoHAsync, _v2, (void *, uint64_t, size_t, void *)) \
	X(cuMemcpyDtoDAsync, _v2, (uint64_t, uint64_t, size_t, void *)) \
	X(cuMemcpy2DAsync, _v2, (const ls_copy_2d *, void *)) \
	X(cuStreamCreate, , (void **, unsigned)) \
	X(cuStreamSynchronize, , (void *)) \
	X(cuStreamDestroy, _v2, (void *)) \
	X(cuModuleLoadDataEx, , (void **, const void *, unsigned, int *, void **)) \
	X(cuModuleGetFunction, , (void **, void *, const char *)) \
	X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , (int *, void *, int, size_t)) \
	X(cuModuleUnload, , (void *)) \
	X(cuLaunchKernel, , (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **)) \
	X(cuGraphCreate, , (void **, unsigned)) \
	X(cuGraphAddKernelNode, _v2, (void **, void *, void *const *, size_t, const ls_node_params *)) \
	X(cuGraphInstantiateWithFlags, , (void **, void *, unsigned long long)) \
	X(cuGraphExecKernelNodeSetParams, _v2, (void *, void *, const ls_node_params *)) \
	X(cuGraphLaunch, , (void *, void *)) \
	X(cuGraphExecDestroy, , (void *)) \
	X(cuGraphDestroy, , (void *)) \
	X(cuArrayCreate, _v2, (void **, const ls_array_desc *)) \
	X(cuArrayDestroy, , (void *)) \
	X(cuTexObjectCreate, , (uint64_t *, const ls_resource_desc *, const ls_texture_desc *, const void *)) \
	X(cuTexObjectDestroy, , (uint64_t))
