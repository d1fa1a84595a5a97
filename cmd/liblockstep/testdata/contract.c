// Holds the library to what lockstep.h promises. It prints each breach, and exits with 1 after any.
#define _GNU_SOURCE
#include <fenv.h>
#include <lockstep.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int breaches;
static lockstep_device *device;

static void note(int holds, int line, const char *condition) {
	if (holds) return;
	printf("line %d: %s (%s)\n", line, condition, lockstep_errmsg());
	breaches++;
}

#define HOLDS(condition) note(!!(condition), __LINE__, #condition)
#define OK(call) HOLDS((call) == LOCKSTEP_OK)
#define FAILS(call, status, words) HOLDS((call) == LOCKSTEP_##status && strstr(lockstep_errmsg(), words))

static lockstep_source *torch_of(const char *photons, const char *type, const char *zenith) {
	lockstep_source *source;
	OK(lockstep_torch_open(device, NULL, (const char *[]){"numphoton", photons, "type", type, "zenith", zenith, NULL}, &source));
	return source;
}

static void null_pointers(void) {
	lockstep_source *source = torch_of("4", "disc", "0,1"), *made = source;
	lockstep_pytorch *generator;
	lockstep_report *report;
	lockstep_array empty = {0}, lost = {.dtype = "float32", .ndim = 1, .shape = {3}};
	lockstep_pytorch_call call = {.name = "rand", .dtype = "float32", .count = 1};
	lockstep_photon photons[5];
	double sum;
	OK(lockstep_pytorch_open(1, "H100", 0, &generator));

	FAILS(lockstep_token_open(NULL), MISUSE, "null");
	FAILS(lockstep_cancel(NULL), MISUSE, "token is null");
	FAILS(lockstep_devices(NULL, 1, &(size_t){0}), MISUSE, "list is null");
	FAILS(lockstep_devices(NULL, 0, NULL), MISUSE, "count is null");
	FAILS(lockstep_device_open("cpu", NULL), MISUSE, "null");
	FAILS(lockstep_device_describe(device, NULL), MISUSE, "info is null");
	FAILS(lockstep_torch_open(NULL, NULL, NULL, &made), MISUSE, "device is null");
	HOLDS(made == NULL);
	FAILS(lockstep_torch_open(device, NULL, (const char *[]){"radius", NULL}, &made), MISUSE, "value of radius");
	FAILS(lockstep_event_open(device, NULL, NULL, &made), MISUSE, "setup is null");
	FAILS(lockstep_event_open(device, &(lockstep_event_setup){0}, NULL, &made), INVALID, "gensteps: give a path or an array");
	FAILS(lockstep_cerenkov_open(device, NULL, NULL, &made), MISUSE, "setup is null");
	FAILS(lockstep_cerenkov_open(device, &(lockstep_cerenkov_setup){0}, NULL, &made), INVALID, "gensteps or a track");
	FAILS(lockstep_source_options(source, NULL), MISUSE, "null");
	FAILS(lockstep_source_warnings(source, NULL, 1, NULL), MISUSE, "text is null");
	FAILS(lockstep_source_count(source, NULL, NULL), MISUSE, "count is null");
	FAILS(lockstep_source_generate(source, NULL, NULL, NULL, 4, NULL), MISUSE, "photons is null");
	FAILS(lockstep_source_generate(source, NULL, NULL, (void *)((char *)photons + 1), 4, NULL), MISUSE, "aligned");
	FAILS(lockstep_source_generate(source, NULL, NULL, photons, 3, NULL), INVALID, "4 are needed");
	FAILS(lockstep_rand(device, NULL, NULL, photons, 4), MISUSE, "options is null");
	FAILS(lockstep_rand(device, &(lockstep_rand_options){.count = 1}, NULL, NULL, 4), MISUSE, "values is null");
	FAILS(lockstep_rand(device, &(lockstep_rand_options){.dist = "uniform64", .count = 1}, NULL, photons, 4), INVALID, "too few");
	FAILS(lockstep_rand(device, &(lockstep_rand_options){.count = UINT64_MAX / 4}, NULL, photons, SIZE_MAX), INVALID, "no memory holds");
	FAILS(lockstep_pytorch_open(1, NULL, 0, &(lockstep_pytorch *){0}), INVALID, "threads");
	FAILS(lockstep_pytorch_get_offset(generator, NULL), MISUSE, "offset is null");
	FAILS(lockstep_pytorch_generate(generator, device, NULL, NULL, photons, 4), MISUSE, "call is null");
	FAILS(lockstep_pytorch_generate(generator, device, &call, NULL, NULL, 4), MISUSE, "values is null");
	FAILS(lockstep_pytorch_size(generator, &(lockstep_pytorch_call){0}, &(size_t){0}), INVALID, "a name and a dtype");
	FAILS(lockstep_pytorch_size(generator, &(lockstep_pytorch_call){.name = "randperm", .dtype = "int64"}, &(size_t){0}), NOT_MODELLED, "randperm");
	FAILS(lockstep_diff(NULL, &empty, NULL, NULL, &report), MISUSE, "a is null");
	FAILS(lockstep_diff(&lost, &lost, NULL, NULL, &report), MISUSE, "a: data is null");
	FAILS(lockstep_diff(&(lockstep_array){.path = "absent.npy"}, &empty, NULL, NULL, &report), NOT_FOUND, "absent.npy");
	FAILS(lockstep_sum(device, NULL, NULL, &sum), MISUSE, "values is null");
	FAILS(lockstep_sum(device, &(lockstep_array){.data = photons, .dtype = "float32", .ndim = 17}, NULL, &sum), INVALID, "ndim");
	FAILS(lockstep_sum(device, &(lockstep_array){.data = photons}, NULL, &sum), INVALID, "dtype");
	FAILS(lockstep_accumulator_merge(NULL, &(lockstep_accumulator){{0}}), MISUSE, "total is null");
	FAILS(lockstep_accumulator_read(&(lockstep_accumulator){{1}}, &sum, NULL, NULL), INVALID, "accumulator");

	uint64_t offset;
	OK(lockstep_pytorch_get_offset(generator, &offset));
	HOLDS(offset == 0);
	OK(lockstep_pytorch_close(generator));
	OK(lockstep_source_close(source));
}

