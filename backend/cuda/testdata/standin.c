// A stand-in for libcuda whose memory is the host's and whose kernels do nothing.
//   STANDIN_FAIL="N CODE"  call number N since cuInit returns CODE; if that poisons a context, so do all that use it later
//   STANDIN_LOG=PATH       gets a line for each call: its name, the things it took (1) or gave back (-1), and its result
//   STANDIN_LAUNCHES=PATH  gets a line for each launch: its entry, grid, block, shared bytes, items, and arguments in hex
//   STANDIN_LAUNCH_MS      how long a launch takes
//   STANDIN_VERSION        the CUDA version, by default 12040
//   STANDIN_CAPABILITY     the major compute capability, by default 9
#include "../abi.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Kernels reach pinned memory this far above the host's address, as on a GPU that cannot use that one.
#define MAPPED ((uintptr_t)1 << 62)

static atomic_int calls, poison;
static _Thread_local int bound;
static char callers_context;

static int setting(const char *name, int otherwise) {
	const char *value = getenv(name);
	return value && *value ? atoi(value) : otherwise;
}

// The numbers are spelled out, to hold abi.h to them.
static int poisons(int code) { return code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719); }

static int attribute_of_card(int attribute) {
	switch (attribute) {
	case 16: return 2;    // multiprocessors
	case 17: return setting("STANDIN_WATCHDOG", 0);
	case 39: return 2048; // threads of each
	case 75: return setting("STANDIN_CAPABILITY", 9);
	}
	return 0;
}

// A function is its entry in the text of its module. As in the driver, that says how many bytes of arguments are read.
static const char *find_entry(const char *ptx, const char *entry) {
	char heading[300];
	snprintf(heading, sizeof heading, ".entry %s(", entry);
	return strstr(ptx, heading);
}

static int argument_bytes(const char *function) { return atoi(strstr(function, "_param_1[") + strlen("_param_1[")); }

static void launch(const char *function, const unsigned sizes[7], void **parameters) {
	const char *path = getenv("STANDIN_LAUNCHES");
	FILE *log = path ? fopen(path, "a") : NULL;
	if (log) {
		char entry[256];
		const int bytes = argument_bytes(function);
		sscanf(function, ".entry %255[^(]", entry);
		fprintf(log, "%s", entry);
		for (int i = 0; i < 7; i++) fprintf(log, " %u", sizes[i]);
		const long long *items = parameters[0];
		fprintf(log, " %lld %lld ", items[0], items[1]);
		for (int i = 0; i < bytes; i++) fprintf(log, "%02x", ((const unsigned char *)parameters[1])[i]);
		fprintf(log, "\n");
		fclose(log);
	}
	const int milliseconds = setting("STANDIN_LAUNCH_MS", 0);
	if (milliseconds) usleep(1000 * milliseconds);
}

// A graph, and an executable one, is the launches of its nodes. A node is its place among them, from 1.
typedef struct {
	int count, edges;
	struct node {
		const char *function;
		unsigned sizes[7];
		long long items[2];
		unsigned char args[4096];
	} nodes[32];
} graph;

static void set_node(graph *g, uintptr_t place, const ls_node_params *params) {
	struct node *node = &g->nodes[place - 1];
	node->function = params->function;
	memcpy(node->sizes, params->grid, sizeof node->sizes);
	memcpy(node->items, params->parameters[0], sizeof node->items);
	memcpy(node->args, params->parameters[1], argument_bytes(node->function));
}

// It takes only a chain, and an edge that lets a node start early only if its kernel waits.
static int add_edge(graph *g, uintptr_t from, uintptr_t to, const ls_edge *edge) {
	const int is_early = edge && edge->from_port == 1 && edge->type == 1;
	g->edges++;
	return from != (uintptr_t)g->edges || to != from + 1 || (is_early && !strstr(g->nodes[to - 1].function, "griddepcontrol.wait;"));
}

static int add_node(uintptr_t *place, graph *g, const uintptr_t *before, size_t count, const ls_node_params *params) {
	set_node(g, *place = ++g->count, params);
	return count > 0 && add_edge(g, *before, *place, NULL);
}

static void launch_graph(graph *g) {
	for (struct node *node = g->nodes; node < g->nodes + g->count; node++) launch(node->function, node->sizes, (void *[]){node->items, node->args});
}

