// What entry.c and the Go code share.
#pragma once
#include "lockstep.h"

#include <stdlib.h>

// Go sees a handle as a number, since its garbage collector takes only true pointers.
typedef uintptr_t handle;

// cgo drops const from the declarations that it writes, but keeps a type's name.
typedef const char const_char;
typedef const char *const const_string;
typedef const lockstep_accumulator const_accumulator;
typedef const lockstep_array const_array;
typedef const lockstep_cerenkov_setup const_cerenkov_setup;
typedef const lockstep_comparison const_comparison;
typedef const lockstep_diff_options const_diff_options;
typedef const lockstep_event_setup const_event_setup;
typedef const lockstep_options const_options;
typedef const lockstep_pytorch_call const_pytorch_call;
typedef const lockstep_rand_options const_rand_options;

#define MESSAGE_BYTES 8192

// The calling thread's lockstep_errmsg, or NULL if there is no memory for it.
char *thread_message(void);

// See load.c.
void go_has_started(void);
int is_forked_child(void);
