/* The libraries that come between a program and CUDA, as GPU-sharing tools and profilers do. */
#ifndef CUDAWHY_ANALYSIS_INTERPOSERS_H
#define CUDAWHY_ANALYSIS_INTERPOSERS_H

#include "analysis/facts.h"
#include "nvidia/libraries.h"

/* The libraries mapped at start-up that wrap dlsym, and the preloads that define or patch
 * CUDA's functions. One that only wraps dlopen is not among them. */
LIST(const struct object) cuda_interposers(const struct facts *facts);

/* A library that wraps dlsym, if the driver is mapped and no call has arrived in it; else NULL. */
const struct object *wrapper_hiding_driver(const struct facts *facts);

/* The entry of /etc/ld.so.preload that loaded the object, or NULL. */
const char *system_preload_entry(const struct facts *facts, const struct object *object);

/* Whether the interposer defines a function of that family, which may be NULL. */
bool defines_functions_of(const struct object *interposer, const struct family *family);

/* NVIDIA's own library for that function, if the process has mapped it; else NULL. */
const struct object *real_library_for(const struct facts *facts, const struct watched *function);

/* The process's recorded calls, with the first successes. They are not in order. */
LIST(const struct call) recorded_calls(const struct process *process);

#endif