static int enter(const char *name, int taken, int needs_context) {
	const char *fail = getenv("STANDIN_FAIL"), *path = getenv("STANDIN_LOG");
	int at = -1, code = 0;
	if (fail) sscanf(fail, "%d %d", &at, &code);
	int result = calls++ == at ? code : needs_context && !bound ? 201 : needs_context ? poison : 0;
	if (poisons(result)) poison = result;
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
	calls = poison = 0;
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

// Giving the caller's context back is not counted, and cannot fail.
int cuCtxSetCurrent(void *context) {
	int result = context == &callers_context ? 0 : enter("cuCtxSetCurrent", 0, 0);
	if (!result) bound = context == &calls;
	return result;
}

EARLY(cuDriverGetVersion, (int *version), *version = setting("STANDIN_VERSION", 12040))
EARLY(cuDeviceGetCount, (int *count), *count = 1)
EARLY(cuDeviceGet, (int *device, int index), *device = index)
EARLY(cuDeviceGetName, (char *name, int size, int device), snprintf(name, size, "Stand-in"))
EARLY(cuDeviceGetAttribute, (int *value, int attribute, int device), *value = attribute_of_card(attribute))
EARLY(cuCtxGetCurrent, (void **context), *context = &callers_context; if (bound) result = 201) // ours was left bound
DEFINE(cuDeviceTotalMem, cuDeviceTotalMem_v2, 0, 0, (size_t *bytes, int device), *bytes = 1 << 30)
DEFINE(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 1, 0, (void **context, int device), *context = &calls)
DEFINE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, -1, 0, (int device), )
V2(cuMemGetInfo, 0, (size_t *left, size_t *total), *left = *total = 1 << 30)
V2(cuMemAlloc, 1, (void **address, size_t bytes), *address = malloc(bytes))
V2(cuMemFree, -1, (void *address), free(address))
V2(cuMemHostRegister, 1, (void *host, size_t bytes, unsigned flags), )
V2(cuMemHostGetDevicePointer, 0, (uintptr_t *address, void *host, unsigned flags), *address = (uintptr_t)host + MAPPED)
V1(cuMemHostUnregister, -1, (void *host), )
V1(cuMemsetD8Async, 0, (void *dst, unsigned char value, size_t bytes, void *stream), memset(dst, value, bytes))
V2(cuMemcpyHtoDAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpyDtoHAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpyDtoDAsync, 0, (void *dst, void *src, size_t bytes, void *stream), memcpy(dst, src, bytes))
V2(cuMemcpy2DAsync, 0, (void *copy, void *stream), )
V1(cuStreamCreate, 1, (uintptr_t *stream, unsigned flags), *stream = 1)
V1(cuStreamSynchronize, 0, (void *stream), )
V2(cuStreamDestroy, -1, (void *stream), )
V1(cuModuleLoadDataEx, 1, (char **module, void *ptx, unsigned n, int *options, void **values), *module = strdup(ptx))
V1(cuModuleGetFunction, 0, (const char **function, void *module, const char *entry), *function = find_entry(module, entry))
V1(cuOccupancyMaxActiveBlocksPerMultiprocessor, 0, (int *blocks), *blocks = 3)
V1(cuModuleUnload, -1, (void *module), free(module))
V1(cuLaunchKernel, 0, (void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, void *stream, void **parameters),
   launch(function, ((unsigned[]){gx, gy, gz, bx, by, bz, shared}), parameters))
V1(cuGraphCreate, 1, (graph **g, unsigned flags), *g = calloc(1, sizeof(graph)))
V2(cuGraphAddKernelNode, 0, (uintptr_t *place, graph *g, uintptr_t *before, size_t count, ls_node_params *params), result = add_node(place, g, before, count, params))
V1(cuGraphAddDependencies_v2, 0, (graph *g, uintptr_t *from, uintptr_t *to, ls_edge *edge, size_t count), result = add_edge(g, *from, *to, edge))
V1(cuGraphInstantiateWithFlags, 1, (graph **executable, graph *g, unsigned long long flags), *executable = memcpy(malloc(sizeof *g), g, sizeof *g); result = g->edges != g->count - 1)
V2(cuGraphExecKernelNodeSetParams, 0, (graph *executable, uintptr_t place, ls_node_params *params), set_node(executable, place, params))
V1(cuGraphLaunch, 0, (graph *executable, void *stream), launch_graph(executable))
V1(cuGraphExecDestroy, -1, (graph *executable), free(executable))
V1(cuGraphDestroy, -1, (graph *g), free(g))
V2(cuArrayCreate, 1, (uintptr_t *array, void *shape), *array = 4)
V1(cuArrayDestroy, -1, (void *array), )
V1(cuTexObjectCreate, 1, (uint64_t *texture), *texture = 5)
V1(cuTexObjectDestroy, -1, (uint64_t texture), )
