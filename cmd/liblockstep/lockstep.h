/*
 * lockstep: photons and random numbers with the same bits on a CUDA GPU and on a CPU.
 *
 * Status     A function gives LOCKSTEP_OK or another status, and lockstep_errmsg() then says why.
 * Memory     All of it is the caller's. No pointer is kept after a call returns.
 * Structs    Start each as all zeros, which gives the defaults, and set what you need.
 * Handles    They are opaque. One that is closed, or of another kind, gives LOCKSTEP_MISUSE.
 *            Closing NULL does nothing. A function that fails to make a handle stores NULL.
 * Threads    Any number may call at once, with the same handles too. A call leaves the thread's
 *            CUDA context and floating-point modes as they were, and its bits depend on neither.
 * Cancelling A call that takes a token, which may be NULL, stops once any thread has cancelled
 *            that. After any failure, what its output holds is unspecified.
 * fork       In the child of a process that had loaded this library, calls give LOCKSTEP_FORKED.
 *
 * Units are mm, ns and nm. Text is UTF-8. The layout of a struct never changes.
 */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LOCKSTEP_VERSION "1.0.0"

#define LOCKSTEP_OK 0
#define LOCKSTEP_INVALID 1     /* a bad argument, array or file */
#define LOCKSTEP_NOT_FOUND 2   /* a file does not exist */
#define LOCKSTEP_MISUSE 3      /* a null pointer, a misaligned output, or a handle that is not open */
#define LOCKSTEP_NO_MEMORY 4   /* on the host or the device */
#define LOCKSTEP_UNAVAILABLE 5 /* no such GPU, driver or instruction set here */
#define LOCKSTEP_CANCELLED 6
#define LOCKSTEP_FORKED 7
#define LOCKSTEP_FAILED 8       /* the device or a disk did, or lockstep has a bug */
#define LOCKSTEP_NOT_MODELLED 9 /* a call of PyTorch's whose bits are not known */

/* The LOCKSTEP_VERSION of the library itself. */
const char *lockstep_version(void);

/* Why this thread's last failed call failed. The text is valid until its next one fails. */
const char *lockstep_errmsg(void);

/* ---- Cancelling ---- */

typedef struct lockstep_token lockstep_token;

int lockstep_token_open(lockstep_token **token);

/* Stops the calls that have the token, now or later. It is not for a signal handler. */
int lockstep_cancel(lockstep_token *token);

/* This cancels too. */
int lockstep_token_close(lockstep_token *token);

/* ---- Devices ---- */

typedef struct lockstep_device lockstep_device;

typedef struct lockstep_device_info {
	char name[32]; /* as lockstep_device_open takes it */
	char model[256];
	char driver[128];
	char fallback[512]; /* why "auto" took no GPU, or else empty */
	uint64_t units;     /* multiprocessors or cores */
	uint64_t memory;    /* bytes */
} lockstep_device_info;

/* Describes the GPUs and then the CPU's code paths, up to `capacity` of them, and counts them all. */
int lockstep_devices(lockstep_device_info *list, size_t capacity, size_t *count);

/* The name is "auto" or NULL, "cuda", "cuda:N", "cpu", or "cpu:" and one of portable, avx2, avx512 and neon. */
int lockstep_device_open(const char *name, lockstep_device **device);

int lockstep_device_describe(lockstep_device *device, lockstep_device_info *info);

/* Calls that are running on the device fail. Its sources are of no more use, but must still be closed. */
int lockstep_device_close(lockstep_device *device);

/* ---- Inputs ---- */

#define LOCKSTEP_MAX_AXES 16

/* A file, or else an array in memory, in C order. All zeros is no input. lockstep_diff takes more: see there. */
typedef struct lockstep_array {
	const char *path;
	const void *data;
	const char *dtype; /* "float32", "float64", "int32", "int64", "uint32" or "uint64" */
	size_t ndim;       /* the rest of shape is 0 */
	uint64_t shape[LOCKSTEP_MAX_AXES];
} lockstep_array;

