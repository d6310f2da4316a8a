/* The syntax of CUDA_VISIBLE_DEVICES: a list of indexes, GPU UUIDs or their prefixes, and MIG
 * devices, separated by commas. */
#ifndef CUDAWHY_NVIDIA_VISIBLE_DEVICES_H
#define CUDAWHY_NVIDIA_VISIBLE_DEVICES_H

#include "base/list.h"

#define VISIBLE_DEVICES "CUDA_VISIBLE_DEVICES"

enum entry_kind { ENTRY_INVALID, ENTRY_INDEX, ENTRY_GPU_UUID, ENTRY_MIG };

struct device_entry {
    const char *text;
    enum entry_kind kind;
    int index;
    bool has_ignored_text; /* after an index, as in "0 1" and "0-3" */
};

/* NULL and "" have no entries. */
LIST(const struct device_entry) parse_visible_devices(const char *value);

bool names_the_same_device(const struct device_entry *a, const struct device_entry *b);

/* What the value probably meant, in the right syntax and without repeats: "0,1" for "[0, 1]",
 * "cuda:0 cuda:1" or "0-1". NULL if it names no device, or has a word or a negative number that may
 * mean something else. */
const char *repair_visible_devices(const char *value);

#endif
