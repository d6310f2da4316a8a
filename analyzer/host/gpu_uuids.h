/* Checks the UUIDs in CUDA_VISIBLE_DEVICES against those that the kernel module lists in /proc. */
#ifndef CUDAWHY_HOST_GPU_UUIDS_H
#define CUDAWHY_HOST_GPU_UUIDS_H

#include "trace/records.h"

/* Adds the "GPU-" entries of any value that the event gives the variable. */
void note_gpu_uuids(LIST(const char) *uuids, const struct event *event);

/* Sorts them into the host's matched_uuids and unmatched_uuids. It leaves out those that /proc does
 * not settle. */
void match_gpu_uuids(struct host *host, LIST(const char) uuids);

#endif