/* The refractive indices for Cerenkov light: give bnd or rindex. */
typedef struct lockstep_media {
	lockstep_array bnd;            /* (boundaries, 4, 2, width, 4) */
	float domain_low, domain_step; /* where its samples lie, if not where its meta file or its width says */
	lockstep_array rindex;         /* one material for every genstep: a file of any form, or (n, 2) */
	const char *unit;              /* "nm", "um", "eV", "keV", "MeV" or "GeV", if rindex does not say */
	const char *material;          /* if rindex has several */
} lockstep_media;

/* ---- Photons ---- */

/* A (4, 4) of float32 in Opticks' files. */
typedef struct lockstep_photon {
	float pos[3], time;
	float mom[3];
	uint32_t instance;
	float pol[3], wavelength;
	uint32_t flag, identity, index, flagmask;
} lockstep_photon;

/* Checked gensteps and their tables, on a device. */
typedef struct lockstep_source lockstep_source;

/*
 * Simphony's torch, as a plain CUDA kernel makes it. Its settings are the defaults, then those of
 * a JSON config, then a list of keys and values such as {"type", "sphere", "pos", "0,0,10", NULL}.
 * The path and the list may be NULL.
 */
int lockstep_torch_open(lockstep_device *device, const char *config_path, const char *const *settings, lockstep_source **source);

/* A straight track at constant speed. */
typedef struct lockstep_track {
	double beta, length;
	double charge;         /* in units of e; 0 means 1 */
	double pos[3], dir[3]; /* a dir of zeros means +z */
	double time;
	double band[2]; /* the shortest and longest wavelength; zeros mean the table, within 60 to 820 nm */
} lockstep_track;

typedef struct lockstep_cerenkov_setup {
	lockstep_array gensteps; /* (n, 6, 4) of float32 */
	lockstep_track track;    /* or else this, in media.rindex */
	lockstep_media media;
	const char *lookup; /* "exact" or NULL, as Simphony reads the index; or "texture", as Opticks does */
	int skip_other;     /* pass over gensteps of other gentypes, whose ids then have no photons */
} lockstep_cerenkov_setup;

/* Cerenkov light, as a plain CUDA kernel makes it. */
int lockstep_cerenkov_open(lockstep_device *device, const lockstep_cerenkov_setup *setup, lockstep_token *token, lockstep_source **source);

/* A table is read only if some genstep uses it. */
typedef struct lockstep_event_setup {
	lockstep_array gensteps; /* (n, 6, 4) of float32. The path may be an event's folder, such as A003 */
	const char *program;     /* "simphony" or NULL, or "opticks" */
	uint64_t event;          /* its number, for lockstep_source_options; by default the folder's, or else 0 */
	int has_event;           /* set this to mean an event of 0 */
	const char *geom;        /* a geometry folder, in place of media and icdf */
	lockstep_media media;
	lockstep_array icdf;     /* the emission table: (3, 4096, 1) or (1, 4096, 1) */
	int hd_factor;           /* 20, 10 or 0; by default 20, as in both programs */
	int has_hd_factor;       /* set this to mean an hd_factor of 0 */
	lockstep_array inphoton; /* (n, 4, 4); by default the folder's. A file is read as needed, and memory is copied */
} lockstep_event_setup;

/* A whole event, as the simulation itself made it: step 0 of its record.npy. */
int lockstep_event_open(lockstep_device *device, const lockstep_event_setup *setup, lockstep_token *token, lockstep_source **source);

/* Photon id draws from the Philox stream (seed, subsequence id, offset + 100000 * event). */
typedef struct lockstep_options {
	uint64_t seed, offset, event;
	uint64_t first, count; /* a window of ids; a count of 0 means up to the last */
} lockstep_options;

/*
 * The options that NULL stands for below: `count` is the number of ids, and `event` is that of
 * an event's setup or folder. The others are 0. Start from these, so as not to lose that number.
 */
int lockstep_source_options(lockstep_source *source, lockstep_options *options);

/*
 * What is likely to surprise in the photons, a line for each. Like snprintf, a function that gives text
 * writes up to `size` bytes, the last of them a 0. It stores the whole length, unless `length` is NULL.
 */
