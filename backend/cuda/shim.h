// Each function binds the context for one cgo call, since a goroutine may change threads between calls.
// All but those that take a batch of launches also finish their work within it.
#pragma once
#include "abi.h"

#include <stdbool.h>

#define LS_MEMBER(name, suffix, parameters) int(*name) parameters;
typedef struct {
	LS_DRIVER_CALLS(LS_MEMBER)
	int(*cuGraphAddDependencies_v2) LS_ADD_DEPENDENCIES; // or null
	void *context;
	int device;
} ls_gpu;

typedef struct {
	int code;
	const char *call;
} ls_status;

typedef struct {
	char name[256];
	int multiprocessors, threads_per_multiprocessor, has_watchdog;
	int major, minor; // the compute capability
	size_t memory;
} ls_info;

// Driver objects cross into Go as integers: they need not be valid pointers.
typedef uintptr_t ls_handle;

// One launch of a batch. Only a kernel that has a gate reads that.
typedef struct {
	ls_handle function;
	bool starts_early; // in a graph
	unsigned blocks, threads;
	int64_t items[2];
	size_t args_at; // among the arguments of the batch
	uint64_t gate[3];
} ls_queued;

// A graph is kept after it has been instantiated, since its nodes name those of the executable.
typedef struct {
	ls_handle graph, executable;
} ls_graph;

enum { LS_LOADED, LS_NO_LIBRARY, LS_MISSING_FUNCTION };

int ls_is_fatal(int code);
int ls_load(ls_gpu *g, const char *library, char *reason, size_t size);
void ls_explain(ls_gpu *g, int code, const char **name, const char **text);
ls_status ls_init(ls_gpu *g, int *version, int *count);
ls_status ls_describe(ls_gpu *g, int index, ls_info *info);
ls_status ls_retain(ls_gpu *g, int index);
ls_status ls_release(ls_gpu *g);
ls_status ls_free_memory(ls_gpu *g, size_t *bytes);
ls_status ls_stream_create(ls_gpu *g, ls_handle *stream);
ls_status ls_stream_destroy(ls_gpu *g, ls_handle stream);
ls_status ls_alloc(ls_gpu *g, ls_handle stream, size_t bytes, uint64_t *address);
ls_status ls_free(ls_gpu *g, uint64_t address);
ls_status ls_pin(ls_gpu *g, void *host, size_t bytes, uint64_t *address);
ls_status ls_unpin(ls_gpu *g, void *host);
ls_status ls_upload(ls_gpu *g, ls_handle stream, uint64_t dst, const void *src, size_t bytes);
ls_status ls_download(ls_gpu *g, ls_handle stream, void *dst, uint64_t src, size_t bytes);
ls_status ls_copy(ls_gpu *g, ls_handle stream, uint64_t dst, uint64_t src, size_t bytes);
ls_status ls_module_load(ls_gpu *g, const char *ptx, int line_info, char *log, size_t size, ls_handle *module);
ls_status ls_module_unload(ls_gpu *g, ls_handle module);
ls_status ls_function(ls_gpu *g, ls_handle module, const char *entry, ls_handle *function);
ls_status ls_resident_blocks(ls_gpu *g, ls_handle function, int threads, int *per_multiprocessor);
ls_status ls_launch(ls_gpu *g, ls_handle stream, ls_handle function, unsigned blocks, unsigned threads, int64_t lo, int64_t hi, void *args);
ls_status ls_launch_each(ls_gpu *g, ls_handle stream, ls_queued *launches, int n, void *args);
ls_status ls_graph_build(ls_gpu *g, ls_queued *launches, int n, void *args, ls_graph *built, ls_handle *nodes);
ls_status ls_graph_launch(ls_gpu *g, ls_handle stream, ls_graph graph, const ls_handle *nodes, ls_queued *launches, int n, void *args);
ls_status ls_graph_destroy(ls_gpu *g, ls_graph graph);
ls_status ls_stream_wait(ls_gpu *g, ls_handle stream);
ls_status ls_texture_create(ls_gpu *g, ls_handle stream, ls_array_desc shape, const void *texels, ls_texture_desc sampler, ls_handle *array, uint64_t *texture);
ls_status ls_texture_destroy(ls_gpu *g, ls_handle array, uint64_t texture);
