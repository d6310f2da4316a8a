/* Which failed calls matter, and what happened inside them. */
#ifndef CUDAWHY_ANALYSIS_CALLS_H
#define CUDAWHY_ANALYSIS_CALLS_H

#include "analysis/facts.h"

/* A library that cannot go on after a failed load or call gives up within this time. */
enum { IMMEDIATE_FAILURE_MICROSECONDS = 2 * 1000 * 1000 };

bool is_driver_call(const struct call *call);

/* Whether one of NVIDIA's libraries made the call for its own purposes, and handles the result. */
bool is_probe(const struct call *call);

/* Whether the call failed, and is neither a probe, forwarded nor a routine result. */
bool is_failure_seen_by_program(const struct call *call);

/* The same, but a routine result counts if the program never got past it. */
bool counts_as_failure(const struct facts *facts, const struct call *call);

/* Libraries answer "not supported" to healthy programs, which then try something else. This is the
 * last such answer, if the program reported it, or failed with no other attempt. */
const struct call *find_fatal_routine_call(const struct facts *facts);

/* Whether the program printed this failure, as its final error or with no GPU work after it. */
bool was_reported(const struct facts *facts, const struct call *failure);

/* Whether the program recovered: the function succeeded later, or the program survived and used the
 * GPU. Never true of a failure that it reported. */
bool was_overcome(const struct facts *facts, const struct call *failure);

bool is_bad_argument(const struct call *call);

/* The last failed call that the library made while it served this call, or NULL. */
const struct call *inner_failure_of(const struct facts *facts, const struct call *call);

/* Whether the call, which may be NULL, failed for lack of the GPU's memory. */
bool ran_out_of_gpu_memory(const struct call *call);

/* Each gives the first match, or NULL. `code` is a status of the runtime or the driver. */
const struct call *call_with_status(LIST(const struct call) calls, int code);
const struct call *call_with_value(LIST(const struct call) calls, const char *function_names);

#endif