int lockstep_source_warnings(lockstep_source *source, char *text, size_t size, size_t *length);

/* The number of photons in a window. */
int lockstep_source_count(lockstep_source *source, const lockstep_options *options, uint64_t *count);

/*
 * Writes those photons, if `capacity` is enough. Unless `exhausted` is NULL, it gets the number of
 * Cerenkov photons that used up their 100 tries, and may not be physical.
 */
int lockstep_source_generate(lockstep_source *source, const lockstep_options *options, lockstep_token *token,
                             lockstep_photon *photons, size_t capacity, uint64_t *exhausted);

/* Calls that are running with the source may fail. */
int lockstep_source_close(lockstep_source *source);

/* ---- cuRAND ---- */

/* Row s has the draws after curand_init(seed, subsequence + s, offset). Uniforms lie in (0, 1]. */
typedef struct lockstep_rand_options {
	const char *generator; /* "philox" or NULL, or "xorwow" */
	const char *dist;      /* "uniform" or NULL, or "normal" (float); "uniform64" (double); "uint32" */
	uint64_t seed, subsequence, offset;
	uint64_t streams, length; /* so many rows of so many values; zeros mean one endless row */
	int host_order;           /* instead, the one row of curandGenerate and its kin */
	uint64_t first, count;    /* the values to write, counting along the rows; with streams, a count of 0 means up to the last */
} lockstep_rand_options;

/* Writes those values, if so many bytes are enough. */
int lockstep_rand(lockstep_device *device, const lockstep_rand_options *options, lockstep_token *token, void *values, size_t bytes);

/* ---- PyTorch ---- */

/* PyTorch's CUDA generator on one kind of card. */
typedef struct lockstep_pytorch lockstep_pytorch;

/*
 * The state after torch.manual_seed. The gpu is a name such as "H100" (the SXM form), "A100" or "RTX 4090". For a card
 * that is not known, give NULL, and as `threads` its multiprocessors times the threads of each. Otherwise that is 0.
 */
int lockstep_pytorch_open(uint64_t seed, const char *gpu, uint64_t threads, lockstep_pytorch **generator);

/* As torch.Generator's get_offset and set_offset. */
int lockstep_pytorch_get_offset(lockstep_pytorch *generator, uint64_t *offset);
int lockstep_pytorch_set_offset(lockstep_pytorch *generator, uint64_t offset);

/* A "dropout_mask" has a byte of 0 or 1 for each element. Its dtype is that of the tensor which dropout was given. */
typedef struct lockstep_pytorch_call {
	const char *name;  /* "randn", "rand", "normal", "uniform", "exponential", "randint", "bernoulli" or "dropout_mask" */
	const char *dtype; /* "float32", "float16", "bfloat16", "float64"; "uint8", "int8", "int16", "int32", "int64"; "bool" */
	uint64_t count;    /* of elements */
	/* These have no defaults, and are 0 for a call that does not take them. */
	double a, b;       /* normal's mean and std; uniform's low and high; exponential's rate; p of bernoulli and dropout */
	int64_t low, high; /* of randint alone */
} lockstep_pytorch_call;

/*
 * Writes a contiguous tensor, if so many bytes are enough, and advances the generator. A call that
 * fails leaves the generator as it was. Calls with one generator take turns.
 */
int lockstep_pytorch_generate(lockstep_pytorch *generator, lockstep_device *device, const lockstep_pytorch_call *call,
                              lockstep_token *token, void *values, size_t bytes);

/* Only checks a call, and gives the bytes that it would write. */
int lockstep_pytorch_size(lockstep_pytorch *generator, const lockstep_pytorch_call *call, size_t *bytes);

int lockstep_pytorch_close(lockstep_pytorch *generator);

/* ---- Comparing ---- */

