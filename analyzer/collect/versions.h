/* Which release a library is, from its own bytes, its real name or its package. */
#ifndef CUDAWHY_COLLECT_VERSIONS_H
#define CUDAWHY_COLLECT_VERSIONS_H

#include "elf/elf_file.h"

/* Call it once the file's package is known. */
void read_version(struct file *file, const struct elf_file *elf);

/* For a file with the runtime built in: sets cuda_major from the stamp on its GPU code, if any. */
void read_compilers_cuda(struct file *file);

#endif