static void fields_that_are_forgotten_or_misplaced(void) {
	float values[5] = {0};
	FAILS(lockstep_sum(device, &(lockstep_array){.data = values, .dtype = "float32", .shape = {4}}, NULL, &(double){0}), INVALID, "ndim");
	OK(lockstep_rand(device, &(lockstep_rand_options){.streams = 2, .length = 2}, NULL, values, sizeof values));
	HOLDS(values[3] > 0 && values[4] == 0);

	lockstep_pytorch *generator;
	size_t bytes;
	OK(lockstep_pytorch_open(1, "A100", 0, &generator));
	FAILS(lockstep_pytorch_size(generator, &(lockstep_pytorch_call){.name = "uniform", .dtype = "float32", .high = 1}, &bytes), INVALID, "a and b");
	FAILS(lockstep_pytorch_size(generator, &(lockstep_pytorch_call){.name = "randn", .dtype = "float32", .b = 2}, &bytes), INVALID, "not for randn");
	OK(lockstep_pytorch_close(generator));
}

// If one of the library's threads could take the signal, it would end the process.
static void waiting_for_a_signal(const sigset_t *blocked) {
	int received;
	kill(getpid(), SIGTERM);
	usleep(50000);
	sigwait(blocked, &received);
	HOLDS(received == SIGTERM);
}