/* These are flags of the command `lockstep diff`. lockstep_comparison has the others. */
typedef struct lockstep_diff_options {
	uint64_t ulp; /* floats pass that are so many units in the last place apart, */
	double abs;   /* or so far apart, as do zeros of either sign and any two NaNs */
	int tolerant; /* set this to mean that with an ulp and an abs of 0 */
	int stat;     /* compare distributions */
	int plain;    /* read photons as numbers */
	int by_index; /* look for each photon of the shorter input in the longer */
	int ids;      /* report a photon by its index, not by its row */
	int has_step; /* set this to mean a step of 0 */
	uint64_t step;      /* the one to take of an input of shape (n, steps, 4, 4) */
	const char *ignore; /* arrays or fields to leave out, such as "*.bias" or "flag,pos[2]" */
} lockstep_diff_options;

typedef struct lockstep_report lockstep_report;

/*
 * Compares two inputs, bit for bit if `options` is NULL. A difference is no failure. An input is one of these:
 *   a path               a .npy or photon text; or a set of named arrays: an .npz, a .safetensors or a folder of .npy
 *   a path and a dtype   a raw dump. One length may be UINT64_MAX, for whatever fits. With an ndim
 *                        of 0 it takes the shape of the other input
 *   data and a dtype     an array in memory
 * The dtype is any of numpy's, such as "bool", "uint8", "float16", "complex64" or ">f4"; "bfloat16";
 * or a list for a struct, such as "[('x', 'f4'), ('id', 'u2'), ('', 'V2')]", where the last is padding.
 */
int lockstep_diff(const lockstep_array *a, const lockstep_array *b, const lockstep_diff_options *options,
                  lockstep_token *token, lockstep_report **report);

typedef struct lockstep_named_array {
	const char *name;
	lockstep_array array;
} lockstep_named_array;

typedef struct lockstep_compared {
	lockstep_array array;            /* an input of lockstep_diff, */
	const lockstep_named_array *set; /* or else so many named arrays */
	size_t count;
} lockstep_compared;

typedef struct lockstep_comparison {
	lockstep_compared a, b;
	lockstep_diff_options options;
	double rel;    /* floats pass if |a - b| <= options.abs + rel * |b|, as in numpy.isclose */
	int has_rel;   /* set this to mean a rel of 0 */
	int any_count; /* with options.stat, let the numbers of photons differ */
} lockstep_comparison;

/* This is lockstep_diff with all of the command's flags, and with sets in memory. */
int lockstep_compare(const lockstep_comparison *comparison, lockstep_token *token, lockstep_report **report);

#define LOCKSTEP_EQUAL 1
#define LOCKSTEP_WITHIN_TOLERANCE 2
#define LOCKSTEP_COMPATIBLE 3 /* as distributions */
#define LOCKSTEP_DIFFERENT 4  /* or there is too little to tell, which the report calls inconclusive */

int lockstep_report_verdict(lockstep_report *report, int *verdict);

/* The report for a person, and as the JSON of `lockstep diff --json`. */
int lockstep_report_text(lockstep_report *report, char *text, size_t size, size_t *length);
int lockstep_report_json(lockstep_report *report, char *text, size_t size, size_t *length);

int lockstep_report_close(lockstep_report *report);

/* ---- Exact sums ---- */

/* The exact sum of floats, rounded once, so that it depends on no order. */
int lockstep_sum(lockstep_device *device, const lockstep_array *values, lockstep_token *token, double *sum);

/*
 * An unrounded sum and a count, for many arrays or many tasks. All zeros is an empty one. Any other has
 * the form of Go's reduce.Accumulator, and may be saved or sent. Threads may share one in these calls.
 */
typedef struct lockstep_accumulator {
	unsigned char bytes[294];
} lockstep_accumulator;

/* After a failure, `total` is as it was. */
int lockstep_accumulate(lockstep_device *device, const lockstep_array *values, lockstep_token *token, lockstep_accumulator *total);
int lockstep_accumulator_merge(lockstep_accumulator *total, const lockstep_accumulator *part);

/* Any of the results may be NULL. */
int lockstep_accumulator_read(const lockstep_accumulator *total, double *sum, double *mean, uint64_t *count);

#ifdef __cplusplus
}
#endif

#endif
