//go:build cgo

// Each thread's last message. It is not _Thread_local: a Go library's thread-local
// memory comes from a small reserve, and dlopen fails if that runs out.
#include "bridge.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_key_t message_key;

__attribute__((constructor)) static void make_key(void) { pthread_key_create(&message_key, free); }

char *thread_message(void) {
	if (!pthread_getspecific(message_key)) pthread_setspecific(message_key, calloc(MESSAGE_BYTES, 1));
	return pthread_getspecific(message_key);
}

const char *lockstep_errmsg(void) {
	const char *message = pthread_getspecific(message_key);
	return message ? message : "";
}