static void stale_handles(void) {
	lockstep_source *source = torch_of("4", "disc", "0,1");
	lockstep_photon photons[4];
	FAILS(lockstep_device_close((lockstep_device *)source), MISUSE, "no device");
	OK(lockstep_source_close(source));
	lockstep_source *next = torch_of("4", "disc", "0,1");
	FAILS(lockstep_source_generate(source, NULL, NULL, photons, 4, NULL), MISUSE, "closed");
	FAILS(lockstep_source_close(source), MISUSE, "closed");
	OK(lockstep_source_close(next));
	OK(lockstep_source_close(NULL));

	lockstep_device *other;
	OK(lockstep_device_open("cpu", &other));
	OK(lockstep_torch_open(other, NULL, (const char *[]){"numphoton", "4", NULL}, &source));
	OK(lockstep_device_close(other));
	FAILS(lockstep_source_generate(source, NULL, NULL, photons, 4, NULL), MISUSE, "close");
	OK(lockstep_source_close(source));
}

static int verdict_of(const lockstep_comparison *comparison) {
	lockstep_report *report;
	int verdict;
	OK(lockstep_compare(comparison, NULL, &report));
	OK(lockstep_report_verdict(report, &verdict));
	OK(lockstep_report_close(report));
	return verdict;
}

static void sets(void) {
	const uint16_t halves[] = {0x3C00, 0x3C01}, ones[] = {0x3C00, 0x3C00};
	const struct { float x; uint16_t id; } hits[] = {{1, 2}};
	const lockstep_array records = {NULL, hits, "[('x', 'f4'), ('id', 'u2'), ('', 'V2')]", 1, {1}};
	const lockstep_named_array a[] = {{"hits", records}, {"out", {NULL, halves, "float16", 1, {2}}}};
	const lockstep_named_array b[] = {{"out", {NULL, ones, "float16", 1, {2}}}, {"hits", records}, {NULL, records}};
	lockstep_comparison comparison = {.a = {.set = a, .count = 2}, .b = {.set = b, .count = 2}};
	HOLDS(verdict_of(&comparison) == LOCKSTEP_DIFFERENT);
	comparison.rel = 1e-3;
	HOLDS(verdict_of(&comparison) == LOCKSTEP_WITHIN_TOLERANCE);
	HOLDS(verdict_of(&(lockstep_comparison){.a.array = records, .b.array = records, .options.stat = 1}) == LOCKSTEP_DIFFERENT);
	lockstep_report *report;
	comparison.b.count = 3;
	FAILS(lockstep_compare(&comparison, NULL, &report), MISUSE, "b: the name of array 2 is null");
	comparison.a.array = records;
	FAILS(lockstep_compare(&comparison, NULL, &report), INVALID, "a: give an array or a set");
	FAILS(lockstep_compare(NULL, NULL, &report), MISUSE, "comparison is null");
}

static void text_and_reports(void) {
	const float a[] = {1, 2}, b[] = {1, 3};
	lockstep_report *report;
	OK(lockstep_diff(&(lockstep_array){NULL, a, "float32", 1, {2}}, &(lockstep_array){NULL, b, "float32", 1, {2}}, NULL, NULL, &report));
	int verdict;
	OK(lockstep_report_verdict(report, &verdict));
	HOLDS(verdict == LOCKSTEP_DIFFERENT);
	char text[] = "######";
	size_t length;
	OK(lockstep_report_text(report, text, 5, &length));
	HOLDS(memcmp(text, "diff\0#", 6) == 0 && length > 20);
	OK(lockstep_report_close(report));
	HOLDS(strcmp(lockstep_version(), LOCKSTEP_VERSION) == 0);
}

static void *cancel_soon(void *token) {
	usleep(20000);
	OK(lockstep_cancel(token));
	return NULL;
}

