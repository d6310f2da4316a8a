/* Recognises a framework's CPU-only build from its files. */
#ifndef CUDAWHY_COLLECT_CPU_BUILDS_H
#define CUDAWHY_COLLECT_CPU_BUILDS_H

#include "elf/elf_file.h"

/* The framework's title, if the file is the core library of such a build; otherwise NULL. */
const char *cpu_build_of(const struct file *file, const struct elf_file *elf);

#endif
