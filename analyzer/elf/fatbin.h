/* Lists the GPU targets in a file's .nv_fatbin section, from the entries' headers alone. */
#ifndef CUDAWHY_ELF_FATBIN_H
#define CUDAWHY_ELF_FATBIN_H

#include "base/text.h"
#include "trace/records.h"

/* Sets gpu_code and ptx_version. A damaged section sets neither, because a partial list of targets
 * would be mistaken for the complete one. */
void parse_fatbin(struct bytes section, struct file *file);

/* The same, from file->path. */
void read_gpu_code(struct file *file);

#endif
