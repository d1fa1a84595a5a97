//go:build cgo && linux

#include "shim.h"

#include <dlfcn.h>
#include <stdio.h>

#define CALL(name, ...) ((ls_status){g->name(__VA_ARGS__), #name})
#define TRY(name, ...) \
	do { \
		ls_status tried = CALL(name, __VA_ARGS__); \
		if (tried.code) return tried; \
	} while (0)

// The thread may be that of a C or Python program with a context of its own, which it gets back.
typedef struct {
	ls_gpu *g;
	void *callers_context;
} binding;

static void unbind(binding *b) {
	if (b->callers_context != b->g->context) b->g->cuCtxSetCurrent(b->callers_context);
}

// Binds our context until the function returns.
#define BIND() \
	void *callers_context; \
	TRY(cuCtxGetCurrent, &callers_context); \
	TRY(cuCtxSetCurrent, g->context); \
	__attribute__((cleanup(unbind), unused)) binding bound = {g, callers_context}

int ls_is_fatal(int code) {
#define LS_OR_IS(name, fatal) || code == fatal
	return 0 LS_FATAL_ERRORS(LS_OR_IS) LS_FATAL_ERRORS_13(LS_OR_IS);
}

// The library is never unloaded: the driver keeps threads of its own.
int ls_load(ls_gpu *g, const char *library, char *reason, size_t size) {
	void *handle = dlopen(library, RTLD_NOW);
	if (!handle) {
		snprintf(reason, size, "%s", dlerror());
		return LS_NO_LIBRARY;
	}
#define LS_RESOLVE(name, suffix, parameters) \
	if (!(g->name = (int(*) parameters)dlsym(handle, #name #suffix))) { \
		snprintf(reason, size, "%s", #name #suffix); \
		return LS_MISSING_FUNCTION; \
	}
	LS_DRIVER_CALLS(LS_RESOLVE)
	g->cuGraphAddDependencies_v2 = (int(*) LS_ADD_DEPENDENCIES)dlsym(handle, "cuGraphAddDependencies_v2");
	return LS_LOADED;
}

void ls_explain(ls_gpu *g, int code, const char **name, const char **text) {
	if (g->cuGetErrorName(code, name)) *name = "unknown error";
	if (g->cuGetErrorString(code, text)) *text = "the driver has no text for it";
}

// finish waits even if queueing failed: part of the work may have started.
static ls_status finish(ls_gpu *g, ls_handle stream, ls_status queued) {
	ls_status waited = CALL(cuStreamSynchronize, (void *)stream);
	return queued.code ? queued : waited;
}

ls_status ls_init(ls_gpu *g, int *version, int *count) {
	TRY(cuInit, 0);
	TRY(cuDriverGetVersion, version);
	return CALL(cuDeviceGetCount, count);
}

ls_status ls_describe(ls_gpu *g, int index, ls_info *info) {
	int device;
	TRY(cuDeviceGet, &device, index);
	TRY(cuDeviceGetName, info->name, sizeof info->name - 1, device);
	TRY(cuDeviceGetAttribute, &info->multiprocessors, LS_ATTRIBUTE_MULTIPROCESSORS, device);
	TRY(cuDeviceGetAttribute, &info->threads_per_multiprocessor, LS_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR, device);
	TRY(cuDeviceGetAttribute, &info->has_watchdog, LS_ATTRIBUTE_WATCHDOG, device);
	TRY(cuDeviceGetAttribute, &info->major, LS_ATTRIBUTE_CAPABILITY_MAJOR, device);
	TRY(cuDeviceGetAttribute, &info->minor, LS_ATTRIBUTE_CAPABILITY_MINOR, device);
	return CALL(cuDeviceTotalMem, &info->memory, device);
}

ls_status ls_retain(ls_gpu *g, int index) {
	TRY(cuDeviceGet, &g->device, index);
	return CALL(cuDevicePrimaryCtxRetain, &g->context, g->device);
}

ls_status ls_release(ls_gpu *g) { return CALL(cuDevicePrimaryCtxRelease, g->device); }

ls_status ls_free_memory(ls_gpu *g, size_t *bytes) {
	size_t total;
	BIND();
	return CALL(cuMemGetInfo, bytes, &total);
}

ls_status ls_stream_create(ls_gpu *g, ls_handle *stream) {
	BIND();
	return CALL(cuStreamCreate, (void **)stream, LS_STREAM_NON_BLOCKING);
}

ls_status ls_stream_destroy(ls_gpu *g, ls_handle stream) {
	BIND();
	return CALL(cuStreamDestroy, (void *)stream);
}

ls_status ls_alloc(ls_gpu *g, ls_handle stream, size_t bytes, uint64_t *address) {
	BIND();
	TRY(cuMemAlloc, address, bytes);
	ls_status status = finish(g, stream, CALL(cuMemsetD8Async, *address, 0, bytes, (void *)stream));
	if (status.code) g->cuMemFree(*address);
	return status;
}

ls_status ls_free(ls_gpu *g, uint64_t address) {
	BIND();
	return CALL(cuMemFree, address);
}

// Only some GPUs reach registered memory by the host's own address, so the driver is asked for theirs.
ls_status ls_pin(ls_gpu *g, void *host, size_t bytes, uint64_t *address) {
	BIND();
	TRY(cuMemHostRegister, host, bytes, LS_HOST_REGISTER_DEVICE_MAP);
	ls_status status = CALL(cuMemHostGetDevicePointer, address, host, 0);
	if (status.code) g->cuMemHostUnregister(host);
	return status;
}

ls_status ls_unpin(ls_gpu *g, void *host) {
	BIND();
	return CALL(cuMemHostUnregister, host);
}

ls_status ls_upload(ls_gpu *g, ls_handle stream, uint64_t dst, const void *src, size_t bytes) {
	BIND();
	return finish(g, stream, CALL(cuMemcpyHtoDAsync, dst, src, bytes, (void *)stream));
}

ls_status ls_download(ls_gpu *g, ls_handle stream, void *dst, uint64_t src, size_t bytes) {
	BIND();
	return finish(g, stream, CALL(cuMemcpyDtoHAsync, dst, src, bytes, (void *)stream));
}

ls_status ls_copy(ls_gpu *g, ls_handle stream, uint64_t dst, uint64_t src, size_t bytes) {
	BIND();
	return finish(g, stream, CALL(cuMemcpyDtoDAsync, dst, src, bytes, (void *)stream));
}

ls_status ls_module_load(ls_gpu *g, const char *ptx, int line_info, char *log, size_t size, ls_handle *module) {
	int options[] = {LS_JIT_ERROR_LOG, LS_JIT_ERROR_LOG_SIZE, LS_JIT_LINE_INFO};
	void *values[] = {log, (void *)size, (void *)(intptr_t)line_info};
	BIND();
	return CALL(cuModuleLoadDataEx, (void **)module, ptx, 3, options, values);
}

ls_status ls_module_unload(ls_gpu *g, ls_handle module) {
	BIND();
	return CALL(cuModuleUnload, (void *)module);
}

ls_status ls_function(ls_gpu *g, ls_handle module, const char *entry, ls_handle *function) {
	BIND();
	return CALL(cuModuleGetFunction, (void **)function, (void *)module, entry);
}

ls_status ls_resident_blocks(ls_gpu *g, ls_handle function, int threads, int *per_multiprocessor) {
	BIND();
	return CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, per_multiprocessor, (void *)function, threads, 0);
}

ls_status ls_launch(ls_gpu *g, ls_handle stream, ls_handle function, unsigned blocks, unsigned threads, int64_t lo, int64_t hi, void *args) {
	int64_t range[] = {lo, hi};
	void *parameters[] = {range, args};
	BIND();
	return finish(g, stream, CALL(cuLaunchKernel, (void *)function, blocks, 1, 1, threads, 1, 1, 0, (void *)stream, parameters, NULL));
}

// The driver copies as many parameters as a function has, within the call that is given them.
#define PARAMETERS(launch, args) ((void *[]){(launch).items, (char *)(args) + (launch).args_at, (launch).gate})
#define NODE_PARAMS(launch, args) \
	(&(ls_node_params){(void *)(launch).function, {(launch).blocks, 1, 1}, {(launch).threads, 1, 1}, 0, PARAMETERS(launch, args)})

ls_status ls_launch_each(ls_gpu *g, ls_handle stream, ls_queued *launches, int n, void *args) {
	BIND();
	for (int i = 0; i < n; i++) {
		TRY(cuLaunchKernel, (void *)launches[i].function, launches[i].blocks, 1, 1, launches[i].threads, 1, 1, 0, (void *)stream, PARAMETERS(launches[i], args), NULL);
	}
	return (ls_status){0};
}

// Adds a node that depends on the one before, unless that is null.
static ls_status add_node(ls_gpu *g, void *graph, void **before, void **node, ls_queued *launch, void *args) {
	if (!before || !launch->starts_early) return CALL(cuGraphAddKernelNode, node, graph, before, before != NULL, NODE_PARAMS(*launch, args));
	TRY(cuGraphAddKernelNode, node, graph, NULL, 0, NODE_PARAMS(*launch, args));
	const ls_edge edge = {.from_port = LS_PORT_PROGRAMMATIC, .type = LS_DEPENDENCY_PROGRAMMATIC};
	return CALL(cuGraphAddDependencies_v2, graph, before, node, &edge, 1);
}

ls_status ls_graph_build(ls_gpu *g, ls_queued *launches, int n, void *args, ls_graph *built, ls_handle *nodes) {
	BIND();
	TRY(cuGraphCreate, (void **)&built->graph, 0);
	ls_status status = {0};
	for (int i = 0; i < n && !status.code; i++) {
		status = add_node(g, (void *)built->graph, i > 0 ? (void **)&nodes[i - 1] : NULL, (void **)&nodes[i], &launches[i], args);
	}
	if (!status.code) status = CALL(cuGraphInstantiateWithFlags, (void **)&built->executable, (void *)built->graph, 0);
	if (status.code) g->cuGraphDestroy((void *)built->graph);
	return status;
}

// By cuda.h, new parameters do not affect the launches of the graph that are still running.
ls_status ls_graph_launch(ls_gpu *g, ls_handle stream, ls_graph graph, const ls_handle *nodes, ls_queued *launches, int n, void *args) {
	BIND();
	for (int i = 0; i < n; i++) {
		TRY(cuGraphExecKernelNodeSetParams, (void *)graph.executable, (void *)nodes[i], NODE_PARAMS(launches[i], args));
	}
	return CALL(cuGraphLaunch, (void *)graph.executable, (void *)stream);
}

ls_status ls_graph_destroy(ls_gpu *g, ls_graph graph) {
	BIND();
	ls_status first = CALL(cuGraphExecDestroy, (void *)graph.executable);
	ls_status second = CALL(cuGraphDestroy, (void *)graph.graph);
	return first.code ? first : second;
}

ls_status ls_stream_wait(ls_gpu *g, ls_handle stream) {
	BIND();
	return CALL(cuStreamSynchronize, (void *)stream);
}

ls_status ls_texture_create(ls_gpu *g, ls_handle stream, ls_array_desc shape, const void *texels, ls_texture_desc sampler, ls_handle *array, uint64_t *texture) {
	BIND();
	TRY(cuArrayCreate, (void **)array, &shape);
	size_t row = shape.width * shape.channels * sizeof(float);
	ls_copy_2d copy = {
		.src = {.memory_type = LS_MEMORY_HOST, .host = texels, .pitch = row},
		.dst = {.memory_type = LS_MEMORY_ARRAY, .array = (void *)*array},
		.width_bytes = row,
		.height = shape.height,
	};
	ls_resource_desc resource = {.res.reserved = {0}};
	resource.res.array = (void *)*array;
	ls_status status = finish(g, stream, CALL(cuMemcpy2DAsync, &copy, (void *)stream));
	if (!status.code) status = CALL(cuTexObjectCreate, texture, &resource, &sampler, NULL);
	if (status.code) g->cuArrayDestroy((void *)*array);
	return status;
}

ls_status ls_texture_destroy(ls_gpu *g, ls_handle array, uint64_t texture) {
	BIND();
	ls_status first = CALL(cuTexObjectDestroy, texture);
	ls_status second = CALL(cuArrayDestroy, (void *)array);
	return first.code ? first : second;
}
