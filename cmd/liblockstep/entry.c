//go:build cgo

// The functions of lockstep.h. Each readies the thread for Go, and calls its namesake there.
#include "_cgo_export.h"

#include <fenv.h>
#include <string.h>

const char *lockstep_version(void) { return LOCKSTEP_VERSION; }

// A child has none of Go's threads, so a call into Go could wait for ever.
static int refuse_child(void) {
	char *message = thread_message();
	if (!message) return LOCKSTEP_FORKED;
	strcpy(message, "this process was forked after lockstep was loaded, and lockstep does not survive that: "
	                "fork before it is loaded, or start a new program, as Python's start method \"spawn\" does");
	return LOCKSTEP_FORKED;
}

#define RETURN_FROM_GO(call) \
	if (is_forked_child()) return refuse_child(); \
	fenv_t callers_modes; \
	fegetenv(&callers_modes); \
	fesetenv(FE_DFL_ENV); \
	const int status = call; \
	fesetenv(&callers_modes); \
	return status

int lockstep_token_open(lockstep_token **token) {
	if (token) *token = NULL;
	RETURN_FROM_GO(goTokenOpen((handle *)token));
}

int lockstep_cancel(lockstep_token *token) {
	RETURN_FROM_GO(goCancel((handle)token));
}

int lockstep_token_close(lockstep_token *token) {
	RETURN_FROM_GO(goTokenClose((handle)token));
}

int lockstep_devices(lockstep_device_info *list, size_t capacity, size_t *count) {
	RETURN_FROM_GO(goDevices(list, capacity, count));
}

int lockstep_device_open(const char *name, lockstep_device **device) {
	if (device) *device = NULL;
	RETURN_FROM_GO(goDeviceOpen(name, (handle *)device));
}

int lockstep_device_describe(lockstep_device *device, lockstep_device_info *info) {
	RETURN_FROM_GO(goDeviceDescribe((handle)device, info));
}

int lockstep_device_close(lockstep_device *device) {
	RETURN_FROM_GO(goDeviceClose((handle)device));
}

int lockstep_torch_open(lockstep_device *device, const char *config_path, const char *const *settings, lockstep_source **source) {
	if (source) *source = NULL;
	RETURN_FROM_GO(goTorchOpen((handle)device, config_path, settings, (handle *)source));
}

int lockstep_cerenkov_open(lockstep_device *device, const lockstep_cerenkov_setup *setup, lockstep_token *token, lockstep_source **source) {
	if (source) *source = NULL;
	RETURN_FROM_GO(goCerenkovOpen((handle)device, setup, (handle)token, (handle *)source));
}

int lockstep_event_open(lockstep_device *device, const lockstep_event_setup *setup, lockstep_token *token, lockstep_source **source) {
	if (source) *source = NULL;
	RETURN_FROM_GO(goEventOpen((handle)device, setup, (handle)token, (handle *)source));
}

int lockstep_source_options(lockstep_source *source, lockstep_options *options) {
	RETURN_FROM_GO(goSourceOptions((handle)source, options));
}

int lockstep_source_warnings(lockstep_source *source, char *text, size_t size, size_t *length) {
	RETURN_FROM_GO(goSourceWarnings((handle)source, text, size, length));
}

int lockstep_source_count(lockstep_source *source, const lockstep_options *options, uint64_t *count) {
	RETURN_FROM_GO(goSourceCount((handle)source, options, count));
}

int lockstep_source_generate(lockstep_source *source, const lockstep_options *options, lockstep_token *token, lockstep_photon *photons, size_t capacity, uint64_t *exhausted) {
	RETURN_FROM_GO(goSourceGenerate((handle)source, options, (handle)token, photons, capacity, exhausted));
}

int lockstep_source_close(lockstep_source *source) {
	RETURN_FROM_GO(goSourceClose((handle)source));
}

int lockstep_rand(lockstep_device *device, const lockstep_rand_options *options, lockstep_token *token, void *values, size_t bytes) {
	RETURN_FROM_GO(goRand((handle)device, options, (handle)token, values, bytes));
}

int lockstep_pytorch_open(uint64_t seed, const char *gpu, uint64_t threads, lockstep_pytorch **generator) {
	if (generator) *generator = NULL;
	RETURN_FROM_GO(goPytorchOpen(seed, gpu, threads, (handle *)generator));
}

int lockstep_pytorch_get_offset(lockstep_pytorch *generator, uint64_t *offset) {
	RETURN_FROM_GO(goPytorchGetOffset((handle)generator, offset));
}

int lockstep_pytorch_set_offset(lockstep_pytorch *generator, uint64_t offset) {
	RETURN_FROM_GO(goPytorchSetOffset((handle)generator, offset));
}

int lockstep_pytorch_generate(lockstep_pytorch *generator, lockstep_device *device, const lockstep_pytorch_call *call, lockstep_token *token, void *values, size_t bytes) {
	RETURN_FROM_GO(goPytorchGenerate((handle)generator, (handle)device, call, (handle)token, values, bytes));
}

int lockstep_pytorch_size(lockstep_pytorch *generator, const lockstep_pytorch_call *call, size_t *bytes) {
	RETURN_FROM_GO(goPytorchSize((handle)generator, call, bytes));
}

int lockstep_pytorch_close(lockstep_pytorch *generator) {
	RETURN_FROM_GO(goPytorchClose((handle)generator));
}

int lockstep_diff(const lockstep_array *a, const lockstep_array *b, const lockstep_diff_options *options, lockstep_token *token, lockstep_report **report) {
	if (report) *report = NULL;
	RETURN_FROM_GO(goDiff(a, b, options, (handle)token, (handle *)report));
}

int lockstep_compare(const lockstep_comparison *comparison, lockstep_token *token, lockstep_report **report) {
	if (report) *report = NULL;
	RETURN_FROM_GO(goCompare(comparison, (handle)token, (handle *)report));
}

int lockstep_report_verdict(lockstep_report *report, int *verdict) {
	RETURN_FROM_GO(goReportVerdict((handle)report, verdict));
}

int lockstep_report_text(lockstep_report *report, char *text, size_t size, size_t *length) {
	RETURN_FROM_GO(goReportText((handle)report, text, size, length));
}

int lockstep_report_json(lockstep_report *report, char *text, size_t size, size_t *length) {
	RETURN_FROM_GO(goReportJSON((handle)report, text, size, length));
}

int lockstep_report_close(lockstep_report *report) {
	RETURN_FROM_GO(goReportClose((handle)report));
}

int lockstep_sum(lockstep_device *device, const lockstep_array *values, lockstep_token *token, double *sum) {
	RETURN_FROM_GO(goSum((handle)device, values, (handle)token, sum));
}

int lockstep_accumulate(lockstep_device *device, const lockstep_array *values, lockstep_token *token, lockstep_accumulator *total) {
	RETURN_FROM_GO(goAccumulate((handle)device, values, (handle)token, total));
}

int lockstep_accumulator_merge(lockstep_accumulator *total, const lockstep_accumulator *part) {
	RETURN_FROM_GO(goAccumulatorMerge(total, part));
}

int lockstep_accumulator_read(const lockstep_accumulator *total, double *sum, double *mean, uint64_t *count) {
	RETURN_FROM_GO(goAccumulatorRead(total, sum, mean, count));
}
