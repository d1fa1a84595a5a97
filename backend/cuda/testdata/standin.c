// A stand-in for libcuda whose memory is the host's and whose kernels do nothing.
//   STANDIN_FAIL="N CODE"  call number N since cuInit returns CODE
//   STANDIN_LOG=PATH       gets a line for each call: its name, the things it took (1) or gave back (-1), and its result
#include "../abi.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_int calls;
static _Thread_local int bound;

static int enter(const char *name, int taken, int needs_context) {
	const char *fail = getenv("STANDIN_FAIL"), *path = getenv("STANDIN_LOG");
	int at = -1, code = 0;
	if (fail) sscanf(fail, "%d %d", &at, &code);
	int result = calls++ == at ? code : needs_context && !bound ? 201 : 0;
	FILE *log = path ? fopen(path, "a") : NULL;
	if (log) {
		fprintf(log, "%s %d %d\n", name, result && taken > 0 ? 0 : taken, result);
		fclose(log);
	}
	return result;
}

#define DEFINE(name, symbol, taken, needs_context, parameters, body) \
	int symbol parameters { \
		int result = enter(#name, taken, needs_context); \
		if (!result) { body; } \
		return result; \
	}
#define EARLY(name, parameters, body) DEFINE(name, name, 0, 0, parameters, body)
#define V1(name, taken, parameters, body) DEFINE(name, name, taken, 1, parameters, body)
#define V2(name, taken, parameters, body) DEFINE(name, name##_v2, taken, 1, parameters, body)

int cuInit(unsigned flags) {
	calls = 0;
	return enter("cuInit", 0, 0);
}

int cuGetErrorName(int code, const char **name) {
	*name = code == LS_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "STANDIN_ERROR";
	return 0;
}

int cuGetErrorString(int code, const char **text) {
	*text = "the stand-in was told to fail";
	return 0;
}

EARLY(cuDriverGetVersion, (int *version), *version = 11080)
EARLY(cuDeviceGetCount, (int *count), *count = 1)
EARLY(cuDeviceGet, (int *device, int index), *device = index)
EARLY(cuDeviceGetName, (char *name, int size, int device), snprintf(name, size, "Stand-in"))
EARLY(cuDeviceGetAttribute, (int *value, int attribute, int device), *value = 2)
EARLY(cuCtxSetCurrent, (void *context), bound = context == &calls)
DEFINE(cuDeviceTotalMem, cuDeviceTotalMem_v2, 0, 0, (size_t *bytes, int device), *bytes = 1 << 30)
DEFINE(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 1, 0, (void **context, int device), *context = &calls)
DEFINE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, -1, 0, (int device), )
V2(cuMemGetInfo, 0, (size_t *left, size_t *total), *left = *total = 1 << 30)
V2(cuMemAlloc, 1, (void **address, size_t bytes), *address = malloc(bytes))
V2(cuMemFree, -1, (void *address), free(address))
V2(cuMemHostRegister, 1, (void *host, size_t bytes, unsigned flags), )
V1(cuMemHostUnregister, -1, (void *host), )
V1(cuMemsetD8Async, 0, (void *dst, unsigned char value, size_t bytes, void *stream), memset(dst, value, bytes))
V2(cuMemcpyHtoDAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpyDtoHAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpyDtoDAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpy2DAsync, 0, (void *copy, void *stream), )
V1(cuStreamCreate, 1, (uintptr_t *stream, unsigned flags), *stream = 1)
V1(cuStreamSynchronize, 0, (void *stream), )
V2(cuStreamDestroy, -1, (void *stream), )
V1(cuModuleLoadDataEx, 1, (uintptr_t *module, void *ptx, unsigned n, int *options, void **values), *module = 2)
V1(cuModuleGetFunction, 0, (uintptr_t *function, void *module, const char *entry), *function = 3)
V1(cuModuleUnload, -1, (void *module), )
V1(cuLaunchKernel, 0, (void *function), )
V2(cuArrayCreate, 1, (uintptr_t *array, void *shape), *array = 4)
V1(cuArrayDestroy, -1, (void *array), )
V1(cuTexObjectCreate, 1, (uint64_t *texture), *texture = 5)
V1(cuTexObjectDestroy, -1, (uint64_t texture), )
