/* The GPU code in a file's .nv_fatbin section. Only its headers are read. */
#ifndef CUDAWHY_ELF_FATBIN_H
#define CUDAWHY_ELF_FATBIN_H

#include "base/text.h"
#include "trace/records.h"

/* Sets gpu_code and ptx_version. A section that is damaged gives nothing: a part of the targets
 * would pass for all of them. */
void parse_fatbin(struct bytes section, struct file *file);

/* The same, from file->path. */
void read_gpu_code(struct file *file);

#endif
