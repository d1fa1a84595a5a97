//go:build cgo

// Keeps the start of Go's runtime from changing the host process, and the host's state from reaching Go.
#define _GNU_SOURCE
#include "bridge.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// Go starts between the two constructors, and its threads inherit what the loading one then has. They
// must not flush subnormals, round otherwise or trap, as the host may; nor take signals that it waits for.
static fenv_t modes_at_load;
static sigset_t blocked_at_load;
static struct rlimit open_files_at_load;
static pid_t loading_process;
static sem_t go_is_ready;

__attribute__((constructor(101))) static void before_go_starts(void) {
	loading_process = getpid();
	getrlimit(RLIMIT_NOFILE, &open_files_at_load);
	sem_init(&go_is_ready, 0, 0);
	fegetenv(&modes_at_load);
	fesetenv(FE_DFL_ENV);
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &blocked_at_load);
}

// Go's package syscall raises the limit on open files, which would break select() in the host and its children.
void go_has_started(void) {
	setrlimit(RLIMIT_NOFILE, &open_files_at_load);
	sem_post(&go_is_ready);
}

// In a library, Go starts on a thread of its own. The host waits for that, so that it never sees the raised limit,
// and none that it sets is undone. The deadline is in case that thread needs a lock that the loader holds.
static void wait_for_go(void) {
	enum { most_seconds = 5 };
	const struct timespec deadline = {.tv_sec = time(NULL) + most_seconds};
	while (sem_timedwait(&go_is_ready, &deadline) != 0 && errno == EINTR) continue;
}

// In a program, such as a test, Go starts after the constructors, and there is nothing to wait for.
static int is_in_library(void) {
	Dl_info ours, program;
	return dladdr(&go_is_ready, &ours) && dladdr((void *)getauxval(AT_PHDR), &program) && ours.dli_fbase != program.dli_fbase;
}

__attribute__((constructor)) static void after_go_starts(void) {
	if (is_in_library()) wait_for_go();
	pthread_sigmask(SIG_SETMASK, &blocked_at_load, NULL);
	fesetenv(&modes_at_load);
}

int is_forked_child(void) { return getpid() != loading_process; }