// Each of these photons takes hundreds of tries, and there are too many to finish.
static void cancelling(void) {
	enum { count = 1 << 22 };
	lockstep_source *source = torch_of("1e15", "sphere_marsaglia", "0,0.02");
	lockstep_photon *photons = malloc(count * sizeof *photons);
	lockstep_token *token;
	OK(lockstep_token_open(&token));
	pthread_t canceller;
	pthread_create(&canceller, NULL, cancel_soon, token);
	while (lockstep_source_generate(source, &(lockstep_options){.count = count}, token, photons, count, NULL) == LOCKSTEP_OK) {}
	pthread_join(canceller, NULL);
	HOLDS(strstr(lockstep_errmsg(), "cancel"));
	FAILS(lockstep_rand(device, &(lockstep_rand_options){.count = 1}, token, photons, 4), CANCELLED, "cancel");
	OK(lockstep_source_generate(source, &(lockstep_options){.count = 1}, NULL, photons, 1, NULL));
	OK(lockstep_token_close(token));
	OK(lockstep_source_close(source));
	free(photons);
}

enum { threads = 16, rounds = 50, shared_photons = 1000 };
static lockstep_source *shared_source;
static lockstep_pytorch *shared_generator;
static lockstep_photon expected[shared_photons];

static void *use_shared_handles(void *number) {
	char name[16];
	snprintf(name, sizeof name, "thread%d.", (int)(intptr_t)number);
	for (int round = 0; round < rounds; round++) {
		lockstep_photon photons[shared_photons];
		FAILS(lockstep_device_open(name, &(lockstep_device *){0}), INVALID, name);
		OK(lockstep_source_generate(shared_source, NULL, NULL, photons, shared_photons, NULL));
		HOLDS(memcmp(photons, expected, sizeof photons) == 0);
		OK(lockstep_pytorch_generate(shared_generator, device, &(lockstep_pytorch_call){.name = "randn", .dtype = "float32", .count = 9}, NULL, photons, 36));
		HOLDS(strstr(lockstep_errmsg(), name));
	}
	return NULL;
}

static void many_threads(void) {
	shared_source = torch_of("1000", "sphere", "0,1");
	OK(lockstep_source_generate(shared_source, NULL, NULL, expected, shared_photons, NULL));
	OK(lockstep_pytorch_open(1, NULL, 2048, &shared_generator));
	pthread_t running[threads];
	for (intptr_t i = 0; i < threads; i++) pthread_create(&running[i], NULL, use_shared_handles, (void *)i);
	for (int i = 0; i < threads; i++) pthread_join(running[i], NULL);
	uint64_t offset;
	OK(lockstep_pytorch_get_offset(shared_generator, &offset));
	HOLDS(offset == 4 * threads * rounds);
	OK(lockstep_pytorch_close(shared_generator));
	OK(lockstep_source_close(shared_source));
}

static void floating_point_modes(void) {
	lockstep_source *source = torch_of("1000", "sphere", "0,1");
	lockstep_photon photons[shared_photons];
	fesetround(FE_UPWARD);
	feenableexcept(FE_INEXACT | FE_INVALID | FE_OVERFLOW);
	OK(lockstep_source_generate(source, NULL, NULL, photons, shared_photons, NULL));
	HOLDS(fegetround() == FE_UPWARD);
	fesetenv(FE_DFL_ENV);
	HOLDS(memcmp(photons, expected, sizeof photons) == 0);
	OK(lockstep_source_close(source));
}

static void after_fork(void) {
	fflush(stdout);
	const pid_t child = fork();
	if (child == 0) {
		FAILS(lockstep_device_describe(device, &(lockstep_device_info){0}), FORKED, "fork");
		FAILS(lockstep_device_close(device), FORKED, "fork");
		exit(breaches > 0);
	}
	int status;
	HOLDS(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
	sigset_t blocked;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);

	OK(lockstep_device_open(NULL, &device));
	null_pointers();
	fields_that_are_forgotten_or_misplaced();
	stale_handles();
	text_and_reports();
	sets();
	cancelling();
	many_threads();
	floating_point_modes();
	waiting_for_a_signal(&blocked);
	after_fork();
	OK(lockstep_device_close(device));
	return breaches > 0;
}
