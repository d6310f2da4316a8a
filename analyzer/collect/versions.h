/* Finds a library's version in its contents, in the name of its real file, or in its package. */
#ifndef CUDAWHY_COLLECT_VERSIONS_H
#define CUDAWHY_COLLECT_VERSIONS_H

#include "elf/elf_file.h"

/* Call it once the file's package is known. */
void read_version(struct file *file, const struct elf_file *elf);

/* For a file that links the runtime statically: sets cuda_major from nvcc's banner in its PTX. */
void read_compilers_cuda(struct file *file);

#endif
